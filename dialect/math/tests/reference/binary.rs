//! The limit, exact values and sampled arguments of the two-argument functions.

use std::f64::consts::SQRT_2;

use num_traits::Float as Real;
use oven_math::{Expr, Native, atan2, hypot, pow};

use super::{Measured, error};
use crate::samples::random_bits;

/// The error that the language allows, in ulps.
pub const ALLOWED_ERROR: f64 = 4.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Function {
    Pow,
    Atan2,
    Hypot,
}

impl Function {
    pub const ALL: [Self; 3] = [Self::Pow, Self::Atan2, Self::Hypot];

    pub fn name(self) -> &'static str {
        match self {
            Self::Pow => "pow",
            Self::Atan2 => "atan2",
            Self::Hypot => "hypot",
        }
    }

    /// Endless arguments that reach where the function is least accurate.
    pub fn arguments<F: Measured>(self, seed: u64) -> impl Iterator<Item = [F; 2]> {
        let draws = random_bits(seed).zip(random_bits(!seed));
        draws.enumerate().map(move |(index, (first, second))| match self {
            Self::Pow => pow_arguments(index, first, second),
            Self::Atan2 | Self::Hypot => atan2_arguments(index, first, second),
        })
    }

    /// The worst error, and arguments that have it.
    pub fn worst_error<F: Measured>(
        self,
        arguments: impl Iterator<Item = [F; 2]>,
    ) -> (f64, [F; 2]) {
        let errors = arguments.map(|arguments| (self.error(arguments), arguments));
        errors.max_by(|a, b| a.0.total_cmp(&b.0)).expect("some arguments")
    }

    fn error<F: Measured>(self, arguments: [F; 2]) -> f64 {
        let [a, b] = arguments.map(|x| Expr::constant(&Native, x));
        let [wide_a, wide_b] = arguments.map(F::widen);
        match self {
            Self::Pow => error(pow(a, b).get(), wide_a.powf(wide_b)),
            Self::Atan2 => error(atan2(a, b).get(), wide_a.atan2(wide_b)),
            Self::Hypot => error(hypot(a, b).get(), wide_a.hypot(wide_b)),
        }
    }
}

/// A number from -1 to 1.
fn fraction(bits: u64) -> f64 {
    bits.cast_signed() as f64 / i64::MAX as f64
}

/// Cycles through five kinds of base, three sizes of result, and one negative base in four.
fn pow_arguments<F: Measured>(index: usize, first: u64, second: u64) -> [F; 2] {
    let (s, t) = (fraction(first), fraction(second));
    let precision = F::FRACTION_BITS as u64 + 1;
    let base = match index % 5 {
        0 => F::from_pattern(first).into().abs(),
        1 => F::from_pattern(first >> (65 - precision) >> (first % precision)).into(),
        2 => s.exp2(),
        // The logarithm is least accurate near √½ and √2.
        3 => SQRT_2 * (1.0 + 0.02 * s) / (1 + first % 2) as f64,
        _ => 1.0 + s / (2_u64 << (first % precision)) as f64,
    };
    let (x, top) = (F::near(base), f64::from(F::BIAS));
    let result_log2 = [t * top, top + 2.0 * t, precision as f64 * t - top - 2.0][index % 3];
    let y = result_log2 / x.into().log2();
    if index.is_multiple_of(4) { [-x, F::near(y.round())] } else { [x, F::near(y)] }
}

/// Cycles through any bit patterns, points in a square, and any x with a slope up to 2.
fn atan2_arguments<F: Measured>(index: usize, first: u64, second: u64) -> [F; 2] {
    let x = F::from_pattern(second);
    match index % 3 {
        0 => [F::from_pattern(first), x],
        1 => [first, second].map(fraction).map(F::near),
        _ => [x * F::near(2.0 * fraction(first)), x],
    }
}
