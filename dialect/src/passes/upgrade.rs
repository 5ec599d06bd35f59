use oven_bridge::Failed;
use oven_bridge::define::{Action, PassDefinition, PassRun};
use oven_bridge::ir::{Builder, Op, Value};

use crate::ops::kinds::Dimension;
use crate::ops::{Barrier, BlockId, BlockSize, GridSize, ThreadId};
use crate::{DIALECT, Function};

pub(super) static PASS: PassDefinition = PassDefinition {
    name: "oven-upgrade",
    summary: "Replace the nvvm positions and barriers that oven-language writes by oven ops",
    options: &[],
    dialect: &DIALECT,
    action: Action::Pass(run),
};

fn run(pass: &mut PassRun<'_>) -> Result<(), Failed> {
    let ir = pass.ir();
    // In an `llvm.func` or a `gpu.launch`, the ops are their author's own choice.
    let is_legacy = |op: &Op<'_>| {
        op.dialect() == "nvvm"
            && Function::around(*op).is_some()
            && !op.ancestors().any(|outer| outer.name() == "gpu.launch")
    };
    for op in ir.root().descendants().into_iter().filter(is_legacy) {
        if op.name() == "nvvm.barrier0" {
            Barrier::build(Builder::before(op));
            ir.erase(op);
        } else if let Some(position) = position_for(op) {
            ir.replace(op, [position]);
        }
    }
    Ok(())
}

fn position_for(op: Op<'_>) -> Option<Value<'_>> {
    let (register, dimension) = op.name().strip_prefix("nvvm.read.ptx.sreg.")?.split_once('.')?;
    let (b, dimension) = (Builder::before(op), Dimension::named(dimension)?);
    let ty = op.result(0).ty();
    ty.integer_bits().filter(|&bits| bits == 32)?;
    Some(match register {
        "tid" => ThreadId::build(b, dimension, ty).value(),
        "ctaid" => BlockId::build(b, dimension, ty).value(),
        "ntid" => BlockSize::build(b, dimension, ty).value(),
        "nctaid" => GridSize::build(b, dimension, ty).value(),
        _ => return None,
    })
}
