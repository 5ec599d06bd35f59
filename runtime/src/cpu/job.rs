//! A task that other threads may help with, for as long as its own thread is at it.

use std::hint;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use std::sync::{Condvar, Mutex, OnceLock};
use std::time::{Duration, Instant};

use crate::{Error, INTERRUPT_INTERVAL, Result};

/// Takes the thread's number, and returns once nothing is left for any other to start on.
pub(super) type Task<'t> = dyn Fn(usize) -> Result<()> + Sync + 't;

/// How long the owner spins for helpers that are in their last blocks.
const SPIN: Duration = Duration::from_micros(100);

const CLOSED: usize = 1 << (usize::BITS - 1);
const OWNER_SLEEPS: usize = CLOSED >> 1;
const HELPERS: usize = OWNER_SLEEPS - 1;

pub(super) struct Job {
    task: *const Task<'static>,
    /// How many helpers are in the task, with the two flags above that.
    state: AtomicUsize,
    failure: OnceLock<Error>,
    /// Held by the owner from its last look at the state until it sleeps.
    lock: Mutex<()>,
    ended: Condvar,
}

// SAFETY: the task is `Sync`, and is only called while it lives.
unsafe impl Send for Job {}
// SAFETY: as above.
unsafe impl Sync for Job {}

impl Job {
    /// # Safety
    /// The task must live until [`finish`](Self::finish) has returned.
    pub(super) unsafe fn new(task: &Task<'_>) -> Self {
        // SAFETY: only the lifetime changes, which the caller vouches for.
        let task = unsafe { std::mem::transmute::<&Task<'_>, *const Task<'static>>(task) };
        let (failure, lock, ended) = Default::default();
        Self { task, state: 0.into(), failure, lock, ended }
    }

    pub(super) fn is_open(&self) -> bool {
        self.state.load(Relaxed) & CLOSED == 0
    }

    /// Does the task on this thread, unless the job is closed.
    pub(super) fn help(&self, number: usize) {
        let enter = |state| (state & CLOSED == 0).then_some(state + 1);
        if self.state.fetch_update(Acquire, Relaxed, enter).is_ok() {
            // SAFETY: `finish` waits for this thread.
            self.attempt(|| unsafe { (*self.task)(number) });
            // This publishes the kernel's writes to the owner.
            if self.state.fetch_sub(1, Release) == CLOSED + OWNER_SLEEPS + 1 {
                drop(self.lock.lock());
                self.ended.notify_one();
            }
        }
    }

    /// Does a part of the job, and keeps the first failure of any.
    pub(super) fn attempt(&self, part: impl FnOnce() -> Result<()>) {
        let outcome = catch_unwind(AssertUnwindSafe(part))
            .unwrap_or_else(|_| Err(Error::System("internal error in the runtime".into())));
        if let Err(error) = outcome {
            _ = self.failure.set(error);
        }
    }

    /// Closes the job and waits for its helpers. `on_wait` is called now and then meanwhile.
    pub(super) fn finish(&self, mut on_wait: impl FnMut()) -> Result<()> {
        if self.state.fetch_or(CLOSED, AcqRel) != 0 {
            let start = Instant::now();
            while self.state.load(Acquire) & HELPERS != 0 {
                if start.elapsed() < SPIN {
                    hint::spin_loop();
                } else {
                    self.attempt(|| {
                        on_wait();
                        Ok(())
                    });
                    self.sleep();
                }
            }
        }
        self.failure.get().cloned().map_or(Ok(()), Err)
    }

    /// Until the last helper has left, or it is time to ask for an interrupt.
    fn sleep(&self) {
        if let Ok(guard) = self.lock.lock()
            && self.state.fetch_or(OWNER_SLEEPS, Relaxed) & HELPERS != 0
        {
            drop(self.ended.wait_timeout(guard, INTERRUPT_INTERVAL));
        }
    }
}
