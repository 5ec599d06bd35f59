//! The `f32` functions that a GPU has quick approximations for.

use std::f64::consts::{LN_2, LOG2_E, LOG10_2, TAU};

use oven_bridge::ir::{Builder, FloatFormat, Op, Value};

use super::hardware::Approximations;
use super::{Hardware, Meaning, format_of};
use crate::ops::{Mma, Sigmoid};
use crate::stock::Stock;

const APPROXIMABLE: [&str; 13] = [
    "math.exp",
    "math.exp2",
    "math.log",
    "math.log2",
    "math.log10",
    "math.sin",
    "math.cos",
    "math.tan",
    "math.tanh",
    "math.sqrt",
    "math.rsqrt",
    "oven.sigmoid",
    "arith.divf",
];

/// Whether the op with this name has an approximate form.
pub(crate) fn is_approximable(name: &str) -> bool {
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

pub(crate) fn is_allowed(op: Op<'_>) -> bool {
    let flags = op.attribute("fastmath").map(|flags| flags.to_string()).unwrap_or_default();
    op.cast().is_some_and(Sigmoid::approximate) || flags.contains("afn") || flags.contains("<fast>")
}

pub(super) fn meaning(op: Op<'_>, hardware: Hardware) -> Option<Meaning> {
    let applies = is_approximable(op.name())
        && hardware.approximations.is_some()
        && format_of(op.operand(0)) == Some(FloatFormat::F32)
        && is_allowed(op);
    applies.then_some(Meaning::Inline(|b, hardware, op| {
        let table = hardware.approximations.expect("the row applies only with approximations");
        if let [x, divisor] = op.operands()[..]
            && divisor.defining_op().is_some_and(|op| op.name() == "arith.constant")
        {
            let reciprocal = b.apply("arith.divf", &[b.float(x.ty(), 1.0), divisor]);
            return b.apply("arith.mulf", &[x, reciprocal]);
        }
        b.lane_by_lane(&op.operands(), |operands| approximate(b, table, op.name(), operands))
    }))
}

fn approximate<'a>(
    b: Builder<'a>,
    table: &Approximations,
    name: &str,
    operands: &[Value<'a>],
) -> Value<'a> {
    let (x, ty) = (operands[0], operands[0].ty());
    let call = |intrinsic, x| b.intrinsic(intrinsic, &[x], Some(ty)).result(0);
    let times = |x, factor| b.apply("arith.mulf", &[x, b.float(ty, factor)]);
    let over = |x, y| b.apply("arith.mulf", &[x, call(table.reciprocal, y)]);
    let logistic = |scale: f64| {
        let power = call(table.exp2, times(x, -scale * LOG2_E));
        call(table.reciprocal, b.apply("arith.addf", &[power, b.float(ty, 1.0)]))
    };
    let angle = || if table.angles_are_turns { times(x, 1.0 / TAU) } else { x };
    match name {
        "math.exp" => call(table.exp2, times(x, LOG2_E)),
        "math.exp2" => call(table.exp2, x),
        "math.log" => times(call(table.log2, x), LN_2),
        "math.log2" => call(table.log2, x),
        "math.log10" => times(call(table.log2, x), LOG10_2),
        "math.sin" => call(table.sin, angle()),
        "math.cos" => call(table.cos, angle()),
        "math.tan" => over(call(table.sin, angle()), call(table.cos, angle())),
        "math.tanh" if table.has_tanh => {
            let tanh = b.intrinsic("llvm.tanh", &[x], Some(ty));
            tanh.set_attribute("fastmathFlags", b.context().parse_attribute("#llvm.fastmath<afn>"));
            tanh.result(0)
        }
        "math.tanh" => b.apply("math.fma", &[logistic(2.0), b.float(ty, 2.0), b.float(ty, -1.0)]),
        "math.sqrt" => call(table.sqrt, x),
        "math.rsqrt" => call(table.rsqrt, x),
        "oven.sigmoid" => logistic(1.0),
        _ => over(x, operands[1]),
    }
}
