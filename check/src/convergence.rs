//! Finds barrier divergence: a collective, such as a barrier or a warp operation, that only some of
//! the live threads of its group reach.

use oven_abi::plan::Collective;
use rustc_hash::FxHashMap;

use crate::history::Step;
use crate::{LANES, lanes_of};

/// How often a warp has reconverged at the end of a branch or a loop that holds a block-wide collective.
#[derive(Clone, Copy, Default)]
struct Reconvergences {
    all: u64,
    /// The warp's count of accesses at its last reconvergence, and how many reconvergences had been
    /// followed by an access by then.
    accesses: u64,
    before_access: u64,
}

impl Reconvergences {
    /// How many reconvergences were followed by an access, now that the warp has made `accesses`.
    fn followed(self, accesses: u64) -> u64 {
        if accesses == self.accesses { self.before_access } else { self.all }
    }
}

#[derive(Clone, Default)]
struct WarpState {
    /// The lanes that have skipped a collective. That is a fault only if they have not ended.
    inactive: u32,
    /// For each of those lanes, a thread that arrived, and the probe of the collective.
    skipped: [Step; LANES],
    /// The number of the block-wide collective that it last came to.
    generation: u64,
    /// By the probe of the reconvergence, since the last block-wide collective.
    reconvergences: FxHashMap<usize, Reconvergences>,
    /// The count of its accesses to shared or global memory, and the last one's probe and lanes.
    accesses: u64,
    last_access: (usize, u32),
}

pub(crate) struct Convergence {
    warps: Vec<WarpState>,
    /// The first arrival at the block-wide collective that is not complete yet.
    pending: Option<Step>,
    generation: u64,
}

impl Convergence {
    pub(crate) fn new(warps: usize) -> Self {
        Self { warps: vec![WarpState::default(); warps], pending: None, generation: 0 }
    }

    pub(crate) fn start_block(&mut self) {
        self.warps.iter_mut().for_each(|warp| warp.inactive = 0);
        self.start_generation();
    }

    fn start_generation(&mut self) {
        self.warps.iter_mut().for_each(|warp| warp.reconvergences.clear());
        (self.pending, self.generation) = (None, self.generation + 1);
    }

    #[inline]
    pub(crate) fn access_memory(&mut self, probe: usize, warp: usize, lanes: u32) {
        let state = &mut self.warps[warp];
        (state.accesses, state.last_access) = (state.accesses + 1, (probe, lanes));
    }

    pub(crate) fn reconverge(&mut self, end: usize, warp: usize) {
        let WarpState { reconvergences, accesses, .. } = &mut self.warps[warp];
        let count = reconvergences.entry(end).or_default();
        *count = Reconvergences {
            all: count.all + 1,
            accesses: *accesses,
            before_access: count.followed(*accesses),
        };
    }

    /// A thread among these that is still running although it has skipped a collective, and an arrival
    /// at that collective.
    #[inline]
    pub(crate) fn diverged(&self, warp: usize, lanes: u32) -> Option<(usize, Step)> {
        let lane = lanes_of(self.warps[warp].inactive & lanes).next()?;
        Some((warp * LANES + lane, self.warps[warp].skipped[lane]))
    }

    /// Takes the first of these lanes. Fails with a thread that waits for the block at another probe.
    pub(crate) fn arrive(
        &mut self,
        collective: Collective,
        arrival: Step,
        lanes: u32,
    ) -> Result<(), Step> {
        let state = &mut self.warps[arrival.thread / LANES];
        lanes_of(!lanes & !state.inactive).for_each(|lane| state.skipped[lane] = arrival);
        state.inactive |= !lanes;
        if !collective.is_block_wide {
            return Ok(());
        }
        state.generation = self.generation;
        let first = *self.pending.get_or_insert(arrival);
        if first.probe == arrival.probe { Ok(()) } else { Err(first) }
    }

    /// Whether the warp is the first to leave a block-wide collective, which is then complete.
    ///
    /// By then, any warp that did not come has run to its end. If it got past one of the `ends` around
    /// the collective and then accessed memory, `report` gets each such access, and an arrival.
    pub(crate) fn depart(
        &mut self,
        warp: usize,
        ends: impl Iterator<Item = usize> + Clone,
        mut report: impl FnMut(Step, Step),
    ) -> bool {
        let present = &self.warps[warp];
        let Some(first) = self.pending.filter(|_| present.generation == self.generation) else {
            return false;
        };
        let count =
            |state: &WarpState, end| state.reconvergences.get(&end).copied().unwrap_or_default();
        for (number, state) in self.warps.iter().enumerate() {
            let is_beyond =
                |end| count(state, end).followed(state.accesses) > count(present, end).all;
            if state.generation != self.generation && ends.clone().any(is_beyond) {
                let (probe, lanes) = state.last_access;
                let step = |lane| Step { probe, thread: number * LANES + lane, ..first };
                lanes_of(lanes).for_each(|lane| report(step(lane), first));
            }
        }
        self.start_generation();
        true
    }
}
