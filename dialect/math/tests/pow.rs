//! `pow` against the host's `f64` one, and against integer arithmetic where it must be exact.

mod samples;

/// Numbers from -1 to 1.
fn random_fractions(seed: u64) -> impl Iterator<Item = f64> {
    samples::random_bits(seed).map(|bits| bits as i64 as f64 / i64::MAX as f64)
}

macro_rules! pow_tests {
    ($float:ident, allowed_error = $allowed:expr) => {
        mod $float {
            use oven_math::{Expr, Native, Scalar};

            use crate::random_fractions;
            use crate::samples::random_bits;

            const SAMPLES: usize = 4_000;
            const PRECISION: i32 = $float::MANTISSA_DIGITS as i32;

            fn pow(x: $float, y: $float) -> $float {
                oven_math::pow(Expr::constant(&Native, x), Expr::constant(&Native, y)).get()
            }

            fn is_same(a: $float, b: $float) -> bool {
                a.to_bits() == b.to_bits() || a.is_nan() && b.is_nan()
            }

            fn check(x: $float, y: $float) {
                let (result, reference) = (pow(x, y), f64::powf(x.into(), y.into()));
                let rounded = reference as $float;
                let is_special = |v: $float| v == 0.0 || !v.is_finite();
                let ulp = f64::from(rounded.abs().next_up() - rounded.abs());
                let is_near = !is_special(x)
                    && !is_special(y)
                    && result.is_sign_negative() == rounded.is_sign_negative()
                    && (f64::from(result) - reference).abs() / ulp <= $allowed;
                assert!(
                    is_same(result, rounded) || is_near,
                    "pow({x:e}, {y:e}) is {result:e}, not {reference:e}"
                );
            }

            /// Gives each base exponents that put the result anywhere, near overflow and near
            /// underflow, and tries the nearest whole ones on its negative.
            fn check_bases(bases: impl Iterator<Item = $float>) {
                let (top, bottom) = (f64::from($float::MAX_EXP), f64::from($float::MIN_EXP));
                let spread = f64::from(PRECISION);
                for (x, t) in bases.zip(random_fractions(10)).take(SAMPLES) {
                    for result_log2 in [t * top, top - 1.0 + 2.0 * t, bottom - 4.0 + spread * t] {
                        let y = (result_log2 / f64::from(x).log2()) as $float;
                        check(x, y);
                        check(-x, y.round());
                    }
                }
            }

            fn edge_values() -> Vec<$float> {
                let all_even = (1_u64 << PRECISION) as $float;
                let (least, most) = ($float::MIN_POSITIVE, $float::MAX);
                let edges = [0.0, least, 0.5, 1.0, 2.0, 3.0, all_even, 1e19, most, $float::NAN];
                let near = edges.into_iter().flat_map(|x| [x.next_down(), x, x.next_up()]);
                near.flat_map(|x| [x, -x]).collect()
            }

            #[test]
            fn special_values() {
                let values = edge_values();
                for &x in &values {
                    values.iter().for_each(|&y| check(x, y));
                }
            }

            #[test]
            fn random_bit_patterns() {
                for (x, y) in random_bits(11).zip(random_bits(12)).take(SAMPLES) {
                    check($float::from_pattern(x), $float::from_pattern(y));
                }
            }

            #[test]
            fn bases_of_any_size() {
                check_bases(random_bits(13).map(|bits| $float::from_pattern(bits).abs()));
            }

            #[test]
            fn subnormal_bases() {
                let subnormal = |bits: u64| bits >> (65 - PRECISION) >> (bits % PRECISION as u64);
                check_bases(random_bits(14).map(subnormal).map($float::from_pattern));
            }

            #[test]
            fn bases_from_a_half_to_two() {
                check_bases(random_fractions(15).map(|t| t.exp2() as $float));
            }

            #[test]
            fn bases_near_one() {
                let offsets = random_fractions(16).zip((1..PRECISION).cycle());
                check_bases(offsets.map(|(t, n)| (1.0 + t / (1_u64 << n) as f64) as $float));
            }

            #[test]
            fn first_and_second_powers_are_products() {
                let random = random_bits(17).map($float::from_pattern).take(SAMPLES);
                for x in random.chain(edge_values()) {
                    assert!(is_same(pow(x, 1.0), x) && is_same(pow(x, 2.0), x * x), "{x:e}");
                }
            }

            #[test]
            fn powers_of_two_are_exact() {
                let mut power = $float::from_bits(1);
                for n in $float::MIN_EXP - PRECISION..=$float::MAX_EXP {
                    assert_eq!(pow(2.0, n as $float), power);
                    assert_eq!(pow(0.5, -n as $float), power);
                    power *= 2.0;
                }
            }

            #[test]
            fn whole_powers_and_square_roots_that_fit_are_exact() {
                for base in 2..=4096_u128 {
                    let x = base as $float;
                    assert_eq!(pow(x * x, 0.5), x);
                    let powers = (3..).map_while(|n| Some((n, base.checked_pow(n)?)));
                    for (n, power) in powers.filter(|&(_, p)| p as $float as u128 == p) {
                        assert_eq!(pow(x, n as $float), power as $float, "{base} ** {n}");
                    }
                }
            }
        }
    };
}

pow_tests!(f32, allowed_error = 1.0);
// The reference is itself rounded to `f64`.
pow_tests!(f64, allowed_error = 2.0);
