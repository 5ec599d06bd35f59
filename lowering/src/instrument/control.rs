//! The probes that follow a warp through collectives, branches and loops.

use oven_abi::plan::{Collective, Event};
use oven_bridge::ir::{Builder, Op};
use oven_dialect::ops::kinds::Scope;
use oven_dialect::ops::{Barrier, WarpBarrier};

use super::Instrumenter;

impl<'a> Instrumenter<'a> {
    pub(super) fn collective(&mut self, op: Op<'a>, scope: Scope) {
        let is_barrier = op.is::<Barrier>() || op.is::<WarpBarrier>();
        let is_block_wide = scope == Scope::Block;
        let within = is_block_wide.then(|| self.end_around(op)).flatten();
        let collective = Collective { is_block_wide, is_barrier, within };
        self.signal(Builder::before(op), Event::Arrival(collective));
        if is_barrier || is_block_wide {
            self.signal(Builder::after(op), Event::Departure);
        }
    }

    /// The site that follows the branch or the loop around the op.
    fn end_around(&mut self, op: Op<'a>) -> Option<usize> {
        let outer = op.parent().filter(|outer| outer.dialect() == "scf")?;
        if !self.ends.contains_key(&outer) {
            let within = self.end_around(outer);
            self.ends.insert(outer, self.plan.probes.len());
            self.signal(Builder::after(outer), Event::Reconvergence { within });
        }
        Some(self.ends[&outer])
    }

    pub(super) fn polling_loop(&mut self, op: Op<'a>, depth: u32) {
        let Some(test) = op.body() else { return };
        self.signal(Builder::before(op), Event::LoopStart { depth });
        self.signal(Builder::at_start(test, op.location()), Event::Round { depth });
    }
}
