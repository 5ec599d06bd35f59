//! Records the atomic accesses that a warp has made, and finds what they conflict with.

use oven_abi::plan::{Action, Event};

use super::{Checker, Warp};
use crate::faults::Fault;
use crate::happens_before::Distance;
use crate::history::Step;
use crate::lanes_of;
use crate::shadow::Conflict;

impl Checker<'_> {
    /// # Safety
    /// The warp's data must be 64-bit words.
    pub(super) unsafe fn atomic_done(&mut self, probe: usize, warp: Warp<'_>) {
        let Event::Access(access) = self.plan.probes[probe].event else { return };
        let (bytes, mut left) = (access.bytes as usize, warp.lanes);
        while let Some((span, _)) = self.next_span(warp, &mut left, bytes) {
            let Some((shadow, start)) = span.extent.shadow else { continue };
            let shadow = &mut self.memory.shadows[shadow];
            for lane in lanes_of(span.lanes) {
                let (thread, address) = (warp.thread(lane), span.pointer(warp, lane).addr());
                let (time, offset) = (self.order.now, start + span.offsets[lane]);
                let at = Step { time, probe, thread };
                match access.action {
                    Action::AtomicWrite => self.order.overwrite(address),
                    _ => self.order.atomic_read(thread, address, access),
                }
                if access.is_wait && access.action == Action::AtomicRead {
                    let writer = shadow.atomic_writer(offset);
                    if matches!(
                        self.order.distance(writer, thread, true),
                        Distance::SameWarp | Distance::SameBlock
                    ) {
                        let other = self.order.history.step(writer);
                        self.faults.note(Fault::SpinOnOwnBlock.between(
                            at,
                            other,
                            warp.numbers[lane],
                        ));
                    }
                }
                let stamp = self.order.history.stamp(time, probe, warp.number) + lane as u32;
                shadow.touch(
                    &mut self.order,
                    (access.action, stamp, thread),
                    offset..offset + bytes,
                    |order, conflict| {
                        let number = warp.numbers[lane];
                        match conflict {
                            Conflict::Uninitialised(cell) => {
                                let within = cell - offset;
                                self.uninitialised.hold(
                                    number + within as i64,
                                    at,
                                    number,
                                    within == 0,
                                );
                            }
                            Conflict::With(other, distance) => {
                                let other = order.history.step(other);
                                self.faults.note(Fault::Race(distance).between(at, other, number));
                            }
                        }
                        false
                    },
                );
                // SAFETY: the caller vouches for the data.
                if unsafe { warp.word(lane).read_unaligned() } != 0 {
                    self.order.atomic_write(thread, address, access);
                }
            }
        }
    }
}
