//! The `f32` functions that a GPU has quick approximations for.

use std::f64::consts::{LN_2, LOG2_E, LOG10_2, TAU};

use oven_bridge::ir::{Builder, FloatFormat, Op, Value};
use oven_dialect::fast_math::{is_allowed, is_approximable};
use oven_dialect::ops;
use oven_stock::{Stock, arith, math};

use super::hardware::Approximations;
use super::{Hardware, Meaning, format_of};

pub(super) fn meaning(op: Op<'_>, hardware: Hardware) -> Option<Meaning> {
    let applies = is_approximable(op.name())
        && hardware.approximations.is_some()
        && format_of(op.operand(0)) == Some(FloatFormat::F32)
        && is_allowed(op);
    applies.then_some(Meaning::Inline(|b, hardware, op| {
        let table = hardware.approximations.expect("the row applies only with approximations");
        if let [x, divisor] = op.operands()[..]
            && divisor.defined_by::<arith::Constant>().is_some()
        {
            let reciprocal = b.divf(b.float(x.ty(), 1.0), divisor);
            return b.mulf(x, reciprocal);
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
    let call = |intrinsic, x| b.intrinsic_value(intrinsic, &[x], ty);
    let times = |x, factor| b.mulf(x, b.float(ty, factor));
    let over = |x, y| b.mulf(x, call(table.reciprocal, y));
    let logistic = |scale: f64| {
        let power = call(table.exp2, times(x, -scale * LOG2_E));
        call(table.reciprocal, b.addf(power, b.float(ty, 1.0)))
    };
    let angle = || if table.angles_are_turns { times(x, 1.0 / TAU) } else { x };
    match name {
        math::Exp => call(table.exp2, times(x, LOG2_E)),
        math::Exp2 => call(table.exp2, x),
        math::Log => times(call(table.log2, x), LN_2),
        math::Log2 => call(table.log2, x),
        math::Log10 => times(call(table.log2, x), LOG10_2),
        math::Sin => call(table.sin, angle()),
        math::Cos => call(table.cos, angle()),
        math::Tan => over(call(table.sin, angle()), call(table.cos, angle())),
        math::Tanh if table.has_tanh => {
            let tanh = b.intrinsic("llvm.tanh", &[x], Some(ty));
            tanh.set_attribute("fastmathFlags", b.context().parse_attribute("#llvm.fastmath<afn>"));
            tanh.result(0)
        }
        math::Tanh => b.fma(logistic(2.0), b.float(ty, 2.0), b.float(ty, -1.0)),
        math::Sqrt => call(table.sqrt, x),
        math::Rsqrt => call(table.rsqrt, x),
        ops::Sigmoid => logistic(1.0),
        _ => over(x, operands[1]),
    }
}
