//! The hyperbolic tangent.

use crate::exponential::unscaled_exp;
use crate::scaling::power_over;
use crate::{Expr, Float, Machine};

/// From here on, tanh x rounds to 1 in both types.
const SATURATES: f32 = 20.0;

/// tanh `x` = 1 - 2 / (e²ˣ + 1), or a polynomial where that would cancel.
#[inline(always)]
pub fn tanh<M: Machine, F: Float>(x: Expr<M, F>) -> Expr<M, F> {
    let (one, two) = (x.lift(F::from(1.0)), F::from(2.0));
    let magnitude = x.abs();
    let (value, rounded) = unscaled_exp(magnitude.lowered_to(F::from(SATURATES)) * two);
    let far = (one / value.fma(power_over(rounded, one), one)).fma(-two, one);
    let near = x.odd_polynomial(x * x, F::TANH);
    magnitude.less_than(F::TANH_POLYNOMIAL_LIMIT).select(near, far.copysign(x))
}
