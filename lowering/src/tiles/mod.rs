//! Turns tiles and asynchronous copies into what each thread does.

mod copies;
mod exchange;
pub(crate) mod fallback;
pub(crate) mod fragment;
pub(crate) mod gathers;
pub(crate) mod hiding;
pub(crate) mod index;
pub(crate) mod layout;
mod origins;
pub(crate) mod product;
pub(crate) mod recompute;
mod rows;
pub(crate) mod split;
mod staging;
mod swizzle;
mod transfer;
mod uniformity;
mod window;
pub(crate) mod words;

use oven_bridge::Failed;
use oven_bridge::define::{Action, OptionDefinition, PassDefinition, PassRun};
use oven_bridge::ir::{Builder, Ir, Op, Value};
use oven_dialect::analysis::References;
use oven_dialect::attributes::STAGES;
use oven_dialect::ops::{
    COPY_OPS, CopyAsync, CopyTile, Exit, MATH_OPS, has_tile, needs_whole_block,
};
use oven_dialect::{ArrayType, DIALECT, Function, Space};
use oven_stock::{arith, ub};

use crate::common::device_modules;
use crate::common::flatten::inline_calls;
use crate::common::inline::erase_unused;
use crate::target::{CHECKED_MEMORY, CHECKED_TILES, CHIP, CPU, Processor};
pub(crate) use copies::{AsyncCopies, CopyEngine};
use layout::Distribution;
pub(crate) use layout::LaneLayout;
use product::MatrixInstruction;
use split::Splitter;
use swizzle::Swizzles;

const FOR_CHECK: OptionDefinition = OptionDefinition {
    name: "for-check",
    help: "If true, make an NVIDIA GPU's accesses without its instructions, for oven-instrument",
};

pub(crate) static PASS: PassDefinition = PassDefinition {
    name: "oven-expand-tiles",
    summary: "Divide tiles among the threads, and choose the instructions for products and copies",
    options: &[CHIP, CPU, FOR_CHECK],
    dialect: &DIALECT,
    action: Action::Pass(run),
};

/// All that the targets differ by.
pub(crate) struct TileTarget {
    pub(crate) matrix: Option<&'static dyn MatrixInstruction>,
    /// For a block that the waves of the matrix instruction do not fill.
    pub(crate) lanes: LaneLayout,
    pub(crate) engine: CopyEngine,
    pub(crate) has_banks: bool,
    pub(crate) whole: Option<&'static dyn WholeTiles>,
}

/// A target that has a better way than to divide tiles among the threads.
pub(crate) trait WholeTiles {
    /// Lowers all the tiles of a function. It leaves them all if one is not valid, to be refused.
    fn lower<'a>(
        &self,
        ir: &'a Ir,
        function: Function<'a>,
        references: &References<'a>,
    ) -> Result<(), Failed>;
}

impl TileTarget {
    pub(crate) fn without_banks(lanes: LaneLayout, engine: CopyEngine) -> Self {
        Self { matrix: None, lanes, engine, has_banks: false, whole: None }
    }

    /// The matrix instruction, if the block's waves can use it.
    fn matrix_for(&self, threads: i32) -> Option<&'static dyn MatrixInstruction> {
        self.matrix.filter(|matrix| threads % matrix.pattern().lanes() == 0)
    }

    fn pattern_for(&self, threads: i32) -> LaneLayout {
        let own = if threads % self.lanes.lanes() == 0 { self.lanes } else { LaneLayout::SINGLE };
        self.matrix_for(threads).map_or(own, |matrix| matrix.pattern())
    }
}

fn is_copy(op: Op<'_>) -> bool {
    COPY_OPS.iter().any(|copy| copy.defines(op))
}

/// Whether the whole block must do the op alike.
fn is_cooperative(op: Op<'_>) -> bool {
    has_tile(op) || needs_whole_block(op)
}

pub(crate) fn is_elementwise(op: Op<'_>) -> bool {
    matches!(op.dialect(), "arith" | "math") && !op.is::<arith::Constant>()
        || op.is::<ub::Poison>()
        || MATH_OPS.iter().any(|known| known.defines(op))
}

fn is_shared_array(value: Value<'_>) -> bool {
    ArrayType::of(value.ty()).is_some_and(|array| array.space == Space::Shared)
}

fn needs_expansion(op: Op<'_>) -> bool {
    is_copy(op) || has_tile(op)
}

fn run(pass: &mut PassRun<'_>) -> Result<(), Failed> {
    let is_checked = pass.option(FOR_CHECK)?.unwrap_or(false);
    let (ir, processor) = (pass.ir(), Processor::of(pass)?);
    let (target, limits) = match is_checked {
        true => (CHECKED_TILES, CHECKED_MEMORY),
        false => (processor.target().tiles(), processor.target().memory()),
    };
    for module in device_modules(ir) {
        if module.descendants().into_iter().any(needs_expansion) {
            gather_in_kernels(ir, module)?;
            uniformity::check(module)?;
            let references = References::of(module);
            for function in Function::all_in(module) {
                recompute::simplify_takes(ir, *function);
                if let Some(whole) = target.whole {
                    whole.lower(ir, function, &references)?;
                }
                if let Some(threads) = threads_of(function) {
                    staging::stage_operands(
                        ir,
                        function,
                        &references,
                        (&target, &limits),
                        threads,
                    )?;
                }
                expand(ir, function, &target)?;
            }
        }
        module.descendants().into_iter().for_each(|op| op.remove_attribute(STAGES.name));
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

pub(crate) fn threads_of(function: Function<'_>) -> Option<i32> {
    function.block_shape().map(|shape| shape.iter().product())
}

fn expand<'a>(ir: &'a Ir, function: Function<'a>, target: &TileTarget) -> Result<(), Failed> {
    let ops: Vec<_> =
        function.descendants().into_iter().filter(|&op| needs_expansion(op)).collect();
    let threads = threads_of(function);
    let mut swizzles = if target.has_banks && !ops.is_empty() {
        Swizzles::of(*function)
    } else {
        Swizzles::default()
    };
    if target.engine.is_checked() {
        swizzles = swizzles.only_marked(*function);
    }
    swizzles.redirect_accesses(*function);

    let (copies, on_tiles): (Vec<_>, Vec<_>) = ops.into_iter().partition(|&op| is_copy(op));
    for op in copies {
        let b = Builder::before(op);
        if let Some(copy) = op.cast::<CopyAsync>() {
            target.engine.copy(b, copy);
        } else if let Some(copy) = op.cast::<CopyTile>() {
            target.engine.copy_tile(b, copy, swizzles.matrix(op, 0), threads);
        } else if !target.engine.group(b, op) {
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
    let b = Builder::at_start(entry, function.location());
    let distribution = Distribution::new(b, target, threads, &on_tiles);
    let (elements, replaced) = Default::default();
    let mut splitter = Splitter {
        distribution,
        lines: Distribution::of_lines(b, target, threads, &on_tiles),
        instruction: target.matrix,
        swizzles: &swizzles,
        scratch: exchange::scratch(b, &on_tiles),
        elements,
        replaced,
    };
    splitter.check_size(&on_tiles)?;
    splitter.block(entry)?;
    splitter.replaced.into_iter().rev().for_each(|op| ir.erase(op));
    Ok(())
}
