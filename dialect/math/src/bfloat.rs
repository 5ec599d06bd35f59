//! Conversions of `bf16`, the top half of an `f32`.

use crate::{Expr, Machine};

const NAN: i32 = 0x7fff;

/// The bits of the `bf16` nearest to `x`, with ties to even, zero-extended. NaN stays NaN.
#[inline(always)]
pub fn bf16_from_f32<M: Machine>(x: Expr<M, f32>) -> Expr<M, i32> {
    let bits = x.to_bits();
    // A tie carries only if the last kept bit is odd. A carry may run on into the exponent.
    let rounded = bits + 0x7fff + (bits.shr_unsigned(16) & 1);
    x.equals(x).select(rounded.shr_unsigned(16), NAN)
}

/// The exact value of the `bf16` in the low sixteen `bits`.
#[inline(always)]
pub fn f32_from_bf16<M: Machine>(bits: Expr<M, i32>) -> Expr<M, f32> {
    (bits << 16).reinterpret()
}
