//! What a warp's access would cost on an NVIDIA GPU, and the least that the same bytes could.

use oven_abi::Swizzle;
use oven_abi::plan::Region;

use crate::{LANES, lanes_of};

const BANKS: usize = 32;
const BANK_BYTES: usize = 4;
const SECTOR_BYTES: usize = 32;

/// Passes through shared memory, or sectors of global memory.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Cost {
    pub(crate) requests: u64,
    pub(crate) actual: u64,
    pub(crate) least: u64,
}

impl Cost {
    pub(crate) fn add(&mut self, other: Self) {
        self.requests += other.requests;
        self.actual += other.actual;
        self.least += other.least;
    }

    /// A run of adjacent elements that starts within a sector takes one more, which is no waste.
    pub(crate) fn is_wasteful(self, is_shared: bool) -> bool {
        match is_shared {
            true => self.actual > self.least,
            false => self.actual >= 2 * self.least && self.actual > self.least + self.requests,
        }
    }
}

/// The distinct granules of this size in which the lanes' accesses start.
fn distinct(offsets: &[usize; LANES], lanes: u32, granule: usize) -> Vec<usize> {
    let mut granules: Vec<_> = lanes_of(lanes).map(|lane| offsets[lane] / granule).collect();
    granules.sort_unstable();
    granules.dedup();
    granules
}

/// Where the bytes of a shared array would lie.
pub(crate) fn on_gpu(region: &Region, offsets: &[usize; LANES]) -> [usize; LANES] {
    let (true, &[.., rows, columns]) = (region.is_swizzled, &region.shape[..]) else {
        return *offsets;
    };
    let swizzle = Swizzle::for_rows_of(columns as usize * region.element_bytes as usize);
    swizzle.map_or(*offsets, |swizzle| offsets.map(|offset| swizzle.moved(offset, rows as usize)))
}

/// A pass serves one word of each bank. Accesses of 8 and 16 bytes go by half and quarter warps.
pub(crate) fn in_shared_memory(offsets: &[usize; LANES], lanes: u32, bytes: usize) -> Cost {
    let granule = bytes.max(BANK_BYTES);
    let together = BANKS * BANK_BYTES / granule;
    let mut cost = Cost { requests: 1, ..Cost::default() };
    for first in (0..LANES).step_by(together) {
        let mut queues = [0; BANKS];
        let group = lanes & (u32::MAX >> (LANES - together)) << first;
        distinct(offsets, group, granule)
            .into_iter()
            .for_each(|granule| queues[granule % together] += 1);
        cost.actual += queues.into_iter().max().unwrap_or(0);
        cost.least += u64::from(group != 0);
    }
    cost
}

pub(crate) fn in_global_memory(offsets: &[usize; LANES], lanes: u32, bytes: usize) -> Cost {
    let [elements, sectors] =
        [bytes, SECTOR_BYTES].map(|granule| distinct(offsets, lanes, granule).len());
    Cost {
        requests: 1,
        actual: sectors as u64,
        least: (elements * bytes).div_ceil(SECTOR_BYTES) as u64,
    }
}
