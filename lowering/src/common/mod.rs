//! The passes that all targets share. They ask a [`Target`](crate::target::Target), and name none.

pub(crate) mod access;
pub(crate) mod addressing;
pub(crate) mod arrays;
pub(crate) mod atomics;
pub(crate) mod attach_target;
pub(crate) mod attributes;
pub(crate) mod collectives;
pub(crate) mod divergent_barriers;
pub(crate) mod exits;
pub(crate) mod expand_math;
pub(crate) mod extract;
pub(crate) mod flatten;
pub(crate) mod globals;
pub(crate) mod inline;
pub(crate) mod launches;
pub(crate) mod legality;
pub(crate) mod limits;
pub(crate) mod line_info;
pub(crate) mod link;
pub(crate) mod outline;
pub(crate) mod output;
pub(crate) mod primitives;
pub(crate) mod ranges;
pub(crate) mod schedules;
pub(crate) mod shared;
pub(crate) mod shared_layout;
pub(crate) mod storage;
pub(crate) mod threads;
pub(crate) mod warps;

use oven_bridge::ir::{Ir, Op};
use oven_stock::gpu;

/// The `gpu.module`s, which hold the device code once it has been outlined.
pub fn device_modules(ir: &Ir) -> Vec<Op<'_>> {
    ir.body().ops().into_iter().filter(|op| op.is::<gpu::Module>()).collect()
}
