use super::error::{counted, require};
use super::statement::Role;
use super::{Builder, DType, Operand, Result, Value};
use crate::ops::Sigmoid;

macro_rules! functions {
    ($($(#[$doc:meta])* $variant:ident = $name:literal, $op:literal, $arity:literal;)+) => {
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
    Exp = "exp", "math.exp", 1;
    Exp2 = "exp2", "math.exp2", 1;
    Log = "log", "math.log", 1;
    Log2 = "log2", "math.log2", 1;
    Sin = "sin", "math.sin", 1;
    Cos = "cos", "math.cos", 1;
    Tan = "tan", "math.tan", 1;
    Rsqrt = "rsqrt", "math.rsqrt", 1;
    Sigmoid = "sigmoid", "oven.sigmoid", 1;
    Sqrt = "sqrt", "math.sqrt", 1;
    Floor = "floor", "math.floor", 1;
    Ceil = "ceil", "math.ceil", 1;
    Trunc = "trunc", "math.trunc", 1;
    /// The nearest whole float, with ties to even.
    Rint = "rint", "math.roundeven", 1;
    Copysign = "copysign", "math.copysign", 2;
    /// `a * b + c`, rounded once.
    Fma = "fma", "math.fma", 3;
    /// The smaller operand, ignoring a NaN.
    Fmin = "fmin", "arith.minnumf", 2;
    /// The larger operand, ignoring a NaN.
    Fmax = "fmax", "arith.maxnumf", 2;
    IsNan = "isnan", "math.isnan", 1;
    IsInf = "isinf", "math.isinf", 1;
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

    fn has_f64(self) -> bool {
        use Math::*;
        !matches!(self, Exp | Exp2 | Log | Log2 | Sin | Cos | Tan | Rsqrt | Sigmoid)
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
        let operands = self.alike(&operands.into_iter().map(Into::into).collect::<Vec<_>>())?;
        let ((name, op, arity), given) = (function.row(), operands.len());
        require!(
            given == arity,
            "{name} takes {}, not {given}",
            counted(arity, "operand", "operands")
        );
        let (ty, dtype) = (operands[0].ty, operands[0].dtype());
        require!(ty.is_numeric() && dtype.is_float(), "{name} needs floats, not {ty}");
        require!(dtype != DType::F64 || function.has_f64(), "{name} is not supported yet for f64");
        match function {
            Math::Sigmoid => self.compute(Role::Pure, [&operands, &[]], ty, |b, x, ty| {
                Sigmoid::build(b, x[0], ty).output()
            }),
            Math::IsNan | Math::IsInf => self.stock(op, &operands, ty.with_dtype(DType::Bool)),
            _ => self.stock(op, &operands, ty),
        }
    }
}
