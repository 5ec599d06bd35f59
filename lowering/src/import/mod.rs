//! Rewrites the stock ops of device code as the few that every target lowers: `oven`, `arith`,
//! `math`, `scf.if`, `scf.for` and `scf.while`, on scalars and on vectors of one dimension.

mod bits;
pub(crate) mod control;
mod decompose;
pub(crate) mod gpu;
pub(crate) mod memrefs;
mod parts;
pub(crate) mod scalars;
pub(crate) mod vectors;

use oven_bridge::Failed;
use oven_bridge::define::PassRun;
use oven_bridge::ir::Op;

use crate::common::device_modules;

/// Runs a pipeline on each device module that has such an op.
fn expand_where(
    pass: &mut PassRun<'_>,
    pipeline: &str,
    is_needed: fn(Op<'_>) -> bool,
) -> Result<(), Failed> {
    pass.run_nested(pipeline, |ir| {
        let modules = device_modules(ir).into_iter();
        modules.filter(|module| module.descendants().into_iter().any(is_needed)).collect()
    })
}

fn is_affine(op: Op<'_>) -> bool {
    op.dialect() == "affine"
}
