//! Follows a warp's asynchronous copies, from their start to their wait.

use oven_abi::plan::{Access, Action};

use super::span::Span;
use super::{Checker, Warp};
use crate::copies::Copy;
use crate::history::Moment;
use crate::lanes_of;
use crate::tally::Fault;

impl Checker<'_> {
    pub(super) fn meet_copies(&mut self, site: usize, access: Access, warp: Warp<'_>, span: &Span) {
        let (time, region) = (self.order.now, span.region);
        for lane in lanes_of(span.lanes) {
            let (thread, bytes) =
                (warp.thread(lane), span.offsets[lane]..span.offsets[lane] + access.bytes as usize);
            if let Some((start, owner)) = self.copies.targeting(region, bytes.clone()) {
                let (at, other) =
                    (Moment { time, site, thread }, Moment { time, site: start, thread: owner });
                self.tally.note(Fault::InFlight, at, warp.numbers[lane], Some(other));
            }
            if access.is_deferred {
                self.copies.start(thread, Copy { site, region, bytes });
            }
        }
    }

    /// A copy may land as late as this, so it counts as a write once more. Whatever that conflicts
    /// with has been reported.
    pub(super) fn finish_copies(&mut self, pending: u32, warp: Warp<'_>) {
        for lane in lanes_of(warp.lanes) {
            while let Some(copy) = self.copies.finish_one(warp.thread(lane), pending) {
                let Some((shadow, _)) = self.memory.extents[copy.region].shadow else { continue };
                let stamp = self.order.history.stamp(self.order.now, copy.site, warp.number);
                let write = (Action::Write, stamp + lane as u32, warp.thread(lane));
                self.memory.shadows[shadow].touch(&mut self.order, write, copy.bytes, |_, _| false);
            }
        }
    }
}
