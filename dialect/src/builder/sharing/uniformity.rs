//! Shows that all threads reach the barriers for which the program's own gave no proof.

use std::collections::HashMap;

use oven_bridge::ir::{Location, Op};
use oven_bridge::{Diagnostic, Failed};

use crate::Function;
use crate::analysis::{Divergence, References, Uniformity, is_loop};
use crate::builder::Scope;
use crate::ops::{Barrier, WarpBarrier};

/// Refuses the module unless each of these barriers is reached by all threads of its scope or none.
pub(in crate::builder) fn verify_reached<'a>(
    module: Op<'a>,
    unproven: &HashMap<Op<'a>, Scope>,
) -> Result<(), Failed> {
    if unproven.is_empty() {
        return Ok(());
    }
    let references = References::of(module);
    let uniformity = Uniformity::of(module, &references);
    for scope in [Scope::Block, Scope::Warp] {
        let (references, uniformity, summaries) = (&references, &uniformity, HashMap::new());
        let mut walk = Walk { unproven, references, uniformity, scope, summaries };
        for root in Function::all_in(module).filter(|function| function.is_public()) {
            if let Some(barrier) = walk.function(*root)?.unproven
                && !root.is_marked_kernel()
            {
                return Err(refusal(barrier, *root, "only some threads may call this function"));
            }
        }
    }
    Ok(())
}

fn refusal<'a>(barrier: Location<'a>, cause: Op<'a>, why: &str) -> Failed {
    let message = "this reuses shared memory that other threads may still be using, and not all of \
                   them may come here to wait; add a barrier after the last use of the earlier array";
    Diagnostic::new(barrier, message).note(cause.location(), why).error()
}

/// The barriers of one scope in an op or a function, with its callees.
#[derive(Clone, Copy, Default)]
struct Summary<'a> {
    has_barrier: bool,
    unproven: Option<Location<'a>>,
    /// A branch or a loop where some threads may skip a barrier, after which they must not wait.
    skip: Option<Op<'a>>,
}

struct Walk<'w, 'a> {
    unproven: &'w HashMap<Op<'a>, Scope>,
    references: &'w References<'a>,
    uniformity: &'w Uniformity<'a>,
    scope: Scope,
    summaries: HashMap<Op<'a>, Summary<'a>>,
}

impl<'a> Walk<'_, 'a> {
    fn function(&mut self, function: Op<'a>) -> Result<Summary<'a>, Failed> {
        if let Some(&known) = self.summaries.get(&function) {
            return Ok(known);
        }
        let together =
            if self.scope == Scope::Block { Divergence::Uniform } else { Divergence::PerWarp };
        // The outermost loop around the last unproven barrier, whose next round follows all of it.
        let (mut all, mut open_loop) = (Summary::default(), None);
        for op in function.descendants() {
            let own = self.op(op)?;
            if !own.has_barrier {
                continue;
            }
            let parting = op.ancestors().find(|&outer| self.uniformity.decision(outer) > together);
            let around = op.ancestors().filter(|&outer| is_loop(outer)).last();
            if let Some(barrier) = own.unproven {
                if let Some(parting) = parting {
                    return Err(refusal(barrier, parting, "threads may go different ways here"));
                }
                (all.unproven, open_loop) = (own.unproven, around);
            }
            let earlier_skip = all.skip.filter(|_| own.unproven.is_some());
            all.skip = all.skip.or(parting).or(own.skip);
            let next_round_skip = all.skip.filter(|_| around.is_some() && around == open_loop);
            if let Some((barrier, skip)) = all.unproven.zip(earlier_skip.or(next_round_skip)) {
                return Err(refusal(barrier, skip, "some threads may skip a barrier here"));
            }
            all.has_barrier = true;
        }
        self.summaries.insert(function, all);
        Ok(all)
    }

    fn op(&mut self, op: Op<'a>) -> Result<Summary<'a>, Failed> {
        if let Some(callee) = self.references.callee(op) {
            let inner = self.function(callee)?;
            let unproven = inner.unproven.map(|barrier| barrier.called_from(op.location()));
            return Ok(Summary { unproven, ..inner });
        }
        Ok(Summary {
            has_barrier: op.is::<Barrier>()
                || (self.scope == Scope::Warp && op.is::<WarpBarrier>()),
            unproven: (self.unproven.get(&op) == Some(&self.scope)).then(|| op.location()),
            skip: None,
        })
    }
}
