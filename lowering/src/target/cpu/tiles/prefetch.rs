//! A loop's next windows come into the cache while a product runs, as a GPU's copies overlap it.
//!
//! The processor's prefetchers do not follow short rows that lie pages apart. So each read in a loop
//! is a stream: its next window is taken to be as far from this one as this is from the last.

use std::collections::HashMap;

use oven_bridge::ir::{Builder, Op, Value};
use oven_dialect::analysis::is_loop;
use oven_dialect::ops::{CopyTile, Load, LoadTile, Mma, Store, scalar_bytes};
use oven_stock::arith::CmpIPredicate;
use oven_stock::{Stock, llvm};

use super::LINE_BYTES;
use super::matrix::Matrix;
use super::routines::load;

/// The words that the workspace has for a stream: the addresses of its last window and its next, and
/// the bytes from one row to another.
const LAST: i64 = 0;
const NEXT: i64 = 1;
const PITCH: i64 = 2;
const WORDS: i64 = 3;

/// Each stream adds to the code of its product.
const MAX_STREAMS: usize = 4;

#[derive(Clone, Copy)]
pub(super) struct Stream {
    /// Where its words are among those of all streams.
    offset: i64,
    rows: i64,
    row_bytes: i64,
}

pub(super) struct Streams<'a> {
    /// The words of all.
    pub(super) states: Value<'a>,
    /// For each read, the place of its words and the product that follows it in its loop.
    reads: HashMap<Op<'a>, (i64, Op<'a>)>,
    by_product: HashMap<Op<'a>, Vec<Stream>>,
}

impl<'a> Streams<'a> {
    pub(super) fn of(kernel: Op<'a>, states: Value<'a>) -> Self {
        let loop_of = |op: Op<'a>| op.ancestors().find(|&it| is_loop(it));
        let (mut reads, mut waiting) = (HashMap::new(), Vec::new());
        for op in kernel.descendants() {
            if (op.is::<LoadTile>() || op.is::<CopyTile>()) && loop_of(op).is_some() {
                waiting.push(op);
            } else if op.is::<Mma>() {
                let near = waiting.drain(..).filter(|&read| loop_of(read) == loop_of(op));
                for read in near.take(MAX_STREAMS) {
                    reads.insert(read, (reads.len() as i64 * WORDS, op));
                }
            }
        }
        Self { states, reads, by_product: HashMap::new() }
    }

    pub(super) fn bytes(&self) -> u64 {
        (self.reads.len() as u64 * WORDS as u64 * 8).next_multiple_of(LINE_BYTES)
    }

    /// Until a stream has had a window, it fetches what is in the cache anyway.
    pub(super) fn reset(&self, b: Builder<'a>) {
        let own = b.cast(llvm::PtrToInt, self.states, b.context().integer_type(64));
        for first in (0..self.reads.len() as i64).map(|nth| nth * WORDS) {
            for (value, word) in [(b.i64(0), LAST), (own, NEXT), (b.i64(0), PITCH)] {
                Store::build(b, value, self.states, vec![b.i64(first + word)]);
            }
        }
    }

    pub(super) fn note(&mut self, b: Builder<'a>, read: Op<'a>, window: Matrix<'a>) {
        let window = window.transposed_if(!window.is_dense(1));
        let Some(&(offset, product)) = self.reads.get(&read).filter(|_| window.is_dense(1)) else {
            return;
        };
        let (size, long) = (i64::from(scalar_bytes(window.element)), b.context().integer_type(64));
        let [rows, columns] = window.shape.map(i64::from);
        let stream = Stream { offset, rows, row_bytes: columns * size };
        self.by_product.entry(product).or_default().push(stream);

        let word = |word| vec![b.i64(offset + word)];
        let address = b.cast(llvm::PtrToInt, window.start, long);
        let last = Load::build(b, self.states, word(LAST), long).value();
        let is_first = b.cmpi(CmpIPredicate::Eq, last, b.i64(0));
        let next = b.select(is_first, address, b.addi(address, b.subi(address, last)));
        let pitch = b.muli(window.strides[0], b.i64(size));
        for (value, place) in [(address, LAST), (next, NEXT), (pitch, PITCH)] {
            Store::build(b, value, self.states, word(place));
        }
    }

    /// Those that the product fetches ahead.
    pub(super) fn during(&self, product: Op<'a>) -> Vec<Stream> {
        self.by_product.get(&product).cloned().unwrap_or_default()
    }
}

impl Stream {
    /// What the code that fetches it depends on.
    pub(super) fn kind(self) -> String {
        format!("_{}x{}at{}", self.rows, self.row_bytes, self.offset)
    }

    /// Asks for those of its next window's rows that lie in a range. That never faults.
    fn prefetch<'a>(self, b: Builder<'a>, states: Value<'a>, [start, end]: [Value<'a>; 2]) {
        let (long, line) = (b.context().integer_type(64), LINE_BYTES as i64);
        let rows = [b.maxsi(start, b.i64(0)), b.minsi(end, b.i64(self.rows)), b.i64(1)];
        b.unrolled_loop(Some(1), rows, &[], |b, row, _| {
            let [next, pitch] = [NEXT, PITCH].map(|word| {
                load(b, b.wrapping_offset(states, long, b.i64(self.offset + word)), long)
            });
            let address = b.addi(next, b.muli(row, pitch));
            let start = b.cast(llvm::IntToPtr, address, b.context().pointer_type(0));
            let ask = |b: Builder<'a>, offset| {
                let [read, locality, data] = [0, 2, 1].map(|flag| b.i32(flag));
                let operands = [b.byte_offset(start, offset), read, locality, data];
                b.intrinsic("llvm.prefetch", &operands, None);
                Vec::new()
            };
            let offsets = [0, self.row_bytes, line].map(|it| b.i64(it));
            b.for_loop(offsets, &[], |b, offset, _| ask(b, offset));
            ask(b, b.i64(self.row_bytes - 1))
        });
    }
}

/// What one product fetches.
#[derive(Clone, Copy)]
pub(super) struct Prefetcher<'s, 'a> {
    pub(super) streams: &'s [Stream],
    /// The words of all the kernel's streams.
    pub(super) states: Value<'a>,
}

impl<'a> Prefetcher<'_, 'a> {
    pub(super) fn rows(self) -> usize {
        self.streams.iter().map(|stream| stream.rows as usize).sum()
    }

    /// Asks for the nth of so many parts of the streams, which follow one another.
    pub(super) fn fetch(self, b: Builder<'a>, nth: Value<'a>, parts: usize) {
        let share = b.i64(self.rows().div_ceil(parts) as i64);
        let mut first = b.muli(nth, share);
        for stream in self.streams {
            stream.prefetch(b, self.states, [first, b.addi(first, share)]);
            first = b.subi(first, b.i64(stream.rows));
        }
    }
}
