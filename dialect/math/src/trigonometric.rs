//! Sine, cosine and tangent of x = q · π/2 + r.

use crate::quadrant::reduce;
use crate::{Expr, Float, Integer, Machine};

/// The sine of `x` radians.
#[inline(always)]
pub fn sin<M: Machine, F: Float>(x: Expr<M, F>) -> Expr<M, F> {
    let (q, r) = reduce(x);
    sin_in_quadrant(q, r)
}

/// The cosine of `x` radians.
#[inline(always)]
pub fn cos<M: Machine, F: Float>(x: Expr<M, F>) -> Expr<M, F> {
    let (q, r) = reduce(x);
    sin_in_quadrant(q + 1, r)
}

/// The tangent of `x` radians.
#[inline(always)]
pub fn tan<M: Machine, F: Float>(x: Expr<M, F>) -> Expr<M, F> {
    let (q, r) = reduce(x);
    let square = r * r;
    let numerator = r.odd_polynomial(square, F::TAN_NUMERATOR);
    let denominator = square.polynomial(F::TAN_DENOMINATOR);
    // tan(r + π/2) = -1 / tan r, so one division serves every quadrant.
    let is_even = (q & 1).equals(0);
    is_even.select(numerator, denominator) / is_even.select(denominator, -numerator)
}

/// sin r, cos r, -sin r or -cos r, as q is 0, 1, 2 or 3 modulo 4.
#[inline(always)]
fn sin_in_quadrant<'m, M: Machine, F: Float>(
    q: Expr<'m, M, i32>,
    r: Expr<'m, M, F>,
) -> Expr<'m, M, F> {
    let square = r * r;
    let (sin_r, cos_r) = (r.odd_polynomial(square, F::SIN), square.polynomial(F::COS));
    let unsigned = (q & 1).equals(0).select(sin_r, cos_r);
    let sign = (q.resize::<F::Bits>() << F::Bits::from(F::Bits::WIDTH - 2)) & F::from(-0.0).bits();
    (unsigned.to_bits() ^ sign).reinterpret()
}
