//! Conversions between `f32` and the 8-bit floats of the Open Compute Project.

use crate::{Expr, Float, Machine};

const SIGN: i32 = 0x80;
const MAGNITUDE: i32 = 0x7f;
/// This is a NaN in both formats.
const NAN: i32 = 0x7f;

/// An 8-bit float format.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Fp8 {
    /// Four exponent bits and three fraction bits. It reaches 448, and has no infinity.
    E4M3,
    /// Five exponent bits and two fraction bits. It reaches 57344, and has infinities.
    E5M2,
}

struct Layout {
    fraction_bits: i32,
    min_normal: f32,
    largest: f32,
}

impl Fp8 {
    #[inline(always)]
    fn layout(self) -> Layout {
        match self {
            Self::E4M3 => {
                Layout { fraction_bits: 3, min_normal: f32::power_of_two(-6), largest: 448.0 }
            }
            Self::E5M2 => {
                Layout { fraction_bits: 2, min_normal: f32::power_of_two(-14), largest: 57344.0 }
            }
        }
    }
}

/// The bits of the `format` value nearest to `x`, with ties to even, zero-extended. Anything beyond
/// the largest finite value gives that, infinities too. NaN stays NaN.
#[inline(always)]
pub fn fp8_from_f32<M: Machine>(x: Expr<M, f32>, format: Fp8) -> Expr<M, i32> {
    let Layout { fraction_bits, min_normal, largest } = format.layout();
    let dropped = f32::FRACTION_BITS - fraction_bits;
    let magnitude = x.abs().at_most(largest);
    let binade = (magnitude.to_bits() & f32::INFINITY.bits()).at_least(min_normal.bits());

    // Floats near this are as far apart as the format's are in the binade, so adding it rounds.
    let rounder = binade + (dropped << f32::FRACTION_BITS);
    let significand = (magnitude + rounder.reinterpret::<f32>()).to_bits() - rounder;
    // A normal significand's leading one completes the exponent field.
    let code = ((binade - min_normal.bits()) >> dropped) + significand;
    x.equals(x).select(code, NAN) | (x.to_bits().shr_unsigned(24) & SIGN)
}

/// The exact value of the low eight `bits` in `format`.
#[inline(always)]
pub fn f32_from_fp8<M: Machine>(bits: Expr<M, i32>, format: Fp8) -> Expr<M, f32> {
    let Layout { fraction_bits, min_normal, largest } = format.layout();
    let code = bits & MAGNITUDE;
    let aligned = code << (f32::FRACTION_BITS - fraction_bits);
    let normal = aligned + (min_normal / 2.0).bits();
    let subnormal = code.to_float::<f32>() * (min_normal * f32::power_of_two(-fraction_bits));
    let finite = code.less_than(1 << fraction_bits).select(subnormal.to_bits(), normal);
    // Beyond the largest value, the fraction tells infinity from NaN as it does in `f32`.
    let magnitude =
        normal.greater_than(largest.bits()).select(aligned | f32::INFINITY.bits(), finite);
    (magnitude | ((bits & SIGN) << 24)).reinterpret()
}
