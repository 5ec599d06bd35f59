use std::collections::{HashMap, HashSet};

use oven_bridge::Failed;
use oven_bridge::define::{Action, PassDefinition, PassRun};
use oven_bridge::ir::{Builder, Ir, Op};
use oven_dialect::analysis::References;
use oven_dialect::ops::{Exit, Smem};
use oven_dialect::{DIALECT, Function};
use oven_stock::{cf, func};

use super::device_modules;
use super::shared_layout::SharedLayout;
use crate::pipelines::TO_BRANCHES;
use crate::target::{CHIP, Chip};

pub(crate) static PASS: PassDefinition = PassDefinition {
    name: "oven-inline-where-needed",
    summary: "Inline into kernels the helpers that exit, or whose shared arrays must be moved",
    options: &[CHIP],
    dialect: &DIALECT,
    action: Action::Pass(run),
};

/// Each helper may call the next twice, so inlining can double a kernel at every level.
const MAX_INLINED_CALLS: usize = 100_000;

fn run(pass: &mut PassRun<'_>) -> Result<(), Failed> {
    let chip = pass.option(CHIP)?;
    let modules = device_modules(pass.ir()).into_iter();
    let needs = modules.map(|module| Ok(!helpers_to_inline(module, chip)?.is_empty()));
    let needs: Vec<_> = needs.collect::<Result<_, _>>()?;
    // A helper's blocks can go only where the caller has branches too.
    pass.run_nested(TO_BRANCHES, |ir| needy_modules(ir, &needs))?;

    let ir = pass.ir();
    for module in needy_modules(ir, &needs) {
        let (helpers, references) = (helpers_to_inline(module, chip)?, References::of(module));
        for kernel in Function::kernels_in(module) {
            inline_all(ir, kernel, &helpers, &references)?;
        }
        erase_unused(ir, module, &helpers);
    }
    Ok(())
}

fn needy_modules<'a>(ir: &'a Ir, needs: &[bool]) -> Vec<Op<'a>> {
    let modules = device_modules(ir).into_iter().zip(needs);
    modules.filter_map(|(module, needs)| needs.then_some(module)).collect()
}

/// An exit becomes the kernel's return, and a moved array's offset differs from kernel to kernel.
fn helpers_to_inline(module: Op<'_>, chip: Option<Chip>) -> Result<HashSet<Op<'_>>, Failed> {
    let references = References::of(module);
    let mut moves_arrays = false;
    for function in Function::all_in(module).filter(|function| function.is_public()) {
        moves_arrays |= !SharedLayout::of(function, &references, chip.into())?.moved.is_empty();
    }
    let mut helpers =
        references.reaching(|op| op.is::<Exit>() || (moves_arrays && op.is::<Smem>()));
    helpers.retain(|helper| helper.is::<func::Func>());
    Ok(helpers)
}

/// MLIR's inliner will not put a function's body into a `gpu.func`.
fn inline_all<'a>(
    ir: &'a Ir,
    kernel: Function<'a>,
    helpers: &HashSet<Op<'a>>,
    references: &References<'a>,
) -> Result<(), Failed> {
    let (mut pending, one) = (kernel.children(), |_, callee| helpers.get(&callee).map(|_| 1));
    if references.inlined_weight(pending.clone(), &one, &mut HashMap::new()) > MAX_INLINED_CALLS {
        let message = format!("the kernel needs over {MAX_INLINED_CALLS} calls inlined");
        return Err(kernel.location().error(message));
    }
    while let Some(op) = pending.pop() {
        let callee = references.callee(op).filter(|callee| helpers.contains(callee));
        let Some(callee) = callee.filter(|_| op.is::<func::Call>()) else { continue };
        pending.extend(inline(ir, kernel, op, callee));
    }
    Ok(())
}

/// Returns the ops that take the call's place.
fn inline<'a>(ir: &'a Ir, kernel: Function<'a>, call: Op<'a>, callee: Op<'a>) -> Vec<Op<'a>> {
    let copy = Builder::before(callee).clone_op(callee);
    let (before, after) = (Builder::before(call).block(), ir.split_block_before(call));
    let entry = copy.body().expect("the helper holds an op");
    cf::Branch::build(Builder::at_end(before, call.location()), call.operands(), entry);
    let results = call.results().into_iter();
    ir.replace(call, results.map(|result| after.add_argument(result.ty(), call.location())));

    for op in copy.children().into_iter().filter(|op| op.is::<func::Return>()) {
        cf::Branch::build(Builder::before(op), op.operands(), after);
        ir.erase(op);
    }
    let ops = copy.children();
    ir.move_blocks(copy, *kernel);
    ir.erase(copy);
    ops
}

pub(crate) fn erase_unused<'a>(ir: &'a Ir, module: Op<'a>, helpers: &HashSet<Op<'a>>) {
    let is_private = |op: &Op<'a>| Function::of(*op).is_some_and(|helper| !helper.is_public());
    let (doomed, roots): (Vec<_>, Vec<_>) =
        module.children().into_iter().partition(|op| helpers.contains(op) && is_private(op));
    let used: HashSet<_> = References::of(module).reachable(roots).into_iter().collect();
    doomed.into_iter().filter(|helper| !used.contains(helper)).for_each(|helper| ir.erase(helper));
}
