use oven_bridge::Failed;
use oven_bridge::define::{Action, Constraint, PassDefinition, PassRun};
use oven_bridge::ir::{Builder, FloatFormat, Op, Value};
use oven_dialect::ops::kinds::Numbers;
use oven_dialect::{DIALECT, Function};
use oven_stock::{Stock, arith};

use super::device_modules;
use crate::scalar::{self, Hardware, Meaning};
use crate::target::{CHIP, CPU, Processor};

pub(crate) static PASS: PassDefinition = PassDefinition {
    name: "oven-lower-primitives",
    summary: "Turn exact math ops into LLVM intrinsics, so that no vendor's library is called",
    options: &[CHIP, CPU],
    dialect: &DIALECT,
    action: Action::Pass(run),
};

fn run(pass: &mut PassRun<'_>) -> Result<(), Failed> {
    let (ir, target) = (pass.ir(), Processor::of(pass)?.target());
    let hardware = target.hardware();
    for op in device_modules(ir).into_iter().flat_map(Op::descendants) {
        if hardware.fuses_roundings && rounds_f32_to_f16(op) {
            let (b, wide) = (Builder::before(op), op.operand(0));
            op.set_operand(0, b.intrinsic_value("llvm.canonicalize", &[wide], wide.ty()));
        } else if let Some(value) = lower(op, hardware) {
            ir.replace(op, [value]);
        } else if !target.is_portable() && needs_library(op, hardware) {
            let ty = op.operand(0).ty();
            return Err(op.error(format!("on {ty} cannot be lowered for {target}")));
        }
    }
    let on_host = Function::all_in(ir.root()).flat_map(|function| function.descendants());
    for op in on_host.filter(|op| op.dialect() == DIALECT.name) {
        if let Some(value) = lower(op, hardware) {
            ir.replace(op, [value]);
        }
    }
    Ok(())
}

fn rounds_f32_to_f16(op: Op<'_>) -> bool {
    op.is::<arith::TruncF>()
        && scalar::format_of(op.operand(0)) == Some(FloatFormat::F32)
        && scalar::format_of(op.result(0)) == Some(FloatFormat::F16)
}

fn lower(op: Op<'_>, hardware: Hardware) -> Option<Value<'_>> {
    let b = Builder::before(op);
    let Meaning::Primitive(name) = scalar::meaning(op, hardware)? else { return None };
    let (mut operands, ty) = (op.operands(), op.operand(0).ty());
    Numbers::accepts(ty).then_some(())?;
    // These take whether zero gives poison.
    let counts_zeros = matches!(name, "llvm.ctlz" | "llvm.cttz");
    operands.extend(counts_zeros.then(|| b.zero(b.context().integer_type(1))));
    Some(b.intrinsic_value(name, &operands, op.result(0).ty()))
}

fn needs_library(op: Op<'_>, hardware: Hardware) -> bool {
    op.dialect() == "math" || scalar::meaning(op, hardware).is_some()
}
