//! The exact floating-point remainder.

use crate::{Expr, Float, Machine};

/// C's `fmod`: x - y · trunc(x / y) exactly, with the sign of `x`.
#[inline(always)]
pub fn fmod<'m, M: Machine, F: Float>(x: Expr<'m, M, F>, y: Expr<'m, M, F>) -> Expr<'m, M, F> {
    let (a, b) = (x.abs(), y.abs());
    let quotient = a / b;
    let quick = make_non_negative(subtract_multiple(a, b, quotient), b);

    // Below this divisor a remainder can be subnormal before it is made non-negative.
    let least_divisor = F::power_of_two(1 - F::BIAS + F::FRACTION_BITS);
    let is_quick = quotient.less_than(F::power_of_two(F::FRACTION_BITS + 1))
        & b.to_bits().is_within(least_divisor.bits(), infinity_bits::<F>());
    (!is_quick).branch(|| long_division(a, b), quick).copysign(x)
}

/// `a` less a whole multiple of `b`, given their rounded `quotient`. If that is below 2 to the
/// precision, the multiple is off by at most ¾, so the result is smaller than `b` and exact.
#[inline(always)]
fn subtract_multiple<'m, M: Machine, F: Float>(
    a: Expr<'m, M, F>,
    b: Expr<'m, M, F>,
    quotient: Expr<'m, M, F>,
) -> Expr<'m, M, F> {
    quotient.round_even().fma(-b, a)
}

#[inline(always)]
fn make_non_negative<'m, M: Machine, F: Float>(
    remainder: Expr<'m, M, F>,
    b: Expr<'m, M, F>,
) -> Expr<'m, M, F> {
    remainder.less_than(F::from(0.0)).select(remainder + b, remainder)
}

/// `a` modulo `b` for any magnitudes, bringing down a significand's worth of zeros at each step.
#[inline(always)]
fn long_division<'m, M: Machine, F: Float>(a: Expr<'m, M, F>, b: Expr<'m, M, F>) -> Expr<'m, M, F> {
    let int = F::Bits::from;
    let power_of_two =
        |field: Expr<'m, M, F::Bits>| (field << int(F::FRACTION_BITS)).reinterpret::<F>();
    let (dividend, dividend_field) = unpack(a);
    let (divisor, divisor_field) = unpack(b);
    // A zero divisor makes this NaN, as it should.
    let reduce = |value| subtract_multiple(value, divisor, value / divisor);

    let (remainder, _) = reduce(dividend).repeat_with(
        dividend_field - divisor_field,
        |_, zeros| zeros.greater_than(int(0)),
        |remainder, zeros| {
            let step = zeros.at_most(int(F::FRACTION_BITS + 1));
            (reduce(remainder * power_of_two(step + int(F::BIAS))), zeros - step)
        },
    );
    let remainder = make_non_negative(remainder, divisor)
        * F::power_of_two(-F::FRACTION_BITS)
        * power_of_two(divisor_field);

    let (a_bits, b_bits, infinity) = (a.to_bits(), b.to_bits(), infinity_bits::<F>());
    let is_undefined = !a_bits.less_than(infinity) | b_bits.greater_than(infinity);
    is_undefined.select(F::from(f32::NAN), a_bits.less_than(b_bits).select(a, remainder))
}

/// A magnitude's significand as a whole number, and its exponent field, which counts as 1 for a
/// subnormal.
#[inline(always)]
fn unpack<M: Machine, F: Float>(magnitude: Expr<M, F>) -> (Expr<M, F>, Expr<M, F::Bits>) {
    let (one, fraction_bits) = (F::Bits::from(1), F::Bits::from(F::FRACTION_BITS));
    let bits = magnitude.to_bits();
    let field = (bits >> fraction_bits).at_least(one);
    ((bits - ((field - one) << fraction_bits)).to_float(), field)
}

#[inline(always)]
fn infinity_bits<F: Float>() -> F::Bits {
    F::from(f32::INFINITY).bits()
}
