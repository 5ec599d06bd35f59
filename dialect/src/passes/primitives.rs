use oven_bridge::Failed;
use oven_bridge::define::{Action, Constraint, PassDefinition, PassRun};
use oven_bridge::ir::{Builder, FloatFormat, Op, Value};

use super::{CHIP, CPU, device_modules, processor};
use crate::ops::kinds::Numbers;
use crate::scalar::{self, Hardware, Meaning};
use crate::stock::Stock;
use crate::{Chip, DIALECT, Function, Processor};

pub(super) static PASS: PassDefinition = PassDefinition {
    name: "oven-lower-primitives",
    summary: "Turn exact math ops into LLVM intrinsics, so that no vendor's library is called",
    options: &[CHIP, CPU],
    dialect: &DIALECT,
    action: Action::Pass(run),
};

fn run(pass: &mut PassRun<'_>) -> Result<(), Failed> {
    let (ir, processor) = (pass.ir(), processor(pass)?);
    let hardware = Hardware::of(processor);
    let may_be_amd = !processor.is_cpu() && processor.chip().is_none_or(Chip::is_amd);
    for op in device_modules(ir).into_iter().flat_map(Op::descendants) {
        if may_be_amd && rounds_f32_to_f16(op) {
            // AMD's mixed-precision fma would absorb the rounding, and lose the sign of a zero
            // product. Turning its target feature off breaks RDNA, whose generation implies it.
            let (b, wide) = (Builder::before(op), op.operand(0));
            let fence = b.intrinsic("llvm.canonicalize", &[wide], Some(wide.ty()));
            op.set_operand(0, fence.result(0));
        } else if let Some(value) = lower(op, hardware) {
            ir.replace(op, [value]);
        } else if processor != Processor::AnyGpu && needs_library(op, hardware) {
            let ty = op.operand(0).ty();
            return Err(op.error(format!("on {ty} cannot be lowered for {processor}")));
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
    op.name() == "arith.truncf"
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
    Some(b.intrinsic(name, &operands, Some(op.result(0).ty())).result(0))
}

fn needs_library(op: Op<'_>, hardware: Hardware) -> bool {
    op.dialect() == "math" || scalar::meaning(op, hardware).is_some()
}
