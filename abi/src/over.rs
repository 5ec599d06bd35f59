//! The grid and the block of a launch that has one thread for each element of a shape.
//!
//! The last axis lies along x, the one before it along y, and the one before that along z. In a flat
//! launch all threads lie along x instead, and take the elements in row-major order.
//!
//! Every device gets the same blocks, so that a kernel's warps and blocks hold the same threads on all.

use crate::limits::MAX_GRID;

const ROW: [u32; 3] = [256, 1, 1];

/// The blocks for two and for three axes, with the usual one first.
const BLOCKS: [&[[u32; 3]]; 2] =
    [&[[32, 8, 1], ROW, [4, 64, 1]], &[[32, 4, 2], [32, 8, 1], ROW, [4, 8, 8], [4, 64, 1]]];

/// Below this many threads, idle ones cost less than compiling for another block would.
const FEW_THREADS: u128 = 1 << 20;

/// How a launch covers a shape.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Cover {
    /// The blocks along x, y and z. One of them is 0 if the shape is empty.
    pub grid: [u32; 3],
    /// The threads of a block.
    pub block: [u32; 3],
    /// Whether it needs the kernel that is compiled for a flat launch.
    pub is_flat: bool,
}

/// Whether every launch over a shape of this many dimensions is flat.
pub fn is_always_flat(rank: usize) -> bool {
    !(1..=3).contains(&rank)
}

impl Cover {
    /// Chooses among a few blocks, unless one is given. A flat launch is the last resort.
    pub fn new(shape: &[u64], block: Option<[u32; 3]>) -> Result<Self, String> {
        if !is_always_flat(shape.len()) {
            let chosen = match (block, shape.len()) {
                (None, rank @ 2..) => Self::fullest(shape, BLOCKS[rank - 2]),
                _ => Self::fit(shape, block.unwrap_or(ROW)),
            };
            let has_no_spare_axis = |it: &Self| it.block[shape.len()..].iter().all(|&n| n == 1);
            if let Some(cover) = chosen.filter(has_no_spare_axis) {
                return Ok(cover);
            }
        }
        Self::flat(shape, block)
    }

    /// For a kernel that is compiled for a flat launch.
    pub fn flat(shape: &[u64], block: Option<[u32; 3]>) -> Result<Self, String> {
        let block = block.unwrap_or(ROW);
        if block[1..] != [1, 1] {
            return Err(format!(
                "blocks of {block:?} cannot cover the shape {shape:?}; use blocks along x alone"
            ));
        }
        let count = shape.iter().copied().fold(1, u64::saturating_mul);
        let cover = Self::fit(&[count], block).map(|cover| Self { is_flat: true, ..cover });
        cover
            .ok_or_else(|| format!("the shape {shape:?} has more elements than a grid has threads"))
    }

    /// The first block that leaves at most half of the threads idle, or else the one that leaves fewest.
    fn fullest(shape: &[u64], blocks: &[[u32; 3]]) -> Option<Self> {
        let count = shape.iter().fold(1, |all: u128, &length| all.saturating_mul(length.into()));
        let covers = blocks.iter().filter_map(|&block| Self::fit(shape, block));
        let is_good = |cover: &Self| cover.threads() < FEW_THREADS || cover.threads() / 2 <= count;
        covers.clone().find(is_good).or_else(|| covers.min_by_key(Self::threads))
    }

    fn fit(shape: &[u64], block: [u32; 3]) -> Option<Self> {
        let mut grid = [1; 3];
        if shape.contains(&0) {
            return Some(Self { grid: [0, 1, 1], block, is_flat: false });
        }
        for (axis, length) in shape.iter().rev().enumerate() {
            let blocks = u32::try_from(length.div_ceil(block[axis].max(1).into())).ok();
            grid[axis] = blocks.filter(|&blocks| blocks <= MAX_GRID[axis])?;
        }
        Some(Self { grid, block, is_flat: false })
    }

    fn threads(&self) -> u128 {
        self.grid.into_iter().chain(self.block).map(u128::from).fold(1, u128::saturating_mul)
    }
}
