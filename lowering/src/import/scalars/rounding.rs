//! `arith.truncf` with a rounding mode, which LLVM's back ends ignore or abort on.

use oven_bridge::ir::{Builder, Value};
use oven_stock::arith::{CmpFPredicate, RoundingMode};
use oven_stock::{Stock, arith};

use crate::scalar::format_of;

/// Rounds to the nearest float, and steps to its neighbour if the mode wants that one.
pub(super) fn truncate<'a>(b: Builder<'a>, op: arith::TruncF<'a>) -> Option<Value<'a>> {
    let (x, ty) = (op.operand(0), op.result().ty());
    let width = format_of(op.result())?.bits();
    let integers = ty.with_scalar(b.context().integer_type(Some(width).filter(|&it| it >= 16)?));
    let nearest = b.cast(arith::TruncF, x, ty);
    let widened = |narrow| b.cast(arith::ExtF, narrow, x.ty());
    let back = widened(nearest);

    let is_too_large = b.cmpf(CmpFPredicate::OGT, b.absf(back), b.absf(x));
    let step = b.select(is_too_large, b.integer(integers, -1), b.integer(integers, 1));
    let other = b.cast(arith::Bitcast, b.addi(b.cast(arith::Bitcast, nearest, integers), step), ty);
    let takes_other = match op.roundingmode()? {
        RoundingMode::ToNearestEven => return Some(nearest),
        RoundingMode::Downward => b.cmpf(CmpFPredicate::OGT, back, x),
        RoundingMode::Upward => b.cmpf(CmpFPredicate::OLT, back, x),
        RoundingMode::TowardZero => is_too_large,
        RoundingMode::ToNearestAway => {
            let is_tie = b.cmpf(CmpFPredicate::OEQ, b.subf(x, back), b.subf(widened(other), x));
            b.andi(is_tie, b.cmpf(CmpFPredicate::OLT, b.absf(back), b.absf(x)))
        }
    };
    Some(b.select(takes_other, other, nearest))
}
