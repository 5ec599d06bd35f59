//! Each one-argument function is within its limit, and exact where it promises to be.

mod reference;
mod samples;

use std::f32::consts::{FRAC_1_SQRT_2, SQRT_2};
use std::f64::consts::{FRAC_PI_4, LN_2};

use oven_math::Function::{self, Cos, Exp, Exp2, Log, Log2, Rsqrt, Sigmoid, Sin, Tan};
use samples::random_bits;

/// Checks both signs of each magnitude.
#[track_caller]
fn check(functions: &[Function], magnitudes: impl IntoIterator<Item = f32>) {
    let magnitudes: Vec<f32> = magnitudes.into_iter().collect();
    for &function in functions {
        let (error, x) = reference::worst_error(function, magnitudes.iter().copied());
        let limit = reference::allowed_error(function);
        assert!(error <= limit, "{function:?}({x:e}) is off by {error} ulp");
    }
}

#[track_caller]
fn check_exact(function: Function, x: f32, expected: f32) {
    let result = function.evaluate(x);
    assert_eq!(result.to_bits(), expected.to_bits(), "{function:?}({x:e}) is {result:e}");
}

/// `x` and the `reach` magnitudes on each side of it.
fn around(x: f32, reach: u32) -> impl Iterator<Item = f32> {
    (x.to_bits().saturating_sub(reach)..=x.to_bits() + reach).map(f32::from_bits)
}

fn power_of_two(exponent: i32) -> f32 {
    f64::from_bits(((exponent + 1023) as u64) << 52) as f32
}

#[test]
fn random_bit_patterns() {
    let magnitudes = random_bits(1).map(|bits| f32::from_bits(bits as u32).abs());
    check(&Function::ALL, magnitudes.take(10_000));
}

#[test]
fn everyday_arguments() {
    for limit in [2.0, 160.0] {
        let uniform = random_bits(2).map(|bits| (bits as f64 / u64::MAX as f64 * limit) as f32);
        check(&Function::ALL, uniform.take(5_000));
    }
}

#[test]
fn zeros_subnormals_infinities_and_nans() {
    let edges = [0.0, f32::MIN_POSITIVE, 1.0, f32::INFINITY, f32::NAN];
    check(&Function::ALL, edges.into_iter().flat_map(|x| around(x, 20)));
}

#[test]
fn every_binade() {
    check(&Function::ALL, (-149..=127).flat_map(|n| around(power_of_two(n), 2)));
}

#[test]
fn overflow_and_underflow_thresholds() {
    let exponents = [24.0, 25.0, 126.0, 127.0, 128.0, 149.0, 150.0, 151.0];
    check(&[Exp2], exponents.into_iter().flat_map(|n| around(n as f32, 50)));
    check(&[Exp, Sigmoid], exponents.into_iter().flat_map(|n: f64| around((n * LN_2) as f32, 50)));
}

#[test]
fn logarithms_near_one_and_where_the_exponent_steps() {
    check(&[Log, Log2], [FRAC_1_SQRT_2, 1.0, SQRT_2].into_iter().flat_map(|x| around(x, 1_000)));
}

#[test]
fn angles_near_multiples_of_an_eighth_turn() {
    let multiples = (1..1_000).chain((1_000..400_000).step_by(397));
    check(&[Sin, Cos, Tan], multiples.flat_map(|n| around((f64::from(n) * FRAC_PI_4) as f32, 1)));
}

/// In each binade, the significands that come nearest to a multiple of π/2 are among the
/// denominators of a continued fraction, which Euclid's algorithm finds.
#[test]
fn angles_that_cancel_most() {
    let mut angles = Vec::new();
    for exponent in -23..=104 {
        let unit = f64::from(power_of_two(exponent));
        let miss = |significand: f64| {
            let (sin, cos) = (significand * unit).sin_cos();
            sin.abs().min(cos.abs()).asin()
        };
        let (mut previous, mut previous_miss, mut current) = (0.0, 2.0 * FRAC_PI_4, 1.0);
        while current < f64::from(1 << 24) {
            angles.push((current * unit) as f32);
            let next = previous + (previous_miss / miss(current)).floor().max(1.0) * current;
            (previous, previous_miss, current) = (current, miss(current), next);
        }
    }
    assert!(
        angles.iter().any(|&x| f64::from(x).cos().abs() < 2e-9),
        "the search found no hard case"
    );
    check(&[Sin, Cos, Tan], angles);
}

#[test]
fn powers_of_two_are_exact() {
    for n in -149..=127 {
        check_exact(Exp2, n as f32, power_of_two(n));
        check_exact(Log2, power_of_two(n), n as f32);
    }
}

#[test]
fn special_values_are_exact() {
    for zero in [0.0, -0.0] {
        check_exact(Exp, zero, 1.0);
        check_exact(Exp2, zero, 1.0);
        check_exact(Sin, zero, zero);
        check_exact(Cos, zero, 1.0);
        check_exact(Tan, zero, zero);
        check_exact(Sigmoid, zero, 0.5);
    }
    for function in [Exp, Exp2, Sigmoid] {
        check_exact(function, f32::NEG_INFINITY, 0.0);
    }
    check_exact(Log, 1.0, 0.0);
    check_exact(Rsqrt, f32::INFINITY, 0.0);
    check_exact(Sigmoid, f32::INFINITY, 1.0);
}
