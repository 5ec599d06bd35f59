//! The results that are exact, or that never leave their range. `pow` has its own file.

macro_rules! exact_tests {
    ($float:ident) => {
        mod $float {
            use std::$float::consts::{FRAC_PI_2, FRAC_PI_4, PI};

            use oven_math::Function::{self, *};
            use oven_math::{Expr, Native, atan2};

            const INFINITY: $float = $float::INFINITY;

            #[track_caller]
            fn check(function: Function, x: $float, expected: $float) {
                let result = function.evaluate(x);
                assert_eq!(result.to_bits(), expected.to_bits(), "{function:?}({x:e}): {result:e}");
            }

            #[test]
            fn zeros() {
                for zero in [0.0, -0.0] {
                    for function in [Expm1, Log1p, Sin, Tan, Atan, Tanh, Erf, Sqrt] {
                        check(function, zero, zero);
                    }
                    for function in [Exp, Exp2, Cos] {
                        check(function, zero, 1.0);
                    }
                    check(Sigmoid, zero, 0.5);
                }
                for function in [Log, Log2, Log10] {
                    check(function, 1.0, 0.0);
                }
            }

            #[test]
            fn infinities() {
                for function in [Exp, Exp2, Sigmoid] {
                    check(function, -INFINITY, 0.0);
                }
                for (function, limit) in [(Atan, FRAC_PI_2), (Tanh, 1.0), (Erf, 1.0)] {
                    check(function, INFINITY, limit);
                    check(function, -INFINITY, -limit);
                }
                check(Expm1, -INFINITY, -1.0);
                check(Rsqrt, INFINITY, 0.0);
                check(Sigmoid, INFINITY, 1.0);
            }

            #[test]
            fn saturating_functions_stay_within_one() {
                for x in (0..5_000).map(|n| n as $float / 100.0) {
                    for function in [Tanh, Erf, Sigmoid] {
                        assert!(function.evaluate(x) <= 1.0, "{function:?}({x})");
                    }
                    assert!(Expm1.evaluate(-x) >= -1.0, "Expm1(-{x})");
                }
            }

            #[test]
            fn powers_of_two() {
                let mut power = $float::from_bits(1);
                for n in $float::MIN_EXP - $float::MANTISSA_DIGITS as i32..$float::MAX_EXP {
                    check(Exp2, n as $float, power);
                    check(Log2, power, n as $float);
                    power *= 2.0;
                }
            }

            #[test]
            fn logarithms_of_the_floats_nearest_to_powers_of_ten() {
                for n in $float::MIN_10_EXP..=$float::MAX_10_EXP {
                    check(Log10, format!("1e{n}").parse().unwrap(), n as $float);
                }
            }

            #[test]
            fn angles_of_the_axes_and_diagonals() {
                let three_eighths = (0.75 * std::f64::consts::PI) as $float;
                let mut cases = Vec::new();
                for size in [$float::from_bits(1), 1.0, $float::MAX, INFINITY] {
                    cases.extend([(0.0, size, 0.0), (0.0, -size, PI)]);
                    cases.extend([(size, 0.0, FRAC_PI_2), (size, -0.0, FRAC_PI_2)]);
                    cases.extend([(size, size, FRAC_PI_4), (size, -size, three_eighths)]);
                }
                cases.extend([(0.0, 0.0, 0.0), (0.0, -0.0, PI)]);
                cases.extend([(3.0, INFINITY, 0.0), (3.0, -INFINITY, PI)]);
                cases.extend([(INFINITY, 3.0, FRAC_PI_2), (INFINITY, -3.0, FRAC_PI_2)]);
                for (y, x, angle) in cases {
                    for sign in [1.0, -1.0] {
                        let [a, b] = [sign * y, x].map(|v: $float| Expr::constant(&Native, v));
                        let result = atan2(a, b).get();
                        assert_eq!(result.to_bits(), (sign * angle).to_bits(), "{y:e}, {x:e}");
                    }
                }
                check(Atan, 1.0, FRAC_PI_4);
            }
        }
    };
}

exact_tests!(f32);
exact_tests!(f64);
