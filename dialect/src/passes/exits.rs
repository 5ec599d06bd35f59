//! Lanes that run in step take the two arms of a branch in either order, and a loop's exits after
//! the loop. So a barrier could come before the last writes of threads that exit ahead of it.

use oven_bridge::Failed;
use oven_bridge::define::{Action, PassDefinition, PassRun};
use oven_bridge::ir::{Builder, Ir, Op};

use super::{CHIP, CPU, device_modules, processor};
use crate::analysis::References;
use crate::ops::{Barrier, Exit, Store, VStore, WarpBarrier, atomic_element, meeting_scope};
use crate::stock::Stock;
use crate::{Chip, DIALECT};

pub(super) static PASS: PassDefinition = PassDefinition {
    name: "oven-order-exits",
    summary: "On AMD and the CPU, finish what an exiting thread writes before the others go on",
    options: &[CHIP, CPU],
    dialect: &DIALECT,
    action: Action::Pass(run),
};

fn run(pass: &mut PassRun<'_>) -> Result<(), Failed> {
    let (ir, processor) = (pass.ir(), processor(pass)?);
    let on_amd = processor.chip().is_some_and(Chip::is_amd);
    for module in device_modules(ir).into_iter().filter(|_| on_amd || processor.is_cpu()) {
        let references = References::of(module);
        let waiting = references.reaching(|op| op.is::<Barrier>() || op.is::<WarpBarrier>());
        for function in references.reachable(waiting) {
            for exit in function.descendants().into_iter().filter(|op| op.is::<Exit>()) {
                if let Some(after) = hoist_last_writes(ir, exit).filter(|_| on_amd) {
                    // LLVM cannot copy a convergent op into both arms, and so join the two branches.
                    after.intrinsic("llvm.amdgcn.wave.barrier", &[], None);
                }
            }
        }
    }
    Ok(())
}

/// Turns `if c { A; exit }` into `if c { A }; if c { exit }`. Returns the place between the two.
fn hoist_last_writes<'a>(ir: &'a Ir, exit: Op<'a>) -> Option<Builder<'a>> {
    let (arm, branch) = (exit.block()?, exit.parent().filter(|parent| parent.name() == "scf.if")?);
    let (ops, end) = (arm.ops(), arm.terminator()?);
    let (before, after) = ops.split_at(ops.iter().position(|&op| op == exit)?);
    let all: Vec<_> =
        before.iter().flat_map(|&op| op.descendants().into_iter().chain([op])).collect();
    let may_write = |op: &Op<'a>| {
        op.is::<Store>()
            || op.is::<VStore>()
            || atomic_element(*op).is_some()
            || op.name() == "func.call"
    };
    if !all.iter().any(may_write) || all.iter().any(|&op| meeting_scope(op).is_some()) {
        return None;
    }

    for (position, value) in end.operands().into_iter().enumerate() {
        end.set_operand(position, Builder::before(end).op("ub.poison").value(value.ty()));
    }
    after[1..after.len() - 1].iter().rev().for_each(|&unreached| ir.erase(unreached));
    let (b, is_first_arm) = (Builder::before(branch), branch.body() == Some(arm));
    let fill = |b: Builder<'a>, is_own: bool| {
        before.iter().filter(|_| is_own).for_each(|&op| b.move_op(op));
        Vec::new()
    };
    b.if_else(branch.operand(0), &[], |b| fill(b, is_first_arm), |b| fill(b, !is_first_arm));
    Some(b)
}
