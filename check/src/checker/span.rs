//! Sorts a warp's lanes by the region that they address.

use oven_abi::plan;

use super::{Checker, Warp};
use crate::memory::Extent;
use crate::shadow::Pattern;
use crate::{LANES, lanes_of};

/// The lanes of a warp whose accesses lie within one region.
pub(super) struct Span {
    pub region: usize,
    pub extent: Extent,
    pub lanes: u32,
    pub offsets: [usize; LANES],
}

impl Span {
    /// The bits that any lane's offset has.
    pub fn offset_bits(&self) -> usize {
        match self.lanes {
            u32::MAX => self.offsets.iter().fold(0, |bits, offset| bits | offset),
            lanes => lanes_of(lanes).fold(0, |bits, lane| bits | self.offsets[lane]),
        }
    }

    /// # Safety
    /// Every lane must be within memory that the threads share, and have `bytes` of `data`.
    #[inline(always)]
    pub unsafe fn read_all(&self, pattern: Pattern, bytes: usize, data: *mut u8) {
        let (start, first) = (self.extent.start, self.offsets[0]);
        // SAFETY: the caller vouches for both sides, and a kernel's data is never in its memory.
        unsafe {
            let data = std::slice::from_raw_parts_mut(data, LANES * bytes);
            let memory = |offset, bytes| std::slice::from_raw_parts(start.add(offset), bytes);
            match pattern {
                Pattern::Consecutive => data.copy_from_slice(memory(first, LANES * bytes)),
                _ => data
                    .chunks_exact_mut(bytes)
                    .zip(&self.offsets)
                    .for_each(|(lane, &offset)| lane.copy_from_slice(memory(offset, bytes))),
            }
        }
    }

    pub fn pointer(&self, warp: Warp<'_>, lane: usize) -> *mut u8 {
        self.extent
            .start
            .wrapping_add(warp.thread(lane) * self.extent.thread_stride + self.offsets[lane])
    }
}

impl Checker<'_> {
    /// Takes from `left` the lanes that address the same region as its first. Also gives those of them
    /// that are out of bounds.
    #[inline(always)]
    pub(super) fn next_span(
        &self,
        warp: Warp<'_>,
        left: &mut u32,
        bytes: usize,
    ) -> Option<(Span, u32)> {
        let region = plan::split(warp.numbers[lanes_of(*left).next()?]).0;
        let nothing =
            Extent { start: std::ptr::null_mut(), bytes: 0, thread_stride: 0, shadow: None };
        let extent = self.memory.extents.get(region).copied().unwrap_or(nothing);
        let (start, room) = (plan::start_of(region), (extent.bytes + 1).saturating_sub(bytes));
        let offsets: [usize; LANES] =
            std::array::from_fn(|lane| warp.numbers[lane].wrapping_sub(start) as usize);
        // The sign bits show that all lanes are in bounds without a 64-bit comparison, which SSE2 lacks.
        let last = room.wrapping_sub(1);
        let signs =
            offsets.iter().fold(0, |signs, &offset| signs | offset | last.wrapping_sub(offset));
        let inside = match signs.cast_signed() {
            0.. => u32::MAX,
            _ => (0..LANES).fold(0, |mask, lane| mask | u32::from(offsets[lane] < room) << lane),
        };
        let is_own = |&lane: &usize| plan::split(warp.numbers[lane]).0 == region;
        let outside =
            lanes_of(*left & !inside).filter(is_own).fold(0, |mask, lane| mask | 1 << lane);
        let lanes = *left & inside;
        *left &= !(lanes | outside);
        Some((Span { region, extent, lanes, offsets }, outside))
    }
}
