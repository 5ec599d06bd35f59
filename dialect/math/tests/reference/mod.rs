//! Measures results against the host's `f64` functions.

use oven_math::Function;

/// The error that the language allows, in ulps.
pub fn allowed_error(function: Function) -> f64 {
    match function {
        Function::Sqrt => 0.5,
        Function::Tan | Function::Sigmoid => 4.0,
        _ => 2.0,
    }
}

/// The error of `function` at `x`, in ulps of the true result. It is infinite for a wrong sign,
/// or where only one of the result and the rounded true result is NaN or infinite.
#[inline]
pub fn error(function: Function, x: f32) -> f64 {
    let (result, exact) = (function.evaluate(x), exact(function, x.into()));
    let rounded = exact as f32;
    if rounded.is_nan() && result.is_nan() {
        0.0
    } else if result.is_sign_negative() != rounded.is_sign_negative() {
        f64::INFINITY
    } else if result.is_finite() && rounded.is_finite() {
        (f64::from(result) - exact).abs() / ulp(exact)
    } else if result == rounded {
        0.0
    } else {
        f64::INFINITY
    }
}

#[inline]
fn exact(function: Function, x: f64) -> f64 {
    match function {
        Function::Exp => x.exp(),
        Function::Exp2 => x.exp2(),
        Function::Log => x.ln(),
        Function::Log2 => x.log2(),
        Function::Sin => x.sin(),
        Function::Cos => x.cos(),
        Function::Tan => x.tan(),
        Function::Sqrt => x.sqrt(),
        Function::Rsqrt => 1.0 / x.sqrt(),
        Function::Sigmoid => 1.0 / (1.0 + (-x).exp()),
    }
}

/// The gap between the `f32` values on either side of `exact`.
#[inline]
fn ulp(exact: f64) -> f64 {
    let binade = f64::from_bits(exact.to_bits() & f64::INFINITY.to_bits());
    binade.max(f32::MIN_POSITIVE.into()) * f64::from(f32::EPSILON)
}
