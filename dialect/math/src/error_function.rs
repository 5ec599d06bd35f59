//! The error function.

use crate::exponential::{expm1_tail, nearest_exponent};
use crate::scaling::power_over;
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
