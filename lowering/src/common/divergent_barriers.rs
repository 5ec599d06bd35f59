//! Reports a barrier that some threads skip in every launch with a kernel's block shape.

use std::cell::OnceCell;

use oven_bridge::define::{Action, PassDefinition};
use oven_bridge::ir::Ir;
use oven_bridge::{Diagnostic, Failed};
use oven_dialect::DIALECT;
use oven_dialect::analysis::{
    KernelCode, References, SkippedBarrier, Uniformity, Visit, barrier_scope, kernels,
    skipped_barrier,
};
use oven_dialect::ops::kinds::Scope;
use oven_dialect::ops::{Barrier, WarpBarrier};
use oven_stock::scf;

use super::device_modules;

pub(crate) static VERIFY: PassDefinition = PassDefinition {
    name: "oven-verify-barriers",
    summary: "Refuse a barrier, or a warp or block operation, that some threads of an oven.block certainly skip",
    options: &[],
    dialect: &DIALECT,
    action: Action::Pass(|pass| verify_barriers(pass.ir(), None)),
};

pub(crate) static WARN: PassDefinition = PassDefinition {
    name: "oven-warn-divergent-barriers",
    summary: "Warn of what oven-verify-barriers refuses, in a pipeline that should go on",
    options: &[],
    dialect: &DIALECT,
    action: Action::Pass(|pass| {
        faults(pass.ir(), None).into_iter().for_each(Diagnostic::warning);
        Ok(())
    }),
};

/// Reports an error for each kernel in which a thread certainly skips a barrier, and then writes or
/// waits at another. `block` is the shape for the kernels that fix none.
pub fn verify_barriers(ir: &Ir, block: Option<[u32; 3]>) -> Result<(), Failed> {
    let errors: Vec<_> = faults(ir, block).into_iter().map(Diagnostic::error).collect();
    errors.first().copied().map_or(Ok(()), Err)
}

fn faults(ir: &Ir, block: Option<[u32; 3]>) -> Vec<Diagnostic<'_>> {
    let mut faults = Vec::new();
    for module in device_modules(ir).into_iter().chain([ir.root()]) {
        let (references, uniformity) = (References::of(module), OnceCell::new());
        let uniformity = || uniformity.get_or_init(|| Uniformity::of(module, &references));
        for kernel in kernels(module, &references) {
            // A block of one thread skips nothing, so without a shape no fault is certain.
            let fixed = kernel.block_shape().map(|shape| shape.map(i32::unsigned_abs));
            let Some(shape) = fixed.or(block) else { continue };
            let (shape, code) = (shape.map(|it| it as usize), KernelCode::of(kernel, &references));
            if Scope::ALL.into_iter().any(|scope| !code.splits(scope, uniformity).is_empty()) {
                faults.extend(skipped_barrier(kernel, shape, &code).map(|it| describe(&it, shape)));
            }
        }
    }
    faults
}

fn describe<'a>(fault: &SkippedBarrier<'a>, shape: [usize; 3]) -> Diagnostic<'a> {
    let SkippedBarrier { arrival, instead, split } = fault;
    let name = |&Visit { thread, .. }: &Visit<'a>| match shape {
        [_, 1, 1] => format!("thread {thread}"),
        [x, _, 1] => format!("thread ({}, {})", thread % x, thread / x),
        [x, y, _] => format!("thread ({}, {}, {})", thread % x, thread / x % y, thread / (x * y)),
    };
    let (present, absent, op) = (name(arrival), name(instead), arrival.site.op);
    let group = if barrier_scope(op) == Some(Scope::Warp) { "warp" } else { "block" };
    let kind = if op.is::<Barrier>() || op.is::<WarpBarrier>() { "barrier" } else { "operation" };
    let message = format!(
        "{present} reaches this {group} {kind}, but {absent} does not; every thread of a {group} \
         that has not returned must reach the same barriers and {group} operations"
    );
    let mut diagnostic = Diagnostic::new(arrival.site.location(), message);
    if let Some(split) = split {
        let how = if split.op.is::<scf::If>() {
            "go different ways"
        } else {
            "leave in different rounds"
        };
        diagnostic = diagnostic.note(split.location(), format!("the two {how} here"));
    }
    let action = match barrier_scope(instead.site.op) {
        Some(_) if instead.site == arrival.site => "comes here only in a later round",
        Some(_) => "waits here instead",
        None => "goes on to write here",
    };
    let advice = format!("move the {kind} to where all threads pass, or `return` before it");
    diagnostic.note(instead.site.location(), format!("{absent} {action}; {advice}"))
}
