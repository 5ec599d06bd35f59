//! Loops in which neighbouring threads take neighbouring elements, and then all step on.
//!
//! A gang that made all its rounds alone would take one cache line from each page. So the gangs of a
//! block take turns, which interchanges the loop with the loop over them.

use std::collections::{HashMap, HashSet};

use oven_bridge::ir::{Op, Value};
use oven_dialect::analysis::is_loop;
use oven_dialect::ops::kinds::Dimension;
use oven_dialect::ops::{Barrier, BlockId, Exit, ThreadId, WARP_LANES};
use oven_stock::{arith, constant_integer, scf};

use crate::target::cpu::control::polls::constant_rounds;
use crate::target::cpu::memory::arguments::{may_reorder_threads, root};
use crate::target::cpu::memory::block_steps::BlockSteps;
use crate::target::cpu::memory::streams::Access;
use crate::target::cpu::shapes::{Shape, Shapes, UNIFORM, passed_on};

/// The processor follows this many streams by itself.
const FEW_ROUNDS: u64 = 8;
/// A longer round does not wait for memory.
const MAX_OPS: usize = 400;
/// Each round of a turn is a stream in each array. They may all fall in one set of the first cache.
const MAX_STREAMS: usize = 8;

#[derive(Clone, Copy)]
pub(in crate::target::cpu) struct Strided {
    /// Whether the next block's elements follow this one's in each round, as in a grid-stride loop.
    pub(in crate::target::cpu) spans_blocks: bool,
    /// How many rounds a gang makes before the next one's turn. They keep its state in registers.
    pub(super) rounds: i32,
}

/// The loops among a kernel's ops at which the gangs should take turns.
pub(super) fn find<'a>(
    ops: &[Op<'a>],
    shapes: &Shapes<'a>,
    steps: &BlockSteps<'a>,
    width: Option<u32>,
) -> HashMap<Op<'a>, Strided> {
    if !may_reorder_threads(ops) {
        return HashMap::new();
    }
    let has_rows = ops.iter().any(|op| {
        let along = op.cast().map(ThreadId::dimension).or(op.cast().map(BlockId::dimension));
        along.is_some_and(|along| along != Dimension::X)
    });
    let judge = |looped: Op<'a>| {
        let mut moving = moving_accesses(looped, shapes)?;
        let writes = moving.iter().any(|it| it.is_store);
        // A loop that also walks a row for each gang, as a matrix product's does, lives in the cache.
        if has_rows && moving.iter().any(|it| shapes.of_address(&it.addressing) == UNIFORM) {
            return None;
        }
        // So does what all blocks read.
        let step = |access: &Access<'a>| steps.of_address(&access.addressing);
        moving.retain(|it| {
            it.is_contiguous(shapes) && (has_rows || step(it).is_none_or(|step| !step.is_zero()))
        });
        let spans_blocks =
            moving.iter().any(|it| step(it).is_some_and(|step| step.spans_block(it.bytes, width)));
        let arrays =
            HashSet::<_>::from_iter(moving.iter().map(|it| root(it.addressing.base))).len();
        let most = MAX_STREAMS.checked_div(arrays)?.max(1) as i32;
        // The frames of a group of blocks pass through the first cache too.
        let most = if spans_blocks { most.min(MAX_STREAMS as i32 / 2) } else { most };
        // A block's own row is stored in order, so that each line is filled at once.
        let rounds = if writes && !spans_blocks { 1 } else { most };
        Some((looped, Strided { spans_blocks, rounds }))
    };
    ops.iter().copied().filter_map(judge).collect()
}

/// The accesses whose addresses a loop computes, if it is of a kind to take turns at.
fn moving_accesses<'a>(looped: Op<'a>, shapes: &Shapes<'a>) -> Option<Vec<Access<'a>>> {
    if !matches!(looped.name(), scf::For | scf::While)
        || constant_rounds(looped).is_some_and(|rounds| rounds <= FEW_ROUNDS)
    {
        return None;
    }
    // A warp that steps by its own size is in order already.
    let is_short =
        |step| constant_integer(step).is_some_and(|it| (1..=WARP_LANES.into()).contains(&it));
    let is_index = |value| matches!(shapes.get(value), Shape::Affine(1..));
    let steps_by_warp = match looped.name() {
        scf::For => is_index(looped.operand(0)) && is_short(looped.operand(2)),
        _ => passed_on(looped, 1).into_iter().any(|next| {
            is_index(next)
                && next.defined_by().is_some_and(|sum: arith::AddI<'a>| is_short(sum.rhs()))
        }),
    };
    let ops = looped.descendants();
    let stands_in_the_way = |&op: &Op<'a>| is_loop(op) || op.is::<Barrier>() || op.is::<Exit>();
    if steps_by_warp || ops.len() > MAX_OPS || ops.iter().any(stands_in_the_way) {
        return None;
    }
    let is_inside = |value: Value<'a>| {
        let owner = value.defining_op().or_else(|| value.as_argument()?.0.parent());
        owner.is_some_and(|op| op == looped || op.ancestors().any(|outer| outer == looped))
            && constant_integer(value).is_none()
    };
    let moves = |Access { addressing, .. }: &Access<'a>| {
        addressing.offsets.iter().map(|it| it.0).chain([addressing.base]).any(is_inside)
    };
    Some(ops.into_iter().filter_map(Access::of).filter(moves).collect())
}
