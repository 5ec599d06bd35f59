//! The fast path for the commonest access: a whole warp reads what many threads read, and a barrier
//! lies between each cell's write and now. It leaves the planes as `touch` would.

use std::ops::Range;

use super::{ATOMIC_READ, READ, Shadow, WRITE, planes};
use crate::LANES;
use crate::happens_before::{Distance, HappensBefore};
use crate::history::Stamp;

/// Where a whole warp's lanes read.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Pattern {
    OnePlace,
    /// Each begins where the last one ends.
    Consecutive,
    Scattered,
}

impl Pattern {
    pub(crate) fn of(offsets: &[usize; LANES], bytes: usize) -> Self {
        let step = offsets[1].wrapping_sub(offsets[0]);
        let steps = offsets[1..].iter().zip(offsets).map(|(next, last)| next.wrapping_sub(*last));
        match (steps.fold(0, |deviations, it| deviations | it ^ step), step) {
            (0, 0) => Self::OnePlace,
            (0, _) if step == bytes => Self::Consecutive,
            _ => Self::Scattered,
        }
    }
}

/// The planes that such a read needs, and the warp that makes it.
struct Reader<'r> {
    writes: &'r [Stamp],
    reads: &'r mut [Stamp],
    farthest: &'r mut [Stamp],
    is_shared: bool,
    order: &'r HappensBefore,
    /// Those of lane 0.
    stamp: Stamp,
    thread: usize,
}

impl Shadow {
    /// Records the prepared reads of `bytes` past each offset, if it can. Returns whether it did.
    pub(crate) fn read_fast(
        &mut self,
        order: &HappensBefore,
        (stamp, thread): (Stamp, usize),
        (pattern, offsets): (Pattern, &[usize; LANES]),
        bytes: Range<usize>,
    ) -> bool {
        if self.present & !planes(ATOMIC_READ) != 1 << WRITE | planes(READ) {
            return false;
        }
        let (scale, is_shared) = (self.scale, self.is_shared);
        let [writes, _, reads, farthest, ..] = self.planes.each_mut().map(Vec::as_mut_slice);
        let mut reader = Reader { writes, reads, farthest, is_shared, order, stamp, thread };
        let cell = |lane: usize| (bytes.start + offsets[lane]) >> scale;
        let cells = bytes.len() >> scale;
        match pattern {
            // The lanes in between would leave no trace.
            Pattern::OnePlace => reader.each([0, LANES - 2, LANES - 1].into_iter(), cell, cells),
            Pattern::Consecutive if cells == 1 && reader.together(cell(0)) => true,
            _ => reader.each(0..LANES, cell, cells),
        }
    }
}

impl Reader<'_> {
    fn is_ordered(&self, write: Stamp) -> bool {
        let HappensBefore { block_start, barrier_start, .. } = *self.order;
        (block_start <= write) & (write < barrier_start) | (write == 0) & !self.is_shared
    }

    fn distance(&self, earlier: Stamp, lane: usize) -> Distance {
        self.order.distance(earlier, self.thread + lane, self.is_shared)
    }

    fn is_widest(&self, distance: Distance) -> bool {
        distance == if self.is_shared { Distance::SameBlock } else { Distance::OtherBlock }
    }

    fn each(
        &mut self,
        lanes: impl Iterator<Item = usize> + Clone,
        first_cell: impl Fn(usize) -> usize,
        cells: usize,
    ) -> bool {
        for part in 0..cells {
            if !lanes.clone().all(|lane| self.is_ordered(self.writes[first_cell(lane) + part])) {
                return false;
            }
        }
        for part in 0..cells {
            for lane in lanes.clone() {
                let cell = first_cell(lane) + part;
                let previous = std::mem::replace(&mut self.reads[cell], self.stamp + lane as Stamp);
                let distance = self.distance(previous, lane);
                if self.is_widest(distance)
                    || distance != Distance::Ordered
                        && distance >= self.distance(self.farthest[cell], lane)
                {
                    self.farthest[cell] = previous;
                }
            }
        }
        true
    }

    /// For one cell to each lane, if one warp at the widest distance made the last read of them all.
    fn together(&mut self, first: usize) -> bool {
        let cells = first..first + LANES;
        let (writes, reads) = (&self.writes[cells.clone()], &self.reads[cells.clone()]);
        let differences = reads.iter().fold(0, |bits, read| bits | read ^ reads[0]);
        if differences >= LANES as Stamp
            || !self.is_widest(self.distance(reads[0], 0))
            || !writes.iter().fold(true, |all, &write| all & self.is_ordered(write))
        {
            return false;
        }
        self.farthest[cells.clone()].copy_from_slice(reads);
        self.reads[cells].iter_mut().zip(self.stamp..).for_each(|(read, stamp)| *read = stamp);
        true
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use oven_abi::plan::Action;

    #[test]
    fn it_does_what_touch_does() {
        let mut taken = [0; 3];
        for seed in 0..200 {
            let (mut random, mut order) = (fastrand::Rng::with_seed(seed), HappensBefore::new(1));
            let [mut short, mut long] = [(); 2].map(|()| Shadow::new(1024, seed % 2 == 0));
            order.start_block(0);
            for _ in 0..300 {
                let warp = random.usize(..3);
                match random.u32(..100) {
                    0 => order.start_block(order.now.block + 1),
                    1..10 => order.barrier(),
                    10..14 => order.warp_barrier(warp),
                    _ => {}
                }
                let action = if random.u32(..5) == 0 { Action::Write } else { Action::Read };
                let bytes = [4, 4, 8][random.usize(..3)];
                let (first, step) = (random.usize(..2) * LANES, random.usize(..3));
                let offsets = std::array::from_fn(|lane| (first + lane * step) * bytes);
                let (pattern, thread) = (Pattern::of(&offsets, bytes), warp * LANES);
                let stamp = order.history.stamp(order.now, 0, warp);
                let touch = |shadow: &mut Shadow, order: &mut HappensBefore| {
                    let mut conflicts = 0;
                    for (lane, &offset) in offsets.iter().enumerate() {
                        let access = (action, stamp + lane as Stamp, thread + lane);
                        shadow.touch(order, access, offset..offset + bytes, |_, _| {
                            conflicts += 1;
                            false
                        });
                    }
                    conflicts
                };
                short.prepare(action, bytes);
                long.prepare(action, bytes);
                let conflicts = touch(&mut long, &mut order);
                if action == Action::Read
                    && short.read_fast(&order, (stamp, thread), (pattern, &offsets), 0..bytes)
                {
                    assert_eq!(conflicts, 0, "seed {seed}");
                    taken[pattern as usize] += 1;
                } else {
                    touch(&mut short, &mut order);
                }
                assert_eq!(short.planes, long.planes, "seed {seed}");
            }
        }
        assert!(taken.iter().all(|&count| count > 100), "{taken:?}");
    }
}
