//! Sine, cosine and tangent of x = q · π/2 + r.

use crate::coefficients::{COS, SIN, TAN_DENOMINATOR, TAN_NUMERATOR};
use crate::quadrant::reduce;
use crate::{Expr, Machine};

/// The sine of `x` radians.
#[inline(always)]
pub fn sin<M: Machine>(x: Expr<M, f32>) -> Expr<M, f32> {
    let (q, r) = reduce(x);
    sin_in_quadrant(q, r)
}

/// The cosine of `x` radians.
#[inline(always)]
pub fn cos<M: Machine>(x: Expr<M, f32>) -> Expr<M, f32> {
    let (q, r) = reduce(x);
    sin_in_quadrant(q + 1, r)
}

/// The tangent of `x` radians.
#[inline(always)]
pub fn tan<M: Machine>(x: Expr<M, f32>) -> Expr<M, f32> {
    let (q, r) = reduce(x);
    let square = r * r;
    let numerator = odd_polynomial(r, square, TAN_NUMERATOR);
    let denominator = square.polynomial(TAN_DENOMINATOR);
    // tan(r + π/2) = -1 / tan r, so one division serves every quadrant.
    let is_even = (q & 1).equals(0);
    is_even.select(numerator, denominator) / is_even.select(denominator, -numerator)
}

/// sin r, cos r, -sin r or -cos r, as q is 0, 1, 2 or 3 modulo 4.
#[inline(always)]
fn sin_in_quadrant<'m, M: Machine>(q: Expr<'m, M, i32>, r: Expr<'m, M, f32>) -> Expr<'m, M, f32> {
    let square = r * r;
    let (sin_r, cos_r) = (odd_polynomial(r, square, SIN), square.polynomial(COS));
    let unsigned = (q & 1).equals(0).select(sin_r, cos_r);
    let sign = (q << 30) & i32::MIN;
    (unsigned.to_bits() ^ sign).reinterpret()
}

/// r + r³ · P(r²), for a P that is negative at 0.
#[inline(always)]
fn odd_polynomial<'m, M: Machine, const N: usize>(
    r: Expr<'m, M, f32>,
    square: Expr<'m, M, f32>,
    coefficients: [f32; N],
) -> Expr<'m, M, f32> {
    // Adding +0 makes the cube of either zero +0. The correction is then -0, which keeps r's sign.
    let cube = r.fma(square, 0.0);
    cube.fma(square.polynomial(coefficients), r)
}
