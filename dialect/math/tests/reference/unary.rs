//! The limits, exact values and sampled arguments of the one-argument functions.

use num_traits::Float as Real;
use oven_math::{Float, Function};

use super::{Measured, cancelled_error, error};
use crate::samples::random_bits;

/// The error that the language allows, in ulps.
pub fn allowed_error(function: Function) -> f64 {
    match function {
        Function::Sqrt => 0.5,
        Function::Tan | Function::Sigmoid | Function::Erfc => 4.0,
        Function::Asin | Function::Acos | Function::Sinh | Function::Cosh => 3.0,
        Function::Asinh | Function::Acosh | Function::Atanh => 3.0,
        Function::Lgamma => 5.0,
        _ => 2.0,
    }
}

/// Endless magnitudes, in equal shares: any bit pattern, uniform up to 2, up to 8 and over the
/// range of the exponentials, log-uniform around 1, and at a log-uniform distance from 1.
pub fn magnitudes<F: Measured>(seed: u64) -> impl Iterator<Item = F> {
    let precision = f64::from(F::FRACTION_BITS + 1);
    random_bits(seed).zip((0..6).cycle()).map(move |(bits, share)| {
        let t = bits as f64 / u64::MAX as f64;
        match share {
            0 => F::from_pattern(bits & (F::from(-0.0).to_pattern() - 1)),
            1 => F::near(2.0 * t),
            2 => F::near(8.0 * t),
            3 => F::near((f64::from(F::BIAS) + precision + 2.0) * t),
            4 => F::near(((2.0 * t - 1.0) * (precision + 2.0)).exp2()),
            _ => F::near(1.0 + (-t * precision).exp2() * if bits & 1 == 0 { 1.0 } else { -1.0 }),
        }
    })
}

/// The worst error of `function` at plus and minus each magnitude, and an input that has it.
pub fn worst_error<F: Measured>(
    function: Function,
    mut magnitudes: impl Iterator<Item = F>,
) -> (f64, F) {
    let mut worst = (0.0, F::from(0.0));
    loop {
        // Separate passes over a batch vectorise, where one loop that calls libm would not.
        let batch: Vec<F> = magnitudes.by_ref().take(512).collect();
        if batch.is_empty() {
            return worst;
        }
        let inputs: Vec<[F; 2]> = batch.iter().map(|&x| [x, -x]).collect();
        let exact: Vec<[F::Exact; 2]> = batch.iter().map(|&x| exact(function, x)).collect();
        let inputs = inputs.as_flattened();
        let results = evaluate_all(function, inputs);
        let pairs = results.iter().zip(exact.as_flattened());
        let measure = |((&result, &exact), &x): ((&F, &F::Exact), &F)| match function {
            Function::Lgamma if x.into() < -2.0 => {
                let scale = F::exact_lgamma(-x.widen()).max(1.0.into());
                cancelled_error(result, exact, scale)
            }
            _ => error(result, exact),
        };
        let errors: Vec<f64> = pairs.zip(inputs).map(measure).collect();
        for (&error, &x) in errors.iter().zip(inputs) {
            if error > worst.0 {
                worst = (error, x);
            }
        }
    }
}

/// Chooses the function outside the loop, so that the loop can vectorise.
fn evaluate_all<F: Float>(function: Function, inputs: &[F]) -> Vec<F> {
    macro_rules! specialise {
        ($($name:ident $expansion:expr),*) => {
            match function {
                $(Function::$name => {
                    inputs.iter().map(|&x| $expansion(Expr::constant(&Native, x)).get()).collect()
                })*
            }
        };
    }
    use oven_math::*;
    specialise!(
        Exp exp, Exp2 exp2, Expm1 expm1, Log log, Log2 log2, Log10 log10, Log1p log1p,
        Sin sin, Cos cos, Tan tan, Atan atan, Tanh tanh, Erf erf,
        Sqrt Expr::sqrt, Rsqrt rsqrt, Sigmoid sigmoid,
        Asin asin, Acos acos, Sinh sinh, Cosh cosh, Asinh asinh, Acosh acosh, Atanh atanh,
        Cbrt cbrt, Erfc erfc, Lgamma lgamma
    )
}

/// The values at `x` and `-x`. Symmetry, and staying off libm's error paths, speed up a sweep.
#[inline]
fn exact<F: Measured>(function: Function, magnitude: F) -> [F::Exact; 2] {
    let x = magnitude.widen();
    let [zero, one, nan] = [0.0, 1.0, f64::NAN].map(F::Exact::from);
    let odd = |y: F::Exact| [y, -y];
    let reciprocal = |y: F::Exact| [y, one / y];
    let one_sided = |f: fn(F::Exact) -> F::Exact| [f(x), if x == zero { f(-x) } else { nan }];
    // Exponentials leave the range of `F` long before this.
    let bounded = || F::Exact::from(magnitude.into().clamp(0.0, f64::from(4 * F::BIAS)));
    match function {
        Function::Exp => reciprocal(bounded().exp()),
        Function::Exp2 => reciprocal(bounded().exp2()),
        Function::Expm1 => {
            let y = bounded().exp_m1();
            [y, -y / (one + y)]
        }
        Function::Log => one_sided(Real::ln),
        Function::Log2 => one_sided(Real::log2),
        Function::Log10 => one_sided(Real::log10),
        Function::Log1p => [x.ln_1p(), if x > one { nan } else { (-x).ln_1p() }],
        Function::Sin => odd(x.sin()),
        Function::Cos => [x.cos(); 2],
        Function::Tan => odd(x.tan()),
        Function::Atan => odd(x.atan()),
        Function::Tanh => odd(x.tanh()),
        Function::Erf => odd(F::exact_erf(x)),
        Function::Sqrt => one_sided(Real::sqrt),
        Function::Rsqrt => one_sided(Real::sqrt).map(|root| one / root),
        Function::Sigmoid => reciprocal(bounded().exp()).map(|y| y / (one + y)),
        Function::Asin => odd(x.asin()),
        Function::Acos => [x.acos(), (-x).acos()],
        Function::Sinh => odd(x.sinh()),
        Function::Cosh => [x.cosh(); 2],
        Function::Asinh => odd(x.asinh()),
        Function::Acosh => [x.acosh(), nan],
        Function::Atanh => odd(x.atanh()),
        Function::Cbrt => odd(x.cbrt()),
        Function::Erfc => [F::exact_erfc(x), F::exact_erfc(-x)],
        Function::Lgamma => [F::exact_lgamma(x), F::exact_lgamma(-x)],
    }
}
