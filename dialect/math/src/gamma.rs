//! The logarithm of the gamma function.

use crate::{Expr, Float, Machine, log};

/// Stirling's series serves from here on.
const STIRLING_START: u8 = 8;

/// ln |Γ(`x`)|. For a negative `x` it is a difference, whose error is that of the larger term.
#[inline(always)]
pub fn lgamma<M: Machine, F: Float>(x: Expr<M, F>) -> Expr<M, F> {
    let is_reflected = x.less_than(F::from(-0.75));
    let direct = unreflected(is_reflected.select(-x, x));
    is_reflected.branch(|| reflected(-x, direct), direct)
}

/// For x ≥ -¾. Below Stirling's series, Γ(x + 1) = x Γ(x) leads to 2 + t, where a polynomial serves.
#[inline(always)]
fn unreflected<M: Machine, F: Float>(x: Expr<M, F>) -> Expr<M, F> {
    let [zero, half, one, two] = [0.0, 0.5, 1.0, 2.0].map(F::from);
    let steps = (x - F::from(1.75)).round_even();
    let t = x - (steps + two);
    let upwards = steps.less_than(-one).select(x.fma(x, x).abs(), x);
    let mut product = steps.less_than(zero).select(upwards, one);
    for step in (1..STIRLING_START - 1).map(f32::from) {
        let is_taken = steps.greater_than(F::from(step - 0.5));
        product = is_taken.select(product * (x - F::from(step)), product);
    }

    let is_small = x.less_than(F::from(STIRLING_START.into()));
    let logarithm = log(is_small.select(product, x));
    let signed = steps.less_than(zero).select(-logarithm, logarithm);
    let small = t.fma(t.polynomial(F::LGAMMA), signed);

    let reciprocal = x.lift(one) / x;
    let rest = (reciprocal * reciprocal).polynomial(F::STIRLING);
    let large = (x - half).fma(logarithm - one, rest.fma(reciprocal, F::STIRLING_CONSTANT));
    is_small.select(small, large)
}

/// ln |Γ(-a)| from ln Γ(a), as Γ(a) Γ(-a) = -π / (a sin πa).
#[inline(always)]
fn reflected<'m, M: Machine, F: Float>(
    a: Expr<'m, M, F>,
    direct: Expr<'m, M, F>,
) -> Expr<'m, M, F> {
    let [zero, quarter, half, two] = [0.0, 0.25, 0.5, 2.0].map(F::from);
    let distance = (a - a.round_even()).abs();
    let is_near = distance.less_than(quarter);
    let quarter_turns = is_near.select(distance, -distance + half) * two;
    let r = quarter_turns.fma(F::HALF_PI_PARTS[0], quarter_turns * F::HALF_PI_PARTS[1]);
    let square = r * r;
    let sine = is_near.select(r.odd_polynomial(square, F::SIN), square.polynomial(F::COS));
    let value = -log(a * sine * (F::TWO_OVER_PI * half)) - direct;
    distance.greater_than(zero).select(value, F::from(f32::INFINITY))
}
