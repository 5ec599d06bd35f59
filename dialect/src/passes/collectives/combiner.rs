use oven_bridge::ir::{Builder, Type, Value};

use crate::ops::kinds::Reduction;
use crate::stock::Stock;

/// The operator of a reduction or a scan.
#[derive(Clone, Copy)]
pub(in crate::passes) struct Combiner {
    pub(in crate::passes) reduction: Reduction,
    pub(in crate::passes) unsigned: bool,
}

impl Combiner {
    pub(in crate::passes) fn apply<'a>(
        self,
        b: Builder<'a>,
        x: Value<'a>,
        y: Value<'a>,
    ) -> Value<'a> {
        let name = match (self.reduction, x.ty().is_float(), self.unsigned) {
            (Reduction::Sum, true, _) => "arith.addf",
            (Reduction::Sum, ..) => "arith.addi",
            (Reduction::Min, true, _) => "arith.minimumf",
            (Reduction::Min, _, true) => "arith.minui",
            (Reduction::Min, ..) => "arith.minsi",
            (Reduction::Max, true, _) => "arith.maximumf",
            (Reduction::Max, _, true) => "arith.maxui",
            (Reduction::Max, ..) => "arith.maxsi",
        };
        b.apply(name, &[x, y])
    }

    /// What leaves the bits of any other operand as they are, and so stands for a missing one.
    pub(in crate::passes) fn identity<'a>(self, b: Builder<'a>, ty: Type<'a>) -> Value<'a> {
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

    /// The suffix of NVIDIA's `redux.sync`.
    pub(super) fn redux(self) -> String {
        match self.reduction {
            Reduction::Sum => "add".into(),
            other => format!("{}{}", if self.unsigned { "u" } else { "" }, other.name()),
        }
    }
}
