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
use super::routines::{load, repeat};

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

    /// Until a stream has had a window, it has no next one.
    pub(super) fn reset(&self, b: Builder<'a>) {
        for first in (0..self.reads.len() as i64).map(|nth| nth * WORDS) {
            for word in [LAST, NEXT] {
                Store::build(b, b.i64(0), self.states, vec![b.i64(first + word)]);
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
        let next = b.select(is_first, last, b.addi(address, b.subi(address, last)));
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

    /// Asks for the nth of so many parts of the next window. That never faults.
    pub(super) fn prefetch<'a>(
        self,
        b: Builder<'a>,
        states: Value<'a>,
        nth: Value<'a>,
        parts: usize,
    ) {
        let (long, line) = (b.context().integer_type(64), LINE_BYTES as i64);
        let word = |word| load(b, b.wrapping_offset(states, long, b.i64(self.offset + word)), long);
        let (next, pitch) = (word(NEXT), word(PITCH));
        let share = b.i64((self.rows as usize).div_ceil(parts) as i64);
        let first = b.muli(nth, share);
        let count = b.minsi(share, b.subi(b.i64(self.rows), first));
        let count = b.select(b.cmpi(CmpIPredicate::Eq, next, b.i64(0)), next, count);
        repeat(b, count, 1, |b, row| {
            let address = b.addi(next, b.muli(b.addi(first, row), pitch));
            let start = b.cast(llvm::IntToPtr, address, b.context().pointer_type(0));
            let ask = |b: Builder<'a>, offset| {
                let [read, locality, data] = [0, 2, 1].map(|flag| b.i32(flag));
                b.intrinsic(
                    "llvm.prefetch",
                    &[b.byte_offset(start, offset), read, locality, data],
                    None,
                );
            };
            b.for_loop([0, self.row_bytes, line].map(|it| b.i64(it)), &[], |b, offset, _| {
                ask(b, offset);
                Vec::new()
            });
            ask(b, b.i64(self.row_bytes - 1));
        });
    }
}
