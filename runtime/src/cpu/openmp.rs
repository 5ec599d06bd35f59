//! Borrows the host's OpenMP threads while they spin.
//!
//! After each of PyTorch's operators its threads spin for milliseconds, on the cores that the pool would
//! need. So they get the blocks instead. Threads that sleep are left asleep.

use std::cell::Cell;
use std::ffi::{CStr, c_int, c_uint, c_void};
use std::fs;
use std::sync::OnceLock;
use std::time::{Duration, Instant};

use libc::pid_t;

use super::pool::Pool;

/// How often to look for threads, until they are found.
const SEARCH_INTERVAL: Duration = Duration::from_millis(20);
/// After a slow search, as among many threads, the pause is this many times as long as the search.
const SEARCH_BACKOFF: u32 = 100;
/// A thread that has run this lately still spins, even if it has lost its core for the moment.
const LATELY: Duration = Duration::from_millis(2);

/// OpenMP's `omp_pause_soft`
const SOFT: c_uint = 1;

type Query = extern "C" fn() -> c_int;
type Pause = extern "C" fn(c_uint) -> c_int;
type Parallel = unsafe extern "C" fn(extern "C" fn(*mut c_void), *mut c_void, c_uint, c_uint);

/// The main thread's team. GCC's, LLVM's and Intel's runtimes all have these functions.
#[derive(Clone, Copy)]
pub(super) struct Team {
    parallel: Parallel,
    max_threads: Query,
    in_parallel: Query,
    thread_number: Query,
    pause: Pause,
}

#[derive(Clone, Copy)]
enum Knowledge {
    Nothing,
    /// Each thread would have a team of its own, so only the main one borrows.
    NotForThisThread,
    /// `strangers` is the sum of the ids of threads that have turned out to be no team.
    Absent {
        next_search: Instant,
        strangers: i64,
    },
    /// One of its threads, and the CPU time that this had used by some moment.
    Found {
        team: Team,
        member: pid_t,
        used: Duration,
        by: Instant,
    },
}

pub(super) fn thread_id() -> pid_t {
    // SAFETY: this only reads a number.
    unsafe { libc::syscall(libc::SYS_gettid) as pid_t }
}

/// `None` if this process has no such thread.
fn cpu_time(thread: pid_t) -> Option<Duration> {
    // Linux's id for a thread's clock, as `pthread_getcpuclockid` makes it.
    let (clock, mut time) = (!thread << 3 | 6, libc::timespec { tv_sec: 0, tv_nsec: 0 });
    // SAFETY: the time is writable.
    let is_read = unsafe { libc::clock_gettime(clock, &mut time) } == 0;
    is_read.then(|| Duration::new(time.tv_sec as u64, time.tv_nsec as u32))
}

/// In a forked child, GCC's runtime would wait for ever for the parent's threads.
fn may_be_forked() -> bool {
    const FORKED_WITHOUT_EXEC: u32 = 0x40;
    let status = fs::read_to_string("/proc/self/stat").unwrap_or_default();
    let flags = status.rsplit(')').next().and_then(|it| it.split_whitespace().nth(6)?.parse().ok());
    // A sandbox may give 0 for all the flags.
    flags.is_none_or(|flags: u32| flags == 0 || flags & FORKED_WITHOUT_EXEC != 0)
}

fn threads_of_other_libraries() -> Vec<pid_t> {
    let entries = fs::read_dir("/proc/self/task").into_iter().flatten().flatten();
    let threads = entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok());
    let own = thread_id();
    threads.filter(|&it| it != own && !Pool::get().has(it)).collect()
}

fn is_running(thread: pid_t) -> bool {
    let before = cpu_time(thread);
    cpu_time(thread) != before
}

