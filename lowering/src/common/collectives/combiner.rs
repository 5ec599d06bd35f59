use oven_bridge::ir::{Builder, Type, Value};
use oven_dialect::ops::kinds::Reduction;
use oven_stock::{Stock, arith};

/// The operator of a reduction or a scan.
#[derive(Clone, Copy)]
pub(crate) struct Combiner {
    pub(crate) reduction: Reduction,
    pub(crate) unsigned: bool,
}

impl Combiner {
    pub(crate) fn apply<'a>(self, b: Builder<'a>, x: Value<'a>, y: Value<'a>) -> Value<'a> {
        let name = match (self.reduction, x.ty().is_float(), self.unsigned) {
            (Reduction::Sum, true, _) => arith::AddF,
            (Reduction::Sum, ..) => arith::AddI,
            (Reduction::Min, true, _) => arith::MinimumF,
            (Reduction::Min, _, true) => arith::MinUI,
            (Reduction::Min, ..) => arith::MinSI,
            (Reduction::Max, true, _) => arith::MaximumF,
            (Reduction::Max, _, true) => arith::MaxUI,
            (Reduction::Max, ..) => arith::MaxSI,
        };
        b.apply(name, &[x, y])
    }

    /// What leaves the bits of any other operand as they are, and so stands for a missing one.
    pub(crate) fn identity<'a>(self, b: Builder<'a>, ty: Type<'a>) -> Value<'a> {
        let least = ty.integer_bits().map(|bits| if self.unsigned { 0 } else { -1 << (bits - 1) });
        match (self.reduction, least) {
            (Reduction::Sum, None) => b.float(ty, -0.0),
            (Reduction::Min, None) => b.float(ty, f64::INFINITY),
            (Reduction::Max, None) => b.float(ty, f64::NEG_INFINITY),
            (Reduction::Sum, Some(_)) => b.zero(ty),
            (Reduction::Min, Some(least)) => b.integer(ty, !least),
            (Reduction::Max, Some(least)) => b.integer(ty, least),
        }
    }
}
