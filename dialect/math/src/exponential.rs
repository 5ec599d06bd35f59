//! Exponentials: bˣ = 2ᵏ · bʳ, with k whole and r small enough for a polynomial.
//!
//! They have no branch, since arguments that underflow are common: softmax masks with -∞.

use std::f32::consts::LOG2_E;

use crate::coefficients::{EXP, EXP2, LN_2_PARTS};
use crate::{Expr, Float, Machine};

/// Floats near this are one apart, so adding it rounds to a whole number k. The sum's low bits are
/// k plus twice the exponent bias, as `scale` needs them.
const ROUNDER: f32 = ((3 << 22) + 2 * f32::BIAS) as f32;

/// Beyond ± these, the result is 0 or ∞.
const EXP_LIMIT: f32 = 105.0;
const EXP2_LIMIT: f32 = 151.0;

/// 2ᵏ may not be a normal float, but it is after taking out this power of two or its reciprocal.
const HEADROOM: i32 = 32;

/// e to the power `x`.
#[inline(always)]
pub fn exp<M: Machine>(x: Expr<M, f32>) -> Expr<M, f32> {
    bounded_exp(x.at_least(-EXP_LIMIT).at_most(EXP_LIMIT), headroom_for(x))
}

/// 2 to the power `x`.
#[inline(always)]
pub fn exp2<M: Machine>(x: Expr<M, f32>) -> Expr<M, f32> {
    let bounded = x.at_least(-EXP2_LIMIT).at_most(EXP2_LIMIT);
    let rounded = bounded + ROUNDER;
    let r = bounded - (rounded - ROUNDER);
    scale(r.polynomial(EXP2), rounded, headroom_for(x))
}

/// 1 / (1 + e⁻ˣ).
#[inline(always)]
pub fn sigmoid<M: Machine>(x: Expr<M, f32>) -> Expr<M, f32> {
    // Below zero it is eˣ / (1 + eˣ), which goes on into subnormals after e⁻ˣ has overflowed.
    let headroom = x.lift(f32::power_of_two(-HEADROOM));
    let decay = bounded_exp((-x.abs()).at_least(-EXP_LIMIT), headroom);
    x.less_than(0.0).select(decay, 1.0) / (decay + 1.0)
}

#[inline(always)]
fn bounded_exp<'m, M: Machine>(
    x: Expr<'m, M, f32>,
    headroom: Expr<'m, M, f32>,
) -> Expr<'m, M, f32> {
    let rounded = x.fma(LOG2_E, ROUNDER);
    let k = rounded - ROUNDER;
    let [high, low] = LN_2_PARTS;
    let r = k.fma(-low, k.fma(-high, x));
    scale(r.polynomial(EXP), rounded, headroom)
}

#[inline(always)]
fn headroom_for<M: Machine>(x: Expr<M, f32>) -> Expr<M, f32> {
    x.less_than(0.0).select(f32::power_of_two(-HEADROOM), f32::power_of_two(HEADROOM))
}

/// `value` · 2ᵏ, where `rounded` is k + `ROUNDER`. Only the last product can round or overflow.
#[inline(always)]
fn scale<'m, M: Machine>(
    value: Expr<'m, M, f32>,
    rounded: Expr<'m, M, f32>,
    headroom: Expr<'m, M, f32>,
) -> Expr<'m, M, f32> {
    // Subtracting exponent fields divides 2ᵏ by the headroom, and cancels one bias.
    let rest = (rounded.to_bits() << f32::FRACTION_BITS) - headroom.to_bits();
    value * rest.reinterpret::<f32>() * headroom
}
