//! Each function is within its limit, in both types.

mod reference;
mod samples;

use std::f64::consts::{FRAC_1_SQRT_2, FRAC_PI_2, FRAC_PI_4, LN_2, SQRT_2};

use num_traits::{Float as Real, ToPrimitive};
use oven_math::Float;
use oven_math::Function::{self, *};
use reference::{Measured, binary, unary};

/// Checks both signs of each magnitude.
#[track_caller]
fn check<F: Measured>(functions: &[Function], magnitudes: impl IntoIterator<Item = F>) {
    let magnitudes: Vec<F> = magnitudes.into_iter().collect();
    for &function in functions {
        let (error, x) = unary::worst_error(function, magnitudes.iter().copied());
        let limit = unary::allowed_error(function);
        assert!(error <= limit, "{function:?}({x:e}_{}) is off by {error} ulp", F::NAME);
    }
}

#[track_caller]
fn check_pairs<F: Measured>(function: binary::Function, arguments: impl Iterator<Item = [F; 2]>) {
    // `pow` needs this much to be exact where the type holds the result.
    let limit = if function == binary::Function::Pow { 1.0 } else { binary::ALLOWED_ERROR };
    let (error, [a, b]) = function.worst_error(arguments);
    assert!(error <= limit, "{}({a:e}, {b:e}) is off by {error} ulp", function.name());
}

/// Each point, and the `reach` magnitudes on either side of it.
fn around<F: Measured>(points: impl IntoIterator<Item = f64>, reach: u64) -> Vec<F> {
    let centres = points.into_iter().map(|x| F::near(x).to_pattern());
    let patterns = centres.flat_map(|bits| bits.saturating_sub(reach)..=bits + reach);
    patterns.map(F::from_pattern).collect()
}

fn seeded_sample<F: Measured>() {
    check(&Function::ALL, unary::magnitudes::<F>(1).take(6_000));
}

fn zeros_subnormals_infinities_and_nans<F: Measured>() {
    let edges = [0.0, f64::power_of_two(1 - F::BIAS), 1.0, f64::INFINITY, f64::NAN];
    check::<F>(&Function::ALL, around(edges, 20));
}

fn every_binade<F: Measured>() {
    let exponents = 1 - F::BIAS - F::FRACTION_BITS..=F::BIAS;
    check::<F>(&Function::ALL, around(exponents.map(|n| f64::from(n).exp2()), 1));
}

fn overflow_underflow_and_saturation_thresholds<F: Measured>() {
    let starts = [0, F::FRACTION_BITS, F::BIAS - 1, F::BIAS + F::FRACTION_BITS - 1];
    let exponents =
        || starts.into_iter().flat_map(|n| 2 * n..2 * n + 7).map(|n| f64::from(n) / 2.0);
    check::<F>(&[Exp2], around(exponents(), 20));
    check::<F>(&[Exp, Expm1, Sigmoid, Sinh, Cosh], around(exponents().map(|n| n * LN_2), 20));
}

fn where_a_formula_changes<F: Measured>() {
    check::<F>(&[Log, Log2, Log10], around([FRAC_1_SQRT_2, 1.0, SQRT_2], 300));
    check::<F>(&[Log1p], around([1.0 - FRAC_1_SQRT_2, SQRT_2 - 1.0, 1.0], 300));
    check::<F>(&[Atan, Tanh, Erf], around([0.625, 1.0, 4.0, 6.0, 20.0], 100));
    check::<F>(&[Lgamma], around((1..=36).map(|n| f64::from(n) / 4.0), 30));
}

fn angles_near_multiples_of_an_eighth_turn<F: Measured>() {
    let multiples = (0..3_000).map(|n| 1.01_f64.powi(n).round());
    check::<F>(&[Sin, Cos, Tan], around(multiples.map(|n| n * FRAC_PI_4), 1));
}

/// In each binade, the significand that comes nearest to a multiple of π/2 is the last denominator
/// of a continued fraction, which Euclid's algorithm finds.
fn angles_that_cancel_most<F: Measured>() {
    let miss = |angle: f64| {
        let angle = F::near(angle).widen();
        angle.sin().abs().min(angle.cos().abs()).asin()
    };
    let mut angles = Vec::new();
    for exponent in -F::FRACTION_BITS..=F::BIAS - F::FRACTION_BITS {
        let unit = f64::power_of_two(exponent);
        let (mut previous, mut previous_miss, mut current) = (0.0, F::Exact::from(FRAC_PI_2), 1.0);
        while current < f64::power_of_two(F::FRACTION_BITS + 1) {
            let current_miss = miss(current * unit);
            let ratio = previous_miss / current_miss;
            let next = previous + ratio.floor().to_f64().unwrap().max(1.0) * current;
            (previous, previous_miss, current) = (current, current_miss, next);
        }
        angles.push(previous * unit);
    }
    let hard = f64::power_of_two(-F::FRACTION_BITS - 5);
    assert!(angles.iter().any(|&x| miss(x) < hard.into()), "the search found no hard case");
    check::<F>(&[Sin, Cos, Tan], around(angles, 0));
}

fn seeded_sample_of_pairs<F: Measured>() {
    for function in binary::Function::ALL {
        check_pairs::<F>(function, function.arguments(2).take(30_000));
    }
}

fn pairs_of_edge_values<F: Measured>() {
    let [least, all_even] = [1 - F::BIAS, F::FRACTION_BITS + 1].map(f64::power_of_two);
    let edges = [0.0, least, 0.5, 1.0, 2.0, 3.0, all_even, 1e19, f64::INFINITY];
    // The reference departs from C99 for a signalling NaN.
    let quieten = |x: F| if x.into().is_nan() { F::from(f32::NAN) } else { x };
    let magnitudes = around(edges, 1).into_iter().map(quieten);
    let values: Vec<F> = magnitudes.flat_map(|x| [x, -x]).collect();
    let pairs = || values.iter().flat_map(|&a| values.iter().map(move |&b| [a, b]));
    for function in binary::Function::ALL {
        check_pairs(function, pairs());
    }
}

macro_rules! in_both_types {
    ($($test:ident),* $(,)?) => {
        $(mod $test {
            #[test]
            fn f32() {
                super::$test::<f32>();
            }

            #[test]
            fn f64() {
                super::$test::<f64>();
            }
        })*
    };
}

in_both_types!(
    seeded_sample,
    zeros_subnormals_infinities_and_nans,
    every_binade,
    overflow_underflow_and_saturation_thresholds,
    where_a_formula_changes,
    angles_near_multiples_of_an_eighth_turn,
    angles_that_cancel_most,
    seeded_sample_of_pairs,
    pairs_of_edge_values,
);
