//! `pow` has C99's special values, and is exact where the type holds the result.

mod samples;

macro_rules! pow_tests {
    ($float:ident) => {
        mod $float {
            use oven_math::{Expr, Native, Scalar};

            use crate::samples::random_bits;

            const SAMPLES: usize = 4_000;
            const PRECISION: i32 = $float::MANTISSA_DIGITS as i32;

            fn pow(x: $float, y: $float) -> $float {
                oven_math::pow(Expr::constant(&Native, x), Expr::constant(&Native, y)).get()
            }

            fn is_same(a: $float, b: $float) -> bool {
                a.to_bits() == b.to_bits() || a.is_nan() && b.is_nan()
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
                let is_special = |v: $float| v == 0.0 || !v.is_finite();
                let values = edge_values();
                for &x in &values {
                    for &y in values.iter().filter(|&&y| is_special(x) || is_special(y)) {
                        let expected = f64::powf(x.into(), y.into()) as $float;
                        assert!(is_same(pow(x, y), expected), "pow({x:e}, {y:e})");
                    }
                }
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

pow_tests!(f32);
pow_tests!(f64);
