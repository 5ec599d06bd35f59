//! Warps on a GPU. On AMD's 64 lanes, each half of a wave is one.

use oven_bridge::Failed;
use oven_bridge::ir::{Builder, Ir, Op, Value};

use super::atomics::{Ordering, fence};
use super::collectives::source_lane;
use crate::ops::kinds::{Dimension, Route};
use crate::ops::{
    Ballot, BlockSize, LaneId, Reduce, Scan, Shuffle, ThreadId, WARP_LANES, WarpBarrier, WarpId,
};
use crate::stock::{IntPredicate, Stock};
use crate::{Chip, Vendor};

const LANES: i32 = WARP_LANES as i32;

/// Lowers the op if it is one of a warp's. It may leave positions in its place.
pub(super) fn lower<'a>(ir: &'a Ir, op: Op<'a>, chip: Option<Chip>) -> Result<(), Failed> {
    let b = Builder::before(op);
    let vendor = || {
        chip.map(Chip::vendor).ok_or_else(|| {
            let need = if op.is::<Ballot>() {
                "a vote, or a warp operation that some lanes may miss,"
            } else {
                "a warp barrier"
            };
            op.location().error(format!("{need} has no portable form; name the chip with chip="))
        })
    };
    let result = if op.is::<LaneId>() {
        Some(b.apply("arith.andi", &[hardware_lane(b), b.i32(LANES - 1)]))
    } else if op.is::<WarpId>() {
        Some(b.apply("arith.shrui", &[thread_number(b), b.i32(LANES.ilog2() as i32)]))
    } else if let Some(op) = op.cast::<Ballot>() {
        Some(ballot(b, op.condition(), vendor()?))
    } else if op.is::<WarpBarrier>() {
        warp_barrier(b, vendor()?);
        None
    } else if let Some(op) = op.cast::<Shuffle>() {
        Some(shuffle(b, op, op.lanes().ok_or_else(|| unexpanded(*op))?, chip))
    } else if op.is::<Reduce>() || op.is::<Scan>() {
        return Err(unexpanded(op));
    } else {
        return Ok(());
    };
    ir.replace(op, result);
    Ok(())
}

pub(super) fn unexpanded(op: Op<'_>) -> Failed {
    op.error("needs oven-expand-collectives first")
}

fn hardware_lane(b: Builder<'_>) -> Value<'_> {
    let lane = b.op("gpu.lane_id").value(b.context().index_type());
    b.cast("arith.index_cast", lane, b.context().integer_type(32))
}

/// The first hardware lane of the thread's warp.
fn first_lane(b: Builder<'_>) -> Value<'_> {
    b.apply("arith.andi", &[hardware_lane(b), b.i32(LANES)])
}

fn thread_number(b: Builder<'_>) -> Value<'_> {
    let word = b.context().integer_type(32);
    let inner = |outer, along| {
        let before = b.apply("arith.muli", &[outer, BlockSize::build(b, along, word).value()]);
        b.apply("arith.addi", &[before, ThreadId::build(b, along, word).value()])
    };
    [Dimension::Y, Dimension::X]
        .into_iter()
        .fold(ThreadId::build(b, Dimension::Z, word).value(), inner)
}

fn ballot<'a>(b: Builder<'a>, condition: Value<'a>, vendor: Vendor) -> Value<'a> {
    let word = b.context().integer_type(32);
    let Vendor::Amd { wave_lanes } = vendor else {
        return b
            .intrinsic("llvm.nvvm.vote.ballot.sync", &[b.i32(-1), condition], Some(word))
            .result(0);
    };
    let wave = b.context().integer_type(wave_lanes);
    let votes = b.intrinsic("llvm.amdgcn.ballot", &[condition], Some(wave)).result(0);
    if wave == word {
        return votes;
    }
    b.cast(
        "arith.trunci",
        b.apply("arith.shrui", &[votes, b.cast("arith.extui", first_lane(b), wave)]),
        word,
    )
}

fn warp_barrier(b: Builder<'_>, vendor: Vendor) {
    if let Vendor::Nvidia { .. } = vendor {
        b.intrinsic("llvm.nvvm.bar.warp.sync", &[b.i32(-1)], None);
    } else {
        fence(b, Ordering::Release, Some("wavefront"));
        b.intrinsic("llvm.amdgcn.wave.barrier", &[], None);
        fence(b, Ordering::Acquire, Some("wavefront"));
    }
}

fn shuffle<'a>(b: Builder<'a>, op: Shuffle<'a>, lanes: Value<'a>, chip: Option<Chip>) -> Value<'a> {
    let (x, operand, word) = (op.value(), op.operand(), op.value().ty());
    if chip.is_some_and(Chip::is_nvidia) {
        // The instruction gives the thread's own value for a source beyond this bound.
        let last = b.apply("arith.subi", &[lanes, b.i32(1)]);
        let (mode, bound) = match op.route() {
            Route::Lane => ("idx", last),
            Route::Xor => ("bfly", last),
            Route::Up => ("up", b.i32(0)),
            Route::Down => ("down", last),
        };
        let name = format!("llvm.nvvm.shfl.sync.{mode}.i32");
        return b.intrinsic(&name, &[b.i32(-1), x, operand, bound], Some(word)).result(0);
    }
    let lane = b.apply("arith.andi", &[hardware_lane(b), b.i32(LANES - 1)]);
    let source = source_lane(b, op.route(), lane, operand);
    let source = b.select(b.compare_integers(IntPredicate::Ult, source, lanes), source, lane);
    if chip.is_some() {
        let byte =
            b.apply("arith.shli", &[b.apply("arith.ori", &[first_lane(b), source]), b.i32(2)]);
        return b.intrinsic("llvm.amdgcn.ds.bpermute", &[byte, x], Some(word)).result(0);
    }
    // Only this mode stays within a half of a wave in the stock conversion.
    let mode = b.context().parse_attribute("#gpu<shuffle_mode xor>");
    let operands = [x, b.apply("arith.xori", &[source, lane]), b.i32(LANES)];
    let op = b.op("gpu.shuffle").attribute("mode", mode).operands(operands);
    op.results([word, b.context().integer_type(1)]).build().result(0)
}
