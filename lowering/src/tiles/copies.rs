//! Copies to shared memory: asynchronous where the chip has that, and else plain.

use oven_bridge::ir::{Builder, Op, Type, Value};
use oven_dialect::ops::{
    Advance, CopyAsync, CopyTile, Load, Store, VLoad, VStore, WaitCopies, matrix_of, scalar_bytes,
};
use oven_stock::Stock;

use super::index::{Index, divided, is_nonzero, times};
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
}

impl CopyEngine {
    pub(super) fn is_checked(self) -> bool {
        matches!(self, Self::Checked)
    }

    pub(super) fn is_asynchronous(self) -> bool {
        matches!(self, Self::Async(_) | Self::Checked)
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
        let window = Window::new(b, &[vec![op.base()], op.window()].concat(), (shape, element));
        let copy = &TileCopy { engine: self, target, window, shape, threads, fill: op.fill() };
        let width = target.chunk().min(1 << shape[1].trailing_zeros());
        if width * (scalar_bytes(element) as i32) < 4 {
            return copy.in_loop(b, 1);
        }
        let is_whole = copy.window.is_whole(b, shape);
        let aligned = |b: Builder<'a>| match copy
            .rows_per_round(width)
            .filter(|_| !self.is_checked())
        {
            Some(rows) => {
                either(b, is_whole, |b| copy.unrolled(b, width, rows), |b| copy.in_loop(b, width));
            }
            None => copy.in_loop(b, width),
        };
        if width == 1 {
            return aligned(b);
        }
        // An instruction completes a run only with zeros.
        let fits = match copy.fill {
            Some(_) => copy.window.has_whole_runs(b, width),
            None => copy.window.is_aligned(b, width),
        };
        either(b, fits, aligned, |b| copy.in_loop(b, 1));
    }

    /// Copies `count` elements, or only the first `valid` of them and zeros after those. Gives
    /// the store, if that is a plain one.
    fn start<'a>(
        self,
        b: Builder<'a>,
        [target, source]: [Value<'a>; 2],
        element: Type<'a>,
        count: i32,
        valid: Option<Value<'a>>,
    ) -> Option<Op<'a>> {
        let bytes = count * scalar_bytes(element) as i32;
        if let (Self::Async(copies), 4..) = (self, bytes) {
            let valid = valid.map(|valid| times(b, valid, bytes / count));
            copies.start(b, [target, source], bytes, valid);
            return None;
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
        self.defer(store);
        Some(store)
    }

    fn defer(self, store: Op<'_>) {
        if self.is_checked() {
            store.set_attribute(DEFERRED, store.context().unit());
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
    fill: Option<Value<'a>>,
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
        if let Some(store) = self.engine.start(b, pointers, self.window.element, width, valid) {
            self.target.vouch_for(store);
        }
    }

    /// The same for a run that may be outside the window.
    fn start_clipped(&self, b: Builder<'a>, at: [Index<'a>; 2], width: i32) {
        let count = self.window.count_inside(b, at, width);
        let Some(fill) = self.fill else { return self.start(b, at, width, Some(count)) };
        let pad = |b: Builder<'a>| {
            let (target, zero) = (self.target.pointer(b, at[0], at[1]), vec![b.i32(0)]);
            self.engine.defer(match width {
                1 => *Store::build(b, fill, target, zero),
                _ => *VStore::build(b, b.vector_of(&vec![fill; width as usize]), target, zero),
            });
        };
        either(b, is_nonzero(b, count), |b| self.start(b, at, width, None), pad);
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
        let thread = thread_number(b);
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
                    self.start_clipped(b, self.place_of(b, run, width), width);
                });
                Vec::new()
            },
        );
    }
}
