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
