//! `fmod` gives the bits of the host's `%`, and `floor_divide` and `modulo` follow Python.

mod samples;

macro_rules! division_tests {
    ($float:ident) => {
        mod $float {
            use oven_math::{Expr, Native, Scalar, floor_divide, fmod, modulo};

            use crate::samples::random_bits;

            fn python_divmod(x: $float, y: $float) -> ($float, $float) {
                if y == 0.0 {
                    return (x / y, $float::NAN);
                }
                let mut rest = x % y;
                let mut quotient = (x - rest) / y;
                if rest == 0.0 {
                    rest = $float::copysign(0.0, y);
                } else if (rest < 0.0) != (y < 0.0) {
                    (quotient, rest) = (quotient - 1.0, rest + y);
                }
                if quotient == 0.0 {
                    return (quotient.copysign(x / y), rest);
                }
                let floor = quotient.floor();
                (if quotient - floor > 0.5 { floor + 1.0 } else { floor }, rest)
            }

            fn check(x: $float, y: $float) {
                let (a, b) = (Expr::constant(&Native, x), Expr::constant(&Native, y));
                let (quotient, rest) = python_divmod(x, y);
                for (name, result, expected) in [
                    ("fmod", fmod(a, b).get(), x % y),
                    ("floor_divide", floor_divide(a, b).get(), quotient),
                    ("modulo", modulo(a, b).get(), rest),
                ] {
                    assert!(
                        result.to_bits() == expected.to_bits()
                            || result.is_nan() && expected.is_nan(),
                        "{name}({x:e}, {y:e}) is {result:e}, not {expected:e}"
                    );
                }
            }

            fn random_pairs() -> impl Iterator<Item = (u64, u64)> {
                random_bits(3).zip(random_bits(4)).take(10_000)
            }

            #[test]
            fn special_values() {
                let edges = [0.0, $float::MIN_POSITIVE, 0.1, 1.0, 3.0, $float::MAX, $float::NAN];
                let near = edges.into_iter().flat_map(|x| [x.next_down(), x, x.next_up()]);
                let values: Vec<$float> = near.flat_map(|x| [x, -x]).collect();
                for &x in &values {
                    values.iter().for_each(|&y| check(x, y));
                }
            }

            #[test]
            fn random_bit_patterns() {
                for (x, y) in random_pairs() {
                    check($float::from_pattern(x), $float::from_pattern(y));
                }
            }

            #[test]
            fn subnormal_divisors() {
                for (x, y) in random_pairs() {
                    let divisor =
                        $float::from_pattern(y >> (65 - $float::MANTISSA_DIGITS) >> (y % 24));
                    check($float::from_pattern(x), divisor);
                    check($float::from_pattern(x >> (63 - $float::MANTISSA_DIGITS)), divisor);
                }
            }

            #[test]
            fn quotients_near_whole_numbers_and_halves() {
                for (multiple, y) in random_pairs() {
                    let y = $float::from_pattern(y);
                    let x = y * ((multiple >> (multiple % 64)) as $float / 2.0);
                    for x in [x.next_down(), x, x.next_up()] {
                        check(x, y);
                    }
                }
            }
        }
    };
}

division_tests!(f32);
division_tests!(f64);
