//! Copies to shared memory: asynchronous where the chip has that, and else plain.

use oven_bridge::ir::{Builder, Op, Type, Value};
use oven_dialect::ops::{
    Advance, CopyAsync, CopyTile, Load, Store, VLoad, VStore, WaitCopies, matrix_of, scalar_bytes,
};
use oven_stock::Stock;
use oven_stock::arith::CmpIPredicate;

use super::index::{Index, divided, times};
use super::layout::thread_number;
use super::swizzle::Matrix;
use super::window::Window;
use crate::common::collectives::thread_count;
use crate::instrument::marks::DEFERRED;

/// The most copies of one thread that are written out.
const MAX_UNROLLED: i32 = 32;

/// Instructions that copy from global to shared memory in the background.
pub(crate) trait AsyncCopies {
    /// Of 4, 8 or 16 bytes, those past the `valid` ones become zeros. The target comes first.
    fn start<'a>(
        &self,
        b: Builder<'a>,
        pointers: [Value<'a>; 2],
        bytes: i32,
        valid: Option<Value<'a>>,
    );

    fn commit(&self, b: Builder<'_>);

    /// Waits for all but the last `pending` groups.
    fn wait(&self, b: Builder<'_>, pending: i32);
}

#[derive(Clone, Copy)]
pub(crate) enum CopyEngine {
    Async(&'static dyn AsyncCopies),
    /// Vectors through registers.
    Plain,
    /// The same, which the checker takes for asynchronous.
    Checked,
    /// One element for each lane, which the CPU makes vectors of.
    Lanes,
}

impl CopyEngine {
    pub(super) fn is_checked(self) -> bool {
        matches!(self, Self::Checked)
    }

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
        match (self, op.cast::<WaitCopies>()) {
            (Self::Async(copies), Some(wait)) => copies.wait(b, wait.pending()),
            (Self::Async(copies), None) => copies.commit(b),
            _ => {}
        }
        !self.is_checked()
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
        let width = target.chunk().min(1 << shape[1].trailing_zeros());
        if matches!(self, Self::Lanes) || width * (scalar_bytes(element) as i32) < 4 {
            return copy.in_loop(b, 1);
        }
        let [has_rows, has_columns] = [0, 1]
            .map(|axis| b.cmpi(CmpIPredicate::Eq, copy.window.size[axis], b.i32(shape[axis])));
        let is_whole = b.andi(has_rows, has_columns);
        let aligned = |b: Builder<'a>| match copy
            .rows_per_round(width)
            .filter(|_| !self.is_checked())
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
        if let (Self::Async(copies), 4..) = (self, bytes) {
            let valid = valid.map(|valid| times(b, valid, bytes / count));
            return copies.start(b, [target, source], bytes, valid);
        }
        let zero = b.i32(0);
        let store = if count > 1 {
            let vector = VLoad::build(
                b,
                source,
                [&[zero], valid.as_slice()].concat(),
                element.vector(count as usize),
            );
            *VStore::build(b, vector.value(), target, vec![zero])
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
        if self.is_checked() {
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
    let [first, second] = b.if_arms(condition);
    then(first);
    otherwise(second);
}

/// The threads take a tile's runs of `width` elements in turn.
struct TileCopy<'a> {
    engine: CopyEngine,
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
        let is_waiting =
            matches!((self.engine, width), (CopyEngine::Plain, _) | (CopyEngine::Async(_), 1));
        b.unrolled_loop(
            Some(if is_waiting { 4 } else { 1 }),
            [b.i32(0), runs, threads],
            &[],
            |b, first, _| {
                let run = b.addi(first, thread);
                b.if_then(Index::from(run).is_below(b, runs), |b| {
                    let [row, column] = self.place_of(b, run, width);
                    let left = b.subi(columns, column.value(b));
                    let left = b.minsi(b.maxsi(left, b.i32(0)), b.i32(width));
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
