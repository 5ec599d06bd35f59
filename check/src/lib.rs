//! Finds races and bad accesses in one launch of a kernel. It knows neither the compiler nor the
//! runtime: the first describes the instrumented kernel in a [`Plan`](oven_abi::plan::Plan), and the second runs it and
//! hands each probe to a [`Checker`].
//!
//! The blocks run one after another, and a block's warps take turns at barriers. Whether two accesses
//! race is judged by happens-before, not by that schedule.

mod checker;
mod convergence;
mod copies;
mod describe;
mod faults;
mod finding;
mod happens_before;
mod history;
mod memory;
mod polls;
mod shadow;
mod traffic;
mod uninitialised;
mod vector_clock;

pub use checker::{Checker, Launch, Warp};
pub use finding::{Finding, Kind, Witness};
pub use memory::{Buffer, Memref};

/// The threads in a warp.
pub const LANES: usize = 32;

/// The set bits of a mask, from the lowest.
fn lanes_of(mut mask: u32) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (mask != 0).then(|| mask.trailing_zeros() as usize);
        mask &= mask.wrapping_sub(1);
        lane
    })
}
