//! Which threads may be missing where the others meet.

use std::collections::HashMap;

use oven_bridge::ir::Op;

use super::References;
use super::divergence::{Divergence, Spread};
use super::pointers::is_loop;
use crate::Function;
use crate::ops::{Exit, meeting_scope};

/// For each op at which threads meet: the smallest units of which some may have exited or gone
/// another way. With `Blocks`, everyone is there.
pub(crate) fn absences<'a>(
    module: Op<'a>,
    references: &References<'a>,
    divergence: &Divergence<'a>,
) -> HashMap<Op<'a>, Spread> {
    let exiting = references.reaching(|op| op.is::<Exit>());
    let on_entry = |root: Function<'a>| {
        (*root, if root.is_marked_kernel() { Spread::Blocks } else { Spread::Threads })
    };
    let mut pending: Vec<_> =
        Function::all_in(module).filter(|f| f.is_public()).map(on_entry).collect();
    let mut absences = HashMap::new();
    while let Some((function, mut gone)) = pending.pop() {
        if absences.get(&function).is_some_and(|&known| known >= gone) {
            continue;
        }
        absences.insert(function, gone);
        let ops = function.descendants();

        // An exit in a loop comes before all of the next round.
        let mut departures = HashMap::new();
        for &op in &ops {
            let spread = match references.callee(op) {
                Some(callee) if exiting.contains(&callee) => Spread::Threads,
                _ if op.is::<Exit>() => divergence.control(op),
                _ => continue,
            };
            let start = op.ancestors().filter(|&outer| is_loop(outer)).last().unwrap_or(op);
            let known = departures.entry(start).or_insert(spread);
            *known = spread.max(*known);
        }
        for op in ops {
            gone = gone.max(departures.get(&op).copied().unwrap_or_default());
            if let Some(callee) = references.callee(op) {
                pending.push((callee, gone.max(divergence.control(op))));
            } else if meeting_scope(op).is_some() {
                absences.insert(op, gone.max(divergence.control(op)));
            }
        }
    }
    absences
}
