//! Builds shuffles, reductions and scans from the exchange of words between live lanes.

mod block;
mod combiner;
mod warp;

use std::collections::HashMap;

use oven_bridge::Failed;
use oven_bridge::define::{Action, PassDefinition, PassRun};
use oven_bridge::ir::{Builder, Op, Value};
use oven_dialect::analysis::{Divergence, References, Uniformity, convergence};
use oven_dialect::ops::kinds::{Dimension, Reduction, Scope};
use oven_dialect::ops::{
    Ballot, BlockSize, Exit, LaneId, Reduce, ReduceBy, Scan, Shuffle, WARP_LANES, WarpId,
    convergence_scope,
};
use oven_dialect::{DIALECT, Function};
use oven_stock::{Stock, arith, func};

use super::device_modules;
use crate::target::{CHIP, Processor};
use block::Block;
pub(crate) use combiner::Combiner;
use combiner::Operator;
use warp::{Cluster, Live, Warp};
pub(crate) use warp::{by_words, source_lane};

pub(crate) static PASS: PassDefinition = PassDefinition {
    name: "oven-expand-collectives",
    summary: "Build warp and block operations from shuffles of words, for the threads that are live",
    options: &[CHIP],
    dialect: &DIALECT,
    action: Action::Pass(run),
};

const LANES: i32 = WARP_LANES as i32;

fn needs_expansion(op: Op<'_>) -> bool {
    op.is::<Reduce>()
        || op.is::<ReduceBy>()
        || op.is::<Scan>()
        || op.cast::<Shuffle>().is_some_and(|op| op.lanes().is_none())
}

fn may_lose_lanes(op: Op<'_>) -> bool {
    op.is::<Exit>() || !matches!(op.dialect(), "oven" | "arith" | "math" | "vector")
}

fn run(pass: &mut PassRun<'_>) -> Result<(), Failed> {
    let (ir, instructions) = (pass.ir(), Processor::of(pass)?.target().warps());
    for module in device_modules(ir) {
        let ops = module.descendants();
        if !ops.iter().any(|&op| needs_expansion(op)) {
            continue;
        }
        let references = References::of(module);
        ops.iter().filter_map(|op| op.cast()).try_for_each(|op| check_combiner(op, &references))?;
        let uniformity = Uniformity::of(module, &references);
        let convergence = convergence(module, &references, &uniformity);
        let (mut positions, mut counts) = (HashMap::new(), HashMap::new());
        let mut last_vote = None;
        for op in ops {
            last_vote = last_vote.filter(|&(block, _)| block == op.block() && !may_lose_lanes(op));
            let Some(function) = needs_expansion(op).then(|| Function::around(op)).flatten() else {
                continue;
            };
            let position = *positions
                .entry(function)
                .or_insert_with(|| ThreadPosition::new(function, uniformity.block_shape(op)));
            let (b, missing) = (Builder::before(op), convergence.get(&op).copied());
            let missing = missing.unwrap_or(Divergence::PerThread);
            let live = if missing == Divergence::PerThread {
                Live::Any(last_vote.get_or_insert_with(|| (op.block(), live_lanes(b))).1)
            } else if position.threads.is_some_and(|threads| threads % LANES == 0) {
                Live::All
            } else {
                Live::First(
                    *counts
                        .entry(function)
                        .or_insert_with(|| position.lanes(instructions.is_some())),
                )
            };
            let warp = Warp { lane: position.lane, live, instructions };
            let block = Block { warp, position, may_lack_warps: missing > Divergence::Uniform };
            ir.replace(op, [b.lane_by_lane(&[op.operand(0)], |x| expand(b, op, block, x[0]))]);
        }
    }
    Ok(())
}

fn expand<'a>(b: Builder<'a>, op: Op<'a>, block: Block<'a>, x: Value<'a>) -> Value<'a> {
    if let Some(op) = op.cast::<Shuffle>() {
        return block.warp.shuffle(b, x, op.route(), op.operand());
    }
    let is_one_warp = block.position.threads.is_some_and(|threads| threads <= LANES);
    let in_warp = |scope| scope == Scope::Warp || is_one_warp;
    if let Some(op) = op.cast::<Scan>() {
        let sum = Combiner { reduction: Reduction::Sum, unsigned: false };
        let own = block.warp.scan(b, sum, x);
        return if in_warp(op.scope()) { own } else { block.scan(b, sum, own) };
    }
    let (scope, operator, cluster) = match (op.cast::<Reduce>(), op.cast::<ReduceBy>()) {
        (Some(op), _) => {
            let combiner = Combiner { reduction: op.reduction(), unsigned: op.unsigned() };
            (op.scope(), Operator::Known(combiner), Cluster::WARP)
        }
        (_, Some(op)) => {
            let cluster =
                op.cluster().map(|size| Cluster { size, stride: op.stride().unwrap_or(1) });
            (op.scope(), Operator::Function(op.combiner()), cluster.unwrap_or(Cluster::WARP))
        }
        _ => unreachable!("no other op needs expansion"),
    };
    let own = block.warp.reduce(b, operator, cluster, x);
    if in_warp(scope) { own } else { block.reduce(b, operator, own) }
}

