//! The hyperbolic functions and their inverses.

use crate::exponential::{exp_limit, unscaled_exp};
use crate::scaling::{headroom_for, power_over, scale};
use crate::{Expr, Float, Machine, expm1, log1p};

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

/// sinh `x` = (eˣ - e⁻ˣ) / 2, from eˣ - 1 where that would cancel.
#[inline(always)]
pub fn sinh<M: Machine, F: Float>(x: Expr<M, F>) -> Expr<M, F> {
    let (one, magnitude) = (F::from(1.0), x.abs());
    let (t, half) = (expm1(magnitude), half_exp(magnitude));
    let near = (t / (t + one)).fma(t * F::from(-0.5), t);
    let far = half - x.lift(F::from(0.25)) / half;
    magnitude.less_than(one).select(near, far).copysign(x)
}

/// cosh `x` = (eˣ + e⁻ˣ) / 2.
#[inline(always)]
pub fn cosh<M: Machine, F: Float>(x: Expr<M, F>) -> Expr<M, F> {
    let half = half_exp(x.abs());
    half + x.lift(F::from(0.25)) / half
}

/// eˣ / 2 for an `x` that is not negative. It is finite a little further than eˣ.
#[inline(always)]
fn half_exp<M: Machine, F: Float>(x: Expr<M, F>) -> Expr<M, F> {
    let (value, rounded) = unscaled_exp(x.lowered_to(exp_limit::<F>()));
    scale(value * F::from(0.5), rounded, headroom_for(x))
}

/// asinh `x` = ln(x + √(x² + 1)).
#[inline(always)]
pub fn asinh<M: Machine, F: Float>(x: Expr<M, F>) -> Expr<M, F> {
    let (one, a) = (F::from(1.0), x.abs());
    log_near_twice(a, a.fma(a / (a.fma(a, one).sqrt() + one), a)).copysign(x)
}

/// acosh `x` = ln(x + √(x² - 1)).
#[inline(always)]
pub fn acosh<M: Machine, F: Float>(x: Expr<M, F>) -> Expr<M, F> {
    let one = F::from(1.0);
    let t = x - one;
    x.less_than(one).select(F::from(f32::NAN), log_near_twice(x, t + t.fma(t, t + t).sqrt()))
}

/// ln(1 + `y`), for a y that tends to 2`x` and may have overflowed on the way.
#[inline(always)]
fn log_near_twice<'m, M: Machine, F: Float>(
    x: Expr<'m, M, F>,
    y: Expr<'m, M, F>,
) -> Expr<'m, M, F> {
    let is_large = x.greater_than(F::power_of_two(F::FRACTION_BITS + 2));
    log1p(is_large.select(x, y)) + is_large.select(F::LN_2, F::from(0.0))
}

/// atanh `x` = ln(1 + 2x / (1 - x)) / 2.
#[inline(always)]
pub fn atanh<M: Machine, F: Float>(x: Expr<M, F>) -> Expr<M, F> {
    let (half, a) = (F::from(0.5), x.abs());
    let twice = a + a;
    let quotient = twice / (x.lift(F::from(1.0)) - a);
    // Below ½, 1 - x is rounded. The second form gives that error less weight.
    (log1p(a.less_than(half).select(quotient.fma(a, twice), quotient)) * half).copysign(x)
}
