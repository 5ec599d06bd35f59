//! Exponentials: bˣ = 2ᵏ · bʳ, with k whole and r small enough for a polynomial.
//!
//! They have no branch, since arguments that underflow are common: softmax masks with -∞.

use std::f32::consts::LOG2_E;

use crate::coefficients::{Coefficients, EXP, EXP2};
use crate::scaling::{headroom_below, headroom_for, rounder, scale};
use crate::{Expr, Machine};

/// Beyond ± these, the result is 0 or ∞.
const EXP_LIMIT: f32 = 105.0;
const EXP2_LIMIT: f32 = 151.0;

/// e to the power `x`.
#[inline(always)]
pub fn exp<M: Machine>(x: Expr<M, f32>) -> Expr<M, f32> {
    bounded_exp(x.at_least(-EXP_LIMIT).at_most(EXP_LIMIT), headroom_for(x))
}

/// 2 to the power `x`.
#[inline(always)]
pub fn exp2<M: Machine>(x: Expr<M, f32>) -> Expr<M, f32> {
    let bounded = x.at_least(-EXP2_LIMIT).at_most(EXP2_LIMIT);
    let rounded = bounded + rounder::<f32>();
    let r = bounded - (rounded - rounder::<f32>());
    scale(r.polynomial(EXP2), rounded, headroom_for(x))
}

/// 1 / (1 + e⁻ˣ).
#[inline(always)]
pub fn sigmoid<M: Machine>(x: Expr<M, f32>) -> Expr<M, f32> {
    // Below zero it is eˣ / (1 + eˣ), which goes on into subnormals after e⁻ˣ has overflowed.
    let headroom = x.lift(headroom_below::<f32>());
    let decay = bounded_exp((-x.abs()).at_least(-EXP_LIMIT), headroom);
    x.less_than(0.0).select(decay, 1.0) / (decay + 1.0)
}

#[inline(always)]
fn bounded_exp<'m, M: Machine>(
    x: Expr<'m, M, f32>,
    headroom: Expr<'m, M, f32>,
) -> Expr<'m, M, f32> {
    let rounded = x.fma(LOG2_E, rounder::<f32>());
    let k = rounded - rounder::<f32>();
    let [high, low] = f32::LN_2_PARTS;
    let r = k.fma(-low, k.fma(-high, x));
    scale(r.polynomial(EXP), rounded, headroom)
}
