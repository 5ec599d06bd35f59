//! Where a kernel is cut into phases, and which values a gang keeps from one to the next.

use std::collections::{HashMap, HashSet};

use oven_bridge::ir::{Block, Builder, Ir, Op, Value};
use oven_dialect::analysis::conditions;
use oven_dialect::ops::kinds::Dimension;
use oven_dialect::ops::{
    Address, Advance, Barrier, BlockId, BlockSize, Exit, GridSize, Load, Probe, Slice, Smem, Store,
    Table,
};
use oven_dialect::{ArrayType, Space};
use oven_stock::{Stock, scf};

use super::frame::Frame;
use super::strided::{self, Strided};
use crate::scalar::DIVISIONS;
use crate::target::cpu::bounds::Bound;
use crate::target::cpu::calls::outlining::is_constant;
use crate::target::cpu::control::ops_of;
use crate::target::cpu::entry::Division;
use crate::target::cpu::entry::launch::Launch;
use crate::target::cpu::memory::block_steps::BlockSteps;
use crate::target::cpu::shapes::{
    Shape, Shapes, arguments, influenced_by, is_elementwise, is_position, is_pure,
};
use crate::target::cpu::tiles::workspace_bytes;

/// Each phase is a loop, and LLVM's time grows faster than their number.
const MAX_CUTS: usize = 24;
/// A value is computed again in each phase that reads it, if that takes so many scalar ops at most.
const MAX_RECOMPUTED: usize = 24;

/// The threads of a group of blocks that take turns. A round of theirs then covers some pages.
const GROUP_THREADS: u32 = 16384;

/// Straight-line code that all gangs run before any goes on.
pub(super) struct Phase<'a> {
    /// The strided loop before it, whose last rounds it makes.
    pub(super) resumed: Option<Op<'a>>,
    pub(super) ops: Vec<Op<'a>>,
    /// The cut or the terminator after it.
    pub(super) end: Op<'a>,
}

pub(in crate::target::cpu) struct Plan<'a> {
    /// The barriers, the strided loops, and the branches and loops around those.
    cuts: HashSet<Op<'a>>,
    pub(super) strided: HashMap<Op<'a>, Strided>,
    /// How many gangs may take turns, if those of a group of blocks do.
    pub(in crate::target::cpu) group_gangs: Option<u32>,
    /// The values that are cheaper to compute again than to keep, with their number of ops.
    pub(super) recomputed: HashMap<Value<'a>, usize>,
    pub(super) frame: Frame<'a>,
}

/// Turns `if c { ... }` at the end of a kernel into an early exit, if that frees a cut from it.
pub(in crate::target::cpu) fn lift_guards<'a>(ir: &'a Ir, kernel: Op<'a>, shapes: &Shapes<'a>) {
    let ops = kernel.descendants();
    let strided = strided::find(&ops, shapes, &BlockSteps::of(&ops), None);
    let is_guard = |&op: &Op<'a>| {
        op.is::<scf::If>()
            && op.result_count() == 0
            && ops_of(op, 1).is_empty()
            && op.descendants().iter().any(|it| it.is::<Barrier>() || strided.contains_key(it))
    };
    while let Some(guard) = ops_of(kernel, 0).pop().filter(is_guard) {
        let b = Builder::before(guard);
        Exit::build(b.if_arms(guard.operand(0))[1]);
        ops_of(guard, 0).into_iter().for_each(|op| b.move_op(op));
        ir.erase(guard);
    }
}

impl<'a> Plan<'a> {
    /// Gives none if there is nothing to cut, or if the gangs must be coroutines.
    pub(in crate::target::cpu) fn of(
        kernel: Op<'a>,
        shapes: &Shapes<'a>,
        launch: &Launch<'a>,
        steps: &BlockSteps<'a>,
        division: Division,
    ) -> Option<Self> {
        let ops = kernel.descendants();
        let barriers: Vec<_> = ops.iter().copied().filter(|op| op.is::<Barrier>()).collect();
        let mut strided = strided::find(&ops, shapes, steps, division.shape.map(|[x, ..]| x));
        if barriers.is_empty() && strided.is_empty() || ops.iter().any(|op| op.is::<Probe>()) {
            return None;
        }
        let around = |op: Op<'a>| op.ancestors().take_while(move |&it| it != kernel);
        let is_free_of = |op: Op<'a>, values: &HashSet<Value<'a>>| {
            around(op).flat_map(conditions).all(|it| !values.contains(&it))
        };
        let unsure = may_differ(&ops);
        let is_reached_by_all = |&op: &Op<'a>| {
            is_free_of(op, &unsure)
                && around(op).all(|outer| {
                    matches!(outer.name(), scf::If | scf::For | scf::While)
                        && !shapes.diverges(outer)
                })
        };
        strided.retain(|op, _| is_reached_by_all(op));
        if !barriers.iter().all(is_reached_by_all) {
            return None;
        }

