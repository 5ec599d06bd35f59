//! Arctangents: an angle is q · π/2 + atan t, with q whole and |t| at most 1.

use crate::{Expr, Float, Machine};

/// The arctangent of `x`, in radians.
#[inline(always)]
pub fn atan<M: Machine, F: Float>(x: Expr<M, F>) -> Expr<M, F> {
    let [zero, one] = [0.0, 1.0].map(F::from);
    let slope = x.abs();
    let is_steep = slope.greater_than(one);
    let t = is_steep.select(x.lift(-one) / slope, slope);
    angle(is_steep.select(one, zero), t).copysign(x)
}

/// C's `atan2`: the angle of the point (`x`, `y`), from -π to π.
#[inline(always)]
pub fn atan2<'m, M: Machine, F: Float>(y: Expr<'m, M, F>, x: Expr<'m, M, F>) -> Expr<'m, M, F> {
    let [zero, one, two] = [0.0, 1.0, 2.0].map(F::from);
    let (width, height) = (x.abs(), y.abs());
    let is_steep = height.greater_than(width);
    let is_leftward = x.to_bits().less_than(F::Bits::from(0));
    let q = is_steep.select(one, is_leftward.select(two, zero));

    let quotient = is_steep.select(-x, height) / is_steep.select(height, x);
    // 0 / 0 counts as 0, and ∞ / ∞ as 1.
    let diagonal = height.equals(zero).select(zero, one).copysign(x);
    angle(q, height.equals(width).select(diagonal, quotient)).copysign(y)
}

/// The arcsine of `x`, from -π/2 to π/2.
#[inline(always)]
pub fn asin<M: Machine, F: Float>(x: Expr<M, F>) -> Expr<M, F> {
    atan2(x, x.fma(-x, F::from(1.0)).sqrt())
}

/// The arccosine of `x`, from 0 to π.
#[inline(always)]
pub fn acos<M: Machine, F: Float>(x: Expr<M, F>) -> Expr<M, F> {
    atan2(x.fma(-x, F::from(1.0)).sqrt(), x)
}

/// `q` · π/2 + atan `t`.
#[inline(always)]
fn angle<'m, M: Machine, F: Float>(q: Expr<'m, M, F>, t: Expr<'m, M, F>) -> Expr<'m, M, F> {
    let [high, low, _] = F::HALF_PI_PARTS;
    let square = t * t;
    q.fma(high, t) + (square * t).fma(square.polynomial(F::ATAN), q * low)
}
