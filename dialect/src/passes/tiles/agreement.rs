//! All threads must handle a tile alike, or the result would depend on which holds what.

use oven_bridge::Failed;
use oven_bridge::ir::{Builder, Op};

use crate::analysis::{Divergence, References, Spread, absences};
use crate::ops::kinds::{Reduction, Scope};
use crate::ops::{Reduce, has_tile, needs_whole_block};
use crate::stock::{IntPredicate, Stock};

const ABSENT: &str = "every thread of the block must reach this operation on a tile";

/// Refuses what plainly depends on a thread's position.
pub(super) fn check(module: Op<'_>) -> Result<(), Failed> {
    let references = References::of(module);
    let divergence = Divergence::by_position(module, &references);
    let absences = absences(module, &references, &divergence);
    for op in module.descendants().into_iter().filter(|&op| has_tile(op) || needs_whole_block(op)) {
        let absence =
            absences.get(&op).copied().filter(|_| needs_whole_block(op)).unwrap_or_default();
        let differs = |operand| divergence.spread(operand) > Spread::Blocks;
        if absence.max(divergence.control(op)).max(divergence.decision(op)) > Spread::Blocks {
            return Err(op
                .location()
                .error(format!("{ABSENT}, but some may return or pass it by")));
        }
        if op.dialect() != "scf" && op.operands().into_iter().any(differs) {
            return Err(op.location().error(
                "an operation on a tile needs the same operands in every thread, \
                 but one of these depends on the thread's position",
            ));
        }
    }
    Ok(())
}

/// Lets the checker find the threads that are missing for any other reason.
pub(super) fn count_threads(op: Op<'_>, threads: i32) {
    let (b, one) = (Builder::before(op), Builder::before(op).i32(1));
    let present = Reduce::build(b, one, Scope::Block, Reduction::Sum, false, one.ty()).combined();
    let are_all = b.compare_integers(IntPredicate::Eq, present, b.i32(threads));
    b.op("cf.assert").operands([are_all]).attribute("msg", b.context().string(ABSENT)).build();
}
