//! The ops of a warp. In a kernel that has any, a gang is a warp.

use oven_bridge::Failed;
use oven_bridge::ir::{Op, Value};
use oven_dialect::ops::kinds::{Route, Scope};
use oven_dialect::ops::{Ballot, LaneId, Probe, Shuffle, WarpBarrier, WarpId, convergence_scope};
use oven_stock::arith::CmpIPredicate;
use oven_stock::{Stock, arith, constant_integer, llvm};

use super::gang::{Gang, Lanes, MaskedBuilder, frozen, shuffle};
use super::shapes::UNIFORM;
use super::tiles::is_routine;
use crate::common::collectives::source_lane;
use crate::common::warps::unexpanded;

pub(super) fn needs_warp(op: Op<'_>) -> bool {
    (op.is::<LaneId>() || op.is::<WarpId>()) && op.result(0).is_used()
        || convergence_scope(op) == Some(Scope::Warp)
        || op.is::<Probe>()
        // The warp that does a block's tiles must make the call once.
        || is_routine(op)
}

impl<'a> Gang<'a> {
    /// The result of one of a warp's convergent ops.
    pub(super) fn collective(
        &self,
        at: MaskedBuilder<'a>,
        op: Op<'a>,
    ) -> Result<Option<Lanes<'a>>, Failed> {
        if let Some(op) = op.cast::<Ballot>() {
            return Ok(Some(Lanes::uniform(self.where_true(at, self.scalar(op.condition())))));
        }
        match op.cast::<Shuffle>().and_then(|op| Some((op, op.lanes()?))) {
            Some((op, lanes)) => Ok(Some(Lanes::varying(self.shuffled(at, op, lanes)))),
            // The lanes of a gang are in step.
            None if op.is::<WarpBarrier>() => Ok(None),
            None => Err(unexpanded(op)),
        }
    }

    fn shuffled(
        &self,
        MaskedBuilder { b, .. }: MaskedBuilder<'a>,
        op: Shuffle<'a>,
        lanes: Value<'a>,
    ) -> Value<'a> {
        let (word, operand, last) =
            (op.value().ty(), self.scalar(op.operand()), self.lanes as i64 - 1);
        let own = frozen(b, self.vector(b, self.scalar(op.value())));
        let sources =
            source_lane(b, op.route(), self.steps(b, word, 1), frozen(b, self.vector(b, operand)));
        let received = if let Some(number) = constant_integer(op.operand()) {
            let pick = |lane: i64| match op.route() {
                Route::Lane => number,
                Route::Xor => lane ^ number,
                Route::Up => lane - number,
                Route::Down => lane + number,
            };
            shuffle(b, [own; 2], (0..=last).map(|lane| (pick(lane) & last) as usize))
        } else if op.route() == Route::Lane && operand.shape == UNIFORM {
            let source = b.andi(operand.value, b.integer(word, last));
            let one = b.extract_at(own, b.cast(arith::IndexCast, source, b.context().index_type()));
            self.vector(b, Lanes::uniform(one))
        } else {
            let table = self.vector(b, Lanes::uniform(self.spill(b, 0, own)));
            let within = b.andi(sources, b.integer(sources.ty(), last));
            let everyone = self.bools(b, self.active(MaskedBuilder { b, mask: None }));
            let pointers = b.wrapping_offset(table, word, within);
            llvm::MaskedGather::build(b, pointers, everyone, [own], 4, own.ty()).result()
        };
        let is_inside = b.cmpi(CmpIPredicate::Ult, sources, self.vector(b, self.scalar(lanes)));
        b.select(is_inside, received, own)
    }
}
