//! Copies to shared memory: asynchronous where the chip has that, and else plain.

use oven_bridge::ir::{Builder, Op, Type, Value};

use super::index::{Index, divided, times};
use super::layout::thread_number;
use super::swizzle::Matrix;
use super::window::Window;
use crate::ops::{Advance, CopyAsync, CopyTile, Load, Store, VLoad, VStore, WaitCopies, matrix_of};
use crate::passes::collectives::thread_count;
use crate::passes::globals::GLOBAL_ADDRESS_SPACE;
use crate::passes::instrument::marks::DEFERRED;
use crate::passes::storage::scalar_bytes;
use crate::stock::{IntPredicate, Stock};

/// The most copies of one thread that are written out.
const MAX_UNROLLED: i32 = 32;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Engine {
    /// NVIDIA's `cp.async`.
    Async,
    /// Vectors through registers.
    Plain,
    /// The same, which the checker takes for asynchronous.
    Checked,
    /// One element for each lane, which the CPU makes vectors of.
    Lanes,
}

impl Engine {
    pub(super) fn copy<'a>(self, b: Builder<'a>, op: CopyAsync<'a>) {
        let pointer = |base: Value<'a>, offset| {
            Advance::build(b, base, offset, op.element(), base.ty()).pointer()
        };
        let pointers =
            [pointer(op.target(), op.target_offset()), pointer(op.source(), op.source_offset())];
        self.start(b, pointers, op.element(), op.count(), None);
    }

    /// For a commit or a wait. Returns whether the op is done with.
    pub(super) fn group<'a>(self, b: Builder<'a>, op: Op<'a>) -> bool {
        if self == Self::Async {
            match op.cast::<WaitCopies>() {
                Some(wait) => {
                    b.intrinsic("llvm.nvvm.cp.async.wait.group", &[b.i32(wait.pending())], None)
                }
                None => b.intrinsic("llvm.nvvm.cp.async.commit.group", &[], None),
            };
        }
        self != Self::Checked
    }

    /// The usual tile is whole and aligned, and only its copies are written out.
    pub(super) fn copy_tile<'a>(
        self,
        b: Builder<'a>,
        op: CopyTile<'a>,
        target: Matrix<'a>,
        threads: Option<i32>,
    ) {
        let (shape, element) = matrix_of(op.target());
        let window = Window::new(b, &op.operands()[1..], (shape, element));
        let copy = TileCopy { engine: self, target, window, shape, threads };
        let width = target.piece().min(1 << shape[1].trailing_zeros());
        if self == Self::Lanes || width * (scalar_bytes(element) as i32) < 4 {
            return copy.in_loop(b, 1);
        }
        let [has_rows, has_columns] = [0, 1].map(|axis| {
            b.compare_integers(IntPredicate::Eq, copy.window.size[axis], b.i32(shape[axis]))
        });
        let is_whole = b.apply("arith.andi", &[has_rows, has_columns]);
        let aligned = |b: Builder<'a>| match copy
            .rows_per_round(width)
            .filter(|_| self != Self::Checked)
        {
            Some(rows) => {
                either(b, is_whole, |b| copy.unrolled(b, width, rows), |b| copy.in_loop(b, width));
            }
            None => copy.in_loop(b, width),
        };
        match width {
            1 => aligned(b),
            _ => either(b, copy.window.is_aligned(b, width), aligned, |b| copy.in_loop(b, 1)),
        }
    }

    /// Copies `count` elements, or only the first `valid` of them and zeros after those.
    fn start<'a>(
        self,
        b: Builder<'a>,
        [target, source]: [Value<'a>; 2],
        element: Type<'a>,
        count: i32,
        valid: Option<Value<'a>>,
    ) {
        let bytes = count * scalar_bytes(element) as i32;
        if self == Self::Async && bytes >= 4 {
            // Only the widest copy can pass by the L1 cache.
            let (cache, sized) =
                (if bytes == 16 { "cg" } else { "ca" }, valid.map_or("", |_| ".s"));
            let source = b.cast(
                "llvm.addrspacecast",
                source,
                b.context().pointer_type(GLOBAL_ADDRESS_SPACE),
            );
            let size = valid.map(|valid| times(b, valid, bytes / count));
            let operands: Vec<_> = [target, source].into_iter().chain(size).collect();
            b.intrinsic(
                &format!("llvm.nvvm.cp.async.{cache}.shared.global.{bytes}{sized}"),
                &operands,
                None,
            );
            return;
        }
        let zero = b.i32(0);
        let store = if count > 1 {
            let vector = VLoad::build(b, source, zero, valid, element.vector(count as usize));
            *VStore::build(b, vector.value(), target, zero, None)
        } else {
            let load = |b| Load::build(b, source, vec![zero], element).results();
            let value = valid.map_or_else(
                || load(b),
                |valid| {
                    b.if_else(Index::from(zero).is_below(b, valid), &[element], load, |b| {
                        vec![b.zero(element)]
                    })
                },
            );
            *Store::build(b, value[0], target, vec![zero])
        };
        if self == Self::Checked {
            store.set_attribute(DEFERRED, b.context().unit());
        }
    }
}

