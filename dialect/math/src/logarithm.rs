//! Logarithms: x = 2ᵏ · (1 + f) with 1 + f between √½ and √2, so log x = k log 2 + log(1 + f).

use std::f32::consts::FRAC_1_SQRT_2;

use crate::{Expr, Float, Machine};

/// The natural logarithm of `x`.
#[inline(always)]
pub fn log<M: Machine, F: Float>(x: Expr<M, F>) -> Expr<M, F> {
    let (k, f) = split(x);
    k.fma(F::LN_2, (f * f.polynomial(F::LOG)).fma(f, f))
}

/// The base-2 logarithm of `x`.
#[inline(always)]
pub fn log2<M: Machine, F: Float>(x: Expr<M, F>) -> Expr<M, F> {
    let (k, f) = split(x);
    f.fma(f.polynomial(F::LOG2), k)
}

/// The base-10 logarithm of `x`.
#[inline(always)]
pub fn log10<M: Machine, F: Float>(x: Expr<M, F>) -> Expr<M, F> {
    let (k, f) = split(x);
    let [high, low] = F::LOG10_2_PARTS;
    k.fma(high, f.fma(F::LOG10_E, f.fma(f.polynomial(F::LOG10), k * low)))
}

/// ln(1 + `x`), accurate near zero too.
#[inline(always)]
pub fn log1p<'m, M: Machine, F: Float>(x: Expr<'m, M, F>) -> Expr<'m, M, F> {
    let [zero, quarter, one, four] = [0.0, 0.25, 1.0, 4.0].map(F::from);
    let sum = x + one;
    let k = exponent(sum);
    let field = k << F::Bits::from(F::FRACTION_BITS);
    let scale_down = |value: Expr<'m, M, F>| (value.to_bits() - field).reinterpret::<F>();
    // The sum has lost the low bits of x, so f is 2⁻ᵏx + (2⁻ᵏ - 1). Unlike 2⁻ᵏ, 4 · 2⁻ᵏ is normal.
    let f = scale_down(x) + scale_down(x.lift(four)).fma(quarter, -one);
    let (k, [high, low]) = (k.to_float::<F>(), F::LN_2_PARTS);
    let usual = k.fma(high, f + (f * f.polynomial(F::LOG)).fma(f, k * low)).copysign(x);

    let special = || {
        let unless_zero = sum.less_than(zero).select(F::from(f32::NAN), sum);
        sum.equals(zero).select(F::from(f32::NEG_INFINITY), unless_zero)
    };
    (!is_positive_normal(sum)).branch(special, usual)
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
    (!is_positive_normal(x)).branch_pair(unusual, split_normal(x))
}

#[inline(always)]
fn is_positive_normal<M: Machine, F: Float>(x: Expr<M, F>) -> Expr<M, bool> {
    x.to_bits().is_within(F::power_of_two(1 - F::BIAS).bits(), F::from(f32::INFINITY).bits())
}

/// k and f for a positive normal `x`, both exact.
#[inline(always)]
fn split_normal<M: Machine, F: Float>(x: Expr<M, F>) -> (Expr<M, F>, Expr<M, F>) {
    let k = exponent(x);
    let significand = (x.to_bits() - (k << F::Bits::from(F::FRACTION_BITS))).reinterpret::<F>();
    (k.to_float(), significand - F::from(1.0))
}

/// k for a positive normal `x`.
#[inline(always)]
fn exponent<M: Machine, F: Float>(x: Expr<M, F>) -> Expr<M, F::Bits> {
    (x.to_bits() - F::from(FRAC_1_SQRT_2).bits()) >> F::Bits::from(F::FRACTION_BITS)
}
