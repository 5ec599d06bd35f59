//! Logarithms: x = 2ᵏ · (1 + f) with 1 + f between √½ and √2, so log x = k log 2 + log(1 + f).

use std::f32::consts::{FRAC_1_SQRT_2, LN_2};

use crate::coefficients::{LOG, LOG2};
use crate::{Expr, Float, Machine};

const MIN_NORMAL_BITS: i32 = f32::MIN_POSITIVE.to_bits() as i32;
const INFINITY_BITS: i32 = f32::INFINITY.to_bits() as i32;

/// A subnormal is its bit pattern times 2 to this power.
const SUBNORMAL_EXPONENT: f32 = (1 - f32::BIAS - f32::FRACTION_BITS) as f32;

/// The natural logarithm of `x`.
#[inline(always)]
pub fn log<M: Machine>(x: Expr<M, f32>) -> Expr<M, f32> {
    let (k, f) = split(x);
    k.fma(LN_2, (f * f.polynomial(LOG)).fma(f, f))
}

/// The base-2 logarithm of `x`.
#[inline(always)]
pub fn log2<M: Machine>(x: Expr<M, f32>) -> Expr<M, f32> {
    let (k, f) = split(x);
    f.fma(f.polynomial(LOG2), k)
}

/// k and f for any `x`. Where the logarithm is infinite or NaN, so is k, and f is finite.
#[inline(always)]
fn split<M: Machine>(x: Expr<M, f32>) -> (Expr<M, f32>, Expr<M, f32>) {
    let bits = x.to_bits();
    let unusual = || {
        // Converting the bits normalises a subnormal even where float arithmetic would flush it.
        let (k, f) = split_normal(bits.to_float());
        let is_zero = (bits << 1).equals(0);
        let special = is_zero.select(f32::NEG_INFINITY, bits.less_than(0).select(f32::NAN, x));
        let is_subnormal = bits.is_within(1, MIN_NORMAL_BITS);
        (is_subnormal.select(k + SUBNORMAL_EXPONENT, special), f)
    };
    let is_normal = bits.is_within(MIN_NORMAL_BITS, INFINITY_BITS);
    (!is_normal).branch_pair(unusual, split_normal(x))
}

/// k and f for a positive normal `x`, both exact.
#[inline(always)]
fn split_normal<M: Machine>(x: Expr<M, f32>) -> (Expr<M, f32>, Expr<M, f32>) {
    let bits = x.to_bits();
    let k = (bits - FRAC_1_SQRT_2.to_bits() as i32) >> f32::FRACTION_BITS;
    let significand = (bits - (k << f32::FRACTION_BITS)).reinterpret::<f32>();
    (k.to_float(), significand - 1.0)
}