impl Team {
    /// The team, if this thread has one that is awake.
    pub(super) fn spinning(now: Instant) -> Option<Self> {
        thread_local!(static KNOWN: Cell<Knowledge> = const { Cell::new(Knowledge::Nothing) });
        match KNOWN.get() {
            Knowledge::NotForThisThread => {}
            Knowledge::Absent { next_search, .. } if now < next_search => {}
            Knowledge::Absent { strangers, .. } => KNOWN.set(Self::search(now, strangers)),
            Knowledge::Nothing => KNOWN.set(Self::search(now, 0)),
            Knowledge::Found { team, member, used: before, by } => {
                let used = cpu_time(member);
                let found = |used| Knowledge::Found { team, member, used, by: now };
                KNOWN.set(used.map_or(Knowledge::Nothing, found));
                let has_run = used? != before && now - by < LATELY;
                return ((has_run || is_running(member)) && team.is_free()).then_some(team);
            }
        }
        None
    }

    fn search(now: Instant, strangers: i64) -> Knowledge {
        if thread_id() != std::process::id() as pid_t {
            return Knowledge::NotForThisThread;
        }
        let absent = |strangers| {
            let next_search = now + SEARCH_INTERVAL.max(now.elapsed() * SEARCH_BACKOFF);
            Knowledge::Absent { next_search, strangers }
        };
        let Some(team) = Self::loaded().filter(|it| it.is_free()) else { return absent(strangers) };
        let others = threads_of_other_libraries();
        let sum = others.iter().copied().map(i64::from).sum();
        if sum == strangers || !others.iter().copied().any(is_running) {
            return absent(strangers);
        }
        if may_be_forked() {
            return Knowledge::NotForThisThread;
        }
        // Only a parallel region tells which threads are the team's.
        let member = OnceLock::new();
        team.run(&mut || (), &|number| _ = (number == 1).then(|| member.set(thread_id())));
        match member.into_inner() {
            Some(member) if others.contains(&member) => {
                Knowledge::Found { team, member, used: Duration::ZERO, by: now }
            }
            _ => {
                // The region has started them. If they stayed, a forked child's OpenMP would hang.
                (team.pause)(SOFT);
                absent(sum)
            }
        }
    }

    fn loaded() -> Option<Self> {
        // SAFETY: these are the functions' types in OpenMP and in GCC's interface to it. A library in
        // which this finds a symbol stays loaded.
        unsafe {
            let find = |name: &CStr| {
                let address = libc::dlsym(libc::RTLD_DEFAULT, name.as_ptr());
                libc::dlerror();
                address
            };
            let query = |name| std::mem::transmute::<*mut c_void, Option<Query>>(find(name));
            let (parallel, pause) = (find(c"GOMP_parallel"), find(c"omp_pause_resource_all"));
            Some(Self {
                parallel: std::mem::transmute::<*mut c_void, Option<Parallel>>(parallel)?,
                max_threads: query(c"omp_get_max_threads")?,
                in_parallel: query(c"omp_in_parallel")?,
                thread_number: query(c"omp_get_thread_num")?,
                pause: std::mem::transmute::<*mut c_void, Option<Pause>>(pause)?,
            })
        }
    }

    fn is_free(self) -> bool {
        self.threads() > 1 && (self.in_parallel)() == 0
    }

    /// How many it has, with this one.
    pub(super) fn threads(self) -> usize {
        (self.max_threads)() as usize
    }

    /// Runs `lead` on this thread, and `help` on each of the others, by its number. Neither may panic.
    pub(super) fn run(self, lead: &mut dyn FnMut(), help: &(dyn Fn(usize) + Sync)) {
        struct Region<'r>(Query, *mut (dyn FnMut() + 'r), &'r (dyn Fn(usize) + Sync));
        extern "C" fn enter(region: *mut c_void) {
            // SAFETY: the region outlives the call below, and thread 0 is the one that has made it.
            unsafe {
                let &Region(thread_number, lead, help) = &*region.cast();
                match thread_number() {
                    0 => (*lead)(),
                    number => help(number as usize),
                }
            }
        }
        let mut region = Region(self.thread_number, lead, help);
        // SAFETY: as above. A count of 0 keeps the team's size.
        unsafe { (self.parallel)(enter, (&raw mut region).cast(), 0, 0) }
    }
}
