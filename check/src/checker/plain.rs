//! Performs a warp's plain reads and writes, and finds what they conflict with.

use oven_abi::plan::{Action, Event, Home};

use super::span::Span;
use super::{Checker, Warp};
use crate::history::Moment;
use crate::shadow::{Conflict, Pattern};
use crate::tally::Fault;
use crate::{Kind, lanes_of};

impl Checker<'_> {
    /// Makes a plain access.
    ///
    /// # Safety
    /// The span's accesses must lie within live memory, and the warp's data must be of their size.
    #[inline(always)]
    pub(super) unsafe fn transfer(
        &mut self,
        site: usize,
        action: Action,
        bytes: usize,
        warp: Warp<'_>,
        span: &Span,
    ) {
        // SAFETY: the caller vouches for both, and a kernel's data is never in its memory.
        let sides = |lane| unsafe {
            let [memory, data] = [span.pointer(warp, lane), warp.data.add(lane * bytes)];
            [memory, data].map(|start| std::slice::from_raw_parts_mut(start, bytes))
        };
        let is_table = self.plan.regions[span.region].home == Home::Table;
        let perform = |lane| match (action, sides(lane)) {
            (Action::Read, [memory, data]) => data.copy_from_slice(memory),
            (_, [memory, data]) if !is_table => memory.copy_from_slice(data),
            _ => {}
        };
        let Some((shadow, start)) = span.extent.shadow else {
            return lanes_of(span.lanes).for_each(perform);
        };
        let (shadow, time) = (&mut self.memory.shadows[shadow], self.order.now);
        let stamp = self.order.history.stamp(time, site, warp.number);
        if (action, span.lanes) == (Action::Read, u32::MAX) {
            let (reader, pattern) = ((stamp, warp.thread(0)), Pattern::of(&span.offsets, bytes));
            if shadow.read_settled(
                &self.order,
                reader,
                (pattern, &span.offsets),
                start..start + bytes,
            ) {
                // SAFETY: as for `sides`. Memory with a shadow is the same for every thread.
                return unsafe { span.read_all(pattern, bytes, warp.data) };
            }
        }
        for lane in lanes_of(span.lanes) {
            let (thread, offset, mut noted) = (warp.thread(lane), start + span.offsets[lane], None);
            let access = (action, stamp + lane as u32, thread);
            // Out of line, the closure would be built for each lane, although few need it.
            shadow.touch(&mut self.order, access, offset..offset + bytes, #[inline(always)] |order, conflict| {
                let (at, address) = (Moment { time, site, thread }, warp.numbers[lane]);
                // It counts once, however many cells the access covers.
                let mut is_new = |kind: Kind, site: usize| noted.replace((kind, site)) != Some((kind, site));
                let (other, distance) = match conflict {
                    Conflict::With(other, distance) => (order.history.moment(other), distance),
                    Conflict::Unset(cell) => {
                        let counts = is_new(Kind::Uninitialised, site);
                        self.unset.hold(address + (cell - offset) as i64, at, address, counts);
                        return false;
                    }
                };
                let is_same = action == Action::Write
                    && matches!(self.plan.probes[other.site].event, Event::Access(it) if it.action == Action::Write)
                    && { let [memory, data] = sides(lane); memory == data };
                let fault = if is_same { Fault::SameValue } else { Fault::Race(distance) };
                if is_new(fault.kind(), other.site) {
                    self.tally.note(fault, at, address, Some(other));
                }
                is_same
            });
            if action == Action::Write && !self.unset.is_empty() {
                let written = warp.numbers[lane]..warp.numbers[lane] + bytes as i64;
                self.unset.settle(written, thread, &mut self.order, &mut self.tally);
            }
            if action == Action::Write && shadow.has_atomics() {
                (0..bytes)
                    .for_each(|byte| self.order.overwrite(span.pointer(warp, lane).addr() + byte));
            }
            perform(lane);
        }
    }
}
