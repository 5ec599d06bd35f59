//! Reduces an angle to x = q · π/2 + r, with q whole and |r| at most a little over π/4.

use crate::huge_angle::reduce_huge;
use crate::{Expr, Float, Machine};

/// q, of which only the low two bits count, and r. An infinite or NaN `x` makes r NaN.
#[inline(always)]
pub fn reduce<M: Machine, F: Float>(x: Expr<M, F>) -> (Expr<M, i32>, Expr<M, F>) {
    let is_huge = x.abs().greater_than(F::power_of_two(F::HUGE_ANGLE_EXPONENT));
    is_huge.branch_pair(|| reduce_huge(x), reduce_modest(x))
}

/// Cody and Waite's method: subtracts q · π/2 in parts. They are all positive, so -0 stays -0.
#[inline(always)]
fn reduce_modest<M: Machine, F: Float>(x: Expr<M, F>) -> (Expr<M, i32>, Expr<M, F>) {
    // Floats near this are one apart, so adding it rounds to a whole number, left in the low bits.
    let rounder = F::from(1.5) * F::power_of_two(F::FRACTION_BITS);
    let rounded = x.fma(F::TWO_OVER_PI, rounder);
    let q = rounded - rounder;
    let [high, middle, low] = F::HALF_PI_PARTS;
    let r = q.fma(-low, q.fma(-middle, q.fma(-high, x)));
    (rounded.to_bits().resize(), r)
}