fn either<'a>(
    b: Builder<'a>,
    condition: Value<'a>,
    then: impl FnOnce(Builder<'a>),
    otherwise: impl FnOnce(Builder<'a>),
) {
    b.if_else(
        condition,
        &[],
        |b| {
            then(b);
            Vec::new()
        },
        |b| {
            otherwise(b);
            Vec::new()
        },
    );
}

/// The threads take a tile's runs of `width` elements in turn.
struct TileCopy<'a> {
    engine: Engine,
    target: Matrix<'a>,
    window: Window<'a>,
    shape: [i32; 2],
    threads: Option<i32>,
}

impl<'a> TileCopy<'a> {
    /// How far each thread moves down between its runs, if it keeps its column and has few.
    fn rows_per_round(&self, width: i32) -> Option<i32> {
        let runs = self.shape[1] / width;
        let rows = self.threads.filter(|threads| threads % runs == 0)? / runs;
        (self.shape[0] <= MAX_UNROLLED * rows).then_some(rows)
    }

    fn place_of(&self, b: Builder<'a>, run: Value<'a>, width: i32) -> [Index<'a>; 2] {
        let [row, nth] = divided(b, run, self.shape[1] / width);
        [row.into(), times(b, nth, width).into()]
    }

    fn start(
        &self,
        b: Builder<'a>,
        [row, column]: [Index<'a>; 2],
        width: i32,
        valid: Option<Value<'a>>,
    ) {
        let pointers = [self.target.pointer(b, row, column), self.window.pointer(b, row, column)];
        self.engine.start(b, pointers, self.window.element, width, valid);
    }

    fn unrolled(&self, b: Builder<'a>, width: i32, rows: i32) {
        let [row, column] = self.place_of(b, thread_number(b), width);
        for first in (0..self.shape[0]).step_by(rows as usize) {
            let start = |b| self.start(b, [row.plus(first), column], width, None);
            match first + rows > self.shape[0] {
                true => b.if_then(row.plus(first).is_below(b, b.i32(self.shape[0])), start),
                false => start(b),
            }
        }
    }

    fn in_loop(&self, b: Builder<'a>, width: i32) {
        let threads = thread_count(b, self.threads);
        let runs = b.i32(self.shape[0] * (self.shape[1] / width));
        let (thread, [rows, columns]) = (thread_number(b), self.window.size);
        // Written out, these rare copies would each keep an address in registers. But a plain one
        // waits for memory, so a few should overlap.
        let is_waiting = self.engine == Engine::Plain || self.engine == Engine::Async && width == 1;
        b.unrolled_loop(
            Some(if is_waiting { 4 } else { 1 }),
            [b.i32(0), runs, threads],
            &[],
            |b, first, _| {
                let run = b.apply("arith.addi", &[first, thread]);
                b.if_then(Index::from(run).is_below(b, runs), |b| {
                    let [row, column] = self.place_of(b, run, width);
                    let left = b.apply("arith.subi", &[columns, column.value(b)]);
                    let left = b.apply(
                        "arith.minsi",
                        &[b.apply("arith.maxsi", &[left, b.i32(0)]), b.i32(width)],
                    );
                    self.start(
                        b,
                        [row, column],
                        width,
                        Some(b.select(row.is_below(b, rows), left, b.i32(0))),
                    );
                });
                Vec::new()
            },
        );
    }
}
