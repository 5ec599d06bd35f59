//! Which ops may be approximated, and the flags that allow it.

use oven_bridge::ir::Op;
use oven_stock::{arith, math};

use crate::ops::{self, Mma, Sigmoid};

const APPROXIMABLE: [&str; 13] = [
    math::Exp,
    math::Exp2,
    math::Log,
    math::Log2,
    math::Log10,
    math::Sin,
    math::Cos,
    math::Tan,
    math::Tanh,
    math::Sqrt,
    math::Rsqrt,
    ops::Sigmoid,
    arith::DivF,
];

/// Whether the op with this name has an approximate form.
pub fn is_approximable(name: &str) -> bool {
    APPROXIMABLE.contains(&name)
}

/// Lets the op, and each op inside it, use the hardware's approximation if it has one.
pub fn allow_approximations(scope: Op<'_>) {
    let context = scope.context();
    let flags = context.parse_attribute("#arith.fastmath<afn>");
    for op in scope.descendants().into_iter().chain([scope]) {
        if op.is::<Sigmoid>() {
            op.set_attribute("approximate", context.unit());
        } else if (is_approximable(op.name()) || op.is::<Mma>()) && !is_allowed(op) {
            op.set_attribute("fastmath", flags);
        }
    }
}

/// Whether the op may be approximated.
pub fn is_allowed(op: Op<'_>) -> bool {
    let flags = op.attribute("fastmath").map(|flags| flags.to_string()).unwrap_or_default();
    op.cast().is_some_and(Sigmoid::approximate) || flags.contains("afn") || flags.contains("<fast>")
}
