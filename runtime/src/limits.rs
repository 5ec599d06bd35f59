//! The shapes of grid and block that any device takes. A GPU's vendor may allow fewer.

use crate::{Error, Launch, Result};

const MAX_BLOCK_THREADS: u64 = 1024;
const MAX_GRID: [u32; 3] = [i32::MAX as u32, 65535, 65535];

/// `required` is the only block shape that the kernel takes, if it fixes one.
pub(crate) fn check(Launch { grid, block, .. }: &Launch, required: Option<[u64; 3]>) -> Result<()> {
    let sizes = block.map(u64::from);
    let threads = sizes.into_iter().fold(1, u64::saturating_mul);
    let fault = if !(1..=MAX_BLOCK_THREADS).contains(&threads) {
        format!("a block has 1 to {MAX_BLOCK_THREADS} threads, not {threads}")
    } else if let Some(required) = required.filter(|&required| required != sizes) {
        format!("the kernel was compiled for blocks of {required:?}, not {block:?}")
    } else if grid.iter().zip(MAX_GRID).any(|(length, most)| !(1..=most).contains(length)) {
        format!("a grid is from [1, 1, 1] to {MAX_GRID:?}, not {grid:?}")
    } else {
        return Ok(());
    };
    Err(Error::Mismatch(fault))
}
