//! The runtime's own threads, which help with any thread's launch.

use std::collections::VecDeque;
use std::num::NonZero;
use std::ops::Range;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};
use std::sync::atomic::{AtomicBool, AtomicI32, AtomicPtr};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};
use std::{env, hint, ptr};

use super::job::Job;

/// How long a worker looks for another job before it sleeps. Waking it takes as long as a small launch.
pub(super) const SPIN: Duration = Duration::from_micros(200);

static POOL: AtomicPtr<Pool> = AtomicPtr::new(ptr::null_mut());

/// A launch's own thread is its number 0, so the workers count from 1.
pub(super) struct Pool(Vec<Worker>);

#[derive(Default)]
#[repr(align(128))]
struct Worker {
    has_jobs: AtomicBool,
    /// Only a hint, since it may fall asleep at any time.
    is_awake: AtomicBool,
    jobs: Mutex<VecDeque<Arc<Job>>>,
    /// Started for its first job. If the system refuses, launches do without it.
    thread: OnceLock<Option<Thread>>,
    id: AtomicI32,
}

/// A forked child inherits none of its parent's threads, so it makes its own.
extern "C" fn forget_pool() {
    POOL.store(ptr::null_mut(), Relaxed);
}

impl Pool {
    /// This process's. It takes no lock, which a forked child might find held for good.
    pub(super) fn get() -> &'static Self {
        loop {
            // SAFETY: a pool is never freed.
            if let Some(pool) = unsafe { POOL.load(Acquire).as_ref() } {
                return pool;
            }
            // SAFETY: the handler only stores to an atomic.
            unsafe { libc::pthread_atfork(None, None, Some(forget_pool)) };
            let given = env::var("RAYON_NUM_THREADS").ok().and_then(|text| text.parse().ok());
            let threads = given.or_else(|| thread::available_parallelism().ok());
            let threads = threads.map_or(1, NonZero::get).min(u16::MAX.into());
            let pool = Box::new(Self((1..threads).map(|_| Worker::default()).collect()));
            _ = POOL.compare_exchange(ptr::null_mut(), Box::into_raw(pool), AcqRel, Acquire);
        }
    }

    /// How many threads a launch may have, with its own.
    pub(super) fn threads(&self) -> usize {
        self.0.len() + 1
    }

    /// Whether the thread that Linux knows by this id is a worker.
    pub(super) fn has(&self, id: libc::pid_t) -> bool {
        self.0.iter().any(|worker| worker.id.load(Relaxed) == id)
    }

    /// Each of these workers helps with the job once it is free, if the job is still open then. The offer
    /// stops short of waking more than `wakes`, and returns the first number that it has not gone to.
    pub(super) fn offer(
        &'static self,
        job: &Arc<Job>,
        numbers: Range<usize>,
        mut wakes: u64,
    ) -> usize {
        for number in numbers.clone() {
            let worker = &self.0[number - 1];
            match wakes.checked_sub(u64::from(!worker.is_awake.load(Relaxed))) {
                Some(left) => wakes = left,
                None => return number,
            }
            worker.add(job.clone());
            let start = || {
                keep_loaded();
                let named = thread::Builder::new().name(format!("oven-{number}"));
                Some(named.spawn(move || worker.serve(number)).ok()?.thread().clone())
            };
            worker.thread.get_or_init(start).iter().for_each(Thread::unpark);
        }
        numbers.start.max(numbers.end)
    }
}

/// Workers never end, so a shared library that holds their code must outlive a `dlclose`.
fn keep_loaded() {
    // SAFETY: the structure is plain data, whose name is a C string once it is filled. Nothing new is
    // loaded, and a failure only means that this is the main program.
    unsafe {
        let mut object: libc::Dl_info = std::mem::zeroed();
        if libc::dladdr((&raw const POOL).cast(), &mut object) != 0 {
            libc::dlopen(
                object.dli_fname,
                libc::RTLD_LAZY | libc::RTLD_NOLOAD | libc::RTLD_NODELETE,
            );
            libc::dlerror();
        }
    }
}

impl Worker {
    fn jobs(&self) -> MutexGuard<'_, VecDeque<Arc<Job>>> {
        self.jobs.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn add(&self, job: Arc<Job>) {
        let mut jobs = self.jobs();
        jobs.retain(|job| job.is_open());
        jobs.push_back(job);
        drop(jobs);
        self.has_jobs.store(true, Relaxed);
    }

    fn next_job(&self) -> Option<Arc<Job>> {
        let mut jobs = self.jobs();
        self.has_jobs.store(jobs.len() > 1, Relaxed);
        jobs.pop_front()
    }

    fn serve(&self, number: usize) {
        self.id.store(super::openmp::thread_id(), Relaxed);
        self.is_awake.store(true, Relaxed);
        loop {
            self.next_job().inspect(|job| job.help(number));
            self.wait_for_job();
        }
    }

    fn wait_for_job(&self) {
        let idle = Instant::now();
        loop {
            for _ in 0..128 {
                if self.has_jobs.load(Relaxed) {
                    return;
                }
                hint::spin_loop();
            }
            if idle.elapsed() < SPIN {
                // Any thread with work to do may have the core meanwhile.
                thread::yield_now();
            } else {
                self.is_awake.store(false, Relaxed);
                thread::park();
                self.is_awake.store(true, Relaxed);
            }
        }
    }
}
