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
        let name = match (self.reduction, x.ty().scalar().is_float(), self.unsigned) {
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

/// How a tree of lanes joins two values.
#[derive(Clone, Copy)]
pub(super) enum Operator<'a> {
    Known(Combiner),
    /// It has no known identity, and its operands may not be swapped.
    Function(&'a str),
}

impl<'a> Operator<'a> {
    pub(super) fn apply(self, b: Builder<'a>, x: Value<'a>, y: Value<'a>) -> Value<'a> {
        match self {
            Self::Known(combiner) => combiner.apply(b, x, y),
            Self::Function(name) => b.call(name, &[x, y], &[x.ty()]).result(0),
        }
    }

    /// `is_swapped` tells whether `y` is from the lower lanes. It is built only if that matters.
    pub(super) fn apply_in_order(
        self,
        b: Builder<'a>,
        [x, y]: [Value<'a>; 2],
        is_swapped: impl FnOnce() -> Value<'a>,
    ) -> Value<'a> {
        if let Self::Known(combiner) = self {
            return combiner.apply(b, x, y);
        }
        let is_swapped = is_swapped();
        self.apply(b, b.select(is_swapped, y, x), b.select(is_swapped, x, y))
    }
}
