//! Drops the checks of indices that guards, loops and the launch settle, and asserts the others.

mod linear;
mod prover;
mod values;

use std::collections::{HashMap, HashSet};

use oven_abi::Assumption;
use oven_bridge::define::{Action, PassDefinition};
use oven_bridge::ir::{Builder, Ir, Op};
use oven_dialect::analysis::References;
use oven_dialect::ops::{Assume, CheckBounds, Exit, InBounds, is_about_bounds};
use oven_dialect::{DIALECT, Function};
use oven_stock::arith::CmpIPredicate;
use oven_stock::{Stock, cf, func, scf};

use crate::common::device_modules;
use crate::common::inline::erase_unused;
use prover::Assumable;
use values::Values;

pub(crate) static PASS: PassDefinition = PassDefinition {
    name: "oven-settle-bounds",
    summary: "Turn the checks of indices that cannot be proved into assertions",
    options: &[],
    dialect: &DIALECT,
    action: Action::Pass(|pass| {
        settle_bounds(pass.ir(), false);
        Ok(())
    }),
};

/// A helper's checks are settled by its caller's guards, if it adds no more ops than this.
const MAX_INLINED_OPS: usize = 20_000;

/// Gives what each kernel then assumes of its launches, by its name. That is nothing unless allowed.
pub fn settle_bounds(ir: &Ir, may_assume: bool) -> HashMap<String, Vec<Assumption>> {
    let mut assumptions = HashMap::new();
    for module in device_modules(ir) {
        if !module.descendants().into_iter().any(is_about_bounds) {
            continue;
        }
        inline_helpers(ir, module);
        for function in Function::all_in(module) {
            let mut values = Values::of(function, may_assume);
            walk_regions(ir, *function, &mut values);
            assumptions.insert(function.symbol().into(), values.prover.into_assumptions());
        }
    }
    assumptions
}

fn inline_helpers<'a>(ir: &'a Ir, module: Op<'a>) {
    let references = References::of(module);
    let mut helpers: HashSet<_> = references.reaching(is_about_bounds);
    helpers.retain(|it| it.is::<func::Func>() && it.regions()[0].blocks().len() == 1);
    let sizes: HashMap<_, _> = helpers.iter().map(|&it| (it, it.descendants().len())).collect();
    for kernel in Function::kernels_in(module) {
        let (mut pending, size) = (kernel.descendants(), |_, callee| sizes.get(&callee).copied());
        if references.inlined_weight(pending.clone(), &size, &mut HashMap::new()) > MAX_INLINED_OPS
        {
            continue;
        }
        while let Some(call) = pending.pop() {
            let callee = references.callee(call).filter(|callee| helpers.contains(callee));
            let Some(callee) = callee.filter(|_| call.is::<func::Call>()) else { continue };
            let copy = Builder::before(callee).clone_op(callee);
            let parameters = copy.defined_values().into_iter();
            parameters.zip(call.operands()).for_each(|(own, given)| own.replace_uses(given));
            let mut body = copy.children();
            let results = body.pop().expect("a block has a terminator").operands();
            pending.extend(copy.descendants());
            body.into_iter().for_each(|op| Builder::before(call).move_op(op));
            ir.replace(call, results);
            ir.erase(copy);
        }
    }
    erase_unused(ir, module, &helpers);
}

fn walk_regions<'a>(ir: &'a Ir, op: Op<'a>, values: &mut Values<'a>) {
    let condition = op.cast().map(scf::If::condition);
    let mut leaves = None;
    for (arm, region) in op.regions().into_iter().enumerate() {
        for ops in region.blocks().into_iter().map(|block| block.ops()) {
            leaves = leaves.or(ops.iter().any(|op| op.is::<Exit>()).then_some(arm));
            values.in_scope(|values| {
                condition.inspect(|&condition| values.learn(condition, arm == 0));
                ops.into_iter().for_each(|op| walk(ir, op, values));
            });
        }
    }
    if let Some((condition, arm)) = condition.zip(leaves) {
        values.learn(condition, arm != 0);
    }
}

fn walk<'a>(ir: &'a Ir, op: Op<'a>, values: &mut Values<'a>) {
    if op.is::<Assume>() || op.is::<cf::Assert>() {
        values.learn(op.operand(0), true);
    }
    if !is_about_bounds(op) {
        return walk_regions(ir, op, values);
    }
    let (b, is_check, mut tests) = (Builder::before(op), op.is::<CheckBounds>(), Vec::new());
    for pair in op.operands().chunks_exact(2) {
        // A mere test is often meant to fail, at the ragged end of an array.
        let goals = values.inside(pair[0], pair[1]);
        let allowed = if is_check { Assumable::Anything } else { Assumable::OrderOfLengths };
        if !values.prover.prove_assuming(allowed, goals.clone()) {
            tests.push(b.cmpi(CmpIPredicate::Ult, pair[0], pair[1]));
            goals.into_iter().filter(|_| is_check).for_each(|fact| values.prover.learn(fact));
        }
    }
    let all = tests.into_iter().reduce(|x, y| b.andi(x, y));
    if let Some((check, all)) = op.cast::<CheckBounds>().zip(all) {
        cf::Assert::build(b, all, &check.message());
    }
    let holds = |test: InBounds<'a>| all.unwrap_or_else(|| b.integer(test.holds().ty(), 1));
    ir.replace(op, op.cast().map(holds));
}
