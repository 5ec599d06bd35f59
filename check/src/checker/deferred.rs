//! Follows a warp's asynchronous copies, from their start to their wait.

use oven_abi::plan::{Access, Action};

use super::span::Span;
use super::{Checker, Warp};
use crate::copies::Copy;
use crate::faults::Fault;
use crate::history::Step;
use crate::lanes_of;

impl Checker<'_> {
    pub(super) fn check_copies(
        &mut self,
        probe: usize,
        access: Access,
        warp: Warp<'_>,
        span: &Span,
    ) {
        let (time, region) = (self.order.now, span.region);
        for lane in lanes_of(span.lanes) {
            let (thread, offset) = (warp.thread(lane), span.offsets[lane]);
            let (at, bytes) =
                (Step { time, probe, thread }, offset..offset + access.bytes as usize);
            if let Some((probe, thread)) = self.copies.targeting(region, bytes.clone()) {
                let copy = Step { time, probe, thread };
                self.faults.note(Fault::UnfinishedCopy.between(at, copy, warp.numbers[lane]));
            }
            if access.is_deferred {
                self.copies.start(thread, Copy { probe, region, bytes });
            }
        }
    }

    /// A copy may land as late as its wait, so it is recorded as a write again here. Its conflicts were
    /// reported as they happened.
    pub(super) fn finish_copies(&mut self, pending: u32, warp: Warp<'_>) {
        for lane in lanes_of(warp.lanes) {
            while let Some(copy) = self.copies.finish_one(warp.thread(lane), pending) {
                let Some((shadow, _)) = self.memory.extents[copy.region].shadow else { continue };
                let stamp = self.order.history.stamp(self.order.now, copy.probe, warp.number);
                let write = (Action::Write, stamp + lane as u32, warp.thread(lane));
                self.memory.shadows[shadow].touch(&mut self.order, write, copy.bytes, |_, _| false);
            }
        }
    }
}
