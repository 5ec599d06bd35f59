//! What is checked of every access, whatever its kind.

use std::hash::Hasher;

use oven_abi::plan::{self, Access, Action, Home};
use rustc_hash::FxHasher;

use super::span::Span;
use super::{Checker, Warp};
use crate::history::Moment;
use crate::polls::Read;
use crate::tally::Fault;
use crate::{lanes_of, traffic};

impl Checker<'_> {
    /// # Safety
    /// As for [`Checker::probe`].
    pub(super) unsafe fn access(&mut self, site: usize, access: Access, warp: Warp<'_>) {
        let (time, bytes, mut left) = (self.order.now, access.bytes as usize, warp.lanes);
        let at = |lane| Moment { time, site, thread: warp.thread(lane) };
        if access.action.is_atomic() {
            let sink = (&raw mut *self.sink).expose_provenance() as i64;
            // SAFETY: an atomic access has a word for each lane.
            lanes_of(warp.lanes).for_each(|lane| unsafe { warp.word(lane).write_unaligned(sink) });
        }
        while let Some((span, outside)) = self.next_span(warp, &mut left, bytes) {
            for lane in lanes_of(outside) {
                if span.region == plan::split(plan::NOWHERE).0 {
                    self.tally.stray(warp.thread(lane));
                } else {
                    self.tally.note(Fault::Outside, at(lane), warp.numbers[lane], None);
                }
            }
            if access.decides != 0 {
                // SAFETY: the span's accesses lie within its memory.
                unsafe { self.poll(site, access, warp, &span, outside) };
            }
            if span.lanes == 0 {
                continue;
            }
            let bits = span.offset_bits();
            let is_misaligned = |address: usize| address & (access.alignment as usize - 1) != 0;
            if is_misaligned(bits | span.extent.start.addr()) {
                for lane in lanes_of(span.lanes)
                    .filter(|&lane| is_misaligned(span.pointer(warp, lane).addr()))
                {
                    self.tally.note(Fault::Misaligned, at(lane), warp.numbers[lane], None);
                }
            }
            self.note_truants(site, warp, &span);
            if self.launch.measures_traffic && access.is_measured {
                self.measure(site, access, &span);
            }
            if access.is_deferred || self.copies.may_target(span.region) {
                self.meet_copies(site, access, warp, &span);
            }
            if let Some((shadow, start)) = span.extent.shadow {
                self.memory.shadows[shadow].prepare(access.action, bits | start | bytes);
            }
            // SAFETY: the span's accesses lie within its memory, and the data is of their size.
            unsafe {
                match (access.action, bytes) {
                    (Action::Read, 4) => self.transfer(site, Action::Read, 4, warp, &span),
                    (Action::Read, _) => self.transfer(site, Action::Read, bytes, warp, &span),
                    (Action::Write, 4) => self.transfer(site, Action::Write, 4, warp, &span),
                    (Action::Write, _) => self.transfer(site, Action::Write, bytes, warp, &span),
                    _ => lanes_of(span.lanes)
                        .filter(|&lane| !is_misaligned(span.pointer(warp, lane).addr()))
                        .for_each(|lane| {
                            warp.word(lane).write_unaligned(
                                span.pointer(warp, lane).expose_provenance() as i64,
                            );
                        }),
                }
            }
        }
    }

    /// A thread that has missed a meeting had not ended, if it goes on to use memory that others can see.
    fn note_truants(&mut self, site: usize, warp: Warp<'_>, span: &Span) {
        if matches!(self.plan.regions[span.region].home, Home::Local | Home::Table) {
            return;
        }
        self.meetings.use_memory(site, warp.number, span.lanes);
        if let Some((thread, (there, missed))) = self.meetings.truant(warp.number, span.lanes) {
            let time = self.order.now;
            let other = Moment { time, site: missed, thread: there };
            self.tally.note(
                Fault::Missed,
                Moment { time, site, thread },
                plan::NOWHERE,
                Some(other),
            );
        }
    }

    fn measure(&mut self, site: usize, access: Access, span: &Span) {
        // The hardware makes a wider access in pieces, which all cost the same.
        let (offsets, bytes) = (&span.offsets, access.alignment as usize);
        let region = &self.plan.regions[span.region];
        let cost = match region.home {
            _ if access.action.is_atomic() => return,
            Home::Shared => {
                traffic::in_shared_memory(&traffic::on_gpu(region, offsets), span.lanes, bytes)
            }
            Home::Argument { .. } => {
                traffic::in_global_memory(offsets, span.lanes, access.bytes as usize)
            }
            Home::Local | Home::Table => return,
        };
        self.costs.entry((site, span.region)).or_default().add(cost);
    }

    /// Tells the polling loops what the span's lanes, and those `outside`, are about to read.
    ///
    /// # Safety
    /// The span's accesses must lie within live memory.
    #[inline(never)]
    unsafe fn poll(
        &mut self,
        site: usize,
        access: Access,
        warp: Warp<'_>,
        span: &Span,
        outside: u32,
    ) {
        let Some(first) = lanes_of(span.lanes | outside).next() else { return };
        let mut seen = FxHasher::default();
        seen.write_u32(span.lanes);
        for lane in lanes_of(span.lanes) {
            seen.write_i64(warp.numbers[lane]);
            // SAFETY: the caller vouches for the memory.
            seen.write(unsafe {
                std::slice::from_raw_parts(span.pointer(warp, lane), access.bytes as usize)
            });
        }
        let at = Moment { time: self.order.now, site, thread: warp.thread(first) };
        let read = Read { at, address: warp.numbers[first], is_atomic: access.action.is_atomic() };
        self.polls.read(warp.number, access.decides, read, seen.finish());
    }
}
