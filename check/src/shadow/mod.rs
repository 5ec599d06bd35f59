//! Shadow memory: the accesses that each cell of an allocation has had since its last plain write.
//!
//! A cell remembers two accesses of each kind: the latest, and the one whose thread is farthest from
//! it. With barriers alone that misses no race, since an access that is not ordered after some earlier
//! one is not ordered after one of those two. A plain write replaces all that is remembered, except a
//! racing write of the same value.

mod fast_path;

use oven_abi::plan::Action;

pub(crate) use fast_path::Pattern;

use crate::happens_before::{Distance, HappensBefore};
use crate::history::Stamp;

/// A plane holds one stamp for each cell. These hold the latest access of a kind, and the plane after
/// each holds the farthest.
const WRITE: usize = 0;
const READ: usize = 2;
const ATOMIC_WRITE: usize = 4;
const ATOMIC_READ: usize = 6;
const PLANES: usize = 8;

const WIDEST_CELL: usize = 16;

pub(crate) struct Shadow {
    bytes: usize,
    is_shared: bool,
    /// A cell has 2 to this power bytes: as many as the narrowest access so far allows.
    scale: u32,
    /// A stamp for each cell, once an access needs the plane. Only the pages in use cost memory.
    planes: [Vec<Stamp>; PLANES],
    /// A bit for each plane that exists.
    present: u32,
}

/// What is wrong with an access.
pub(crate) enum Conflict {
    /// It is not ordered after this one.
    With(Stamp, Distance),
    /// It reads shared memory that its block has not written, in the cell at this offset.
    Uninitialised(usize),
}

fn planes(first: usize) -> u32 {
    3 << first
}

/// The action's own plane, and a bit for each plane that it conflicts with.
fn rules(action: Action) -> (usize, u32) {
    match action {
        Action::Read => (READ, planes(WRITE) | planes(ATOMIC_WRITE)),
        Action::Write => (WRITE, u32::MAX),
        Action::AtomicRead => (ATOMIC_READ, planes(WRITE)),
        _ => (ATOMIC_WRITE, planes(WRITE) | planes(READ)),
    }
}

impl Shadow {
    pub(crate) fn new(bytes: usize, is_shared: bool) -> Self {
        Self {
            bytes,
            is_shared,
            scale: WIDEST_CELL.ilog2(),
            planes: Default::default(),
            present: 0,
        }
    }

    pub(crate) fn planes_mut(&mut self) -> impl Iterator<Item = &mut [Stamp]> {
        self.planes.iter_mut().map(Vec::as_mut_slice)
    }

    pub(crate) fn has_atomics(&self) -> bool {
        self.present & planes(ATOMIC_WRITE) != 0
    }

    /// Prepares for accesses whose offsets and sizes have no bits but these.
    pub(crate) fn prepare(&mut self, action: Action, bits: usize) {
        let scale = bits.trailing_zeros();
        if scale < self.scale {
            let (parts, cells) = (1 << (self.scale - scale), self.bytes.div_ceil(1 << scale));
            for plane in self.planes.iter_mut().filter(|plane| !plane.is_empty()) {
                let mut finer = vec![0; cells];
                let pairs = finer.chunks_mut(parts).zip(&*plane).filter(|&(_, &stamp)| stamp != 0);
                pairs.for_each(|(parts, &stamp)| parts.fill(stamp));
                *plane = finer;
            }
            self.scale = scale;
        }
        self.require(rules(action).0);
    }

    #[inline]
    fn require(&mut self, plane: usize) {
        if self.present & 1 << plane == 0 {
            self.planes[plane] = vec![0; self.bytes.div_ceil(1 << self.scale)];
            self.present |= 1 << plane;
        }
    }

    /// Records a prepared access, and tells `report` of each conflict. That answers whether the two
    /// are writes of the same value.
    #[inline(always)]
    pub(crate) fn touch(
        &mut self,
        order: &mut HappensBefore,
        (action, stamp, thread): (Action, Stamp, usize),
        bytes: std::ops::Range<usize>,
        mut report: impl FnMut(&HappensBefore, Conflict) -> bool,
    ) {
        let ((own, conflicting), is_shared) = (rules(action), self.is_shared);
        for cell in bytes.start >> self.scale..bytes.end >> self.scale {
            let mut same_value = (Distance::Ordered, 0);
            for plane in crate::lanes_of(conflicting & self.present) {
                let earlier = self.planes[plane][cell];
                let distance = order.distance(earlier, thread, is_shared);
                if distance != Distance::Ordered
                    && !order.has_acquired(earlier, thread)
                    && report(order, Conflict::With(earlier, distance))
                {
                    same_value = same_value.max((distance, earlier));
                }
                if action == Action::Write && earlier != 0 {
                    self.planes[plane][cell] = 0;
                }
            }
            if action == Action::Write && same_value.1 != 0 {
                self.require(WRITE + 1);
                self.planes[WRITE + 1][cell] = same_value.1;
            }
            let needs_value =
                matches!(action, Action::Read | Action::AtomicRead | Action::AtomicUpdate);
            let is_set = |plane: usize| {
                self.planes[plane].get(cell).is_some_and(|&it| it >= order.block_start)
            };
            if is_shared && needs_value && !is_set(WRITE) && !is_set(ATOMIC_WRITE) {
                report(order, Conflict::Uninitialised(cell << self.scale));
            }

            let previous = std::mem::replace(&mut self.planes[own][cell], stamp);
            let distance = order.distance(previous, thread, is_shared);
            if distance != Distance::Ordered {
                self.require(own + 1);
                let farthest = &mut self.planes[own + 1][cell];
                if distance >= order.distance(*farthest, thread, is_shared) {
                    *farthest = previous;
                }
            }
        }
    }

    /// The last atomic write to a byte.
    pub(crate) fn atomic_writer(&self, offset: usize) -> Stamp {
        self.planes[ATOMIC_WRITE].get(offset >> self.scale).copied().unwrap_or(0)
    }
}
