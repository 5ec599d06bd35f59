//! The 16-bit floats against the `half` crate, and the 8-bit floats against a search of their values.

mod samples;

use half::{bf16, f16};
use oven_math::{
    Expr, Fp8, Native, bf16_from_f32, f16_from_f32, f32_from_f16, f32_from_fp8, fp8_from_f32,
};
use samples::random_bits;

const FORMATS: [Fp8; 2] = [Fp8::E4M3, Fp8::E5M2];

/// Every `bf16` and every midpoint of two, with their neighbours. That includes each value and
/// each rounding boundary of the 8-bit formats.
fn boundaries() -> impl Iterator<Item = f32> {
    let patterns = (0..1_u32 << 17).map(|n| n << 15);
    patterns.flat_map(|bits| [bits.wrapping_sub(1), bits, bits + 1]).map(f32::from_bits)
}

fn inputs() -> impl Iterator<Item = f32> {
    boundaries().chain(random_bits(20).take(10_000).map(|bits| f32::from_bits(bits as u32)))
}

fn value_of(code: u8, format: Fp8) -> f32 {
    let (exponent, fraction) = (i32::from(code >> 3 & 15), f32::from(code & 7) / 8.0);
    let sign = if code < 0x80 { 1.0 } else { -1.0 };
    match (format, exponent) {
        (Fp8::E5M2, _) => f16::from_bits(u16::from(code) << 8).to_f32(),
        _ if code & 0x7f == 0x7f => f32::NAN,
        (_, 0) => sign * fraction / 64.0,
        _ => sign * (1.0 + fraction) * 2_f32.powi(exponent - 7),
    }
}

/// The code of the nearest of the ascending `values`, with ties to the even one.
fn nearest_code(x: f32, values: &[f32]) -> usize {
    let above = values.partition_point(|&value| value < x.abs()).clamp(1, values.len() - 1);
    let midpoint = (values[above - 1] + values[above]) / 2.0;
    let goes_up = x.abs() > midpoint || x.abs() == midpoint && above.is_multiple_of(2);
    above - usize::from(!goes_up) + 0x80 * usize::from(x.is_sign_negative())
}

#[test]
fn bf16_rounds_to_nearest_even() {
    for x in inputs() {
        let bits = u16::try_from(bf16_from_f32(Expr::constant(&Native, x)).get()).unwrap();
        if x.is_nan() {
            assert!(bf16::from_bits(bits).is_nan(), "{:#x}", x.to_bits());
        } else {
            assert_eq!(bits, bf16::from_f32(x).to_bits(), "{x:e}");
        }
    }
}

#[test]
fn f16_rounds_to_nearest_even() {
    let midpoints = (0..1_u32 << 20).map(|n| n << 12);
    let near = midpoints.flat_map(|bits| [bits.wrapping_sub(1), bits, bits + 1]);
    for x in near.map(f32::from_bits) {
        let bits = u16::try_from(f16_from_f32(Expr::constant(&Native, x)).get()).unwrap();
        let both_nan = x.is_nan() && f16::from_bits(bits).is_nan();
        assert!(both_nan || bits == f16::from_f32(x).to_bits(), "{x:e}");
    }
}

#[test]
fn f16_widens_exactly() {
    for bits in 0..=u16::MAX {
        let result = f32_from_f16(Expr::constant(&Native, bits.into())).get();
        let expected = f16::from_bits(bits).to_f32();
        let both_nan = result.is_nan() && expected.is_nan();
        assert!(both_nan || result.to_bits() == expected.to_bits(), "{bits:#x}");
    }
}

#[test]
fn fp8_rounds_to_nearest_even_and_saturates() {
    for (format, largest) in FORMATS.into_iter().zip([448.0, 57344.0]) {
        let values = (0..0x80).map(|code| value_of(code, format));
        let finite: Vec<f32> = values.filter(|value| value.is_finite()).collect();
        assert_eq!(finite.last(), Some(&largest));
        for x in inputs() {
            let code = fp8_from_f32(Expr::constant(&Native, x), format).get();
            let code = u8::try_from(code).unwrap();
            if x.is_nan() {
                assert!(value_of(code, format).is_nan(), "{format:?} {:#x}", x.to_bits());
            } else {
                assert_eq!(usize::from(code), nearest_code(x, &finite), "{format:?} {x:e}");
            }
        }
    }
}

#[test]
fn fp8_widens_exactly_whatever_the_high_bits() {
    for format in FORMATS {
        for bits in -256..256 {
            let result = f32_from_fp8(Expr::constant(&Native, bits), format).get();
            let expected = value_of(bits as u8, format);
            assert!(
                result.to_bits() == expected.to_bits() || result.is_nan() && expected.is_nan(),
                "{format:?} {bits:#x} gives {result:e}, not {expected:e}"
            );
        }
    }
}
