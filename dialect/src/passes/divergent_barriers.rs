use std::collections::{HashMap, HashSet};

use oven_bridge::define::{Action, PassDefinition, PassRun};
use oven_bridge::ir::Op;
use oven_bridge::{Diagnostic, Failed};

use super::device_modules;
use crate::DIALECT;
use crate::analysis::{Divergence, References, Spread, is_unanimous};
use crate::ops::kinds::Scope;
use crate::ops::{Barrier, Exit, meeting_scope};

pub(super) static PASS: PassDefinition = PassDefinition {
    name: "oven-warn-divergent-barriers",
    summary: "Warn where reaching a barrier or a block operation plainly depends on the thread's position",
    options: &[],
    dialect: &DIALECT,
    action: Action::Pass(run),
};

fn waits_for_block(op: Op<'_>) -> bool {
    meeting_scope(op) == Some(Scope::Block)
}

fn run(pass: &mut PassRun<'_>) -> Result<(), Failed> {
    for scope in device_modules(pass.ir()).into_iter().chain([pass.ir().root()]) {
        let references = References::of(scope);
        let waiting = references.reaching(waits_for_block);
        if waiting.is_empty() {
            continue;
        }
        let (divergence, mut warned) =
            (Divergence::by_position(scope, &references), HashSet::new());
        let mut unanimous = HashMap::new();
        let functions = scope.children().into_iter().filter(|function| waiting.contains(function));
        for op in functions.flat_map(Op::descendants) {
            let what = match references.callee(op) {
                Some(callee) if waiting.contains(&callee) => {
                    "this call, which waits for the block,"
                }
                _ if op.is::<Barrier>() => "this barrier",
                _ if waits_for_block(op) => "this block operation",
                _ => continue,
            };
            let mut deciding =
                op.ancestors().filter(|&outer| divergence.decision(outer) > Spread::Blocks);
            let splitting = deciding.find(|&outer| {
                let shape = divergence.block_shape(outer);
                let agrees = || shape.is_some_and(|it| is_unanimous(outer, it, &references));
                !other_arm_exits(outer, op) && !*unanimous.entry(outer).or_insert_with(agrees)
            });
            if let Some(outer) = splitting.filter(|&outer| warned.insert(outer.location())) {
                let message = format!(
                    "whether a thread reaches {what} depends on its position; all that have not returned must"
                );
                let note = if outer.name() == "scf.if" {
                    "threads may disagree on this condition"
                } else {
                    "threads may make different numbers of rounds here"
                };
                Diagnostic::new(op.location(), message).note(outer.location(), note).warning();
            }
        }
    }
    Ok(())
}

fn other_arm_exits<'a>(branch: Op<'a>, op: Op<'a>) -> bool {
    let own: Vec<_> = [op].into_iter().chain(op.ancestors()).filter_map(Op::block).collect();
    let mut arms = branch.regions().into_iter().filter_map(|region| region.entry());
    branch.name() == "scf.if"
        && arms.any(|arm| !own.contains(&arm) && arm.ops().iter().any(|op| op.is::<Exit>()))
}
