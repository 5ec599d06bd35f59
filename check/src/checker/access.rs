//! Checks and performs a warp's accesses.

use std::hash::Hasher;

use rustc_hash::FxHasher;

use super::{Checker, Warp};
use crate::copies::Copy;
use crate::history::Moment;
use crate::memory::Extent;
use crate::order::Distance;
use crate::plan::{self, Access, Action, Event, Home};
use crate::polls::Read;
use crate::shadow::{Conflict, Pattern};
use crate::tally::Fault;
use crate::{Kind, LANES, lanes_of, traffic};

/// The lanes of a warp whose accesses lie within one region.
struct Span {
    region: usize,
    extent: Extent,
    lanes: u32,
    offsets: [usize; LANES],
}

impl Span {
    /// The bits that any lane's offset has.
    fn offset_bits(&self) -> usize {
        match self.lanes {
            u32::MAX => self.offsets.iter().fold(0, |bits, offset| bits | offset),
            lanes => lanes_of(lanes).fold(0, |bits, lane| bits | self.offsets[lane]),
        }
    }

    /// # Safety
    /// Every lane must be within memory that the threads share, and have `bytes` of `data`.
    #[inline(always)]
    unsafe fn read_all(&self, pattern: Pattern, bytes: usize, data: *mut u8) {
        let (start, first) = (self.extent.start, self.offsets[0]);
        // SAFETY: the caller vouches for both sides, and a kernel's data is never in its memory.
        unsafe {
            let data = std::slice::from_raw_parts_mut(data, LANES * bytes);
            let memory = |offset, bytes| std::slice::from_raw_parts(start.add(offset), bytes);
            match pattern {
                Pattern::Consecutive => data.copy_from_slice(memory(first, LANES * bytes)),
                _ => data
                    .chunks_exact_mut(bytes)
                    .zip(&self.offsets)
                    .for_each(|(lane, &offset)| lane.copy_from_slice(memory(offset, bytes))),
            }
        }
    }

    fn pointer(&self, warp: Warp<'_>, lane: usize) -> *mut u8 {
        self.extent
            .start
            .wrapping_add(warp.thread(lane) * self.extent.thread_stride + self.offsets[lane])
    }
}

impl Checker<'_> {
    /// Takes from `left` the lanes that address the same region as its first. Also gives those of them
    /// that are out of bounds.
    #[inline(always)]
    fn next_span(&self, warp: Warp<'_>, left: &mut u32, bytes: usize) -> Option<(Span, u32)> {
        let region = plan::split(warp.numbers[lanes_of(*left).next()?]).0;
        let nothing =
            Extent { start: std::ptr::null_mut(), bytes: 0, thread_stride: 0, shadow: None };
        let extent = self.memory.extents.get(region).copied().unwrap_or(nothing);
        let (start, room) = (plan::start_of(region), (extent.bytes + 1).saturating_sub(bytes));
        let offsets: [usize; LANES] =
            std::array::from_fn(|lane| warp.numbers[lane].wrapping_sub(start) as usize);
        // Signs tell of the usual case without a comparison, which SSE2 lacks for 64 bits.
        let last = room.wrapping_sub(1);
        let signs =
            offsets.iter().fold(0, |signs, &offset| signs | offset | last.wrapping_sub(offset));
        let inside = match signs.cast_signed() {
            0.. => u32::MAX,
            _ => (0..LANES).fold(0, |mask, lane| mask | u32::from(offsets[lane] < room) << lane),
        };
        let is_own = |&lane: &usize| plan::split(warp.numbers[lane]).0 == region;
        let outside =
            lanes_of(*left & !inside).filter(is_own).fold(0, |mask, lane| mask | 1 << lane);
        let lanes = *left & inside;
        *left &= !(lanes | outside);
        Some((Span { region, extent, lanes, offsets }, outside))
    }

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

    fn meet_copies(&mut self, site: usize, access: Access, warp: Warp<'_>, span: &Span) {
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

    /// Makes a plain access.
    ///
    /// # Safety
    /// The span's accesses must lie within live memory, and the warp's data must be of their size.
    #[inline(always)]
    unsafe fn transfer(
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
                    && matches!(self.plan.sites[other.site].event, Event::Access(it) if it.action == Action::Write)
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

    /// # Safety
    /// The warp's data must be 64-bit words.
    pub(super) unsafe fn atomic_done(&mut self, site: usize, warp: Warp<'_>) {
        let Event::Access(access) = self.plan.sites[site].event else { return };
        let (bytes, mut left) = (access.bytes as usize, warp.lanes);
        while let Some((span, _)) = self.next_span(warp, &mut left, bytes) {
            let Some((shadow, start)) = span.extent.shadow else { continue };
            let shadow = &mut self.memory.shadows[shadow];
            for lane in lanes_of(span.lanes) {
                let (thread, address) = (warp.thread(lane), span.pointer(warp, lane).addr());
                let (time, offset) = (self.order.now, start + span.offsets[lane]);
                let at = Moment { time, site, thread };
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
                        let other = self.order.history.moment(writer);
                        self.tally.note(Fault::OwnBlock, at, warp.numbers[lane], Some(other));
                    }
                }
                let stamp = self.order.history.stamp(time, site, warp.number) + lane as u32;
                shadow.touch(
                    &mut self.order,
                    (access.action, stamp, thread),
                    offset..offset + bytes,
                    |order, conflict| {
                        let number = warp.numbers[lane];
                        match conflict {
                            Conflict::Unset(cell) => {
                                let within = cell - offset;
                                self.unset.hold(number + within as i64, at, number, within == 0);
                            }
                            Conflict::With(other, distance) => {
                                let other = Some(order.history.moment(other));
                                self.tally.note(Fault::Race(distance), at, number, other);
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
