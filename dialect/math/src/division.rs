//! Python's `//` and `%` on floats, with the roundings that Python and NumPy make.

use crate::{Expr, Float, Machine, fmod};

/// Python's `x // y`. A zero divisor gives `x / y`, as in NumPy.
#[inline(always)]
pub fn floor_divide<'m, M: Machine, F: Float>(
    x: Expr<'m, M, F>,
    y: Expr<'m, M, F>,
) -> Expr<'m, M, F> {
    let (zero, half, one) = (F::from(0.0), F::from(0.5), F::from(1.0));
    let remainder = y.equals(zero).select(zero, fmod(x, y));
    let truncated = (x - remainder) / y;
    let quotient = signs_oppose(remainder, y).select(truncated - one, truncated);

    // Rounding can leave the quotient between whole numbers, and Python settles a tie downwards.
    let nearest = quotient.round_even();
    let whole = (nearest - quotient).equals(half).select(nearest - one, nearest);
    whole.copysign((x.to_bits() ^ y.to_bits()).reinterpret())
}

/// Python's `x % y`, which has the sign of `y`. A zero divisor gives NaN, as in NumPy.
#[inline(always)]
pub fn modulo<'m, M: Machine, F: Float>(x: Expr<'m, M, F>, y: Expr<'m, M, F>) -> Expr<'m, M, F> {
    let remainder = fmod(x, y);
    signs_oppose(remainder, y).select(remainder + y, remainder).copysign(y)
}

/// Whether `remainder` is not zero and has the opposite sign to `divisor`.
#[inline(always)]
fn signs_oppose<'m, M: Machine, F: Float>(
    remainder: Expr<'m, M, F>,
    divisor: Expr<'m, M, F>,
) -> Expr<'m, M, bool> {
    let zero = F::from(0.0);
    divisor.less_than(zero).select(-remainder, remainder).less_than(zero)
}
