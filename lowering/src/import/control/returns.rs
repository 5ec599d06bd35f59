//! Lifting moves the way to a return behind the loop that it leaves, and so behind that loop's
//! barriers. An `oven.exit` keeps it where it is, and tells barriers not to wait for the thread.

use std::collections::{HashMap, HashSet};

use oven_bridge::ir::{Block, Builder, Ir, Op, Value};
use oven_dialect::Function;
use oven_dialect::analysis::References;
use oven_dialect::ops::{Exit, convergence_scope};
use oven_stock::{Stock, cf, gpu, scf};

/// Turns into an exit each branch of a kernel by which threads pass by a barrier and end.
pub(super) fn exit_in_place<'a>(ir: &'a Ir, kernel: Function<'a>) {
    let Some(module) = kernel.parent().filter(|_| kernel.is_marked_kernel()) else { return };
    let references = References::of(module);
    let helpers = references.reaching(waits);
    let holds_wait = |block: &Block<'a>| {
        let mut ops =
            block.ops().into_iter().flat_map(|op| op.descendants().into_iter().chain([op]));
        ops.any(|op| waits(op) || references.callee(op).is_some_and(|it| helpers.contains(&it)))
    };
    let blocks = kernel.regions()[0].blocks();
    let waiting: HashSet<_> = blocks.iter().copied().filter(holds_wait).collect();
    if waiting.is_empty() {
        return;
    }
    let will_wait = |block| reachable(block).iter().any(|it| waiting.contains(it));
    let ends = blocks.iter().filter_map(|block| block.terminator()?.cast::<cf::CondBranch>());
    let leaves = |branch: cf::CondBranch<'a>| {
        let [first, second] = [0, 1].map(|side| will_wait(branch.successors()[side]));
        (first != second).then_some((branch, usize::from(first)))
    };
    let mut leaving: Vec<_> = ends.filter_map(leaves).collect();
    // The only way out of a loop is its ordinary end.
    let all = leaving.clone();
    leaving.retain(|&(branch, side)| {
        let ahead = reachable(branch.successors()[1 - side]);
        let is_ahead =
            |other: cf::CondBranch<'a>| other.block().is_some_and(|it| ahead.contains(&it));
        !is_ahead(branch) || all.iter().any(|&(other, _)| other != branch && is_ahead(other))
    });
    for (branch, side) in leaving {
        let mut edges = vec![branch.true_dest_operands(), branch.false_dest_operands()];
        let (tail, arguments) = (branch.successors()[side], edges.remove(side));
        let b = Builder::before(*branch);
        let arm = b.if_arms(branch.condition())[side];
        copy_from(arm, tail, arguments);
        Exit::build(arm);
        cf::Branch::build(b, edges.remove(0), branch.successors()[1 - side]);
        ir.erase(*branch);
    }
}

/// Whether the op may wait for other threads.
fn waits(op: Op<'_>) -> bool {
    convergence_scope(op).is_some() || matches!(op.name(), gpu::Barrier | gpu::AllReduce)
}

/// A block and those that may follow it, each after a block that leads to it.
fn reachable(start: Block<'_>) -> Vec<Block<'_>> {
    let (mut found, mut seen, mut next) = (vec![start], HashSet::from([start]), 0);
    while let Some(block) = found.get(next) {
        let successors = block.terminator().map(Op::successors).unwrap_or_default();
        found.extend(successors.into_iter().filter(|&it| seen.insert(it)));
        next += 1;
    }
    found
}

/// Inserts an `scf.execute_region` with a copy of all that runs from a block on.
fn copy_from<'a>(b: Builder<'a>, start: Block<'a>, arguments: Vec<Value<'a>>) {
    let holder = scf::ExecuteRegion::build(b, []);
    let (entry, originals) = (holder.region().add_block(), reachable(start));
    let blocks: HashMap<_, _> =
        originals.iter().map(|&block| (block, holder.region().add_block())).collect();
    cf::Branch::build(Builder::at_end(entry, b.location()), arguments, blocks[&start]);
    let mut values = HashMap::new();
    for block in originals {
        let copy = blocks[&block];
        let argument = |old: Value<'a>| (old, copy.add_argument(old.ty(), old.location()));
        values.extend(block.arguments().into_iter().map(argument));
        for op in block.ops() {
            let b = Builder::at_end(copy, op.location());
            if block.terminator() != Some(op) {
                values.extend(op.results().into_iter().zip(b.clone_op(op).results()));
            } else if op.successors().is_empty() {
                scf::Yield::build(b, []);
            } else {
                let successors = op.successors().into_iter().map(|it| blocks[&it]);
                let branch = b.op(op.name()).operands(op.operands()).attributes(op.attributes());
                branch.successors(successors).build();
            }
        }
    }
    for op in holder.descendants() {
        for (position, old) in op.operands().into_iter().enumerate() {
            values.get(&old).inspect(|&&new| op.set_operand(position, new));
        }
    }
}
