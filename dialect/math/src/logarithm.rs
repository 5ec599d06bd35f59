//! Logarithms: x = 2ᵏ · (1 + f) with 1 + f between √½ and √2, so log x = k log 2 + log(1 + f).

use std::f32::consts::{FRAC_1_SQRT_2, LN_2};

use crate::coefficients::{LOG, LOG2};
use crate::{Expr, Float, Machine};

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
pub fn split<M: Machine, F: Float>(x: Expr<M, F>) -> (Expr<M, F>, Expr<M, F>) {
    let (bits, int) = (x.to_bits(), F::Bits::from);
    let min_normal = F::power_of_two(1 - F::BIAS).bits();
    let unusual = || {
        // Converting the bits normalises a subnormal even where float arithmetic would flush it.
        let (k, f) = split_normal(bits.to_float::<F>());
        let subnormal_k = k + F::from((1 - F::BIAS - F::FRACTION_BITS) as f32);
        let unless_zero = bits.less_than(int(0)).select(F::from(f32::NAN), x);
        let is_zero = (bits << int(1)).equals(int(0));
        let special = is_zero.select(F::from(f32::NEG_INFINITY), unless_zero);
        (bits.is_within(int(1), min_normal).select(subnormal_k, special), f)
    };
    let is_normal = bits.is_within(min_normal, F::from(f32::INFINITY).bits());
    (!is_normal).branch_pair(unusual, split_normal(x))
}

/// k and f for a positive normal `x`, both exact.
#[inline(always)]
fn split_normal<M: Machine, F: Float>(x: Expr<M, F>) -> (Expr<M, F>, Expr<M, F>) {
    let (bits, fraction_bits) = (x.to_bits(), F::Bits::from(F::FRACTION_BITS));
    let k = (bits - F::from(FRAC_1_SQRT_2).bits()) >> fraction_bits;
    let significand = (bits - (k << fraction_bits)).reinterpret::<F>();
    (k.to_float(), significand - F::from(1.0))
}
