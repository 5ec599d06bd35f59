//! Performs a warp's plain reads and writes, and finds what they conflict with.

use oven_abi::plan::{Action, Event, Home};

use super::span::Span;
use super::{Checker, Warp};
use crate::faults::Fault;
use crate::history::Step;
use crate::shadow::{Conflict, Pattern};
use crate::{Kind, lanes_of};

impl Checker<'_> {
    /// Makes a plain access.
    ///
    /// # Safety
    /// The span's accesses must lie within live memory, and the warp's data must be of their size.
    #[inline(always)]
    pub(super) unsafe fn transfer(
        &mut self,
        probe: usize,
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
        let stamp = self.order.history.stamp(time, probe, warp.number);
        if (action, span.lanes) == (Action::Read, u32::MAX) {
            let (reader, pattern) = ((stamp, warp.thread(0)), Pattern::of(&span.offsets, bytes));
            if shadow.read_fast(&self.order, reader, (pattern, &span.offsets), start..start + bytes)
            {
                // SAFETY: as for `sides`. Memory with a shadow is the same for every thread.
                return unsafe { span.read_all(pattern, bytes, warp.data) };
            }
        }
        for lane in lanes_of(span.lanes) {
            let (thread, offset, mut noted) = (warp.thread(lane), start + span.offsets[lane], None);
            let access = (action, stamp + lane as u32, thread);
            // Out of line, the closure would be built for each lane, although few need it.
            shadow.touch(&mut self.order, access, offset..offset + bytes, #[inline(always)] |order, conflict| {
                let (at, address) = (Step { time, probe, thread }, warp.numbers[lane]);
                // It counts once, however many cells the access covers.
                let mut is_new = |kind: Kind, probe: usize| noted.replace((kind, probe)) != Some((kind, probe));
                let (other, distance) = match conflict {
                    Conflict::With(other, distance) => (order.history.step(other), distance),
                    Conflict::Uninitialised(cell) => {
                        let counts = is_new(Kind::Uninitialised, probe);
                        self.uninitialised.hold(address + (cell - offset) as i64, at, address, counts);
                        return false;
                    }
                };
                let is_same = action == Action::Write
                    && matches!(self.plan.probes[other.probe].event, Event::Access(it) if it.action == Action::Write)
                    && { let [memory, data] = sides(lane); memory == data };
                let fault = if is_same { Fault::SameValue } else { Fault::Race(distance) };
                if is_new(fault.kind(), other.probe) {
                    self.faults.note(fault.between(at, other, address));
                }
                is_same
            });
            if action == Action::Write && !self.uninitialised.is_empty() {
                let written = warp.numbers[lane]..warp.numbers[lane] + bytes as i64;
                self.uninitialised.resolve(written, thread, &mut self.order, &mut self.faults);
            }
            if action == Action::Write && shadow.has_atomics() {
                (0..bytes)
                    .for_each(|byte| self.order.overwrite(span.pointer(warp, lane).addr() + byte));
            }
            perform(lane);
        }
    }
}
