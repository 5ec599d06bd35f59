//! Powers: |x|ʸ = exp(y ln |x|).
//!
//! The exponential magnifies the logarithm's relative error by up to 709, so values travel as the
//! sum of a high and a low float. That also leaves little error before the last rounding, so a
//! result that the type can hold, such as 10⁴, needs no special case to come out exact.

use std::f32::consts::LOG2_E;

use crate::logarithm::split;
use crate::scaling::{headroom_for, rounder, scale};
use crate::{Expr, Float, Machine, Scalar};

/// Exponents from 2 to this power upwards are even, and take any base but ±1 to 0 or ∞.
const HUGE_EXPONENT: i32 = 64;

/// C's `pow`: `x` to the power `y`.
#[inline(always)]
pub fn pow<'m, M: Machine, F: Float>(x: Expr<'m, M, F>, y: Expr<'m, M, F>) -> Expr<'m, M, F> {
    let [zero, one, two] = [0.0, 1.0, 2.0].map(F::from);
    let huge = y.lift(F::power_of_two(HUGE_EXPONENT));
    let finite_y = y.abs().greater_than(huge).select(huge.copysign(y), y);

    let (log, log_low) = extended_log(x.abs());
    let product = finite_y * log;
    let product_low = finite_y.fma(log_low, finite_y.fma(log, -product));
    let general = apply_sign(extended_exp(product, product_low), x, finite_y);
    let general = (y.equals(zero) | x.equals(one)).select(one, general);

    // These come last and nothing above loops, so a constant 1 or 2 leaves the rest dead.
    y.equals(two).select(x * x, y.equals(one).select(x, general))
}

/// xʸ from its `magnitude`, for a `y` that is not infinite.
#[inline(always)]
fn apply_sign<'m, M: Machine, F: Float>(
    magnitude: Expr<'m, M, F>,
    x: Expr<'m, M, F>,
    y: Expr<'m, M, F>,
) -> Expr<'m, M, F> {
    let from_even = (y * F::from(0.5)).round_even().fma(F::from(-2.0), y).abs();
    let least_negative = F::Bits::from_pattern(F::from(-0.0).to_pattern() + 1);
    let is_finite_negative = x.to_bits().is_within(least_negative, F::from(-f32::INFINITY).bits());
    let is_undefined = is_finite_negative & from_even.greater_than(F::from(0.0));
    let unless_odd = is_undefined.select(F::from(f32::NAN), magnitude);
    from_even.equals(F::from(1.0)).select(magnitude.copysign(x), unless_odd)
}

/// ln `x` as a high and a low part. The low part means nothing unless the high one is finite.
#[inline(always)]
fn extended_log<M: Machine, F: Float>(x: Expr<M, F>) -> (Expr<M, F>, Expr<M, F>) {
    let (k, f) = split(x);
    let (near, near_low) = extended_log1p(f);
    let [ln_2, ln_2_low] = F::LN_2_PARTS;
    let sum = k.fma(ln_2, near);
    let rest = k.fma(ln_2_low, k.fma(ln_2, -sum) + near) + near_low;

    let high = sum + rest;
    (k.abs().less_than(F::from(f32::INFINITY)).select(high, k), (sum - high) + rest)
}

/// ln(1 + `f`) = u + u³/12 + u⁵/80 + …, where u = f / (1 + f/2). The low part includes the terms
/// from u⁵ on, so it is more than a rounding error.
#[inline(always)]
fn extended_log1p<M: Machine, F: Float>(f: Expr<M, F>) -> (Expr<M, F>, Expr<M, F>) {
    let one = f.lift(F::from(1.0));
    let half_f = f * F::from(0.5);
    let reciprocal = one / (half_f + one);
    let u = f * reciprocal;
    let u_low = u.fma(-half_f, f - u) * reciprocal;

    let square = u * u;
    let cube = square * u;
    let cube_low = u.fma(u, -square).fma(u, square.fma(u, -cube));

    let [twelfth, twelfth_low] = F::TWELFTH_PARTS;
    let high = cube.fma(twelfth, u);
    let rounding = cube_low.fma(twelfth, cube.fma(twelfth, u - high));
    // The series has the derivative 1 / (1 - u²/4).
    let slope = square.polynomial([1.0, 0.25, 0.0625].map(F::from));
    let tail = square.fma(square.polynomial(F::POW_LOG), twelfth_low);
    (high, cube.fma(tail, u_low.fma(slope, rounding)))
}

/// e to the power `high` + `low`.
#[inline(always)]
fn extended_exp<'m, M: Machine, F: Float>(
    high: Expr<'m, M, F>,
    low: Expr<'m, M, F>,
) -> Expr<'m, M, F> {
    // Beyond this the result is 0 or ∞, and `low` may be huge or NaN.
    let limit = high.lift(F::from(0.7 * (F::BIAS + F::FRACTION_BITS + 1) as f32));
    let is_beyond = high.abs().greater_than(limit);
    let high = is_beyond.select(limit.copysign(high), high);
    let low = is_beyond.select(F::from(0.0), low);

    let rounded = high.fma(F::from(LOG2_E), rounder::<F>());
    let minus_k = high.lift(rounder::<F>()) - rounded;
    let [ln_2, ln_2_low] = F::LN_2_PARTS;
    let (r_high, r_low) = (minus_k.fma(ln_2, high), minus_k.fma(ln_2_low, low));
    let r = r_high + r_low;

    let one = high.lift(F::from(1.0));
    let linear = one + r_high;
    let linear_low = (one - linear) + r_high + r_low;
    let value = linear + (r * r).fma(r.polynomial(F::EXPM1), linear_low);
    scale(value, rounded, headroom_for(high))
}
