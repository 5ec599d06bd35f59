use oven_abi::limits::{MAX_BLOCK_THREADS, MAX_GRID};
use oven_bridge::Failed;
use oven_bridge::define::{Action, PassDefinition, PassRun};
use oven_bridge::ir::{Builder, Ir, Op, Value};
use oven_dialect::ops::kinds::Dimension;
use oven_dialect::ops::{Barrier, BlockId, BlockSize, Exit, GridSize, ThreadId};
use oven_dialect::{DIALECT, Function};
use oven_stock::{Stock, arith, gpu};

use super::{device_modules, warps};
use crate::pipelines::TO_BRANCHES;
use crate::target::{CHIP, Processor, Target};

pub(crate) static PASS: PassDefinition = PassDefinition {
    name: "oven-lower-threads",
    summary: "Lower positions, warps, barriers and exits; a kernel that exits gets branches for its scf ops",
    options: &[CHIP],
    dialect: &DIALECT,
    action: Action::Pass(run),
};

fn run(pass: &mut PassRun<'_>) -> Result<(), Failed> {
    let target = Processor::of(pass)?.target();
    device_modules(pass.ir()).into_iter().for_each(|module| target.before_threads(module));
    // A return cannot stand inside an `scf` op.
    pass.run_nested(TO_BRANCHES, |ir| {
        let functions = device_modules(ir).into_iter().flat_map(Op::children);
        functions
            .filter(|function| function.descendants().iter().any(|op| op.is::<Exit>()))
            .collect()
    })?;

    let ir = pass.ir();
    for function in device_modules(ir).into_iter().flat_map(Function::all_in) {
        function
            .descendants()
            .into_iter()
            .try_for_each(|op| warps::lower(ir, op, target.warps()))?;
        for op in function.descendants() {
            if let Some(position) = lower_position(op, function, target) {
                ir.replace(op, [position]);
            } else if op.is::<Barrier>() {
                target.barrier(op);
                ir.erase(op);
            } else if op.is::<Exit>() {
                lower_exit(ir, op, function)?;
            }
        }
        target.after_threads(ir, function)?;
    }
    Ok(())
}

fn lower_position<'a>(
    op: Op<'a>,
    function: Function<'a>,
    target: &dyn Target,
) -> Option<Value<'a>> {
    let (b, index) = (Builder::before(op), op.context().index_type());
    Some(if let Some(along) = op.cast().map(ThreadId::dimension) {
        let bound = fixed_size(function, along).map_or(MAX_BLOCK_THREADS.into(), i64::from);
        as_word(*gpu::ThreadId::build(b, stock(along), index).with_upper_bound(bound))
    } else if let Some(along) = op.cast().map(BlockId::dimension) {
        as_word(*gpu::BlockId::build(b, stock(along), index).with_upper_bound(MAX_GRID[0].into()))
    } else if let Some(along) = op.cast().map(BlockSize::dimension) {
        block_size(b, function, along, target)
    } else {
        target.grid_size(b, op.cast::<GridSize>()?.dimension())
    })
}

fn fixed_size(function: Function<'_>, along: Dimension) -> Option<i32> {
    function.attribute("known_block_size")?.as_i32_array()?.get(along as usize).copied()
}

fn block_size<'a>(
    b: Builder<'a>,
    function: Function<'a>,
    along: Dimension,
    target: &dyn Target,
) -> Value<'a> {
    fixed_size(function, along).map_or_else(|| target.block_size(b, along), |size| b.i32(size))
}

pub(crate) fn stock_block_size(b: Builder<'_>, along: Dimension) -> Value<'_> {
    let size = gpu::BlockDim::build(b, stock(along), b.context().index_type());
    as_word(*size.with_upper_bound(MAX_BLOCK_THREADS.into()))
}

/// The stock conversion would turn a bound into a range that lacks the largest grid.
pub(crate) fn stock_grid_size(b: Builder<'_>, along: Dimension) -> Value<'_> {
    as_word(*gpu::GridDim::build(b, stock(along), b.context().index_type()))
}

fn stock(along: Dimension) -> gpu::Dimension {
    [gpu::Dimension::X, gpu::Dimension::Y, gpu::Dimension::Z][along as usize]
}

fn as_word(index: Op<'_>) -> Value<'_> {
    Builder::after(index).cast(arith::IndexCast, index.result(0), index.context().integer_type(32))
}

fn lower_exit<'a>(ir: &'a Ir, op: Op<'a>, function: Function<'a>) -> Result<(), Failed> {
    if op.parent() != Some(*function) || !function.is::<gpu::Func>() {
        return Err(op.error(
            "can be lowered only in a kernel or its helpers, and there only inside scf ops",
        ));
    }
    let block = Builder::before(op).block();
    // What follows the exit is left in a block that nothing branches to.
    ir.split_block_before(op);
    gpu::Return::build(Builder::at_end(block, op.location()), []);
    ir.erase(op);
    Ok(())
}
