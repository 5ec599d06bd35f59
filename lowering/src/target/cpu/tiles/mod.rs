//! Tiles on the CPU. They stay whole, in a workspace on the stack, and the block's first warp does
//! all their ops: elementwise ones as fused loops over its lanes, and the others by routines.
//!
//! The other warps need not wait for that. No thread sees a tile but through a scalar that is taken
//! from it, or through memory, where the kernel's own barriers give the order.

mod elements;
mod lower;
mod matrix;
mod microkernel;
mod moves;
mod pairs;
mod plan;
mod prefetch;
mod product;
mod routines;
mod rows;
mod windows;

use oven_bridge::Failed;
use oven_bridge::ir::{Attribute, Builder, Ir, Op, Value};
use oven_dialect::Function;
use oven_dialect::analysis::References;
use oven_dialect::ops::{
    Barrier, CopyTile, LaneId, Print, Probe, ThreadId, WarpId, atomic_element, convergence_scope,
    has_tile, matrix_of, needs_whole_block,
};
use oven_stock::{Stock, func, llvm};

use super::Simd;
use crate::common::flatten::MAX_OPS;
use crate::tiles::split::MAX_SHARE;
use crate::tiles::{WholeTiles, threads_of};
use lower::Team;
pub use pairs::allow_bf16_dot_products;
use plan::{is_control, is_formula, is_tile};

/// On the call of a routine, which a gang makes once and not for each lane: about its ops.
const ROUTINE: &str = "routine";
/// On an access that is tested against its bounds, but not made.
pub(super) const ONLY_TESTED: &str = "only_tested";
/// On the `llvm.alloca` of the workspace, which all lanes share: its bytes.
const WORKSPACE: &str = "workspace";

/// A cache line, which is also the widest vector.
const LINE_BYTES: u64 = 64;

impl WholeTiles for Simd {
    fn lower<'a>(
        &self,
        ir: &'a Ir,
        kernel: Function<'a>,
        references: &References<'a>,
    ) -> Result<(), Failed> {
        let (ops, threads) = (kernel.descendants(), threads_of(kernel));
        let on_tiles = ops.iter().copied().filter(|&op| has_tile(op) || op.is::<CopyTile>());
        let on_tiles: Vec<_> = on_tiles.collect();
        let is_valid =
            kernel.is_marked_kernel() && !has_tile(*kernel) && are_valid(&on_tiles, threads);
        let Some(entry) = kernel.body().filter(|_| is_valid && !on_tiles.is_empty()) else {
            return Ok(());
        };
        let is_alone = kernel.children().into_iter().all(|op| op.block() == Some(entry))
            && references.executed_by(*kernel).all(|op| {
                is_alike_in_all_threads(op, references)
                    || op.is::<Barrier>() && Function::around(op).is_some_and(|it| *it == *kernel)
            });
        if is_alone {
            ops.iter().filter(|op| op.is::<Barrier>()).for_each(|&op| ir.erase(op));
        }
        lower::kernel(ir, kernel, entry, *self, Team { threads, is_alone })
    }
}

/// The limits are those of tiles that are divided, so that a kernel meets the same on every target.
fn are_valid(ops: &[Op<'_>], threads: Option<i32>) -> bool {
    let Some(threads) = threads else { return ops.iter().all(|op| op.is::<CopyTile>()) };
    let share = |op: &Op<'_>| {
        let tiles = op.results().into_iter().chain(op.operands()).filter(is_tile);
        let sizes = tiles.map(|tile| matrix_of(tile).0.map(|it| it as usize).iter().product());
        sizes.max().unwrap_or(0_usize).div_ceil(threads as usize)
    };
    ops.iter().all(|&op| is_formula(op) || is_control(op) || needs_whole_block(op))
        && ops.iter().all(|op| share(op) <= MAX_SHARE)
        && ops.iter().map(share).sum::<usize>() <= MAX_OPS
}

/// Whether it is all the same how many threads of the block do the op.
fn is_alike_in_all_threads<'a>(op: Op<'a>, references: &References<'a>) -> bool {
    match op.dialect() {
        "oven" => {
            let tells_threads_apart = op.is::<ThreadId>() || op.is::<LaneId>() || op.is::<WarpId>();
            let counts_threads = op.is::<Print>() || op.is::<Probe>();
            !(tells_threads_apart || counts_threads || atomic_element(op).is_some())
                && (convergence_scope(op).is_none() || needs_whole_block(op))
        }
        _ if op.is::<func::Call>() => references.callee(op).and_then(Op::body).is_some(),
        "arith" | "cf" | "func" | "gpu" | "index" | "math" | "scf" | "ub" | "vector" => true,
        _ => matches!(
            op.name(),
            llvm::AddrSpaceCast | llvm::Bitcast | llvm::GEP | llvm::IntToPtr | llvm::PtrToInt
        ),
    }
}

pub(super) fn is_routine(call: Op<'_>) -> bool {
    call.attribute(ROUTINE).is_some()
}

/// About how many instructions the op takes, if it calls a routine.
pub(super) fn routine_ops(call: Op<'_>) -> Option<u64> {
    call.attribute(ROUTINE).and_then(Attribute::as_integer).map(|ops| ops as u64)
}

/// The size of the workspace, if the op stands for that.
pub(super) fn workspace_bytes(op: Op<'_>) -> Option<u64> {
    let bytes = op.attribute(WORKSPACE).filter(|_| op.is::<llvm::Alloca>());
    bytes.and_then(Attribute::as_integer).map(|bytes| bytes as u64)
}

/// Room for a workspace on the stack.
pub(super) fn allocate(b: Builder<'_>, bytes: u64) -> Value<'_> {
    let (context, count) = (b.context(), b.i64(bytes as i64));
    let room = llvm::Alloca::build(b, count, context.integer_type(8), context.pointer_type(0));
    room.with_alignment(LINE_BYTES as i64).result()
}
