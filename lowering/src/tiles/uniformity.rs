//! All threads must handle a tile alike, or the result would depend on which holds what.

use oven_bridge::Failed;
use oven_bridge::ir::Op;
use oven_dialect::analysis::{Divergence, References, Uniformity, convergence};
use oven_dialect::ops::needs_whole_block;

use super::is_cooperative;

/// Refuses whatever may differ between the threads of a block.
pub(super) fn check<'a>(module: Op<'a>) -> Result<(), Failed> {
    let references = References::of(module);
    let uniformity = Uniformity::of(module, &references);
    let convergence = convergence(module, &references, &uniformity);
    let ops = module.descendants().into_iter();
    let ops: Vec<_> = ops.filter(|&op| is_cooperative(op)).collect();
    let refuse = |is_faulty: &dyn Fn(Op<'a>) -> bool, message: &str, help: &str| match ops
        .iter()
        .find(|&&op| is_faulty(op))
    {
        Some(op) => Err(op.location().error(format!("{message}; {help}"))),
        None => Ok(()),
    };
    // Each kind of fault would bring on the later ones, at places that are not to blame.
    refuse(
        &|op| {
            let missing = convergence.get(&op).copied().unwrap_or_default();
            needs_whole_block(op) && missing.max(uniformity.control(op)) > Divergence::Uniform
        },
        "every thread of the block must reach this operation on a tile, but some may return or pass it by",
        "if the threads do agree on a value, show that with `ol.block_max`",
    )?;
    refuse(
        &|op| uniformity.control(op).max(uniformity.decision(op)) > Divergence::Uniform,
        "a tile cannot be set here, where the threads of a block may go different ways",
        "`break`, `continue` and a helper's `return` set the tiles that outlive them, so guard one thread's work with a plain `if`",
    )?;
    refuse(
        &|op| {
            op.dialect() != "scf"
                && op.operands().into_iter().any(|x| uniformity.divergence(x) > Divergence::Uniform)
        },
        "an operation on a tile needs the same operands in every thread, but one of these may differ",
        "values for each row or column come from `ol.load_tile` or `ol.arange`",
    )
}
