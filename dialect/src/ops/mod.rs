//! The ops. Each declaration is also the op's entry in `docs/dialect.md`.

mod access;
mod arrays;
mod atomics;
mod collectives;
mod copies;
pub mod kinds;
mod math;
mod output;
mod probe;
mod threads;
mod tile_indices;
mod tiles;
mod views;

use oven_bridge::ir::Op;

pub use access::*;
pub use arrays::*;
pub use atomics::*;
pub use collectives::*;
pub use copies::*;
pub use math::*;
pub use output::*;
pub use probe::*;
pub use threads::*;
pub use tile_indices::*;
pub use tiles::*;
pub use views::*;

/// Whether the op has a meaning only in a thread on a device.
pub fn needs_device(op: Op<'_>) -> bool {
    [THREAD_OPS, COLLECTIVE_OPS, COPY_OPS, OUTPUT_OPS, PROBE_OPS]
        .concat()
        .iter()
        .any(|definition| definition.defines(op))
        || op.dialect() == crate::DIALECT.name && has_tile(op)
        || op.is::<Smem>()
        || op.is::<Local>()
        || op.is::<Table>()
}
