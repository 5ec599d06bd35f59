use oven_bridge::Failed;
use oven_bridge::define::{Action, PassDefinition, PassRun};
use oven_bridge::ir::Op;
use oven_dialect::DIALECT;
use oven_stock::llvm;

use super::device_modules;
use crate::target::{CHIP, Chip, Target, is_foreign};

pub(crate) static PASS: PassDefinition = PassDefinition {
    name: "oven-attach-target",
    summary: "Refuse device code that is not llvm or the chip's dialect, and attach the chip to it",
    options: &[CHIP],
    dialect: &DIALECT,
    action: Action::Pass(run),
};

fn run(pass: &mut PassRun<'_>) -> Result<(), Failed> {
    let (ir, gpu) = (pass.ir(), required_chip(pass)?.gpu());
    for module in device_modules(ir) {
        check_lowered(module, gpu)?;
        let targets = format!("[{}]", gpu.attribute(module));
        module.set_attribute("targets", ir.context().parse_attribute(&targets));
    }
    Ok(())
}

pub(super) fn required_chip(pass: &PassRun<'_>) -> Result<Chip, Failed> {
    pass.option(CHIP)?.ok_or_else(|| pass.ir().root().location().error("this pass needs chip="))
}

pub(crate) fn check_lowered(module: Op<'_>, target: &dyn Target) -> Result<(), Failed> {
    let own = target.ops().map_or("llvm", |ops| ops.dialect);
    let is_left = |&op: &Op<'_>| !["llvm", own].contains(&op.dialect()) || is_foreign(op, target);
    let left = module.descendants().into_iter().filter(is_left);
    // A leftover cast is a consequence of the op beside it.
    let Some(op) = left.min_by_key(|op| op.dialect() == "builtin") else { return Ok(()) };
    let name = op.cast().and_then(llvm::CallIntrinsic::intrin).unwrap_or(op.name());
    Err(op.location().error(format!("'{name}' cannot be lowered for {target}")))
}
