//! The stretches of memory that a launch's arrays take up. Arrays that overlap must be copied as one.

use std::ops::Range;

use super::call::Call;

pub(crate) struct Region {
    pub(crate) range: Range<u64>,
    /// Whether the kernel may write any array in it.
    pub(crate) is_written: bool,
}

/// In order of address.
pub(crate) fn regions(call: &Call<'_>) -> Vec<Region> {
    let arrays = call.arrays.iter().map(|(_, array)| array);
    let mut regions: Vec<_> = arrays
        .map(|array| Region {
            range: array.range(),
            is_written: array.is_written && array.bytes > 0,
        })
        .collect();
    regions.sort_by_key(|region| region.range.start);
    regions.dedup_by(|next, kept| {
        let overlaps = next.range.start < kept.range.end;
        if overlaps {
            kept.range.end = kept.range.end.max(next.range.end);
            kept.is_written |= next.is_written;
        }
        overlaps
    });
    regions
}
