//! Finds the writes that may follow a skipped barrier, and numbers the barriers in program order.

use std::collections::HashSet;

use oven_bridge::ir::Op;
use oven_dialect::analysis::barrier_scope;
use oven_dialect::ops::Exit;
use oven_dialect::ops::kinds::Scope;
use oven_stock::{gpu, scf};

/// A point of the kernel. Each barrier that a thread may skip takes one tick, whether it is run or not.
#[derive(Clone, Copy, Default)]
pub(super) struct Time {
    /// The ticks before it, in the first round of each loop around it.
    pub(super) ticks: i32,
    /// The innermost of those in `Plan::loops`.
    pub(super) within: Option<usize>,
}

pub(super) struct Loop<'a> {
    pub(super) op: Op<'a>,
    pub(super) start: Time,
    pub(super) ticks_per_round: i32,
}

#[derive(Default)]
pub(super) struct Plan<'a> {
    /// The barriers and block operations that some thread may be missing at, with the times of those
    /// that it may have skipped.
    pub(super) barriers: Vec<(Op<'a>, Option<Time>)>,
    /// The first writes after each place where a thread may have skipped one.
    pub(super) writes: Vec<(Op<'a>, Time)>,
    /// Where a thread ends.
    pub(super) ends: Vec<Op<'a>>,
    /// The loops in which time passes.
    pub(super) loops: Vec<Loop<'a>>,
    /// How many rounds of a loop have times of their own. One more stands for all the rest.
    pub(super) rounds: i32,
    /// Whether a thread may skip one barrier and come to another.
    pub(super) may_wait_apart: bool,
}

/// What the kernel's ops are, or hold.
pub(super) struct Facts<'a> {
    pub(super) barriers: HashSet<Op<'a>>,
    /// The branches and loops at which threads may part on their way to a barrier.
    pub(super) splits: HashSet<Op<'a>>,
    pub(super) writes: HashSet<Op<'a>>,
}

impl<'a> Plan<'a> {
    /// The kernel's helpers have been inlined.
    pub(super) fn of(kernel: Op<'a>, facts: &Facts<'a>) -> Self {
        let barriers = facts.barriers.iter().filter(|&&op| barrier_scope(op).is_some());
        let count = barriers.clone().count().max(1);
        let loops_around = |op: &Op<'a>| op.ancestors().filter(|&outer| is_loop(outer)).count();
        let depth = barriers.map(loops_around).max().unwrap_or(0).max(1) as u32;
        // The loops share the bits of a time that the barriers leave.
        let bits = 29_u32.saturating_sub(count.ilog2()) / depth;
        let mut walk = Walk {
            plan: Self { rounds: (1 << bits) - 1, ..Self::default() },
            around_splits: facts.splits.iter().flat_map(|split| split.ancestors()).collect(),
            now: Time::default(),
            facts,
        };
        walk.region(kernel, 0, Context { is_split: false, is_ordered: true }, Lag::No);
        walk.plan
    }
}

fn is_loop(op: Op<'_>) -> bool {
    matches!(op.name(), scf::For | scf::While)
}

#[derive(Clone, Copy)]
struct Context {
    /// Whether some threads of the block may be elsewhere.
    is_split: bool,
    /// Whether all that has a later time comes after this, and is not in another arm.
    is_ordered: bool,
}

struct Walk<'f, 'a> {
    facts: &'f Facts<'a>,
    around_splits: HashSet<Op<'a>>,
    plan: Plan<'a>,
    now: Time,
}

/// Whether a thread may be behind its block.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Lag {
    No,
    /// It may, but has been checked since it last could fall behind.
    Checked,
    Unchecked,
}

/// Each method takes the lag before its op, and returns the lag after it.
impl<'a> Walk<'_, 'a> {
    fn region(&mut self, owner: Op<'a>, index: usize, context: Context, lag: Lag) -> Lag {
        let ops = owner.regions()[index].entry().into_iter().flat_map(|block| block.ops());
        ops.fold(lag, |lag, op| self.op(op, context, lag))
    }

    fn op(&mut self, op: Op<'a>, context: Context, lag: Lag) -> Lag {
        if barrier_scope(op) == Some(Scope::Block) {
            let time = (context.is_split && context.is_ordered).then_some(self.now);
            self.plan.barriers.extend((context.is_split || lag > Lag::No).then_some((op, time)));
            self.plan.may_wait_apart |= lag > Lag::No || !context.is_ordered;
            self.now.ticks += i32::from(time.is_some());
            return Lag::No;
        }
        if self.facts.writes.contains(&op) {
            self.plan.writes.extend((lag == Lag::Unchecked).then_some((op, self.now)));
            return lag.min(Lag::Checked);
        }
        if op.is::<Exit>() || op.is::<gpu::Return>() {
            self.plan.ends.push(op);
            return Lag::No;
        }
        let splits = self.facts.splits.contains(&op);
        let context = Context { is_split: context.is_split || splits, ..context };
        let lag = match op.name() {
            scf::If => self.branch(op, context, lag),
            _ if is_loop(op) => self.repeat(op, context, lag),
            _ => lag,
        };
        if splits { Lag::Unchecked } else { lag }
    }

    /// An arm without barriers goes first, so that its writes precede the other arm's barriers.
    fn branch(&mut self, op: Op<'a>, context: Context, lag: Lag) -> Lag {
        let waits = |arm: usize| {
            let mut ops = op.regions()[arm].entry().into_iter().flat_map(|block| block.ops());
            ops.any(|op| self.facts.barriers.contains(&op))
        };
        let first = usize::from(waits(0));
        let is_ordered = context.is_ordered && !(waits(first) && self.facts.splits.contains(&op));
        let after_first = self.region(op, first, Context { is_ordered, ..context }, lag);
        after_first.max(self.region(op, 1 - first, context, lag))
    }

    fn repeat(&mut self, op: Op<'a>, context: Context, lag: Lag) -> Lag {
        let (start, number) = (self.now, self.plan.loops.len());
        let holds_split = self.around_splits.contains(&op);
        let takes_time = holds_split || context.is_split && self.facts.barriers.contains(&op);
        if takes_time {
            self.plan.loops.push(Loop { op, start, ticks_per_round: 0 });
            self.now.within = Some(number);
        }
        let on_entry = if holds_split { Lag::Unchecked } else { lag };
        (0..op.regions().len()).fold(on_entry, |lag, index| self.region(op, index, context, lag));
        if takes_time {
            let ticks_per_round = self.now.ticks - start.ticks;
            self.plan.loops[number].ticks_per_round = ticks_per_round;
            self.now =
                Time { ticks: start.ticks + ticks_per_round * (self.plan.rounds + 1), ..start };
        }
        on_entry
    }
}
