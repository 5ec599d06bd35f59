//! Which threads may be missing at a convergent op.

use std::collections::HashMap;

use oven_bridge::ir::Op;

use super::References;
use super::pointers::is_loop;
use super::uniformity::{Divergence, Uniformity};
use crate::Function;
use crate::ops::{Exit, convergence_scope};

/// For each convergent op, how its threads may disagree on reaching it, because some have exited or
/// gone another way.
pub fn convergence<'a>(
    module: Op<'a>,
    references: &References<'a>,
    uniformity: &Uniformity<'a>,
) -> HashMap<Op<'a>, Divergence> {
    let exiting = references.reaching(|op| op.is::<Exit>());
    let on_entry = |root: Function<'a>| {
        (*root, if root.is_marked_kernel() { Divergence::Uniform } else { Divergence::PerThread })
    };
    let mut pending: Vec<_> =
        Function::all_in(module).filter(|f| f.is_public()).map(on_entry).collect();
    let mut convergence = HashMap::new();
    while let Some((function, mut gone)) = pending.pop() {
        if convergence.get(&function).is_some_and(|&known| known >= gone) {
            continue;
        }
        convergence.insert(function, gone);
        let ops = function.descendants();

        // An exit in a loop comes before all of the next round.
        let mut departures = HashMap::new();
        for &op in &ops {
            let divergence = match references.callee(op) {
                Some(callee) if exiting.contains(&callee) => Divergence::PerThread,
                _ if op.is::<Exit>() => uniformity.control(op),
                _ => continue,
            };
            let start = op.ancestors().filter(|&outer| is_loop(outer)).last().unwrap_or(op);
            let known = departures.entry(start).or_insert(divergence);
            *known = divergence.max(*known);
        }
        for op in ops {
            gone = gone.max(departures.get(&op).copied().unwrap_or_default());
            if let Some(callee) = references.callee(op) {
                pending.push((callee, gone.max(uniformity.control(op))));
            } else if convergence_scope(op).is_some() {
                convergence.insert(op, gone.max(uniformity.control(op)));
            }
        }
    }
    convergence
}
