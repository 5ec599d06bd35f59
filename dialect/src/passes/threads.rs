use oven_abi::limits::{MAX_BLOCK_THREADS, MAX_GRID};
use oven_bridge::Failed;
use oven_bridge::define::{Action, PassDefinition, PassRun};
use oven_bridge::ir::{Attribute, Builder, Ir, Op, Value};

use super::pipelines::TO_BRANCHES;
use super::{CHIP, device_modules, warps};
use crate::analysis::{Divergence, References, Spread, absences};
use crate::ops::kinds::Dimension;
use crate::ops::{Barrier, BlockId, BlockSize, Exit, GridSize, ThreadId, meeting_scope};
use crate::stock::Stock;
use crate::{Chip, DIALECT, Function};

pub(super) static PASS: PassDefinition = PassDefinition {
    name: "oven-lower-threads",
    summary: "Lower positions, warps, barriers and exits; a kernel that exits gets branches for its scf ops",
    options: &[CHIP],
    dialect: &DIALECT,
    action: Action::Pass(run),
};

/// The hardware's limit in x. It tells LLVM that a block's position is not negative.
const MAX_GRID_BLOCKS: u32 = MAX_GRID[0];

/// Marks a function while the pass runs.
const SHORT_HANDED: &str = "short_handed";

fn run(pass: &mut PassRun<'_>) -> Result<(), Failed> {
    let chip: Option<Chip> = pass.option(CHIP)?;
    let on_nvidia = chip.is_some_and(Chip::is_nvidia);
    if on_nvidia {
        device_modules(pass.ir()).into_iter().for_each(mark_short_handed);
    }
    // A return cannot stand inside an `scf` op.
    pass.run_nested(TO_BRANCHES, |ir| {
        let functions = device_modules(ir).into_iter().flat_map(Op::children);
        functions
            .filter(|function| function.descendants().iter().any(|op| op.is::<Exit>()))
            .collect()
    })?;

    let ir = pass.ir();
    for module in device_modules(ir) {
        for function in Function::all_in(module) {
            let is_short_handed = function.attribute(SHORT_HANDED).is_some();
            function.remove_attribute(SHORT_HANDED);
            function.descendants().into_iter().try_for_each(|op| warps::lower(ir, op, chip))?;
            for op in function.descendants() {
                if let Some(position) = lower_position(op, function, chip) {
                    ir.replace(op, [position]);
                } else if op.is::<Barrier>() {
                    lower_barrier(ir, op, is_short_handed);
                } else if op.is::<Exit>() {
                    lower_exit(ir, op, function)?;
                } else if let Some(chip) = chip.filter(|chip| chip.is_amd() && reports(op)) {
                    return Err(op.error(format!("needs ROCm's device library on {chip}")));
                }
            }
            if is_short_handed {
                returns(function).for_each(end_thread_at_once);
            }
            if on_nvidia {
                require_block_shape(function);
            }
        }
    }
    Ok(())
}

/// The driver then refuses any other shape. The stock conversion would only bound the block's size,
/// and PTX allows no kernel both directives.
fn require_block_shape(kernel: Function<'_>) {
    if let Some(shape) = kernel.attribute("known_block_size") {
        kernel.remove_attribute("known_block_size");
        kernel.remove_attribute("nvvm.maxntid");
        kernel.set_attribute("nvvm.reqntid", shape);
    }
}

fn reports(op: Op<'_>) -> bool {
    matches!(op.name(), "cf.assert" | "gpu.printf")
}

fn lower_position<'a>(op: Op<'a>, function: Function<'a>, chip: Option<Chip>) -> Option<Value<'a>> {
    let (b, on_amd) = (Builder::before(op), chip.is_some_and(Chip::is_amd));
    let fixed_size = |dimension: Dimension| {
        let shape = function.attribute("known_block_size")?.as_i32_array()?;
        shape.get(dimension as usize).copied()
    };
    let block_size = |dimension| match fixed_size(dimension) {
        Some(size) => b.i32(size),
        None if on_amd => hidden_argument(b, 12, 2, dimension),
        None => gpu_position(b, "gpu.block_dim", dimension, Some(MAX_BLOCK_THREADS)),
    };
    let grid_size = |dimension| match on_amd {
        true => hidden_argument(b, 0, 4, dimension),
        // The stock conversion would turn a bound into a range that lacks the largest grid.
        false => gpu_position(b, "gpu.grid_dim", dimension, None),
    };
    Some(if let Some(op) = op.cast::<ThreadId>() {
        let bound = fixed_size(op.dimension()).map_or(MAX_BLOCK_THREADS, i32::unsigned_abs);
        gpu_position(b, "gpu.thread_id", op.dimension(), Some(bound))
    } else if let Some(op) = op.cast::<BlockId>() {
        gpu_position(b, "gpu.block_id", op.dimension(), Some(MAX_GRID_BLOCKS))
    } else if let Some(op) = op.cast::<BlockSize>() {
        block_size(op.dimension())
    } else if let Some(op) = op.cast::<GridSize>() {
        grid_size(op.dimension())
    } else {
        let dimension = || {
            let mut all = Dimension::ALL.into_iter();
            all.find(|&dimension| op.attribute("dimension") == Some(gpu_dimension(b, dimension)))
        };
        let size = match op.name() {
            "gpu.block_dim" if on_amd => block_size(dimension()?),
            "gpu.grid_dim" if on_amd => grid_size(dimension()?),
            _ => return None,
        };
        b.cast("arith.index_castui", size, op.result(0).ty())
    })
}

