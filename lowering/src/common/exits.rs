//! Lanes that run in step take the two arms of a branch in either order, and a loop's exits after
//! the loop. So a barrier could come before the last writes of the threads that it does not wait for.

use std::collections::HashSet;

use oven_bridge::Failed;
use oven_bridge::define::{Action, PassDefinition, PassRun};
use oven_bridge::ir::{Block, Builder, Ir, Op, Value};
use oven_dialect::DIALECT;
use oven_dialect::analysis::{Divergence, References, Uniformity};
use oven_dialect::ops::kinds::Scope;
use oven_dialect::ops::{
    Barrier, Exit, Store, VStore, WarpBarrier, atomic_element, convergence_scope,
};
use oven_stock::arith::CmpIPredicate;
use oven_stock::{Stock, llvm, scf, ub};

use super::device_modules;
use super::globals::{GLOBAL_ADDRESS_SPACE, Global, Globals};
use crate::target::{CHIP, CPU, Processor, Scheduling};

pub(crate) static PASS: PassDefinition = PassDefinition {
    name: "oven-order-exits",
    summary: "On AMD and the CPU, finish what an exiting thread writes before the others go on",
    options: &[CHIP, CPU],
    dialect: &DIALECT,
    action: Action::Pass(run),
};

fn run(pass: &mut PassRun<'_>) -> Result<(), Failed> {
    let (ir, scheduling) = (pass.ir(), Processor::of(pass)?.target().scheduling());
    if matches!(scheduling, Scheduling::Independent) {
        return Ok(());
    }
    for module in device_modules(ir) {
        let mut zero = None;
        for arm in leaving_arms(module) {
            match scheduling {
                Scheduling::Lockstep { separate } => separate(hoist(ir, arm, None)),
                // No portable op keeps the branches apart, so LLVM must not know that their
                // conditions are the same.
                _ => _ = hoist(ir, arm, Some(zero.get_or_insert_with(|| constant_zero(module)))),
            }
        }
    }
    Ok(())
}

fn constant_zero(module: Op<'_>) -> Global<'_> {
    let context = module.context();
    let word = context.integer_type(32);
    let zero = Globals::new(module).add("__oven_zero", word, GLOBAL_ADDRESS_SPACE, "internal");
    zero.initialise(context.integer(32, 0));
    zero
}

/// A truth value that no optimiser can foresee, as it comes from a volatile load.
fn opaque<'a>(b: Builder<'a>, truth: bool, zero: &Global<'a>) -> Value<'a> {
    let load = llvm::Load::build(b, zero.address(b), b.context().integer_type(32));
    let word = load.with_alignment(4).with_volatile().result();
    b.cmpi(if truth { CmpIPredicate::Eq } else { CmpIPredicate::Ne }, word, b.i32(0))
}

/// The arms that write, whose threads exit or else pass by a barrier in the other arm. Inner ones come
/// first.
fn leaving_arms(module: Op<'_>) -> Vec<Block<'_>> {
    let references = References::of(module);
    let is_barrier = |op: Op<'_>| op.is::<Barrier>() || op.is::<WarpBarrier>();
    let is_block_wide = |op: Op<'_>| convergence_scope(op) == Some(Scope::Block);
    let is_write =
        |op: Op<'_>| op.is::<Store>() || op.is::<VStore>() || atomic_element(op).is_some();
    let [barriers, block_wide, writes] =
        [is_barrier, is_block_wide, is_write].map(|test| (test, references.reaching(test)));
    if barriers.1.is_empty() {
        return Vec::new();
    }
    let uniformity = Uniformity::of(module, &references);
    let mut branches: Vec<_> =
        references.reachable(barriers.1.clone()).into_iter().flat_map(Op::descendants).collect();
    branches.retain(|&op| op.is::<scf::If>() && uniformity.decision(op) > Divergence::Uniform);

    let mut arms = Vec::new();
    for branch in branches.into_iter().rev() {
        let both: Vec<_> =
            branch.regions().into_iter().filter_map(|region| region.entry()).collect();
        let holds = |arm: usize, (test, functions): &(fn(Op<'_>) -> bool, HashSet<Op<'_>>)| {
            let ops = both.get(arm).into_iter().flat_map(|arm| arm.ops());
            let mut all = ops.flat_map(|op| op.descendants().into_iter().chain([op]));
            all.any(|op| {
                test(op) || references.callee(op).is_some_and(|callee| functions.contains(&callee))
            })
        };
        let leaves = |&arm: &usize| {
            let exits = both[arm].ops().iter().any(|op| op.is::<Exit>());
            (exits || holds(1 - arm, &barriers) && !holds(arm, &barriers))
                && holds(arm, &writes)
                && !holds(arm, &block_wide)
        };
        arms.extend((0..both.len()).filter(leaves).map(|arm| both[arm]));
    }
    arms
}

/// Moves all that an arm does before it exits or ends into a branch of its own, just ahead. Returns
/// the place between the two. With `zero`, the arm's threads derive the second condition from that.
fn hoist<'a>(ir: &'a Ir, arm: Block<'a>, zero: Option<&Global<'a>>) -> Builder<'a> {
    let (branch, mut ops) = (arm.parent().expect("an arm is in a branch"), arm.ops());
    let end = ops.pop().expect("an arm has a terminator");
    let poison = |b: Builder<'a>| -> Vec<Value<'a>> {
        branch
            .results()
            .into_iter()
            .map(|result| ub::Poison::build(b, result.ty()).result())
            .collect()
    };
    let pass_on = |values: Vec<Value<'a>>| {
        values.into_iter().enumerate().for_each(|(i, x)| end.set_operand(i, x))
    };
    let (b, is_first_arm) = (Builder::before(branch), branch.body() == Some(arm));
    if let Some(exit) = ops.iter().position(|op| op.is::<Exit>()) {
        pass_on(poison(b));
        ops.drain(exit..).skip(1).rev().for_each(|unreached| ir.erase(unreached));
    }
    let condition = branch.operand(0);
    let fill = |b: Builder<'a>, truth: bool| {
        let is_own = truth == is_first_arm;
        ops.iter().filter(|_| is_own).for_each(|&op| b.move_op(op));
        let mut values = if is_own { end.operands() } else { poison(b) };
        values.extend(zero.map(|zero| if is_own { opaque(b, truth, zero) } else { condition }));
        values
    };
    let results = branch.results().into_iter().chain(zero.map(|_| condition));
    let types: Vec<_> = results.map(Value::ty).collect();
    let mut values = b.if_else(condition, &types, |b| fill(b, true), |b| fill(b, false));
    if let Some(hidden) = values.pop_if(|_| zero.is_some()) {
        branch.set_operand(0, hidden);
    }
    pass_on(values);
    b
}