        // The blocks of a group must agree on the way to each cut, and each needs its own shared memory
        // and tiles.
        let ids = ops.iter().filter(|op| op.cast().map(BlockId::dimension) == Some(Dimension::X));
        let per_block = influenced_by(ids.map(|op| op.result(0)).collect());
        let is_launch_sized =
            |op: &Op<'a>| op.is::<Smem>() && ArrayType::of(op.result(0).ty()).is_none();
        let groups = strided.values().any(|it| it.spans_blocks)
            && barriers.iter().chain(strided.keys()).all(|&op| is_free_of(op, &per_block))
            && !ops.iter().any(|op| is_launch_sized(op) || workspace_bytes(*op).is_some());
        let group_gangs = groups.then(|| GROUP_THREADS / division.lanes);
        strided.retain(|_, _| groups || division.most_gangs() > 1);

        let attempt = |strided: HashMap<Op<'a>, Strided>, group_gangs: Option<u32>| {
            let cuts = barriers.iter().chain(strided.keys()).flat_map(|&op| around(op).chain([op]));
            let frame = Frame::new(division.most_gangs().max(group_gangs.unwrap_or(0)));
            let (cuts, recomputed) = (cuts.collect(), cheap_values(kernel, &ops, shapes));
            Self { cuts, strided, group_gangs, recomputed, frame }
                .with_slots(kernel, shapes, launch)
        };
        attempt(strided, group_gangs).or_else(|| attempt(HashMap::new(), None))
    }

    /// Gives a slot to each value that a gang keeps, if all can have one.
    fn with_slots(
        mut self,
        kernel: Op<'a>,
        shapes: &Shapes<'a>,
        launch: &Launch<'a>,
    ) -> Option<Self> {
        if !(1..=MAX_CUTS).contains(&self.cuts.len()) {
            return None;
        }
        let ops = kernel.descendants();
        let holders =
            ops.iter().filter(|op| self.cuts.contains(op) && !self.strided.contains_key(op));
        let blocks = holders.chain([&kernel]).flat_map(|op| op.regions());
        let phases = blocks.filter_map(|it| it.entry()).flat_map(|block| self.phases(block));
        let mut kept = Vec::new();
        for phase in phases {
            kept.extend(self.inputs(&phase, launch));
            kept.extend(phase.resumed.into_iter().flat_map(state_of));
        }
        kept.retain(|value| !self.recomputed.contains_key(value));
        // All gangs have their local arrays in one place, so none may outlive a phase.
        if kept.iter().any(|&value| is_local(value)) || ops.iter().any(|&op| leaks_local(op)) {
            return None;
        }
        kept.into_iter().for_each(|value| self.frame.add(self.home(value), shapes));
        self.frame.fits().then_some(self)
    }

    pub(in crate::target::cpu) fn strided_loops(&self) -> HashMap<Op<'a>, Strided> {
        self.strided.clone()
    }

    /// The bytes of stack that the frames of all gangs take.
    pub(in crate::target::cpu) fn bytes(&self) -> u64 {
        self.frame.total_bytes().into()
    }

    pub(super) fn phases(&self, block: Block<'a>) -> Vec<Phase<'a>> {
        let (ops, mut resumed) = (block.ops(), None);
        let pieces = ops.split_inclusive(|op| self.cuts.contains(op));
        let phase = |(&end, ops): (&Op<'a>, &[Op<'a>])| {
            let resumed =
                std::mem::replace(&mut resumed, self.strided.contains_key(&end).then_some(end));
            Phase { resumed, ops: ops.to_vec(), end }
        };
        pieces.filter_map(<[_]>::split_last).map(phase).collect()
    }

    /// The value in whose slot this one lies. A loop's results are its last state.
    pub(super) fn home(&self, value: Value<'a>) -> Value<'a> {
        let is_cut_loop = |op: &Op<'a>| {
            self.cuts.contains(op) && !self.strided.contains_key(op) && !op.is::<scf::If>()
        };
        let Some(looped) = value.defining_op().filter(is_cut_loop) else { return value };
        let mut pairs = looped.results().into_iter().rev().zip(state_of(looped).into_iter().rev());
        pairs.find(|&(result, _)| result == value).map_or(value, |(_, state)| state)
    }

    /// What a phase reads of earlier ones.
    pub(super) fn inputs(&self, phase: &Phase<'a>, launch: &Launch<'a>) -> Vec<Value<'a>> {
        let mut read = free_values(&phase.ops, launch);
        read.extend(phase.resumed.into_iter().flat_map(|op| read_by_rounds(op, launch)));
        read.extend(self.read_at_end(phase.end, launch));
        let (own, mut seen): (HashSet<_>, _) = (phase.results().collect(), HashSet::new());
        read.retain(|value| !own.contains(value) && seen.insert(*value));
        read
    }

    /// What a gang needs to enter a cut, or to leave a region.
    pub(super) fn read_at_end(&self, end: Op<'a>, launch: &Launch<'a>) -> Vec<Value<'a>> {
        if self.strided.contains_key(&end) || launch.hoisted.contains_key(&end) {
            return free_values(&[end], launch);
        }
        let counted = end.parent().filter(|outer| end.is::<scf::Yield>() && outer.is::<scf::For>());
        let counting = counted.map(|it| [arguments(it, 0)[0], it.operand(1), it.operand(2)]);
        end.operands().into_iter().chain(counting.into_iter().flatten()).collect()
    }
}

