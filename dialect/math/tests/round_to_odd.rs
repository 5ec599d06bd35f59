//! Rounding to odd, against the host's rounding to nearest and an exact comparison.

mod samples;

use std::cmp::Ordering;

use oven_math::{Expr, Native, odd_f32_from_f64, odd_f32_from_signed, odd_f32_from_unsigned};
use samples::random_bits;

/// The odd neighbour of an exact value, from the `nearest` float and the side of it that it is on.
fn to_odd(nearest: f32, side: Ordering) -> f32 {
    match side {
        _ if nearest.to_bits() & 1 == 1 => nearest,
        Ordering::Less => nearest.next_down(),
        Ordering::Equal => nearest,
        Ordering::Greater => nearest.next_up(),
    }
}

/// Patterns of `width` bits that put a boundary at each place: one or two set bits, a run of ones,
/// and their neighbours.
fn boundary_patterns(width: u32) -> impl Iterator<Item = u64> {
    let places = (0..width).flat_map(|high| (0..=high).map(move |low| (1_u64 << high, 1 << low)));
    let patterns = places.flat_map(|(high, low)| [high | low, high - low + high]);
    patterns.flat_map(|bits| [bits - 1, bits, bits.wrapping_add(1)])
}

fn check_f64(x: f64) {
    let (result, nearest) = (odd_f32_from_f64(Expr::constant(&Native, x)).get(), x as f32);
    match x.partial_cmp(&nearest.into()) {
        Some(side) => assert_eq!(result.to_bits(), to_odd(nearest, side).to_bits(), "{x:e}"),
        None => assert!(result.is_nan(), "{:#x}", x.to_bits()),
    }
}

#[test]
fn f64_in_every_binade() {
    let top = (1 << 52) - 1;
    for sign_and_field in 0..1_u64 << 12 {
        for fraction in [0, 1, (1 << 29) - 1, 1 << 29, (1 << 29) + 1, 1 << 30, top - (1 << 29), top]
        {
            check_f64(f64::from_bits(sign_and_field << 52 | fraction));
        }
    }
}

#[test]
fn f64_at_every_place_where_the_precision_changes() {
    for exponent in (-151..=-125).chain([0, 127, 128]) {
        let binade = 2_f64.powi(exponent).to_bits();
        boundary_patterns(52).for_each(|bits| check_f64(f64::from_bits(binade + bits)));
    }
}

#[test]
fn f64_at_random() {
    for (bits, exponent) in random_bits(21).zip((-160..140).cycle()).take(30_000) {
        check_f64(bits.cast_signed() as f64 * 2_f64.powi(exponent - 63));
    }
}

#[test]
fn integers_of_every_length() {
    let check = |exact: i128, result: Expr<Native, f32>| {
        let nearest = exact as f32;
        let expected = to_odd(nearest, exact.cmp(&(nearest as i128)));
        assert_eq!(result.get().to_bits(), expected.to_bits(), "{exact:#x}");
    };
    let random = random_bits(22).map(|bits| bits >> (bits % 64)).take(10_000);
    for bits in boundary_patterns(64).chain(random).flat_map(|bits| [bits, bits.wrapping_neg()]) {
        let (long, short) =
            (Expr::constant(&Native, bits as i64), Expr::constant(&Native, bits as i32));
        check((bits as i64).into(), odd_f32_from_signed(long));
        check(bits.into(), odd_f32_from_unsigned(long));
        check((bits as i32).into(), odd_f32_from_signed(short));
        check((bits as u32).into(), odd_f32_from_unsigned(short));
    }
}
