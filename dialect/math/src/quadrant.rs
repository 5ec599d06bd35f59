//! Reduces an angle to x = q · π/2 + r, with q whole and |r| at most a little over π/4.

use std::f32::consts::FRAC_2_PI;

use crate::coefficients::{HALF_PI_PARTS, HUGE_ANGLE_EXPONENT, TWO_OVER_PI_WORDS};
use crate::{Expr, Float, Machine};

/// Floats near this are one apart, so adding it rounds to a whole number, left in the low bits.
const ROUNDER: f32 = (3 << 22) as f32;

/// Fixed-point angles count quarter turns with this many fraction bits, so they wrap at a turn.
const POINT: i64 = 62;

/// q, of which only the low two bits count, and r. An infinite or NaN `x` makes r NaN.
#[inline(always)]
pub fn reduce<M: Machine>(x: Expr<M, f32>) -> (Expr<M, i32>, Expr<M, f32>) {
    let is_huge = x.abs().greater_than(f32::power_of_two(HUGE_ANGLE_EXPONENT));
    is_huge.branch_pair(|| reduce_huge(x), reduce_modest(x))
}

/// Cody and Waite's method: subtracts q · π/2 in parts. They are all positive, so -0 stays -0.
#[inline(always)]
fn reduce_modest<M: Machine>(x: Expr<M, f32>) -> (Expr<M, i32>, Expr<M, f32>) {
    let rounded = x.fma(FRAC_2_PI, ROUNDER);
    let q = rounded - ROUNDER;
    let [high, middle, low] = HALF_PI_PARTS;
    let r = q.fma(-low, q.fma(-middle, q.fma(-high, x)));
    (rounded.to_bits(), r)
}

/// Payne and Hanek's method: multiplies by 2/π in fixed point, dropping whole turns.
#[inline(always)]
fn reduce_huge<M: Machine>(x: Expr<M, f32>) -> (Expr<M, i32>, Expr<M, f32>) {
    let bits = x.abs().to_bits();
    let leading_one = 1 << f32::FRACTION_BITS;
    let significand = ((bits & (leading_one - 1)) | leading_one).zero_extend();
    let exponent = (bits >> f32::FRACTION_BITS) - f32::BIAS;
    let (high, low) = two_over_pi_window((exponent - HUGE_ANGLE_EXPONENT).zero_extend());
    let magnitude = significand * high + (significand * low).shr_unsigned(32);
    let angle = x.less_than(0.0).select(x.lift(0) - magnitude, magnitude);

    let q = (angle + (1 << (POINT - 1))) >> POINT;
    let r = to_radians(angle - (q << POINT));
    // x · 0 is NaN if x is infinite, and changes nothing otherwise.
    (q.truncate(), x.fma(0.0, r))
}

/// The 64 bits of `TWO_OVER_PI_WORDS` from bit `start` (below 128), and the next 32.
/// Earlier bits add only whole turns, and later ones less than 2⁻⁷⁰ of a quarter turn.
#[inline(always)]
fn two_over_pi_window<M: Machine>(start: Expr<M, i64>) -> (Expr<M, i64>, Expr<M, i64>) {
    let in_first_word = start.less_than(64);
    let words = TWO_OVER_PI_WORDS.map(u64::cast_signed);
    let [a, b, c] = [0, 1, 2].map(|i| in_first_word.select(words[i], words[i + 1]));
    let offset = start & 63;
    (funnel_shift(a, b, offset), funnel_shift(b, c, offset).shr_unsigned(32))
}

/// Shifts `high` left by `count`, filling from the top of `low`.
#[inline(always)]
fn funnel_shift<'m, M: Machine>(
    high: Expr<'m, M, i64>,
    low: Expr<'m, M, i64>,
    count: Expr<'m, M, i64>,
) -> Expr<'m, M, i64> {
    // One shift by 64 - count would be out of range when count is 0.
    (high << count) | low.shr_unsigned(1).shr_unsigned(count ^ 63)
}

/// A fixed-point angle of at most half a quarter turn in radians, with one significant rounding.
#[inline(always)]
fn to_radians<M: Machine>(angle: Expr<M, i64>) -> Expr<M, f32> {
    let head = angle.to_float::<f32>();
    let tail = (angle - head.to_integer::<i64>()).to_float::<f32>();
    let [high, middle, _] = HALF_PI_PARTS.map(|part| part * f32::power_of_two(-POINT as i32));
    head.fma(high, head.fma(middle, tail * high))
}
