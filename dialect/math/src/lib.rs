//! The mathematics behind Oven's scalar table.
//!
//! Each function is written once, in the primitives of a [`Machine`], which every target computes
//! identically. A machine that emits IR turns a function into code, and [`Native`] evaluates it on
//! the host to the same bits. This crate knows nothing of MLIR or of any target.
//!
//! ```
//! use oven_math::{Expr, Function, Native, exp2};
//!
//! assert_eq!(exp2(Expr::constant(&Native, 10_f32)).get(), 1024.0);
//! assert_eq!(Function::Log2.evaluate(1024_f64), 10.0);
//! ```
//!
//! Everything is `#[inline(always)]` so that the native machine's dynamic types fold away.

mod arctangent;
mod bfloat;
#[rustfmt::skip]
mod coefficients;
mod division;
mod error_function;
mod exponential;
mod expr;
mod function;
mod gamma;
mod huge_angle;
mod hyperbolic;
mod logarithm;
mod machine;
mod native;
mod power;
mod quadrant;
mod remainder;
mod root;
mod round_to_odd;
mod scalar;
mod scaling;
mod small_floats;
mod trigonometric;

pub use arctangent::{acos, asin, atan, atan2};
pub use bfloat::{bf16_from_f32, f32_from_bf16};
pub use division::{floor_divide, modulo};
pub use error_function::{erf, erfc};
pub use exponential::{exp, exp2, expm1, sigmoid};
pub use expr::{Expr, Operand};
pub use function::Function;
pub use gamma::lgamma;
pub use hyperbolic::{acosh, asinh, atanh, cosh, sinh, tanh};
pub use logarithm::{log, log1p, log2, log10};
pub use machine::{Binary, Comparison, Conversion, Machine, Type, Unary};
pub use native::{Native, NativeValue};
pub use power::pow;
pub use remainder::fmod;
pub use root::{cbrt, hypot, rsqrt};
pub use round_to_odd::{odd_f32_from_f64, odd_f32_from_signed, odd_f32_from_unsigned, odd_sum};
pub use scalar::{Bitwise, Float, Integer, Number, Scalar};
pub use small_floats::{Fp8, f16_from_f32, f32_from_f16, f32_from_fp8, fp8_from_f32};
pub use trigonometric::{cos, sin, tan};
