use oven_bridge::Failed;
use oven_bridge::define::{Action, PassDefinition, PassRun};
use oven_bridge::ir::Op;

use super::{CHIP, device_modules};
use crate::analysis::{References, SharedLayout};
use crate::ops::Exit;
use crate::{Chip, DIALECT, Function};

pub(super) static PASS: PassDefinition = PassDefinition {
    name: "oven-inline-where-needed",
    summary: "Inline a gpu.module whose helpers exit, or whose shared arrays need moving",
    options: &[CHIP],
    dialect: &DIALECT,
    action: Action::Pass(run),
};

fn run(pass: &mut PassRun<'_>) -> Result<(), Failed> {
    let chip = pass.option(CHIP)?;
    let modules = device_modules(pass.ir()).into_iter();
    let needed: Vec<_> =
        modules.map(|module| needs_inlining(module, chip)).collect::<Result<_, _>>()?;
    // A helper with several blocks can be inlined only where the caller has branches too.
    pass.run_nested("lower-affine,convert-scf-to-cf,inline{default-pipeline=}", |ir| {
        let modules = device_modules(ir).into_iter().zip(needed);
        modules.filter_map(|(module, needed)| needed.then_some(module)).collect()
    })?;
    match device_modules(pass.ir()).into_iter().find_map(exit_in_helper) {
        Some(exit) => Err(exit.error("must be in a kernel, or in a helper that is always inlined")),
        None => Ok(()),
    }
}

/// An exit becomes the kernel's return, and a moved array's offset differs from kernel to kernel.
fn needs_inlining(module: Op<'_>, chip: Option<Chip>) -> Result<bool, Failed> {
    let references = References::of(module);
    let mut needed = exit_in_helper(module).is_some();
    for function in Function::all_in(module).filter(|function| function.is_public()) {
        needed |= !SharedLayout::of(function, &references, chip)?.moved.is_empty();
    }
    Ok(needed)
}

fn exit_in_helper(module: Op<'_>) -> Option<Op<'_>> {
    let helpers = Function::all_in(module).filter(|function| !function.is_marked_kernel());
    helpers.flat_map(|helper| helper.descendants()).find(|op| op.is::<Exit>())
}
