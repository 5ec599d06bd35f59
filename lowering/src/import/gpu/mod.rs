//! Rewrites the device side of the `gpu` dialect as oven ops. A subgroup is a warp.

mod lane_zero;
mod matrices;
mod positions;
mod printf;
mod reductions;
mod shuffles;

use oven_bridge::Failed;
use oven_bridge::define::{Action, PassDefinition, PassRun};
use oven_bridge::ir::{Builder, Ir, Op, Value};
use oven_dialect::ops::Barrier;
use oven_dialect::{DIALECT, Function};
use oven_stock::{Stock, builtin, gpu};

use crate::common::device_modules;
use crate::target::{CHIP, CPU, Processor, Target};
use reductions::Reductions;

pub(crate) static PASS: PassDefinition = PassDefinition {
    name: "oven-import-gpu",
    summary: "Turn the gpu ops of device code into oven ops",
    options: &[CHIP, CPU],
    dialect: &DIALECT,
    action: Action::Pass(run),
};

/// The values that replace an op's results, or why Oven has no form for it. Nothing is built then.
type Imported<'a> = Result<Vec<Value<'a>>, String>;

fn run(pass: &mut PassRun<'_>) -> Result<(), Failed> {
    let (ir, target) = (pass.ir(), Processor::of(pass)?.target());
    let mut branching = Vec::new();
    for module in device_modules(ir) {
        Function::kernels_in(module).try_for_each(positions::fix_block)?;
        if !target.is_portable() {
            matrices::import(ir, module, target)?;
        }
        let mut reductions = Reductions::new(ir, module);
        for op in module.descendants().into_iter().filter(|&op| needs_import(op, target)) {
            match import(ir, op, &mut reductions) {
                Ok(results) => replace(ir, op, results),
                Err(_) if target.is_portable() || target.converts(op) => {}
                Err(reason) => return Err(op.error(reason)),
            }
        }
        branching.push(reductions.branching);
    }
    // These became functions after `oven-import-control` had run.
    pass.run_nested("lift-branches", |ir| {
        let modules = device_modules(ir).into_iter().zip(&branching);
        let functions = modules.flat_map(|(module, names)| {
            Function::all_in(module).filter(|it| names.iter().any(|name| name == it.symbol()))
        });
        functions.map(|function| *function).collect()
    })
}

fn needs_import(op: Op<'_>, target: &dyn Target) -> bool {
    let stays = matches!(op.name(), gpu::Return | gpu::Yield | gpu::DynamicSharedMemory);
    let is_wanted = || !target.is_portable() || reductions::lacks_stock_lowering(op);
    op.dialect() == "gpu" && !stays && Function::around(op).is_some() && is_wanted()
}

fn import<'a>(ir: &'a Ir, op: Op<'a>, reductions: &mut Reductions<'a>) -> Imported<'a> {
    if let Some(position) = positions::import(op) {
        Ok(vec![position])
    } else if op.is::<gpu::Barrier>() {
        Ok(Barrier::build(Builder::before(op)).results())
    } else if let Some(op) = op.cast() {
        shuffles::shuffle(op)
    } else if let Some(op) = op.cast() {
        shuffles::rotate(op)
    } else if let Some(op) = op.cast() {
        shuffles::broadcast(op)
    } else if let Some(op) = op.cast() {
        reductions.of_block(op)
    } else if let Some(op) = op.cast() {
        reductions.of_warp(op)
    } else if let Some(op) = op.cast() {
        printf::import(op)
    } else if let Some(op) = op.cast() {
        lane_zero::import(ir, op)
    } else if positions::is_of_cluster(op) {
        Err("needs clusters of blocks, which this target does not have".into())
    } else {
        Err("is for host code, but a kernel reaches it".into())
    }
}

/// Also erases the casts that only gave the op's operands a sign.
fn replace<'a>(ir: &'a Ir, op: Op<'a>, results: Vec<Value<'a>>) {
    let operands = op.operands();
    ir.replace(op, results);
    for cast in operands.iter().filter_map(|x| x.defined_by::<builtin::UnrealizedConversionCast>())
    {
        if cast.block().is_some() && !cast.results().into_iter().any(Value::is_used) {
            ir.erase(*cast);
        }
    }
}

/// An integer such as `si8` as one that `arith` takes, and any other value itself.
fn signless<'a>(b: Builder<'a>, x: Value<'a>) -> Value<'a> {
    let name = x.ty().to_string();
    let digits = name.strip_prefix("si").or(name.strip_prefix("ui"));
    let Some(bits) = digits.and_then(|digits| digits.parse().ok()) else { return x };
    let ty = b.context().integer_type(bits);
    match x.defined_by::<builtin::UnrealizedConversionCast>().map(|cast| cast.operands()).as_deref()
    {
        Some(&[source]) if source.ty() == ty => source,
        _ => b.cast(builtin::UnrealizedConversionCast, x, ty),
    }
}
