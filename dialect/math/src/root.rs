//! Roots.

use crate::{Expr, Float, Machine};

/// 1 / √x. Its two roundings stay within 1.5 ulp, and give the special values for free.
#[inline(always)]
pub fn rsqrt<M: Machine, F: Float>(x: Expr<M, F>) -> Expr<M, F> {
    x.lift(F::from(1.0)) / x.sqrt()
}
