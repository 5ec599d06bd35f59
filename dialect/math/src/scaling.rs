//! Multiplying by 2ᵏ for any k that leaves the result near the range of the type.

use crate::{Expr, Float, Machine};

/// Floats near this are one apart, so adding it rounds to a whole number k. The sum's low bits are
/// k plus twice the exponent bias, as `scale` needs them.
#[inline(always)]
pub fn rounder<F: Float>() -> F {
    let offset = (1 << (F::FRACTION_BITS - 1)) + 2 * F::BIAS as u64;
    F::from_pattern(F::power_of_two(F::FRACTION_BITS).to_pattern() + offset)
}

/// 2ᵏ may not be a normal float, but it is after taking out this power of two, for a negative k.
#[inline(always)]
pub fn headroom_below<F: Float>() -> F {
    F::power_of_two(-(F::BIAS + 1) / 4)
}

/// The headroom for a k with the sign of `x`.
#[inline(always)]
pub fn headroom_for<M: Machine, F: Float>(x: Expr<M, F>) -> Expr<M, F> {
    x.less_than(F::from(0.0)).select(headroom_below::<F>(), F::power_of_two((F::BIAS + 1) / 4))
}

/// `value` · 2ᵏ, where `rounded` is k + `rounder()`. Only the last product can round or overflow.
#[inline(always)]
pub fn scale<'m, M: Machine, F: Float>(
    value: Expr<'m, M, F>,
    rounded: Expr<'m, M, F>,
    headroom: Expr<'m, M, F>,
) -> Expr<'m, M, F> {
    value * power_over(rounded, headroom) * headroom
}

/// 2ᵏ / `divisor`, where `rounded` is k + `rounder()`. It must be a normal power of two.
#[inline(always)]
pub fn power_over<'m, M: Machine, F: Float>(
    rounded: Expr<'m, M, F>,
    divisor: Expr<'m, M, F>,
) -> Expr<'m, M, F> {
    // Subtracting exponent fields divides, and cancels one bias.
    ((rounded.to_bits() << F::Bits::from(F::FRACTION_BITS)) - divisor.to_bits()).reinterpret()
}
