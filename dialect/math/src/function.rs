//! The one-argument functions as data.

use crate::{
    Expr, Machine, Native, NativeValue, cos, exp, exp2, log, log2, rsqrt, sigmoid, sin, tan,
};

/// A function of one `f32`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Function {
    /// e to the power x.
    Exp,
    /// 2 to the power x.
    Exp2,
    /// The natural logarithm.
    Log,
    /// The base-2 logarithm.
    Log2,
    /// The sine.
    Sin,
    /// The cosine.
    Cos,
    /// The tangent.
    Tan,
    /// The square root.
    Sqrt,
    /// The reciprocal of the square root.
    Rsqrt,
    /// The logistic function.
    Sigmoid,
}

impl Function {
    /// Every function.
    pub const ALL: [Self; 10] = [
        Self::Exp,
        Self::Exp2,
        Self::Log,
        Self::Log2,
        Self::Sin,
        Self::Cos,
        Self::Tan,
        Self::Sqrt,
        Self::Rsqrt,
        Self::Sigmoid,
    ];

    /// The name in the kernel language.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Exp => "exp",
            Self::Exp2 => "exp2",
            Self::Log => "log",
            Self::Log2 => "log2",
            Self::Sin => "sin",
            Self::Cos => "cos",
            Self::Tan => "tan",
            Self::Sqrt => "sqrt",
            Self::Rsqrt => "rsqrt",
            Self::Sigmoid => "sigmoid",
        }
    }

    /// Applies the function to `x`, an `f32` value of `machine`.
    #[inline(always)]
    pub fn expand<M: Machine>(self, machine: &M, x: M::Value) -> M::Value {
        let x = Expr::<M, f32>::new(machine, x);
        let result = match self {
            Self::Exp => exp(x),
            Self::Exp2 => exp2(x),
            Self::Log => log(x),
            Self::Log2 => log2(x),
            Self::Sin => sin(x),
            Self::Cos => cos(x),
            Self::Tan => tan(x),
            Self::Sqrt => x.sqrt(),
            Self::Rsqrt => rsqrt(x),
            Self::Sigmoid => sigmoid(x),
        };
        result.value()
    }

    /// The result that every target gives for `x`, apart from a NaN's sign and payload.
    #[inline(always)]
    pub fn evaluate(self, x: f32) -> f32 {
        self.expand(&Native, NativeValue::of(x)).get()
    }
}
