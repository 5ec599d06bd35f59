//! Warps on a GPU.

use oven_bridge::Failed;
use oven_bridge::ir::{Builder, Ir, Op, Value};
use oven_dialect::ops::kinds::Dimension;
use oven_dialect::ops::{
    Ballot, BlockSize, LaneId, Reduce, ReduceBy, Scan, Shuffle, ThreadId, WARP_LANES, WarpBarrier,
    WarpId,
};
use oven_stock::arith::CmpIPredicate;
use oven_stock::{Stock, arith, gpu};

use super::collectives::source_lane;
use crate::target::Warps;

const LANES: i32 = WARP_LANES as i32;

/// Lowers the op if it is one of a warp's. It may leave positions in its place.
pub(super) fn lower<'a>(ir: &'a Ir, op: Op<'a>, warps: Option<&dyn Warps>) -> Result<(), Failed> {
    let b = Builder::before(op);
    let required = |need| {
        let message = || format!("{need} has no portable form; name the chip with chip=");
        warps.ok_or_else(|| op.location().error(message()))
    };
    let result = if op.is::<LaneId>() {
        Some(lane(b))
    } else if op.is::<WarpId>() {
        Some(b.shrui(thread_number(b), b.i32(LANES.ilog2() as i32)))
    } else if let Some(op) = op.cast::<Ballot>() {
        let warps = required("a vote, or a warp operation that some lanes may miss,")?;
        Some(warps.ballot(b, op.condition()))
    } else if op.is::<WarpBarrier>() {
        required("a warp barrier")?.barrier(b);
        None
    } else if let Some(op) = op.cast::<Shuffle>() {
        let lanes = op.lanes().ok_or_else(|| unexpanded(*op))?;
        if op.partial() {
            required("a partial shuffle")?;
        }
        Some(warps.map_or_else(|| stock_shuffle(b, op, lanes), |it| it.shuffle(b, op, lanes)))
    } else if op.is::<Reduce>() || op.is::<ReduceBy>() || op.is::<Scan>() {
        return Err(unexpanded(op));
    } else {
        return Ok(());
    };
    ir.replace(op, result);
    Ok(())
}

pub(crate) fn unexpanded(op: Op<'_>) -> Failed {
    op.error("needs oven-expand-collectives first")
}

/// The thread's position in the hardware's subgroup, which may hold several warps.
pub(crate) fn hardware_lane(b: Builder<'_>) -> Value<'_> {
    let lane = gpu::LaneId::build(b, b.context().index_type()).result();
    b.cast(arith::IndexCast, lane, b.context().integer_type(32))
}

fn lane(b: Builder<'_>) -> Value<'_> {
    b.andi(hardware_lane(b), b.i32(LANES - 1))
}

fn thread_number(b: Builder<'_>) -> Value<'_> {
    let word = b.context().integer_type(32);
    let id = |along| ThreadId::build(b, along, word).value();
    let inner =
        |outer, along| b.addi(b.muli(outer, BlockSize::build(b, along, word).value()), id(along));
    [Dimension::Y, Dimension::X].into_iter().fold(id(Dimension::Z), inner)
}

/// The thread's lane, and the one that it reads: itself, if the op names none of the first `lanes`.
pub(crate) fn lane_and_source<'a>(
    b: Builder<'a>,
    op: Shuffle<'a>,
    lanes: Value<'a>,
) -> [Value<'a>; 2] {
    let lane = lane(b);
    let source = source_lane(b, op.route(), lane, op.operand());
    [lane, b.select(b.cmpi(CmpIPredicate::Ult, source, lanes), source, lane)]
}

/// Only `xor` stays within a warp of a wider subgroup in the stock conversions.
fn stock_shuffle<'a>(b: Builder<'a>, op: Shuffle<'a>, lanes: Value<'a>) -> Value<'a> {
    let ([lane, source], x) = (lane_and_source(b, op, lanes), op.value());
    let (mode, bool) = (gpu::ShuffleMode::XOR, b.context().integer_type(1));
    gpu::Shuffle::build(b, x, b.xori(source, lane), b.i32(LANES), mode, x.ty(), bool)
        .shuffle_result()
}
