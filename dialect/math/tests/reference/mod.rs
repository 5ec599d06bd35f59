//! Measures `f32` results against the host's `f64` functions, and `f64` ones against libquadmath.

pub mod binary;
pub mod unary;

use std::fmt::LowerExp;

use f128::f128;
use num_traits::{Float as Real, ToPrimitive};
use oven_math::Float;

unsafe extern "C" {
    safe fn erf(x: f64) -> f64;
    safe fn erfc(x: f64) -> f64;
    safe fn lgamma_r(x: f64, sign: &mut i32) -> f64;
}

/// A float with a far more precise type to measure it in.
pub trait Measured: Float + LowerExp + Into<f64> {
    /// The type whose functions count as exact.
    type Exact: Real + From<f64>;
    const NAME: &str;

    fn nearest(exact: Self::Exact) -> Self;

    /// The functions that `Real` lacks.
    fn exact_erf(x: Self::Exact) -> Self::Exact;
    fn exact_erfc(x: Self::Exact) -> Self::Exact;
    fn exact_lgamma(x: Self::Exact) -> Self::Exact;

    #[inline]
    fn widen(self) -> Self::Exact {
        Self::Exact::from(self.into())
    }

    #[inline]
    fn near(x: f64) -> Self {
        Self::nearest(x.into())
    }
}

impl Measured for f32 {
    type Exact = f64;
    const NAME: &str = "f32";

    #[inline]
    fn nearest(exact: f64) -> f32 {
        exact as f32
    }

    #[inline]
    fn exact_erf(x: f64) -> f64 {
        erf(x)
    }

    #[inline]
    fn exact_erfc(x: f64) -> f64 {
        erfc(x)
    }

    fn exact_lgamma(x: f64) -> f64 {
        lgamma_r(x, &mut 0)
    }
}

impl Measured for f64 {
    type Exact = f128;
    const NAME: &str = "f64";

    fn nearest(exact: f128) -> f64 {
        exact.to_f64().expect("every float converts")
    }

    fn exact_erf(x: f128) -> f128 {
        // SAFETY: it is a pure function of its argument, defined for every bit pattern.
        unsafe { ::f128::ffi::erfq_f(x) }
    }

    fn exact_erfc(x: f128) -> f128 {
        // SAFETY: as for `exact_erf`.
        unsafe { ::f128::ffi::erfcq_f(x) }
    }

    fn exact_lgamma(x: f128) -> f128 {
        // SAFETY: it is defined for every bit pattern, and nothing reads the global sign that it sets.
        unsafe { ::f128::ffi::lgammaq_f(x) }
    }
}

/// The error in ulps of `exact`. It is infinite for a wrong sign, or where only one of `result`
/// and the rounded `exact` is NaN or infinite.
#[inline]
fn error<F: Measured>(result: F, exact: F::Exact) -> f64 {
    let (actual, rounded): (f64, f64) = (result.into(), F::nearest(exact).into());
    if rounded.is_nan() && actual.is_nan() {
        0.0
    } else if actual.is_sign_negative() != rounded.is_sign_negative() {
        f64::INFINITY
    } else if actual.is_finite() && rounded.is_finite() {
        let ulps = (result.widen() - exact).abs() / ulp::<F>(exact.abs(), rounded.abs()).into();
        ulps.to_f64().expect("every float converts")
    } else if actual == rounded {
        0.0
    } else {
        f64::INFINITY
    }
}

/// The error of a difference, in ulps of its larger term, which is at least `scale`.
fn cancelled_error<F: Measured>(result: F, exact: F::Exact, scale: F::Exact) -> f64 {
    if exact.abs() >= scale || !exact.is_finite() || !result.into().is_finite() {
        return error(result, exact);
    }
    let ulps = (result.widen() - exact).abs() / ulp::<F>(scale, F::nearest(scale).into()).into();
    ulps.to_f64().expect("every float converts")
}

/// The gap between the values of `F` on either side of the magnitude `exact`.
#[inline]
fn ulp<F: Measured>(exact: F::Exact, rounded: f64) -> f64 {
    // Rounding may have carried it into the next binade.
    let below = rounded.to_bits() - u64::from(exact < rounded.into());
    let binade = f64::from_bits(below & f64::INFINITY.to_bits());
    binade.max(f64::power_of_two(1 - F::BIAS)) * f64::power_of_two(-F::FRACTION_BITS)
}
