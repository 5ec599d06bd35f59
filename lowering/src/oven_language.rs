use oven_bridge::Failed;
use oven_bridge::define::{Action, PassDefinition, PassRun};
use oven_bridge::ir::{Builder, Op, Value};
use oven_dialect::ops::kinds::Dimension;
use oven_dialect::ops::{Barrier, BlockId, BlockSize, GridSize, ThreadId};
use oven_dialect::{DIALECT, Function};
use oven_stock::{gpu, nvvm};

pub(crate) static PASS: PassDefinition = PassDefinition {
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
            && !op.ancestors().any(|outer| outer.is::<gpu::Launch>())
    };
    for op in ir.root().descendants().into_iter().filter(is_legacy) {
        if op.is::<nvvm::Barrier0>() {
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