fn check_combiner<'a>(op: ReduceBy<'a>, references: &References<'a>) -> Result<(), Failed> {
    let ty = op.value().ty().scalar();
    let module = Function::around(*op).and_then(|function| function.parent());
    let mut functions = module.into_iter().flat_map(Function::all_in);
    let fits = |it: &Function<'a>| {
        it.is::<func::Func>() && it.argument_types() == [ty; 2] && it.result_types() == [ty]
    };
    let Some(function) = functions.find(|it| it.symbol() == op.combiner()).filter(fits) else {
        return Err(op.error(format!("needs a function of the type ({ty}, {ty}) -> {ty}")));
    };
    let waits = |&op: &Op<'a>| convergence_scope(op).is_some() || op.is::<Exit>();
    let fault = references.executed_by(*function).find(waits);
    fault.map_or(Ok(()), |op| Err(op.error("cannot be part of a reduction's operator")))
}

/// A thread's place in its block, computed at the start of its function.
#[derive(Clone, Copy)]
struct ThreadPosition<'a> {
    lane: Value<'a>,
    warp: Value<'a>,
    warps: Value<'a>,
    /// The threads in the block, if that is known.
    threads: Option<i32>,
    count: Value<'a>,
}

impl<'a> ThreadPosition<'a> {
    fn new(function: Function<'a>, shape: Option<[i32; 3]>) -> Self {
        let entry = function.body().expect("the function holds an op");
        let (b, word) =
            (Builder::at_start(entry, function.location()), function.context().integer_type(32));
        let (lane, warp) = (LaneId::build(b, word).value(), WarpId::build(b, word).value());
        let threads = shape.map(|shape| shape.iter().product());
        let count = thread_count(b, threads);
        let rounded_up = b.addi(count, b.i32(LANES - 1));
        let warps = b.divui(rounded_up, b.i32(LANES));
        Self { lane, warp, warps, threads, count }
    }

    /// The threads that its warp started with. They must all be live when the function starts.
    fn lanes(self, can_vote: bool) -> Value<'a> {
        let b = Builder::after(self.warps.defining_op().expect("an op computes it"));
        if can_vote {
            return b.ctpop(live_lanes(b));
        }
        let before = b.muli(self.warp, b.i32(LANES));
        b.minui(b.subi(self.count, before), b.i32(LANES))
    }
}

fn live_lanes(b: Builder<'_>) -> Value<'_> {
    let yes = b.integer(b.context().integer_type(1), 1);
    Ballot::build(b, yes, b.context().integer_type(32)).votes()
}

/// A mask of the lowest `count` bits, where `count` is from 1 to 32.
pub(crate) fn lowest<'a>(b: Builder<'a>, count: Value<'a>) -> Value<'a> {
    b.shrui(b.i32(-1), b.subi(b.i32(LANES), count))
}

/// The position of the highest bit of a mask. It is -1 for an empty one.
fn highest<'a>(b: Builder<'a>, mask: Value<'a>) -> Value<'a> {
    b.subi(b.i32(LANES - 1), b.ctlz(mask))
}

fn has_bit<'a>(b: Builder<'a>, mask: Value<'a>, position: Value<'a>) -> Value<'a> {
    b.cast(arith::TruncI, b.shrui(mask, position), b.context().integer_type(1))
}

/// The threads in the block, as an `i32`. `fixed` is their number if the kernel states it.
pub(crate) fn thread_count(b: Builder<'_>, fixed: Option<i32>) -> Value<'_> {
    if let Some(threads) = fixed {
        return b.i32(threads);
    }
    let word = b.context().integer_type(32);
    let [x, y, z] = Dimension::ALL.map(|along| BlockSize::build(b, along, word).value());
    b.muli(b.muli(x, y), z)
}
