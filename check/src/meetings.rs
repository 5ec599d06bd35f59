//! Who comes to the barriers and the warp operations of the running block.

use oven_abi::plan::Collective;
use rustc_hash::FxHashMap;

use crate::LANES;

/// A thread at a site.
pub(crate) type Visit = (usize, usize);

/// How often a warp has come to the end of a branch or a loop that holds a block-wide meeting.
#[derive(Clone, Copy, Default)]
struct Passes {
    all: u64,
    /// The warp's count of uses at the last of them, and how many had a use after them by then.
    uses: u64,
    before_use: u64,
}

impl Passes {
    /// How many were followed by a use of memory, when the warp has made this many.
    fn followed(self, uses: u64) -> u64 {
        if uses == self.uses { self.before_use } else { self.all }
    }
}

#[derive(Clone, Default)]
struct WarpState {
    /// The lanes that did not come to a meeting with the rest, which is right only if they had ended.
    absent: u32,
    /// For each of those, the site that it missed and a thread that was there.
    missed: [Visit; LANES],
    /// The number of the block-wide meeting that it last came to.
    generation: u64,
    /// By the site of the end, since the last block-wide meeting.
    passes: FxHashMap<usize, Passes>,
    /// How often it has used memory that others can see, and the last site and lanes that did.
    uses: u64,
    last_use: (usize, u32),
}

pub(crate) struct Meetings {
    warps: Vec<WarpState>,
    /// The first arrival at the block-wide meeting that is not complete yet.
    pending: Option<Visit>,
    generation: u64,
}

impl Meetings {
    pub(crate) fn new(warps: usize) -> Self {
        Self { warps: vec![WarpState::default(); warps], pending: None, generation: 0 }
    }

    pub(crate) fn start_block(&mut self) {
        self.warps.iter_mut().for_each(|warp| warp.absent = 0);
        self.start_generation();
    }

    fn start_generation(&mut self) {
        self.warps.iter_mut().for_each(|warp| warp.passes.clear());
        (self.pending, self.generation) = (None, self.generation + 1);
    }

    #[inline]
    pub(crate) fn use_memory(&mut self, site: usize, warp: usize, lanes: u32) {
        let state = &mut self.warps[warp];
        (state.uses, state.last_use) = (state.uses + 1, (site, lanes));
    }

    pub(crate) fn pass(&mut self, end: usize, warp: usize) {
        let WarpState { passes, uses, .. } = &mut self.warps[warp];
        let passes = passes.entry(end).or_default();
        *passes = Passes { all: passes.all + 1, uses: *uses, before_use: passes.followed(*uses) };
    }

    /// A thread among these that is still running although it has missed a meeting, and that meeting.
    #[inline]
    pub(crate) fn truant(&self, warp: usize, lanes: u32) -> Option<(usize, Visit)> {
        let lane = crate::lanes_of(self.warps[warp].absent & lanes).next()?;
        Some((warp * LANES + lane, self.warps[warp].missed[lane]))
    }

    /// Fails with another thread that waits for the block at another site.
    pub(crate) fn arrive(
        &mut self,
        meeting: Collective,
        site: usize,
        warp: usize,
        lanes: u32,
    ) -> Result<(), Visit> {
        let (state, visit) =
            (&mut self.warps[warp], (warp * LANES + lanes.trailing_zeros() as usize, site));
        crate::lanes_of(!lanes & !state.absent).for_each(|lane| state.missed[lane] = visit);
        state.absent |= !lanes;
        if !meeting.is_block_wide {
            return Ok(());
        }
        state.generation = self.generation;
        let first = *self.pending.get_or_insert(visit);
        if first.1 == site { Ok(()) } else { Err(first) }
    }

    /// Whether the warp is the first to leave a block-wide meeting, which is then complete.
    ///
    /// By then, any warp that did not come has run to its end. If it got past one of the `ends` around
    /// the meeting and then used memory, `report` is told of each thread that did, and one that came.
    pub(crate) fn depart(
        &mut self,
        warp: usize,
        ends: impl Iterator<Item = usize> + Clone,
        mut report: impl FnMut(Visit, Visit),
    ) -> bool {
        let present = &self.warps[warp];
        let Some(first) = self.pending.filter(|_| present.generation == self.generation) else {
            return false;
        };
        let passes = |state: &WarpState, end| state.passes.get(&end).copied().unwrap_or_default();
        for (number, state) in self.warps.iter().enumerate() {
            let is_beyond =
                |end| passes(state, end).followed(state.uses) > passes(present, end).all;
            if state.generation != self.generation && ends.clone().any(is_beyond) {
                let (site, lanes) = state.last_use;
                crate::lanes_of(lanes)
                    .for_each(|lane| report((number * LANES + lane, site), first));
            }
        }
        self.start_generation();
        true
    }
}
