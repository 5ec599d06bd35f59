//! Conversions between `f32` and the floats that have fewer exponent bits: `f16`, and the 8-bit
//! floats of the Open Compute Project.

use crate::{Expr, Float, Machine};

/// An 8-bit float format.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Fp8 {
    /// Four exponent bits and three fraction bits. It reaches 448, and has no infinity.
    E4M3,
    /// Five exponent bits and two fraction bits. It reaches 57344, and has infinities.
    E5M2,
}

#[derive(Clone, Copy)]
struct Layout {
    sign_bit: i32,
    fraction_bits: i32,
    min_exponent: i32,
    largest: f32,
}

const F16: Layout = Layout { sign_bit: 15, fraction_bits: 10, min_exponent: -14, largest: 65504.0 };

impl Fp8 {
    #[inline(always)]
    fn layout(self) -> Layout {
        match self {
            Self::E4M3 => {
                Layout { sign_bit: 7, fraction_bits: 3, min_exponent: -6, largest: 448.0 }
            }
            Self::E5M2 => Layout { sign_bit: 7, fraction_bits: 2, largest: 57344.0, ..F16 },
        }
    }
}

/// The bits of the `format` value nearest to `x`, with ties to even, zero-extended. Anything beyond
/// the largest finite value gives that, infinities too. NaN stays NaN.
#[inline(always)]
pub fn fp8_from_f32<M: Machine>(x: Expr<M, f32>, format: Fp8) -> Expr<M, i32> {
    encode(x, format.layout(), format.layout().largest)
}

/// The exact value of the low eight `bits` in `format`.
#[inline(always)]
pub fn f32_from_fp8<M: Machine>(bits: Expr<M, i32>, format: Fp8) -> Expr<M, f32> {
    decode(bits, format.layout())
}

/// The bits of the `f16` nearest to `x`, with ties to even, zero-extended. NaN stays NaN.
#[inline(always)]
pub fn f16_from_f32<M: Machine>(x: Expr<M, f32>) -> Expr<M, i32> {
    // The code that this power of two would have is that of infinity.
    encode(x, F16, 65536.0)
}

/// The exact value of the `f16` in the low sixteen `bits`.
#[inline(always)]
pub fn f32_from_f16<M: Machine>(bits: Expr<M, i32>) -> Expr<M, f32> {
    decode(bits, F16)
}

#[inline(always)]
fn encode<M: Machine>(x: Expr<M, f32>, layout: Layout, ceiling: f32) -> Expr<M, i32> {
    let (min_normal, sign) = (f32::power_of_two(layout.min_exponent), 1 << layout.sign_bit);
    let dropped = f32::FRACTION_BITS - layout.fraction_bits;
    let magnitude = x.abs().at_most(ceiling);
    let binade = (magnitude.to_bits() & f32::INFINITY.bits()).at_least(min_normal.bits());

    // Floats near this are as far apart as the format's are in the binade, so adding it rounds.
    let rounder = binade + (dropped << f32::FRACTION_BITS);
    let significand = (magnitude + rounder.reinterpret::<f32>()).to_bits() - rounder;
    // A normal significand's leading one completes the exponent field.
    let code = ((binade - min_normal.bits()) >> dropped) + significand;
    // All ones are a NaN in each format.
    x.equals(x).select(code, sign - 1) | (x.to_bits().shr_unsigned(31 - layout.sign_bit) & sign)
}

#[inline(always)]
fn decode<M: Machine>(bits: Expr<M, i32>, layout: Layout) -> Expr<M, f32> {
    let Layout { sign_bit, fraction_bits, min_exponent, largest } = layout;
    let code = bits & ((1 << sign_bit) - 1);
    let aligned = code << (f32::FRACTION_BITS - fraction_bits);
    let normal = aligned + f32::power_of_two(min_exponent - 1).bits();
    let subnormal = code.to_float::<f32>() * f32::power_of_two(min_exponent - fraction_bits);
    let finite = code.less_than(1 << fraction_bits).select(subnormal.to_bits(), normal);
    // Beyond the largest value, the fraction tells infinity from NaN as it does in `f32`.
    let magnitude =
        normal.greater_than(largest.bits()).select(aligned | f32::INFINITY.bits(), finite);
    (magnitude | ((bits & (1 << sign_bit)) << (31 - sign_bit))).reinterpret()
}
