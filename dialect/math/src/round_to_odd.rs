//! Operations that round to odd: an inexact value goes to the neighbour whose last bit is
//! set. That is never a tie in a format two or more bits narrower, so rounding it again to nearest
//! gives what rounding the original once would.

use crate::{Expr, Float, Integer, Machine};

/// `x` rounded to odd. A finite value stays finite, and only zero gives zero. NaN stays NaN.
#[inline(always)]
pub fn odd_f32_from_f64<M: Machine>(x: Expr<M, f64>) -> Expr<M, f32> {
    let min_normal_field = i64::from(f64::BIAS - f32::BIAS + 1);
    let fraction_bits = i64::from(f64::FRACTION_BITS);
    let bits = x.abs().to_bits();

    // This rebases a normal result's exponent, and leaves a subnormal one its bare significand.
    let field = (bits >> fraction_bits).at_least(1).at_most(min_normal_field);
    let rebased = bits - ((field - 1) << fraction_bits);
    let least_dropped = i64::from(f64::FRACTION_BITS - f32::FRACTION_BITS);
    let dropped = (x.lift(least_dropped + min_normal_field) - field).at_most(63);
    let kept = rebased >> dropped;
    let odd = (kept << dropped).equals(rebased).select(kept, kept | 1);

    let finite = odd.at_most(i64::from(f32::MAX.bits())).resize::<i32>();
    let special = x.equals(x).select(f32::INFINITY.bits(), f32::NAN.bits());
    let magnitude = x.abs().less_than(f64::INFINITY).select(finite, special);
    (magnitude | ((x.to_bits() >> 32).resize::<i32>() & i32::MIN)).reinterpret()
}

/// `a + b` rounded to odd, if that does not overflow.
#[inline(always)]
pub fn odd_sum<'m, M: Machine>(a: Expr<'m, M, f64>, b: Expr<'m, M, f64>) -> Expr<'m, M, f64> {
    let sum = a + b;
    let share_of_b = sum - a;
    let error = (a - (sum - share_of_b)) + (b - share_of_b);
    // If the sum was rounded away from zero, the other neighbour has the next lower bits.
    let truncated = sum.to_bits() + ((sum.to_bits() ^ error.to_bits()) >> 63);
    error.abs().greater_than(0.0).select((truncated | 1).reinterpret(), sum)
}

/// The signed integer `x` rounded to odd.
#[inline(always)]
pub fn odd_f32_from_signed<M: Machine, I: Integer>(x: Expr<M, I>) -> Expr<M, f32> {
    // In two's complement the same steps find a negative number's odd neighbour.
    let magnitude = x ^ (x >> I::from(I::WIDTH - 1));
    shorten(x, magnitude).to_float()
}

/// The unsigned integer `x` rounded to odd.
#[inline(always)]
pub fn odd_f32_from_unsigned<M: Machine, I: Integer>(x: Expr<M, I>) -> Expr<M, f32> {
    // The machine converts only signed integers. Both that and the correction are exact.
    let signed = shorten(x, x).to_float::<f32>();
    x.less_than(I::from(0)).select(signed + f32::power_of_two(I::WIDTH), signed)
}

/// `x` rounded to odd at the last place that an `f32` as large as `magnitude` has.
#[inline(always)]
fn shorten<'m, M: Machine, I: Integer>(
    x: Expr<'m, M, I>,
    magnitude: Expr<'m, M, I>,
) -> Expr<'m, M, I> {
    let widest = I::from_pattern((1 << (I::WIDTH - f32::FRACTION_BITS - 1)) - 1);
    // The low bit keeps the count below the width.
    let dropped = x.lift(widest).shr_unsigned((magnitude | I::from(1)).leading_zeros());
    // Adding the mask carries into the last kept bit if any dropped one is set.
    (x | ((x & dropped) + dropped)) & (dropped ^ I::from(-1))
}
