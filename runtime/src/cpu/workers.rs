//! Shares work between the thread that has it and others.

use std::cell::Cell;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use super::job::{Job, Task};
use super::openmp::Team;
use super::pool::{self, Pool};
use crate::Result;

/// The nanoseconds of work that are worth handing to a thread that spins, and to one that sleeps.
const MIN_SHARE: u64 = 2_000;
const MIN_SHARE_TO_WAKE: u64 = 40_000;
/// Work that is still going on after this long gets all the threads, whatever was expected of it.
const OVERDUE: Duration = Duration::from_nanos(MIN_SHARE_TO_WAKE);

/// How much work there is to share.
#[derive(Clone, Copy)]
pub(super) struct Estimate {
    pieces: u64,
    /// For all of them, on one thread.
    nanoseconds: u64,
}

impl Estimate {
    fn most_threads(self) -> usize {
        self.pieces.min(Pool::get().threads() as u64) as usize
    }

    /// How many it should start with.
    pub(super) fn threads(self) -> usize {
        self.most_threads().min((self.nanoseconds / MIN_SHARE) as usize).max(1)
    }
}

/// How long one of a kernel's blocks has lately taken, in picoseconds. It is 0 at first.
#[derive(Default)]
pub(super) struct History(AtomicU64);

impl History {
    pub(super) fn estimate(&self, blocks: u64) -> Estimate {
        let each = Some(self.0.load(Relaxed)).filter(|&each| each != 0).unwrap_or(u64::MAX);
        Estimate { pieces: blocks, nanoseconds: each.saturating_mul(blocks) / 1000 }
    }

    /// Notes what some blocks took on one thread. The estimate falls slowly, since too few threads cost
    /// more than too many.
    pub(super) fn record(&self, blocks: u64, time: Duration) {
        if let Some(each) = (time.as_nanos() as u64).saturating_mul(1000).checked_div(blocks) {
            self.0.store(each.max(self.0.load(Relaxed) / 4 * 3), Relaxed);
        }
    }
}

/// Has this thread do `own`, and offers the task to others. Only those that take it up are waited for,
/// so none that is busy with another launch.
///
/// `own` should now and then call the function that it is given. That calls `on_poll`, as does the wait,
/// and brings in more threads if the work is overdue.
pub(super) fn share(
    task: &Task<'_>,
    estimate: Estimate,
    mut own: impl FnMut(&mut dyn FnMut()) -> Result<()>,
    mut on_poll: impl FnMut(),
) -> Result<()> {
    thread_local!(static LAST_START: Cell<Option<Instant>> = const { Cell::new(None) });
    let (start, threads, most) = (Instant::now(), estimate.threads(), estimate.most_threads());
    // A worker that wakes too late for one of a train of launches is there for the next.
    let is_in_train = LAST_START.replace(Some(start)).is_some_and(|last| start - last < pool::SPIN);
    let wakes = estimate.nanoseconds / MIN_SHARE_TO_WAKE + u64::from(is_in_train);
    let team = if threads > 1 { Team::spinning(start) } else { None };
    // SAFETY: `lead` always runs, and finishes the job whatever its parts do.
    let (pool, job) = (Pool::get(), Arc::new(unsafe { Job::new(task) }));
    // A borrowed thread cannot be asked later, so all of them help.
    let (borrowed, help) =
        (team.map_or(1, Team::threads), |number| _ = (number < most).then(|| job.help(number)));
    let mut outcome = Ok(());
    let mut lead = || {
        job.attempt(|| {
            let mut asked = pool.offer(&job, borrowed..threads, wakes);
            own(&mut || {
                if asked < most && start.elapsed() > OVERDUE {
                    asked = pool.offer(&job, asked..most, u64::MAX);
                }
                on_poll();
            })
        });
        outcome = job.finish(&mut on_poll);
    };
    match team {
        Some(team) => team.run(&mut lead, &help),
        None => lead(),
    }
    outcome
}

/// Whether so many tasks of one size keep all the threads busy until near the end.
pub(crate) fn are_many(count: u64) -> bool {
    count >= 4 * Pool::get().threads() as u64
}

/// Does the task for each number below `count`, on one thread each, until one fails.
pub(crate) fn for_each(count: u64, task: impl Fn(u64) -> Result<()> + Sync) -> Result<()> {
    let next = AtomicU64::new(0);
    let take_turns = |_| {
        let mut own =
            std::iter::repeat_with(|| next.fetch_add(1, Relaxed)).take_while(|&it| it < count);
        own.try_for_each(&task).inspect_err(|_| next.store(count, Relaxed))
    };
    share(&take_turns, History::default().estimate(count), |_| take_turns(0), || ())
}
