//! The threads that run a grid's blocks.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::{Error, Result};

/// Takes the number of workers, and returns once nothing is left for any other to start on.
type Task<'t> = dyn Fn(usize) -> Result<()> + Sync + 't;

/// This process's pool. A forked child inherits none of its parent's threads, so it makes its own.
fn pool() -> Result<&'static ThreadPool> {
    static POOL: Mutex<Option<(u32, &ThreadPool)>> = Mutex::new(None);
    let (mut known, process) =
        (POOL.lock().unwrap_or_else(PoisonError::into_inner), std::process::id());
    if let Some((_, pool)) = known.filter(|&(owner, _)| owner == process) {
        return Ok(pool);
    }
    let pool = ThreadPoolBuilder::new().thread_name(|number| format!("oven-{number}")).build();
    let pool = pool.map_err(|error| Error::System(format!("cannot start threads: {error}")))?;
    Ok(known.insert((process, Box::leak(Box::new(pool)))).1)
}

/// Offers a task to every worker, and waits for those that take it up. One that is busy with another
/// launch is not waited for. `meanwhile` may wait too, and when it returns early it must have made the
/// task end.
pub(super) fn share(task: &Task<'_>, meanwhile: impl FnOnce(&Job)) -> Result<()> {
    let pool = pool()?;
    // SAFETY: `Offer` withdraws the task and waits for its workers before this function ends.
    let task = unsafe { std::mem::transmute::<&Task<'_>, &'static Task<'static>>(task) };
    let state = State { task: Some(task), running: 0, outcome: Ok(()) };
    let offer = Offer(Arc::new(Job { state: Mutex::new(state), ended: Condvar::new() }));
    let job = offer.0.clone();
    pool.spawn_broadcast(move |worker| job.join(worker.num_threads()));
    meanwhile(&offer.0);
    offer.withdraw().outcome.clone()
}

/// Whether so many tasks of one size keep all the workers busy until near the end.
pub(crate) fn are_many(count: u64) -> Result<bool> {
    Ok(count > 1 && count >= 4 * pool()?.current_num_threads() as u64)
}

/// Does the task for each number below `count`, on one worker each, until one fails.
pub(crate) fn for_each(count: u64, task: impl Fn(u64) -> Result<()> + Sync) -> Result<()> {
    let next = AtomicU64::new(0);
    let take_turns = |_| {
        let mut own =
            std::iter::repeat_with(|| next.fetch_add(1, Relaxed)).take_while(|&it| it < count);
        own.try_for_each(&task).inspect_err(|_| next.store(count, Relaxed))
    };
    share(&take_turns, |job| {
        while !job.ends_within(crate::INTERRUPT_INTERVAL) {
            job.run_on_caller(take_turns);
        }
    })
}

pub(super) struct Job {
    state: Mutex<State>,
    ended: Condvar,
}

struct State {
    /// Gone once a worker has finished it, or the caller has withdrawn it.
    task: Option<&'static Task<'static>>,
    running: usize,
    outcome: Result<()>,
}

impl State {
    fn is_open(&mut self) -> bool {
        self.task.is_some() || self.running > 0
    }
}

impl Job {
    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn join(&self, workers: usize) {
        let state = self.state();
        let Some(task) = state.task else { return };
        self.run(state, || task(workers));
    }

    fn run(&self, mut state: MutexGuard<'_, State>, task: impl FnOnce() -> Result<()>) {
        state.running += 1;
        drop(state);
        let outcome = catch_unwind(AssertUnwindSafe(task))
            .unwrap_or_else(|_| Err(Error::System("internal error in the runtime".into())));
        let mut state = self.state();
        (state.task, state.running) = (None, state.running - 1);
        if state.outcome.is_ok() {
            state.outcome = outcome;
        }
        if state.running == 0 {
            drop(state);
            self.ended.notify_one();
        }
    }

    /// If no worker has come yet, does the task in the caller's own way. Others may still join it.
    pub(super) fn run_on_caller(&self, task: impl FnOnce(usize) -> Result<()>) {
        let state = self.state();
        if state.task.is_some() && state.running == 0 {
            self.run(state, || task(pool()?.current_num_threads()));
        }
    }

    pub(super) fn ends_within(&self, interval: Duration) -> bool {
        let waited = self.ended.wait_timeout_while(self.state(), interval, State::is_open);
        !waited.unwrap_or_else(PoisonError::into_inner).1.timed_out()
    }
}

/// The caller's hold on a job.
struct Offer(Arc<Job>);

impl Offer {
    fn withdraw(&self) -> MutexGuard<'_, State> {
        let mut state = self.0.state();
        state.task = None;
        self.0.ended.wait_while(state, State::is_open).unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for Offer {
    fn drop(&mut self) {
        drop(self.withdraw());
    }
}
