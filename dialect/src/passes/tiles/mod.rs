//! Turns tiles and asynchronous copies into what each thread does.

mod agreement;
mod copies;
mod index;
mod layout;
mod rows;
mod split;
mod swizzle;
mod transfer;
mod units;
mod window;
mod words;

use oven_bridge::Failed;
use oven_bridge::define::{Action, OptionDefinition, PassDefinition, PassRun};
use oven_bridge::ir::{Builder, Ir, Op, Value};

use super::flatten::inline_calls;
use super::inline::erase_unused;
use super::{CHIP, CPU, device_modules, processor};
use crate::analysis::References;
use crate::ops::{COPY_OPS, CopyAsync, CopyTile, Exit, has_tile, needs_whole_block};
use crate::{ArrayType, Chip, DIALECT, Function, Processor, Space};
use copies::Engine;
use layout::{Pattern, Team};
use split::Splitter;
use swizzle::Swizzles;
use units::{TensorCores, Unit, WARP_PATTERN, unit_of};

const FOR_CHECK: OptionDefinition = OptionDefinition {
    name: "for-check",
    help: "If true, make an NVIDIA GPU's accesses without its instructions, for oven-instrument",
};

pub(super) static PASS: PassDefinition = PassDefinition {
    name: "oven-expand-tiles",
    summary: "Divide tiles among the threads, and choose the instructions for products and copies",
    options: &[CHIP, CPU, FOR_CHECK],
    dialect: &DIALECT,
    action: Action::Pass(run),
};

/// All that the targets differ by.
struct Machine {
    unit: Option<&'static dyn Unit>,
    /// For a block that the unit's waves do not fill.
    pattern: Pattern,
    engine: Engine,
    has_banks: bool,
}

impl Machine {
    const CHECKED: Self = Self {
        unit: Some(&TensorCores::EMULATED),
        pattern: WARP_PATTERN,
        engine: Engine::Checked,
        has_banks: true,
    };

    fn of(processor: Processor) -> Self {
        let is_async = processor.chip().and_then(Chip::capability).is_some_and(|it| it >= 80);
        let (pattern, engine) = match processor {
            Processor::Cpu(_) => (Pattern::ROW, Engine::Lanes),
            Processor::AnyGpu => (Pattern::SINGLE, Engine::Plain),
            Processor::Gpu(_) => {
                (WARP_PATTERN, if is_async { Engine::Async } else { Engine::Plain })
            }
        };
        Self {
            unit: processor.chip().and_then(unit_of),
            pattern,
            engine,
            has_banks: processor.chip().is_some(),
        }
    }

    fn pattern_for(&self, threads: i32) -> Pattern {
        let mut patterns = self.unit.map(|unit| unit.pattern()).into_iter().chain([self.pattern]);
        patterns.find(|pattern| threads % pattern.lanes() == 0).unwrap_or(Pattern::SINGLE)
    }
}

fn is_copy(op: Op<'_>) -> bool {
    COPY_OPS.iter().any(|copy| copy.defines(op))
}

/// Whether the whole block must do the op alike.
fn is_cooperative(op: Op<'_>) -> bool {
    has_tile(op) || needs_whole_block(op)
}

fn is_shared_array(value: Value<'_>) -> bool {
    ArrayType::of(value.ty()).is_some_and(|array| array.space == Space::Shared)
}

fn needs_expansion(op: Op<'_>) -> bool {
    is_copy(op) || has_tile(op)
}

fn run(pass: &mut PassRun<'_>) -> Result<(), Failed> {
    let is_checked = pass.option(FOR_CHECK)?.unwrap_or(false);
    let (ir, machine) =
        (pass.ir(), if is_checked { Machine::CHECKED } else { Machine::of(processor(pass)?) });
    for module in device_modules(ir) {
        if module.descendants().into_iter().any(needs_expansion) {
            gather_in_kernels(ir, module)?;
            agreement::check(module)?;
            Function::all_in(module).try_for_each(|function| expand(ir, function, &machine))?;
        }
    }
    Ok(())
}

/// A layout depends on the kernel's block and on all its uses of a tile or an array.
fn gather_in_kernels<'a>(ir: &'a Ir, module: Op<'a>) -> Result<(), Failed> {
    let references = References::of(module);
    let mut helpers = references.reaching(|op| {
        is_cooperative(op) || op.is::<Exit>() || op.operands().into_iter().any(is_shared_array)
    });
    helpers.extend(module.children().into_iter().filter(|&function| has_tile(function)));
    let users = references.reaching(is_cooperative);
    for kernel in Function::all_in(module).filter(|f| f.is_marked_kernel() && users.contains(f)) {
        inline_calls(ir, kernel, &references, |call, callee| {
            !helpers.contains(&callee) && !call.operands().into_iter().any(is_shared_array)
        })?;
    }
    erase_unused(ir, module, &helpers);
    Ok(())
}

fn expand<'a>(ir: &'a Ir, function: Function<'a>, machine: &Machine) -> Result<(), Failed> {
    let ops: Vec<_> =
        function.descendants().into_iter().filter(|&op| needs_expansion(op)).collect();
    let threads = function.block_shape().map(|shape| shape.iter().product::<i32>());
    let mut swizzles = if machine.has_banks && !ops.is_empty() {
        Swizzles::of(*function)
    } else {
        Swizzles::default()
    };
    if machine.engine == Engine::Checked {
        swizzles = swizzles.only_marked(*function);
    }
    swizzles.redirect_accesses(*function);

    let (copies, on_tiles): (Vec<_>, Vec<_>) = ops.into_iter().partition(|&op| is_copy(op));
    for op in copies {
        let b = Builder::before(op);
        if let Some(copy) = op.cast::<CopyAsync>() {
            machine.engine.copy(b, copy);
        } else if let Some(copy) = op.cast::<CopyTile>() {
            machine.engine.copy_tile(b, copy, swizzles.matrix(op, 0), threads);
        } else if !machine.engine.group(b, op) {
            continue;
        }
        ir.erase(op);
    }

    let Some(first) = on_tiles.first().copied().or(has_tile(*function).then_some(*function)) else {
        return Ok(());
    };
    let (Some(threads), Some(entry), false) = (threads, function.body(), has_tile(*function))
    else {
        return Err(first.location().error(
            "a tile needs a kernel that fixes its block, as `@ol.kernel(block=128)` and `oven.block` do, \
             and cannot be its argument",
        ));
    };
    let team =
        Team::new(Builder::at_start(entry, function.location()), machine, threads, &on_tiles);
    let (elements, replaced) = Default::default();
    let mut splitter =
        Splitter { team, unit: machine.unit, swizzles: &swizzles, elements, replaced };
    splitter.check_size(&on_tiles)?;
    splitter.block(entry)?;
    splitter.replaced.into_iter().rev().for_each(|op| ir.erase(op));
    Ok(())
}
