//! Which reads are spins.

use std::collections::HashSet;

use oven_bridge::ir::{Op, Value};

use super::divergence::influenced;
use super::is_loop;
use crate::ops::Exit;

/// Whether the op is in a loop that only a change of memory can end, with the same `address` in each
/// round: nothing that the loop computes from round to round bears on its end or on the address.
pub(crate) fn is_wait<'a>(op: Op<'a>, address: &[Value<'a>]) -> bool {
    let Some(looped) = op.ancestors().find(|&outer| is_loop(outer)) else { return false };
    let Some(test) =
        looped.body().and_then(|test| test.terminator()).filter(|_| looped.name() == "scf.while")
    else {
        return false;
    };
    let inside: HashSet<_> = looped.descendants().into_iter().collect();
    let downstream = |mut pending: Vec<Value<'a>>| {
        let mut found = HashSet::new();
        while let Some(value) = pending.pop() {
            let uses = value.uses().into_iter().filter(|(user, _)| inside.contains(user));
            if found.insert(value) {
                pending.extend(uses.flat_map(|(user, position)| influenced(user, position)));
            }
        }
        found
    };
    let state = downstream(looped.defined_values());
    let advances = |op: &&Op<'a>| {
        let is_arithmetic =
            matches!(op.dialect(), "arith" | "math" | "oven") && op.name() != "arith.select";
        let is_number = |value: &Value<'a>| value.ty().integer_bits() != Some(1);
        is_arithmetic
            && op.results().iter().any(is_number)
            && op.operands().iter().any(|x| state.contains(x))
    };
    let progress = downstream(inside.iter().filter(advances).flat_map(|op| op.results()).collect());

    let exits = inside.iter().filter(|op| op.is::<Exit>());
    let guards = exits
        .flat_map(|exit| exit.ancestors())
        .filter(|op| op.name() == "scf.if" && inside.contains(op));
    let mut deciders = guards.chain([test]).map(|op| op.operand(0));
    !deciders.any(|value| progress.contains(&value))
        && !address.iter().any(|value| state.contains(value))
}
