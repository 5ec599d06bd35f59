use oven_stock::{Stock, arith, math};

use super::error::{counted, require};
use super::statement::Role;
use super::{Builder, DType, Operand, Result, Value};
use crate::fast_math::{allow_approximations, is_approximable};
use crate::ops;

macro_rules! functions {
    ($($(#[$doc:meta])* $variant:ident = $name:literal, $op:expr, $arity:literal;)+) => {
        /// A function for [`Builder::math`]. `docs/numerics.md` gives their accuracy.
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum Math {
            $(#[doc = concat!("`", $name, "`.")] $(#[$doc])* $variant,)+
        }

        impl Math {
            /// Every function.
            pub const ALL: &[Self] = &[$(Self::$variant),+];

            fn row(self) -> (&'static str, &'static str, usize) {
                match self {
                    $(Self::$variant => ($name, $op, $arity),)+
                }
            }
        }
    };
}

functions! {
    Exp = "exp", math::Exp, 1;
    Exp2 = "exp2", math::Exp2, 1;
    Expm1 = "expm1", math::ExpM1, 1;
    Log = "log", math::Log, 1;
    Log2 = "log2", math::Log2, 1;
    Log10 = "log10", math::Log10, 1;
    Log1p = "log1p", math::Log1p, 1;
    Sin = "sin", math::Sin, 1;
    Cos = "cos", math::Cos, 1;
    Tan = "tan", math::Tan, 1;
    Atan = "atan", math::Atan, 1;
    /// Its operands are y and x.
    Atan2 = "atan2", math::Atan2, 2;
    Tanh = "tanh", math::Tanh, 1;
    Erf = "erf", math::Erf, 1;
    Rsqrt = "rsqrt", math::Rsqrt, 1;
    Sigmoid = "sigmoid", ops::Sigmoid, 1;
    Sqrt = "sqrt", math::Sqrt, 1;
    Floor = "floor", math::Floor, 1;
    Ceil = "ceil", math::Ceil, 1;
    Trunc = "trunc", math::Trunc, 1;
    /// The nearest whole float, with ties to even.
    Rint = "rint", math::RoundEven, 1;
    Copysign = "copysign", math::CopySign, 2;
    /// `a * b + c`, rounded once.
    Fma = "fma", math::Fma, 3;
    /// The smaller operand, ignoring a NaN.
    Fmin = "fmin", arith::MinNumF, 2;
    /// The larger operand, ignoring a NaN.
    Fmax = "fmax", arith::MaxNumF, 2;
    IsNan = "isnan", math::IsNaN, 1;
    IsInf = "isinf", math::IsInf, 1;
    IsFinite = "isfinite", math::IsFinite, 1;
    Asin = "asin", math::Asin, 1;
    Acos = "acos", math::Acos, 1;
    Sinh = "sinh", math::Sinh, 1;
    Cosh = "cosh", math::Cosh, 1;
    Asinh = "asinh", math::Asinh, 1;
    Acosh = "acosh", math::Acosh, 1;
    Atanh = "atanh", math::Atanh, 1;
    Cbrt = "cbrt", math::Cbrt, 1;
    Erfc = "erfc", math::Erfc, 1;
    Lgamma = "lgamma", ops::Lgamma, 1;
    Hypot = "hypot", ops::Hypot, 2;
    /// The remainder that has the dividend's sign.
    Fmod = "fmod", arith::RemF, 2;
}

impl Math {
    /// Its name in the kernel language.
    pub fn name(self) -> &'static str {
        self.row().0
    }

    /// The number of its operands.
    pub fn arity(self) -> usize {
        self.row().2
    }

    /// Whether a GPU has an approximation of it, for [`Builder::fast_math`].
    pub fn has_fast_form(self) -> bool {
        is_approximable(self.row().1)
    }
}

impl Builder {
    /// Applies a function to floats of one type, lane by lane.
    ///
    /// ```
    /// # use oven_dialect::builder::*;
    /// let f = Builder::function("softplus");
    /// let x = f.parameter("x", DType::F32)?;
    /// let y = f.math(Math::Log, [f.add(f.math(Math::Exp, [x])?, 1.0)?])?;
    /// f.finish(&[y])?;
    /// # Ok::<(), Error>(())
    /// ```
    pub fn math(
        &self,
        function: Math,
        operands: impl IntoIterator<Item: Into<Operand>>,
    ) -> Result<Value> {
        let (op, operands) = (function.row().1, self.math_operands(function, operands)?);
        let is_test = matches!(function, Math::IsNan | Math::IsInf | Math::IsFinite);
        let ty = operands[0].ty;
        self.stock(op, &operands, if is_test { ty.with_dtype(DType::Bool) } else { ty })
    }

    /// Like [`math`](Self::math), by the hardware's approximation if it has one for the type.
    pub fn fast_math(
        &self,
        function: Math,
        operands: impl IntoIterator<Item: Into<Operand>>,
    ) -> Result<Value> {
        require!(function.has_fast_form(), "{} has no fast form", function.name());
        self.approximated(function.row().1, &self.math_operands(function, operands)?)
    }

    pub(super) fn approximated(&self, name: &'static str, operands: &[Value]) -> Result<Value> {
        self.compute(Role::Pure, [operands, &[]], operands[0].ty, move |b, x, _| {
            let value = b.apply(name, x);
            value.defining_op().into_iter().for_each(allow_approximations);
            value
        })
    }

    fn math_operands(
        &self,
        function: Math,
        operands: impl IntoIterator<Item: Into<Operand>>,
    ) -> Result<Vec<Value>> {
        let operands = self.alike(&operands.into_iter().map(Into::into).collect::<Vec<_>>())?;
        let ((name, _, arity), given) = (function.row(), operands.len());
        require!(
            given == arity,
            "{name} takes {}, not {given}",
            counted(arity, "operand", "operands")
        );
        let [first] = self.numbers([operands[0].into()])?;
        require!(first.dtype().is_float(), "{name} needs floats, not {}", first.ty);
        Ok(operands)
    }
}
