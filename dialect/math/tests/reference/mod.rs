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

/// The worst error of `function` at plus and minus each magnitude, and an input that has it.
pub fn worst_error(function: Function, mut magnitudes: impl Iterator<Item = f32>) -> (f64, f32) {
    let mut worst = (0.0, 0.0);
    loop {
        // Separate passes over a batch vectorise, where one loop that calls libm would not.
        let batch: Vec<f32> = magnitudes.by_ref().take(512).collect();
        if batch.is_empty() {
            return worst;
        }
        let inputs: Vec<[f32; 2]> = batch.iter().map(|&x| [x, -x]).collect();
        let exact: Vec<[f64; 2]> = batch.iter().map(|&x| exact(function, x.into())).collect();
        let inputs = inputs.as_flattened();
        let results = evaluate_all(function, inputs);
        let pairs = results.iter().zip(exact.as_flattened());
        let errors: Vec<f64> = pairs.map(|(&result, &exact)| error(result, exact)).collect();
        for (&error, &x) in errors.iter().zip(inputs) {
            if error > worst.0 {
                worst = (error, x);
            }
        }
    }
}

/// Chooses the function outside the loop, so that the loop can vectorise.
fn evaluate_all(function: Function, inputs: &[f32]) -> Vec<f32> {
    macro_rules! specialise {
        ($($name:ident)*) => {
            match function {
                $(Function::$name => inputs.iter().map(|&x| Function::$name.evaluate(x)).collect(),)*
            }
        };
    }
    specialise!(Exp Exp2 Log Log2 Sin Cos Tan Sqrt Rsqrt Sigmoid)
}

/// The error in ulps of `exact`. It is infinite for a wrong sign, or where only one of `result`
/// and the rounded `exact` is NaN or infinite.
#[inline]
fn error(result: f32, exact: f64) -> f64 {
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

/// The values at `x` and `-x`. Symmetry, and staying off libm's error paths, speed up a sweep.
#[inline]
fn exact(function: Function, x: f64) -> [f64; 2] {
    let odd = |y: f64| [y, -y];
    let reciprocal = |y: f64| [y, 1.0 / y];
    let one_sided = |f: fn(f64) -> f64| [f(x), if x == 0.0 { f(-x) } else { f64::NAN }];
    // Exponentials leave the range of f32 long before this.
    let bounded = x.clamp(0.0, 500.0);
    match function {
        Function::Exp => reciprocal(bounded.exp()),
        Function::Exp2 => reciprocal(bounded.exp2()),
        Function::Log => one_sided(f64::ln),
        Function::Log2 => one_sided(f64::log2),
        Function::Sin => odd(x.sin()),
        Function::Cos => [x.cos(); 2],
        Function::Tan => odd(x.tan()),
        Function::Sqrt => one_sided(f64::sqrt),
        Function::Rsqrt => one_sided(|x| 1.0 / x.sqrt()),
        Function::Sigmoid => reciprocal(bounded.exp()).map(|y| y / (1.0 + y)),
    }
}

/// The gap between the `f32` values on either side of `exact`.
#[inline]
fn ulp(exact: f64) -> f64 {
    let binade = f64::from_bits(exact.to_bits() & f64::INFINITY.to_bits());
    binade.max(f32::MIN_POSITIVE.into()) * f64::from(f32::EPSILON)
}