fn gpu_dimension(b: Builder<'_>, dimension: Dimension) -> Attribute<'_> {
    b.context().parse_attribute(&format!("#gpu<dim {}>", dimension.name()))
}

fn gpu_position<'a>(
    b: Builder<'a>,
    name: &str,
    dimension: Dimension,
    bound: Option<u32>,
) -> Value<'a> {
    let context = b.context();
    let index =
        b.op(name)
            .attribute("dimension", gpu_dimension(b, dimension))
            .attributes(bound.map(|bound| {
                ("upper_bound", Attribute::integer(context.index_type(), bound.into()))
            }))
            .value(context.index_type());
    b.cast("arith.index_cast", index, context.integer_type(32))
}

/// Reads one of three fields that AMD's runtime puts after a kernel's arguments, from code object
/// version 5 on. The stock conversion would call ROCm's device library for them.
fn hidden_argument<'a>(b: Builder<'a>, start: u32, bytes: u32, dimension: Dimension) -> Value<'a> {
    let (context, hidden) = (b.context(), hidden_arguments(b));
    let offset = b.i32((start + bytes * dimension as u32) as i32);
    let field = b.element_pointer(hidden, context.integer_type(8), offset);
    let value = b.llvm_load(field, context.integer_type(8 * bytes), bytes);
    b.cast("arith.extui", value, context.integer_type(32))
}

pub(super) fn hidden_arguments(b: Builder<'_>) -> Value<'_> {
    const CONSTANT_ADDRESS_SPACE: u32 = 4;
    let pointer = b.context().pointer_type(CONSTANT_ADDRESS_SPACE);
    b.intrinsic("llvm.amdgcn.implicitarg.ptr", &[], Some(pointer)).result(0)
}

fn returns(function: Function<'_>) -> impl Iterator<Item = Op<'_>> {
    function.children().into_iter().filter(|op| op.name() == "gpu.return")
}

/// Marks the kernels in which part of a warp may be gone when the rest meets, and their helpers.
fn mark_short_handed(module: Op<'_>) {
    let references = References::of(module);
    let meets = |op: Op<'_>| {
        let intrinsic = op.attribute("intrin").and_then(Attribute::as_str);
        meeting_scope(op).is_some() || intrinsic.is_some_and(|name| name.contains(".sync"))
    };
    let meeting = references.reaching(meets);
    if meeting.is_empty() {
        return;
    }
    let divergence = Divergence::of(module, &references);
    let absences = absences(module, &references, &divergence);
    let splits_warp = references.reaching(|op| match op.cast::<Exit>() {
        Some(exit) => divergence.control(*exit) == Spread::Threads,
        None => op.is::<Barrier>() && absences.get(&op) == Some(&Spread::Threads),
    });
    let kernels = Function::all_in(module).filter(|kernel| {
        let has_branches = kernel.regions()[0].blocks().len() > 1;
        meeting.contains(kernel)
            && kernel.is_public()
            && (has_branches || splits_warp.contains(kernel))
    });
    for function in references.reachable(kernels.map(|kernel| *kernel)) {
        if Function::of(function).is_some() {
            function.set_attribute(SHORT_HANDED, module.context().unit());
        }
    }
}

fn lower_barrier<'a>(ir: &'a Ir, op: Op<'a>, is_short_handed: bool) {
    let b = Builder::before(op);
    if is_short_handed {
        // `gpu.barrier` is PTX's `.aligned` form, which whole warps must execute together.
        b.intrinsic("llvm.nvvm.barrier.cta.sync.all", &[b.i32(0)], None);
    } else {
        b.op("gpu.barrier").build();
    }
    ir.erase(op);
}

fn lower_exit<'a>(ir: &'a Ir, op: Op<'a>, function: Function<'a>) -> Result<(), Failed> {
    if op.parent() != Some(*function) || function.name() != "gpu.func" {
        return Err(op.error(
            "can be lowered only in a kernel or its helpers, and there only inside scf ops",
        ));
    }
    let block = Builder::before(op).block();
    // What follows the exit is left in a block that nothing branches to.
    ir.split_block_before(op);
    Builder::at_end(block, op.location()).op("gpu.return").build();
    ir.erase(op);
    Ok(())
}

/// Lanes that only branch to a common `ret` may wait there for the others, who wait for them.
///
/// `llvm.nvvm.exit` will not do: it does not return and reads no memory, so LLVM may drop a store
/// before it that a later store would overwrite.
fn end_thread_at_once(return_op: Op<'_>) {
    let (b, context) = (Builder::before(return_op), return_op.context());
    b.op("llvm.inline_asm")
        .attribute("asm_string", context.string("exit;"))
        .attribute("constraints", context.string("~{memory}"))
        .attribute("has_side_effects", context.unit())
        .build();
}
