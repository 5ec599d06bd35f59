//! What the scalar table may leave to a target.

use oven_bridge::ir::{Builder, FloatFormat, Type, Value};
use oven_dialect::ops::Dot4;

/// The instructions of a processor that give the specified bits, and its approximate ones.
#[derive(Clone, Copy)]
pub(crate) struct Hardware {
    /// The 16-bit formats that it adds, multiplies, fuses and compares in.
    pub(crate) computes: &'static [FloatFormat],
    /// The 16-bit formats that it converts to and from `f32`.
    pub(crate) converts: &'static [FloatFormat],
    pub(crate) fp8: Option<&'static dyn Fp8Conversions>,
    /// The op as one instruction, if there is one for its signs.
    pub(crate) dot4: for<'a> fn(Builder<'a>, Dot4<'a>) -> Option<Value<'a>>,
    /// Whether the maximum and minimum of `f32` that keep NaN are instructions.
    pub(crate) has_maximum: bool,
    /// Whether LLVM would merge a rounding to `f16` into an fma, and lose the sign of a zero product.
    pub(crate) fuses_roundings: bool,
    pub(crate) approximations: Option<&'static Approximations>,
}

/// On scalars or vectors, with each 8-bit float as an `i8`.
pub(crate) trait Fp8Conversions {
    /// To a wider float that holds it exactly.
    fn widen<'a>(&self, b: Builder<'a>, bits: Value<'a>, format: FloatFormat) -> Value<'a>;

    /// From `f32`, saturating.
    fn round<'a>(&self, b: Builder<'a>, singles: Value<'a>, format: FloatFormat) -> Value<'a>;
}

/// Intrinsics on one `f32`.
pub(crate) struct Approximations {
    pub(crate) exp2: &'static str,
    pub(crate) log2: &'static str,
    pub(crate) reciprocal: &'static str,
    pub(crate) sqrt: &'static str,
    pub(crate) rsqrt: &'static str,
    pub(crate) sin: &'static str,
    pub(crate) cos: &'static str,
    /// Whether `sin` and `cos` take turns rather than radians.
    pub(crate) angles_are_turns: bool,
    /// Whether `llvm.tanh` is an instruction when it may be approximate.
    pub(crate) has_tanh: bool,
}

impl Hardware {
    /// What every processor has.
    pub(crate) const BASIC: Self = Self {
        computes: &[],
        converts: &[],
        fp8: None,
        dot4: |_, _| None,
        has_maximum: false,
        fuses_roundings: false,
        approximations: None,
    };

    /// Whether it has arithmetic on the scalar type.
    pub(crate) fn computes_in(self, ty: Type<'_>) -> bool {
        ty.float_format()
            .is_none_or(|format| format.bits() >= 32 || self.computes.contains(&format))
    }
}
