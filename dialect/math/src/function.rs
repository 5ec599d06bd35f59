//! The one-argument functions as data.

use crate::{
    Expr, Float, Machine, Native, acos, acosh, asin, asinh, atan, atanh, cbrt, cos, cosh, erf,
    erfc, exp, exp2, expm1, lgamma, log, log1p, log2, log10, rsqrt, sigmoid, sin, sinh, tan, tanh,
};

/// A function of one float.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Function {
    /// e to the power x.
    Exp,
    /// 2 to the power x.
    Exp2,
    /// e to the power x, less 1.
    Expm1,
    /// The natural logarithm.
    Log,
    /// The base-2 logarithm.
    Log2,
    /// The base-10 logarithm.
    Log10,
    /// The natural logarithm of 1 + x.
    Log1p,
    /// The sine.
    Sin,
    /// The cosine.
    Cos,
    /// The tangent.
    Tan,
    /// The arctangent.
    Atan,
    /// The hyperbolic tangent.
    Tanh,
    /// The error function.
    Erf,
    /// The square root.
    Sqrt,
    /// The reciprocal of the square root.
    Rsqrt,
    /// The logistic function.
    Sigmoid,
    /// The arcsine.
    Asin,
    /// The arccosine.
    Acos,
    /// The hyperbolic sine.
    Sinh,
    /// The hyperbolic cosine.
    Cosh,
    /// The inverse hyperbolic sine.
    Asinh,
    /// The inverse hyperbolic cosine.
    Acosh,
    /// The inverse hyperbolic tangent.
    Atanh,
    /// The cube root.
    Cbrt,
    /// 1 less the error function.
    Erfc,
    /// The natural logarithm of the gamma function's magnitude.
    Lgamma,
}

impl Function {
    /// Every function.
    pub const ALL: [Self; 26] = [
        Self::Exp,
        Self::Exp2,
        Self::Expm1,
        Self::Log,
        Self::Log2,
        Self::Log10,
        Self::Log1p,
        Self::Sin,
        Self::Cos,
        Self::Tan,
        Self::Atan,
        Self::Tanh,
        Self::Erf,
        Self::Sqrt,
        Self::Rsqrt,
        Self::Sigmoid,
        Self::Asin,
        Self::Acos,
        Self::Sinh,
        Self::Cosh,
        Self::Asinh,
        Self::Acosh,
        Self::Atanh,
        Self::Cbrt,
        Self::Erfc,
        Self::Lgamma,
    ];

    /// Its name in the kernel language.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Exp => "exp",
            Self::Exp2 => "exp2",
            Self::Expm1 => "expm1",
            Self::Log => "log",
            Self::Log2 => "log2",
            Self::Log10 => "log10",
            Self::Log1p => "log1p",
            Self::Sin => "sin",
            Self::Cos => "cos",
            Self::Tan => "tan",
            Self::Atan => "atan",
            Self::Tanh => "tanh",
            Self::Erf => "erf",
            Self::Sqrt => "sqrt",
            Self::Rsqrt => "rsqrt",
            Self::Sigmoid => "sigmoid",
            Self::Asin => "asin",
            Self::Acos => "acos",
            Self::Sinh => "sinh",
            Self::Cosh => "cosh",
            Self::Asinh => "asinh",
            Self::Acosh => "acosh",
            Self::Atanh => "atanh",
            Self::Cbrt => "cbrt",
            Self::Erfc => "erfc",
            Self::Lgamma => "lgamma",
        }
    }

    /// Applies the function to `x`.
    #[inline(always)]
    pub fn expand<M: Machine, F: Float>(self, x: Expr<M, F>) -> Expr<M, F> {
        match self {
            Self::Exp => exp(x),
            Self::Exp2 => exp2(x),
            Self::Expm1 => expm1(x),
            Self::Log => log(x),
            Self::Log2 => log2(x),
            Self::Log10 => log10(x),
            Self::Log1p => log1p(x),
            Self::Sin => sin(x),
            Self::Cos => cos(x),
            Self::Tan => tan(x),
            Self::Atan => atan(x),
            Self::Tanh => tanh(x),
            Self::Erf => erf(x),
            Self::Sqrt => x.sqrt(),
            Self::Rsqrt => rsqrt(x),
            Self::Sigmoid => sigmoid(x),
            Self::Asin => asin(x),
            Self::Acos => acos(x),
            Self::Sinh => sinh(x),
            Self::Cosh => cosh(x),
            Self::Asinh => asinh(x),
            Self::Acosh => acosh(x),
            Self::Atanh => atanh(x),
            Self::Cbrt => cbrt(x),
            Self::Erfc => erfc(x),
            Self::Lgamma => lgamma(x),
        }
    }

    /// The result that every target gives for `x`, apart from a NaN's sign and payload.
    #[inline(always)]
    pub fn evaluate<F: Float>(self, x: F) -> F {
        self.expand(Expr::constant(&Native, x)).get()
    }
}
