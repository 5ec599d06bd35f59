//! Exponentials: bˣ = 2ᵏ · bʳ, with k whole and r small enough for a polynomial.
//!
//! They have no branch, since arguments that underflow are common: softmax masks with -∞.

use std::f32::consts::LN_2;

use crate::scaling::{headroom_below, headroom_for, power_over, rounder, scale};
use crate::{Expr, Float, Machine};

/// e to the power `x`.
#[inline(always)]
pub fn exp<M: Machine, F: Float>(x: Expr<M, F>) -> Expr<M, F> {
    let limit = exp_limit::<F>();
    let (value, rounded) = unscaled_exp(x.raised_to(-limit).lowered_to(limit));
    scale(value, rounded, headroom_for(x))
}

/// 2 to the power `x`.
#[inline(always)]
pub fn exp2<M: Machine, F: Float>(x: Expr<M, F>) -> Expr<M, F> {
    let limit = exp2_limit::<F>();
    let bounded = x.raised_to(-limit).lowered_to(limit);
    let rounded = bounded + rounder::<F>();
    let r = bounded - (rounded - rounder::<F>());
    scale(r.polynomial(F::EXP2), rounded, headroom_for(x))
}

/// eˣ - 1, accurate near zero too.
#[inline(always)]
pub fn expm1<M: Machine, F: Float>(x: Expr<M, F>) -> Expr<M, F> {
    let saturates = F::from(-(F::FRACTION_BITS + 3) as f32 * LN_2);
    let overflows = F::from((F::BIAS as f32 + 1.25) * LN_2);
    let bounded = x.raised_to(saturates).lowered_to(overflows);
    let (k, rounded) = nearest_exponent(bounded);
    let [high, low] = F::LN_2_PARTS;
    let r = k.fma(-high, bounded);
    let tail = expm1_tail(r, k * -low);

    // The result is (2ᵏ - 1) + 2ᵏr + 2ᵏ · tail. Halving keeps the last 2ᵏ finite.
    let two = x.lift(F::from(2.0));
    let half_power = power_over(rounded, two);
    let half = half_power.fma(tail, half_power.fma(r, half_power - F::from(0.5)));
    // It would also round the least arguments, which are their own results.
    x.abs().less_than(F::power_of_two(-F::FRACTION_BITS - 2)).select(x, half * two)
}

/// 1 / (1 + e⁻ˣ).
#[inline(always)]
pub fn sigmoid<M: Machine, F: Float>(x: Expr<M, F>) -> Expr<M, F> {
    let [zero, one] = [0.0, 1.0].map(F::from);
    // Below zero it is eˣ / (1 + eˣ), which goes on into subnormals after e⁻ˣ has overflowed.
    let (value, rounded) = unscaled_exp((-x.abs()).raised_to(-exp_limit::<F>()));
    let decay = scale(value, rounded, x.lift(headroom_below::<F>()));
    x.less_than(zero).select(decay, one) / (decay + one)
}

/// eʳ and k + `rounder()`, for an `x` within the range of `exp`.
#[inline(always)]
pub fn unscaled_exp<M: Machine, F: Float>(x: Expr<M, F>) -> (Expr<M, F>, Expr<M, F>) {
    let (k, rounded) = nearest_exponent(x);
    let [high, low] = F::LN_2_PARTS;
    let r = k.fma(-low, k.fma(-high, x));
    (r.polynomial(F::EXP), rounded)
}

/// The whole k nearest to `x` / ln 2, and k + `rounder()`.
#[inline(always)]
pub fn nearest_exponent<M: Machine, F: Float>(x: Expr<M, F>) -> (Expr<M, F>, Expr<M, F>) {
    let rounded = x.fma(F::LOG2_E, rounder::<F>());
    (rounded - rounder::<F>(), rounded)
}

/// eʳ - 1 - `high`, where r = `high` + `low`. Rounding that sum costs only a second-order error.
#[inline(always)]
pub fn expm1_tail<'m, M: Machine, F: Float>(
    high: Expr<'m, M, F>,
    low: Expr<'m, M, F>,
) -> Expr<'m, M, F> {
    let r = high + low;
    (r * r).fma(r.polynomial(F::EXPM1), low)
}

/// Beyond ± this, 2ˣ is 0 or ∞.
#[inline(always)]
fn exp2_limit<F: Float>() -> F {
    F::from((F::BIAS + F::FRACTION_BITS + 1) as f32)
}

/// Beyond ± this, eˣ is 0 or ∞.
#[inline(always)]
pub fn exp_limit<F: Float>() -> F {
    exp2_limit::<F>() * F::LN_2
}
