//! Watching an instrumented kernel run.

use std::ops::ControlFlow;

/// A warp at an `oven.probe`.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct Probe<'p> {
    /// The probe's number.
    pub site: u32,
    /// The block's position in the grid.
    pub block: [u32; 3],
    /// The warp's number in the block.
    pub warp: u32,
    /// A bit for each lane that is there.
    pub lanes: u32,
    /// Each lane's number.
    pub numbers: &'p [i64; 32],
    /// Each lane's data, one after another, which the observer may change.
    pub data: *mut u8,
}

/// Takes each probe, and breaks to end the launch. A panic ends it with an error.
pub type Observer<'o> = dyn FnMut(Probe<'_>) -> ControlFlow<()> + 'o;
