use oven_bridge::Failed;
use oven_bridge::define::{Action, PassDefinition, PassRun};
use oven_bridge::ir::{Builder, FloatFormat, Op, Value};

use super::{CHIP, CPU, device_modules, processor};
use crate::scalar::{self, Meaning};
use crate::stock::Stock;
use crate::{Chip, DIALECT, Function, Processor};

pub(super) static PASS: PassDefinition = PassDefinition {
    name: "oven-lower-primitives",
    summary: "Turn exact math ops into LLVM intrinsics, so that no vendor's library is called",
    options: &[CHIP, CPU],
    dialect: &DIALECT,
    action: Action::Pass(run),
};

/// The stock conversions lower these to instructions.
const BIT_COUNTS: [&str; 3] = ["math.ctlz", "math.cttz", "math.ctpop"];

fn run(pass: &mut PassRun<'_>) -> Result<(), Failed> {
    let (ir, processor) = (pass.ir(), processor(pass)?);
    for op in device_modules(ir).into_iter().flat_map(Op::descendants) {
        if processor.chip().is_some_and(Chip::is_amd) && rounds_f32_to_f16(op) {
            // AMD's mixed-precision fma would absorb the rounding, and lose the sign of a zero
            // product. Turning its target feature off breaks RDNA, whose generation implies it.
            let (b, wide) = (Builder::before(op), op.operand(0));
            let fence = b.intrinsic("llvm.canonicalize", &[wide], Some(wide.ty()));
            op.set_operand(0, fence.result(0));
        } else if let Some(value) = lower(op) {
            ir.replace(op, [value]);
        } else if processor != Processor::AnyGpu && needs_library(op) {
            let ty = op.operand(0).ty();
            return Err(op.error(format!("on {ty} cannot be lowered for {processor}")));
        }
    }
    let on_host = Function::all_in(ir.root()).flat_map(|function| function.descendants());
    for op in on_host.filter(|op| op.dialect() == DIALECT.name) {
        if let Some(value) = lower(op) {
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

fn lower(op: Op<'_>) -> Option<Value<'_>> {
    let b = Builder::before(op);
    let Meaning::Primitive(name) = scalar::meaning(op)? else { return None };
    scalar::format_of(op.operand(0)).filter(|format| format.bits() >= 16)?;
    Some(b.intrinsic(name, &op.operands(), Some(op.result(0).ty())).result(0))
}

fn needs_library(op: Op<'_>) -> bool {
    (op.dialect() == "math" && !BIT_COUNTS.contains(&op.name())) || scalar::meaning(op).is_some()
}
