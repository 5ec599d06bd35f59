//! The happens-before relation for the threads of the running block. Barriers are kept as times, and
//! releases and acquires as vector clocks.

use std::ops::Range;

use oven_abi::plan::Access;
use rustc_hash::FxHashMap;

use crate::LANES;
use crate::history::{History, Stamp, Step, Time};
use crate::vector_clock::{Clocks, Epoch, VectorClock};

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
    acquired: VectorClock,
    /// What its relaxed atomics have read, which its next fence acquires.
    observed: VectorClock,
    /// What its relaxed atomics release: the epoch and the clock of its last fence. The first such
    /// atomic turns them into the clock `fenced`.
    fence: Option<(Epoch, VectorClock)>,
    fenced: VectorClock,
}

pub(crate) struct HappensBefore {
    pub(crate) history: History,
    pub(crate) now: Time,
    /// The least stamps of the running block, and of what follows its last barrier.
    pub(crate) block_start: Stamp,
    pub(crate) barrier_start: Stamp,
    barrier: u32,
    warp_barriers: [u32; LANES],
    /// It is empty until a thread of the block fences, acquires or observes a release.
    threads: Vec<Thread>,
    clocks: Clocks,
    /// By real address, the clock that an acquire of its present value joins.
    released: FxHashMap<usize, VectorClock>,
}

impl HappensBefore {
    pub(crate) fn new(probes: usize) -> Self {
        Self {
            history: History::new(probes),
            now: Time::default(),
            block_start: 0,
            barrier_start: 0,
            barrier: 0,
            warp_barriers: [0; LANES],
            threads: Vec::new(),
            clocks: Clocks::new(),
            released: FxHashMap::default(),
        }
    }

    pub(crate) fn start_block(&mut self, block: u32) {
        (self.now, self.barrier, self.warp_barriers) = (Time { block, tick: 0 }, 0, [0; LANES]);
        self.threads.clear();
        self.find_starts();
    }

    /// Sets `block_start` and `barrier_start`, which a compaction of the history also changes.
    pub(crate) fn find_starts(&mut self) {
        self.block_start = self.history.first_at(Time { tick: 0, ..self.now });
        self.barrier_start = self.history.first_at(Time { tick: self.barrier, ..self.now });
    }

    /// This counts barriers only, and not acquires. Stamp 0, which is no access, is ordered.
    #[inline]
    pub(crate) fn distance(&self, earlier: Stamp, thread: usize, is_shared: bool) -> Distance {
        if earlier < self.barrier_start {
            let is_far = earlier < self.block_start && earlier != 0 && !is_shared;
            return if is_far { Distance::OtherBlock } else { Distance::Ordered };
        }
        let earlier = self.history.step(earlier);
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
        self.clocks.covers(state.acquired, self.history.step(earlier))
    }

    /// Whether an access since the last barrier is ordered before the thread.
    pub(crate) fn precedes(&mut self, access: Step, thread: usize) -> bool {
        let acquired = self.threads.get(thread).map(|it| it.acquired).unwrap_or_default();
        self.epoch(thread).follows(access) || self.clocks.covers(acquired, access)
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
            group.iter().fold(VectorClock::default(), |all, it| self.clocks.join(all, it.acquired));
        group.iter_mut().for_each(|thread| thread.acquired = all);
    }

    fn thread(&mut self, thread: usize) -> &mut Thread {
        self.threads.resize(LANES * LANES, Thread::default());
        &mut self.threads[thread]
    }

    fn epoch(&self, thread: usize) -> Epoch {
        let (time, warp_barrier) = (self.now, self.warp_barriers[thread / LANES]);
        Epoch { time, thread: thread as u32, barrier: self.barrier, warp_barrier }
    }

    /// Returns the thread's epoch, and starts its next.
    fn end_epoch(&mut self, thread: usize) -> Epoch {
        let epoch = self.epoch(thread);
        self.tick();
        epoch
    }

    pub(crate) fn fence(&mut self, thread: usize) {
        let Thread { acquired, observed, .. } = *self.thread(thread);
        let acquired = self.clocks.join(acquired, observed);
        let fence = Some((self.end_epoch(thread), acquired));
        *self.thread(thread) = Thread { acquired, fence, ..Thread::default() };
    }

    pub(crate) fn atomic_read(&mut self, thread: usize, address: usize, access: Access) {
        let Some(&gained) = self.released.get(&address) else { return };
        let Thread { acquired, observed, .. } = *self.thread(thread);
        if access.acquires {
            self.thread(thread).acquired = self.clocks.join(acquired, gained);
        } else {
            self.thread(thread).observed = self.clocks.join(observed, gained);
        }
    }

    pub(crate) fn atomic_write(&mut self, thread: usize, address: usize, access: Access) {
        let state = self.threads.get(thread).copied().unwrap_or_default();
        let passed = if access.releases {
            let epoch = self.end_epoch(thread);
            self.clocks.release(epoch, state.acquired)
        } else if let Some((epoch, known)) = state.fence {
            let fenced = self.clocks.release(epoch, known);
            *self.thread(thread) = Thread { fence: None, fenced, ..state };
            fenced
        } else {
            state.fenced
        };
        if passed != VectorClock::default() {
            let released = self.released.entry(address).or_default();
            *released = self.clocks.join(*released, passed);
        }
    }

    /// A store that is no read-modify-write ends the release sequence of its address.
    pub(crate) fn overwrite(&mut self, address: usize) {
        if !self.released.is_empty() {
            self.released.remove(&address);
        }
    }
}