impl<'a> Phase<'a> {
    pub(super) fn results(&self) -> impl Iterator<Item = Value<'a>> {
        self.resumed.iter().chain(&self.ops).flat_map(|op| op.results())
    }
}

/// The arguments of a loop's body.
pub(super) fn state_of(looped: Op<'_>) -> Vec<Value<'_>> {
    arguments(looped, usize::from(looped.is::<scf::While>()))
}

/// What the rounds of a loop read from outside it.
pub(in crate::target::cpu) fn read_by_rounds<'a>(
    looped: Op<'a>,
    launch: &Launch<'a>,
) -> Vec<Value<'a>> {
    let (mut read, own) = (free_values(&looped.children(), launch), looped.defined_values());
    read.retain(|value| !own.contains(value));
    read.extend(looped.operands().into_iter().take(3).skip(1).filter(|_| looped.is::<scf::For>()));
    read
}

/// What the ops and their bounds read and do not define, each once.
fn free_values<'a>(ops: &[Op<'a>], launch: &Launch<'a>) -> Vec<Value<'a>> {
    let all: Vec<_> = ops.iter().flat_map(|&op| [op].into_iter().chain(op.descendants())).collect();
    let mut seen: HashSet<_> = all.iter().flat_map(|op| op.defined_values()).collect();
    let read = all.iter().flat_map(|op| {
        let hoisted = launch.hoisted.get(op).into_iter().flat_map(|it| &it.bounds);
        let bounds = launch.bounds.get(op).into_iter().flatten().chain(hoisted);
        op.operands().into_iter().chain(bounds.flat_map(Bound::values))
    });
    read.filter(|&value| seen.insert(value)).collect()
}

/// The values on which two threads of a block may disagree. Any load is one, since it may race, and
/// only coroutines could then report the barrier that a gang misses.
fn may_differ<'a>(ops: &[Op<'a>]) -> HashSet<Value<'a>> {
    let is_alike = |op: Op<'a>| {
        is_pure(op)
            || matches!(op.name(), scf::If | scf::For | scf::While)
            || op.is::<BlockId>()
            || op.is::<BlockSize>()
            || op.is::<GridSize>()
    };
    influenced_by(ops.iter().filter(|&&op| !is_alike(op)).flat_map(|op| op.results()).collect())
}

fn cheap_values<'a>(
    kernel: Op<'a>,
    ops: &[Op<'a>],
    shapes: &Shapes<'a>,
) -> HashMap<Value<'a>, usize> {
    let mut sizes: HashMap<_, _> = kernel.defined_values().into_iter().map(|it| (it, 0)).collect();
    for &op in ops.iter().filter(|op| op.result_count() == 1) {
        let computes = is_elementwise(op) && !DIVISIONS.contains(&op.name())
            || is_constant(op)
            || op.is::<Smem>()
            || op.is::<Table>()
            || op.is::<Advance>()
            || op.is::<Slice>()
            || op.is::<Address>();
        if is_position(op) || computes && shapes.get(op.result(0)) != Shape::Varying {
            let before: Option<usize> = op.operands().iter().map(|it| sizes.get(it)).sum();
            let size = before.map(|size| size + 1).filter(|&size| size <= MAX_RECOMPUTED);
            sizes.extend(size.map(|size| (op.result(0), size)));
        }
    }
    sizes
}

fn is_local(value: Value<'_>) -> bool {
    ArrayType::of(value.ty()).is_some_and(|array| array.space == Space::Private)
}

/// Whether the op does more with a local array than index it.
fn leaks_local(op: Op<'_>) -> bool {
    !(op.is::<Load>() || op.is::<Store>() || op.is::<Slice>())
        && op.operands().into_iter().any(is_local)
}
