//! What is checked of every access, whatever its kind.

use std::hash::Hasher;

use oven_abi::plan::{self, Access, Action, Home};
use rustc_hash::FxHasher;

use super::span::Span;
use super::{Checker, Warp};
use crate::faults::Fault;
use crate::history::Step;
use crate::polls::Read;
use crate::{lanes_of, traffic};

impl Checker<'_> {
    /// # Safety
    /// As for [`Checker::probe`].
    pub(super) unsafe fn access(&mut self, probe: usize, access: Access, warp: Warp<'_>) {
        let (time, bytes, mut left) = (self.order.now, access.bytes as usize, warp.lanes);
        let at = |lane| Step { time, probe, thread: warp.thread(lane) };
        if access.action.is_atomic() {
            let sink = (&raw mut *self.sink).expose_provenance() as i64;
            // SAFETY: an atomic access has a word for each lane.
            lanes_of(warp.lanes).for_each(|lane| unsafe { warp.word(lane).write_unaligned(sink) });
        }
        while let Some((span, outside)) = self.next_span(warp, &mut left, bytes) {
            for lane in lanes_of(outside) {
                if span.region == plan::split(plan::NOWHERE).0 {
                    self.faults.note_bad_access(warp.thread(lane));
                } else {
                    self.faults.note(Fault::OutOfBounds.at(at(lane), warp.numbers[lane]));
                }
            }
            if access.decides != 0 {
                // SAFETY: the span's accesses lie within its memory.
                unsafe { self.poll(probe, access, warp, &span, outside) };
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
                    self.faults.note(Fault::Misaligned.at(at(lane), warp.numbers[lane]));
                }
            }
            self.check_divergence(probe, warp, &span);
            if self.launch.measures_traffic && access.is_measured {
                self.measure(probe, access, &span);
            }
            if access.is_deferred || self.copies.may_target(span.region) {
                self.check_copies(probe, access, warp, &span);
            }
            if let Some((shadow, start)) = span.extent.shadow {
                self.memory.shadows[shadow].prepare(access.action, bits | start | bytes);
            }
            // SAFETY: the span's accesses lie within its memory, and the data is of their size.
            unsafe {
                match (access.action, bytes) {
                    (Action::Read, 4) => self.transfer(probe, Action::Read, 4, warp, &span),
                    (Action::Read, _) => self.transfer(probe, Action::Read, bytes, warp, &span),
                    (Action::Write, 4) => self.transfer(probe, Action::Write, 4, warp, &span),
                    (Action::Write, _) => self.transfer(probe, Action::Write, bytes, warp, &span),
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

    /// Reports a thread that has skipped a collective and now accesses shared or global memory.
    fn check_divergence(&mut self, probe: usize, warp: Warp<'_>, span: &Span) {
        if matches!(self.plan.regions[span.region].home, Home::Local | Home::Table) {
            return;
        }
        self.convergence.access_memory(probe, warp.number, span.lanes);
        if let Some((thread, other)) = self.convergence.diverged(warp.number, span.lanes) {
            let at = Step { time: self.order.now, probe, thread };
            self.faults.note(Fault::SkippedCollective.between(at, other, plan::NOWHERE));
        }
    }

    fn measure(&mut self, probe: usize, access: Access, span: &Span) {
        // The hardware makes a wider access in parts, which all cost the same.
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
        self.costs.entry((probe, span.region)).or_default().add(cost);
    }

    /// Tells the polling loops what the span's lanes, and those `outside`, are about to read.
    ///
    /// # Safety
    /// The span's accesses must lie within live memory.
    #[inline(never)]
    unsafe fn poll(
        &mut self,
        probe: usize,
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
        let at = Step { time: self.order.now, probe, thread: warp.thread(first) };
        let read = Read { at, address: warp.numbers[first], is_atomic: access.action.is_atomic() };
        self.polls.read(warp.number, access.decides, read, seen.finish());
    }
}
