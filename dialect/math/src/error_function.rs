//! The error function and its complement.

use crate::exponential::{expm1_tail, nearest_exponent, unscaled_exp};
use crate::scaling::{headroom_below, power_over, scale};
use crate::{Expr, Float, Machine};

/// erf `x` = -expm1(ln erfc x). That logarithm is near enough to a parabola for one polynomial to
/// serve every magnitude.
#[inline(always)]
pub fn erf<M: Machine, F: Float>(x: Expr<M, F>) -> Expr<M, F> {
    let one = x.lift(F::from(1.0));
    let magnitude = x.abs().lowered_to(F::ERF_LIMIT);
    let slope = magnitude.polynomial(F::ERF);
    let (k, rounded) = nearest_exponent(magnitude.fma(slope, -magnitude));

    // The logarithm stays in two parts, as near zero its rounding would pass to the result whole.
    let [high, low] = F::LN_2_PARTS;
    let r = k.fma(-high, -magnitude);
    let reduced = r + expm1_tail(r, magnitude.fma(slope, k * -low));
    let power = power_over(rounded, one);
    power.fma(reduced, power - one).copysign(x)
}

/// 1 - erf `x`, accurate where erf x is near 1 too.
#[inline(always)]
pub fn erfc<M: Machine, F: Float>(x: Expr<M, F>) -> Expr<M, F> {
    let [zero, one, two, four] = [0.0, 1.0, 2.0, 4.0].map(F::from);
    let a = x.abs().lowered_to(F::ERFC_LIMIT);
    let tail = (a / (a + four)).fma(two, -one).polynomial(F::ERFC);

    // (1 + tail) / (1 + 2a), corrected by its remainder so that neither sum is rounded.
    let reciprocal = x.lift(one) / a.fma(two, one);
    let rough = tail.fma(reciprocal, reciprocal);
    let remainder = (rough.fma(-(a + a), one) - rough) + tail;
    // The exponential would magnify the rounding of the square.
    let square = a * a;
    let correction = remainder.fma(reciprocal, rough * a.fma(-a, square));
    let (value, rounded) = unscaled_exp(-square);
    let product = value.fma(rough, value * correction);
    let positive = scale(product, rounded, x.lift(headroom_below::<F>()));
    x.less_than(zero).select(x.lift(two) - positive, positive)
}
