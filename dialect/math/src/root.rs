//! Roots.

use crate::{Expr, Float, Machine, exp2, log2};

/// 1 / √x. Its two roundings stay within 1.5 ulp, and give the special values for free.
#[inline(always)]
pub fn rsqrt<M: Machine, F: Float>(x: Expr<M, F>) -> Expr<M, F> {
    x.lift(F::from(1.0)) / x.sqrt()
}

/// ∛x. One step of Newton's method removes the error that the logarithm leaves.
#[inline(always)]
pub fn cbrt<M: Machine, F: Float>(x: Expr<M, F>) -> Expr<M, F> {
    let (a, three) = (x.abs(), F::from(3.0));
    let rough = exp2(log2(a) / three);
    let root = (a / (rough * rough) - rough).fma(F::from(1.0 / 3.0), rough);
    let is_ordinary = a.greater_than(F::from(0.0)) & a.less_than(F::from(f32::INFINITY));
    is_ordinary.select(root.copysign(x), x)
}

/// √(x² + y²). A power of two first brings both to where the larger square is a normal float.
#[inline(always)]
pub fn hypot<'m, M: Machine, F: Float>(x: Expr<'m, M, F>, y: Expr<'m, M, F>) -> Expr<'m, M, F> {
    let (a, b, infinity) = (x.abs(), y.abs(), F::from(f32::INFINITY));
    let is_swapped = a.less_than(b);
    let (larger, smaller) = (is_swapped.select(b, a), is_swapped.select(a, b));

    let limit = (F::BIAS + 1) * 3 / 8;
    let [one, up, down] = [0, 2 * limit, -2 * limit].map(F::power_of_two);
    let is_huge = larger.greater_than(F::power_of_two(limit));
    let is_tiny = larger.less_than(F::power_of_two(-limit));
    let scale = is_huge.select(down, is_tiny.select(up, one));
    let (larger, smaller) = (larger * scale, smaller * scale);
    let root = larger.fma(larger, smaller * smaller).sqrt();
    let length = root * is_huge.select(up, is_tiny.select(down, one));
    (a.equals(infinity) | b.equals(infinity)).select(infinity, length)
}
