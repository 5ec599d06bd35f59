//! The thread, the time and the probe of each access that shadow memory still refers to.
//!
//! The lanes of a warp share one entry, so a cell of shadow memory needs only 32 bits.

use crate::LANES;

/// A point in the run. `tick` counts the block's barriers and releases.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Time {
    pub(crate) block: u32,
    pub(crate) tick: u32,
}

/// An entry's number and a lane. Later entries have greater stamps, and 0 stands for no access.
pub(crate) type Stamp = u32;

const LANE_BITS: u32 = LANES.ilog2();

#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct Entry {
    time: Time,
    probe: u32,
    warp: u32,
}

/// One step of the trace: a thread at a probe.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Step {
    pub(crate) time: Time,
    pub(crate) probe: usize,
    pub(crate) thread: usize,
}

pub(crate) struct History {
    entries: Vec<Entry>,
    /// For each probe, its last entry, which the same warp reuses at the same time.
    latest: Vec<u32>,
    /// The length at which to drop the entries that no cell refers to.
    limit: usize,
}

impl History {
    pub(crate) fn new(probes: usize) -> Self {
        Self { entries: vec![Entry::default()], latest: vec![0; probes], limit: 1 << 12 }
    }

    /// The stamp of the warp's lane 0.
    pub(crate) fn stamp(&mut self, time: Time, probe: usize, warp: usize) -> Stamp {
        let entry = Entry { time, probe: probe as u32, warp: warp as u32 };
        if self.latest[probe] == 0 || self.entries[self.latest[probe] as usize] != entry {
            self.latest[probe] = self.entries.len() as u32;
            self.entries.push(entry);
        }
        self.latest[probe] << LANE_BITS
    }

    #[inline]
    pub(crate) fn step(&self, stamp: Stamp) -> Step {
        let Entry { time, probe, warp } = self.entries[(stamp >> LANE_BITS) as usize];
        Step { time, probe: probe as usize, thread: warp as usize * LANES + stamp as usize % LANES }
    }

    /// The least stamp of an access at this time or later.
    pub(crate) fn first_at(&self, time: Time) -> Stamp {
        let earlier = self.entries[1..].iter().rev().take_while(|entry| entry.time >= time).count();
        ((self.entries.len() - earlier) as Stamp) << LANE_BITS
    }

    pub(crate) fn is_due(&self) -> bool {
        self.entries.len() >= self.limit
    }

    /// Keeps only the entries that the cells refer to, and renumbers them in order. Returns whether
    /// stamps can go on telling them apart.
    pub(crate) fn compact(&mut self, mut planes: Vec<&mut [Stamp]>) -> bool {
        let (mut numbers, mut cells) = (vec![0_u32; self.entries.len()], 0);
        for plane in &planes {
            plane.iter().for_each(|&stamp| numbers[(stamp >> LANE_BITS) as usize] = 1);
            cells += plane.len();
        }
        let mut kept = 1;
        for (old, number) in numbers.iter_mut().enumerate().skip(1).filter(|(_, n)| **n != 0) {
            (self.entries[kept], *number) = (self.entries[old], kept as u32);
            kept += 1;
        }
        if kept < self.entries.len() {
            // Cells that are 0 stay unwritten, so that their pages cost no memory.
            for stamp in planes.iter_mut().flat_map(|plane| plane.iter_mut()).filter(|it| **it != 0)
            {
                *stamp =
                    numbers[(*stamp >> LANE_BITS) as usize] << LANE_BITS | (*stamp % LANES as u32);
            }
            self.entries.truncate(kept);
        }
        self.latest.fill(0);
        // The next pass over the cells must be paid for by the accesses until then.
        const MOST: usize = (1 << (Stamp::BITS - LANE_BITS)) - 4 * LANES;
        self.limit = (2 * kept + cells / LANES).max(self.limit).min(MOST);
        kept < MOST / 2
    }
}
