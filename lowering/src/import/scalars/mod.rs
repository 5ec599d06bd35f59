//! Leaves device code with integers and floats, and the `arith` and `math` ops that the targets know.

mod complex_numbers;
mod index_ops;
mod narrowing;
mod retyping;
mod rounding;

use oven_bridge::Failed;
use oven_bridge::define::{Action, PassDefinition, PassRun};
use oven_bridge::ir::{Builder, FloatFormat, Op, Value};
use oven_dialect::{DIALECT, Function};
use oven_stock::{Stock, arith, math};

use super::{expand_where, is_affine};
use crate::common::device_modules;
use crate::target::{CHIP, CPU, Processor};

pub(crate) static PASS: PassDefinition = PassDefinition {
    name: "oven-import-scalars",
    summary: "Turn the complex numbers and indices of device code into floats and integers",
    options: &[CHIP, CPU],
    dialect: &DIALECT,
    action: Action::Pass(run),
};

fn run(pass: &mut PassRun<'_>) -> Result<(), Failed> {
    if Processor::of(pass)? == Processor::AnyGpu {
        return Ok(());
    }
    expand_where(pass, "expand-only-affine", is_affine)?;
    expand_where(pass, "expand-only-complex", complex_numbers::is_arithmetic)?;
    let ir = pass.ir();
    for module in device_modules(ir) {
        complex_numbers::import(ir, module)?;
        for op in module.descendants() {
            if let Some(results) = rewritten(op)? {
                ir.replace(op, results);
            }
        }
        for function in Function::all_in(module) {
            let retyped = retyping::indices_as_integers(ir, function);
            narrowing::narrow(ir, function, retyped);
        }
    }
    Ok(())
}

fn rewritten(op: Op<'_>) -> Result<Option<Vec<Value<'_>>>, Failed> {
    let b = Builder::before(op);
    Ok(Some(match op.name() {
        _ if op.dialect() == "index" => return Ok(index_ops::as_arith(b, op).map(|it| vec![it])),
        math::Sincos => {
            let half = |name| b.op(name).operands(op.operands()).attributes(op.attributes());
            [math::Sin, math::Cos].map(|name| half(name).value(op.operand(0).ty())).to_vec()
        }
        math::FPowI => vec![whole_power(b, op.operand(0), op.operand(1))],
        arith::TruncF if op.cast().and_then(arith::TruncF::roundingmode).is_some() => {
            vec![
                op.cast()
                    .and_then(|op| rounding::truncate(b, op))
                    .ok_or_else(|| op.error("cannot have a rounding mode on this type"))?,
            ]
        }
        arith::ScalingExtF | arith::ScalingTruncF => {
            return Err(op.error("is not supported in device code"));
        }
        _ => return Ok(None),
    }))
}

/// `math.powf` in a type that holds the exponent. Past 2⁵³, only its parity matters.
fn whole_power<'a>(b: Builder<'a>, base: Value<'a>, exponent: Value<'a>) -> Value<'a> {
    let (context, ty) = (b.context(), base.ty());
    let wide = ty.with_scalar(context.float_type(FloatFormat::F64));
    let x = b.cast(arith::ExtF, base, wide);
    let magnitude = b.powf(
        b.absf(x),
        b.cast(arith::SIToFP, b.resize(exponent, ty.with_scalar(context.integer_type(64))), wide),
    );
    let is_odd = b.resize(exponent, ty.with_scalar(context.integer_type(1)));
    b.cast(arith::TruncF, b.select(is_odd, b.copysign(magnitude, x), magnitude), ty)
}
