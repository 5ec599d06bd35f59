//! What is ordered before each thread of the running block.

use std::ops::Range;

use oven_abi::plan::Access;
use rustc_hash::FxHashMap;

use crate::LANES;
use crate::history::{History, Moment, Stamp, Time};
use crate::releases::{Knowledge, Releases, Viewpoint};

/// How far an earlier access is from being ordered before a thread, by barriers alone.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Distance {
    Ordered,
    SameWarp,
    SameBlock,
    OtherBlock,
}

#[derive(Clone, Copy, Default)]
struct Thread {
    acquired: Knowledge,
    /// What its relaxed atomics have read, which its next fence acquires.
    observed: Knowledge,
    /// What its relaxed atomics release: its last fence, and what it knew there. The graph gets
    /// that only when it is first needed.
    fence: Option<(Viewpoint, Knowledge)>,
    fenced: Knowledge,
}

pub(crate) struct Order {
    pub(crate) history: History,
    pub(crate) now: Time,
    /// The least stamps of the running block, and of what follows its last barrier.
    pub(crate) block_start: Stamp,
    pub(crate) barrier_start: Stamp,
    barrier: u32,
    warp_barriers: [u32; LANES],
    /// It is empty until a thread of the block fences, acquires or observes a release.
    threads: Vec<Thread>,
    releases: Releases,
    /// What an acquire of the present value at a real address gains.
    released: FxHashMap<usize, Knowledge>,
}

impl Order {
    pub(crate) fn new(sites: usize) -> Self {
        Self {
            history: History::new(sites),
            now: Time::default(),
            block_start: 0,
            barrier_start: 0,
            barrier: 0,
            warp_barriers: [0; LANES],
            threads: Vec::new(),
            releases: Releases::new(),
            released: FxHashMap::default(),
        }
    }

    pub(crate) fn start_block(&mut self, block: u32) {
        (self.now, self.barrier, self.warp_barriers) = (Time { block, tick: 0 }, 0, [0; LANES]);
        self.threads.clear();
        self.find_starts();
    }

    /// For when the history has been renumbered too.
    pub(crate) fn find_starts(&mut self) {
        self.block_start = self.history.first_at(Time { tick: 0, ..self.now });
        self.barrier_start = self.history.first_at(Time { tick: self.barrier, ..self.now });
    }

    /// Without what was acquired. No access at all counts as ordered.
    #[inline]
    pub(crate) fn distance(&self, earlier: Stamp, thread: usize, is_shared: bool) -> Distance {
        if earlier < self.barrier_start {
            let is_far = earlier < self.block_start && earlier != 0 && !is_shared;
            return if is_far { Distance::OtherBlock } else { Distance::Ordered };
        }
        let earlier = self.history.moment(earlier);
        if earlier.thread / LANES != thread / LANES {
            Distance::SameBlock
        } else if earlier.thread == thread || earlier.time.tick < self.warp_barriers[thread / LANES]
        {
            Distance::Ordered
        } else {
            Distance::SameWarp
        }
    }

    /// Whether the thread has acquired a release that follows the access.
    pub(crate) fn has_acquired(&mut self, earlier: Stamp, thread: usize) -> bool {
        let Some(state) = self.threads.get(thread) else { return false };
        self.releases.covers(state.acquired, self.history.moment(earlier))
    }

    /// Whether an access since the last barrier is ordered before the thread.
    pub(crate) fn precedes(&mut self, access: Moment, thread: usize) -> bool {
        let acquired = self.threads.get(thread).map(|it| it.acquired).unwrap_or_default();
        self.viewpoint(thread).follows(access) || self.releases.covers(acquired, access)
    }

    pub(crate) fn barrier(&mut self) {
        self.barrier = self.tick();
        self.barrier_start = self.history.first_at(self.now);
        self.share(0..self.threads.len());
    }

    pub(crate) fn warp_barrier(&mut self, warp: usize) {
        self.warp_barriers[warp] = self.tick();
        let end = self.threads.len();
        self.share((warp * LANES).min(end)..((warp + 1) * LANES).min(end));
    }

    fn tick(&mut self) -> u32 {
        self.now.tick = self.now.tick.saturating_add(1);
        self.now.tick
    }

    fn share(&mut self, group: Range<usize>) {
        let group = &mut self.threads[group];
        let all =
            group.iter().fold(Knowledge::default(), |all, it| self.releases.join(all, it.acquired));
        group.iter_mut().for_each(|thread| thread.acquired = all);
    }

    fn thread(&mut self, thread: usize) -> &mut Thread {
        self.threads.resize(LANES * LANES, Thread::default());
        &mut self.threads[thread]
    }

    fn viewpoint(&self, thread: usize) -> Viewpoint {
        let (time, warp_barrier) = (self.now, self.warp_barriers[thread / LANES]);
        Viewpoint { time, thread: thread as u32, barrier: self.barrier, warp_barrier }
    }

    /// Where the thread stands. What it does from now on comes later.
    fn leave_viewpoint(&mut self, thread: usize) -> Viewpoint {
        let viewpoint = self.viewpoint(thread);
        self.tick();
        viewpoint
    }

    pub(crate) fn fence(&mut self, thread: usize) {
        let Thread { acquired, observed, .. } = *self.thread(thread);
        let acquired = self.releases.join(acquired, observed);
        let fence = Some((self.leave_viewpoint(thread), acquired));
        *self.thread(thread) = Thread { acquired, fence, ..Thread::default() };
    }

    pub(crate) fn atomic_read(&mut self, thread: usize, address: usize, access: Access) {
        let Some(&gained) = self.released.get(&address) else { return };
        let Thread { acquired, observed, .. } = *self.thread(thread);
        if access.acquires {
            self.thread(thread).acquired = self.releases.join(acquired, gained);
        } else {
            self.thread(thread).observed = self.releases.join(observed, gained);
        }
    }

    pub(crate) fn atomic_write(&mut self, thread: usize, address: usize, access: Access) {
        let state = self.threads.get(thread).copied().unwrap_or_default();
        let passed = if access.releases {
            let viewpoint = self.leave_viewpoint(thread);
            self.releases.release(viewpoint, state.acquired)
        } else if let Some((viewpoint, known)) = state.fence {
            let fenced = self.releases.release(viewpoint, known);
            *self.thread(thread) = Thread { fence: None, fenced, ..state };
            fenced
        } else {
            state.fenced
        };
        if passed != Knowledge::default() {
            let released = self.released.entry(address).or_default();
            *released = self.releases.join(*released, passed);
        }
    }

    /// A store that reads nothing ends what the value at the address carried.
    pub(crate) fn overwrite(&mut self, address: usize) {
        if !self.released.is_empty() {
            self.released.remove(&address);
        }
    }
}
