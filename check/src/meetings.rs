//! Who comes to the barriers and the warp operations of the running block.

use crate::LANES;
use crate::plan::Meeting;

/// A thread at a site.
pub(crate) type Visit = (usize, usize);

#[derive(Clone, Copy, Default)]
struct WarpState {
    /// The lanes that did not come to a meeting with the rest, which is right only if they had ended.
    absent: u32,
    /// For each of those, the site that it missed and a thread that was there.
    missed: [Visit; LANES],
    /// The number of the block-wide meeting that it last came to.
    generation: u64,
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
        self.pending = None;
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
        meeting: Meeting,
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
    pub(crate) fn depart(&mut self, warp: usize) -> bool {
        let is_first = self.warps[warp].generation == self.generation;
        if is_first {
            (self.pending, self.generation) = (None, self.generation + 1);
        }
        is_first
    }
}
