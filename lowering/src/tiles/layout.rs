//! Which thread holds which element of a tile.
//!
//! The block's waves divide a tile into rectangles, and within each the lanes repeat a pattern. All
//! tiles with the same number of rows are divided alike. Every operation but `oven.take` keeps that
//! number, so no element has to pass from one wave to another.

use std::collections::HashMap;

use oven_bridge::define::Constraint;
use oven_bridge::ir::{Builder, Op, Value};
use oven_dialect::ops::kinds::{Route, Tile};
use oven_dialect::ops::{
    Gather, LaneId, LoadTile, Mma, ReduceRows, Shuffle, StoreTile, WARP_LANES, WarpId, is_scatter,
    matrix_of, scalar_bytes,
};
use oven_stock::arith::CmpIPredicate;
use oven_stock::{Stock, arith, constant_integer};

use super::TileTarget;
use super::index::{Index, by, divided, sum, times};
use super::origins::Origin;
use super::product::MatrixInstruction;
use crate::common::collectives::by_words;

pub(crate) const WARP: i32 = WARP_LANES as i32;

/// How the lanes of a wave cover a few rows and columns. Every count is a power of two.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct LaneLayout {
    pub(crate) row_lanes: i32,
    pub(crate) column_lanes: i32,
    /// The adjacent columns that one lane holds.
    pub(crate) run: i32,
    /// Whether neighbouring lanes share a row.
    pub(crate) is_row_major: bool,
    /// A wave's rows are a multiple of this.
    pub(crate) least_rows: i32,
}

impl LaneLayout {
    /// The lanes lie along one row.
    const ROW: Self =
        Self { row_lanes: 1, column_lanes: WARP, run: 1, is_row_major: true, least_rows: 1 };

    /// That of NVIDIA's `mma.sync`, which adds to 16 rows and 8 columns, of which a lane holds 2 and 2.
    pub(crate) const WARP: Self =
        Self { row_lanes: 8, column_lanes: 4, run: 2, is_row_major: true, least_rows: 16 };

    /// Each thread is a wave by itself, which suits any block.
    pub(crate) const SINGLE: Self = Self { column_lanes: 1, ..Self::ROW };

    pub(crate) fn lanes(self) -> i32 {
        self.row_lanes * self.column_lanes
    }

    pub(crate) fn columns(self) -> i32 {
        self.column_lanes * self.run
    }

    /// The difference between the numbers of two lanes that are neighbours in a row.
    pub(crate) fn column_step(self) -> i32 {
        if self.is_row_major { 1 } else { self.row_lanes }
    }

    /// The rows and columns of each wave's rectangle.
    fn rectangle(self, shape: [i32; 2], waves: [i32; 2]) -> [i32; 2] {
        let least = [self.least_rows, self.columns()];
        [0, 1].map(|axis| {
            (shape[axis] + waves[axis] * least[axis] - 1) / (waves[axis] * least[axis])
                * least[axis]
        })
    }
}

/// A thread's position in its block, counted with x fastest.
pub(crate) fn thread_number(b: Builder<'_>) -> Value<'_> {
    let word = b.context().integer_type(32);
    sum(b, times(b, WarpId::build(b, word).value(), WARP), LaneId::build(b, word).value())
}

/// A thread among the waves of its block.
pub(crate) struct Distribution<'a> {
    pub(crate) pattern: LaneLayout,
    /// Whether the code is for the checker, where each access is costly to compile.
    pub(crate) is_checked: bool,
    pub(crate) lane: Value<'a>,
    pub(crate) row_lane: Value<'a>,
    pub(crate) column_lane: Value<'a>,
    wave: Value<'a>,
    matrix: Option<&'static dyn MatrixInstruction>,
    /// For each number of rows, the waves down and across such a tile.
    divisions: HashMap<i32, [i32; 2]>,
}

impl<'a> Distribution<'a> {
    /// `ops` are all that handle the kernel's tiles.
    pub(crate) fn new(b: Builder<'a>, target: &TileTarget, threads: i32, ops: &[Op<'a>]) -> Self {
        Self::with_pattern(b, target, threads, ops, target.pattern_for(threads))
    }

    /// For tiles of one row, where the usual pattern would leave most lanes idle, unless a product
    /// needs that.
    pub(crate) fn of_lines(
        b: Builder<'a>,
        target: &TileTarget,
        threads: i32,
        ops: &[Op<'a>],
    ) -> Option<Self> {
        let is_line = |value: Value<'a>| value.ty().matrix_shape().is_some_and(|it| it[0] == 1);
        let mut makers = ops.iter().filter(|op| op.results().into_iter().any(is_line)).peekable();
        let column_lanes = target.pattern_for(threads).lanes();
        let run = run_of_lines(ops, threads).filter(|_| target.has_banks).unwrap_or(1);
        let pattern = LaneLayout { column_lanes, run, ..LaneLayout::ROW };
        (makers.peek().is_some() && !makers.any(|op| op.is::<Mma>()))
            .then(|| Self::with_pattern(b, target, threads, ops, pattern))
    }

    fn with_pattern(
        b: Builder<'a>,
        target: &TileTarget,
        threads: i32,
        ops: &[Op<'a>],
        pattern: LaneLayout,
    ) -> Self {
        let (word, is_checked) = (b.context().integer_type(32), target.engine.is_checked());
        let [wave, lane] = match pattern.lanes() {
            WARP => [WarpId::build(b, word).value(), LaneId::build(b, word).value()],
            lanes => divided(b, thread_number(b), lanes),
        };
        let [row_lane, column_lane] = match pattern {
            LaneLayout::ROW => [b.i32(0), lane],
            LaneLayout { is_row_major: true, .. } => divided(b, lane, pattern.column_lanes),
            _ => [arith::RemUI, arith::DivUI].map(|name| by(b, name, lane, pattern.row_lanes)),
        };
        let divisions = divisions(pattern, threads / pattern.lanes(), ops);
        let matrix = target.matrix_for(threads);
        Self { pattern, is_checked, lane, row_lane, column_lane, wave, matrix, divisions }
    }

    /// How many rows and columns of a tile the thread holds.
    pub(crate) fn share(&self, tile: Value<'a>) -> [usize; 2] {
        let (shape, pattern) = (matrix_of(tile).0, self.pattern);
        let [rows, columns] = pattern.rectangle(shape, self.divisions[&shape[0]]);
        let columns = if shape[1] == 1 { 1 } else { columns / pattern.column_lanes };
        [rows / pattern.row_lanes, columns].map(|count| count as usize)
    }

    /// The thread's rows and columns of a tile. It holds their crossings in row-major order.
    ///
    /// All the threads that share a row hold its element of a tile that has only one column.
    pub(crate) fn layout(&self, b: Builder<'a>, tile: Value<'a>) -> [Axis<'a>; 2] {
        let (shape, pattern) = (matrix_of(tile).0, self.pattern);
        let (waves, share) = (self.divisions[&shape[0]], self.share(tile));
        let (spans, place) = (pattern.rectangle(shape, waves), divided(b, self.wave, waves[1]));
        let axis = |axis: usize, lane, lanes: i32, run: i32| {
            let (start, length) = (times(b, place[axis], spans[axis]), shape[axis]);
            let own = if run == 1 { lane } else { times(b, lane, run) };
            let offsets = (0..share[axis] as i32).map(|nth| nth / run * lanes * run + nth % run);
            let is_padded = spans[axis] * waves[axis] > length;
            Axis { length, start, own: sum(b, start, own), offsets: offsets.collect(), is_padded }
        };
        let rows = axis(0, self.row_lane, pattern.row_lanes, 1);
        if shape[1] > 1 {
            return [rows, axis(1, self.column_lane, pattern.column_lanes, pattern.run)];
        }
        [
            rows,
            Axis { length: 1, start: b.i32(0), own: b.i32(0), offsets: vec![0], is_padded: false },
        ]
    }

    /// If several threads hold each element of the tile, whether this is the first of them.
    pub(crate) fn is_first_holder(&self, b: Builder<'a>, tile: Value<'a>) -> Option<Value<'a>> {
        let [rows, columns] = matrix_of(tile).0;
        let across = self.divisions[&rows][1];
        (columns == 1 && self.pattern.column_lanes * across > 1).then(|| {
            let place = b.ori(self.column_lane, by(b, arith::RemUI, self.wave, across));
            b.cmpi(CmpIPredicate::Eq, place, b.i32(0))
        })
    }

    /// Builds what only the first holder of each element does.
    pub(crate) fn as_first_holder(
        &self,
        b: Builder<'a>,
        tile: Value<'a>,
        build: impl FnOnce(Builder<'a>),
    ) {
        match self.is_first_holder(b, tile) {
            Some(is_first) => b.if_then(is_first, build),
            None => build(b),
        }
    }

    /// The first of the lanes that hold the same rows as this one.
    pub(crate) fn first_lane_of_row(&self, b: Builder<'a>) -> Value<'a> {
        let step = if self.pattern.is_row_major { self.pattern.column_lanes } else { 1 };
        times(b, self.row_lane, step)
    }

    /// The scalar of another lane of the wave. The route is `Lane` or `Xor`.
    pub(crate) fn exchange(
        &self,
        b: Builder<'a>,
        x: Value<'a>,
        route: Route,
        operand: Value<'a>,
    ) -> Value<'a> {
        if self.pattern.lanes() == 1 {
            return by_words(b, x, |word| word);
        }
        by_words(b, x, |word| {
            let wide =
                self.matrix.and_then(|it| it.wide_shuffle(b, word, self.lane, route, operand));
            wide.unwrap_or_else(|| {
                Shuffle::build(b, word, operand, Some(b.i32(WARP)), route, false, word.ty())
                    .received()
            })
        })
    }
}

/// The rows or the columns of a tile, as one thread sees them.
pub(crate) struct Axis<'a> {
    pub(crate) length: i32,
    /// The first of its wave.
    pub(crate) start: Value<'a>,
    /// Its own first.
    pub(crate) own: Value<'a>,
    offsets: Vec<i32>,
    /// Whether some threads hold elements past the length, which mean nothing.
    pub(crate) is_padded: bool,
}

impl<'a> Axis<'a> {
    pub(crate) fn count(&self) -> usize {
        self.offsets.len()
    }

    pub(crate) fn indices(&self) -> impl Iterator<Item = Index<'a>> {
        self.offsets.iter().map(|&fixed| Index { varying: self.own, fixed })
    }

    /// Whether the index is not padding, if it may be.
    pub(crate) fn is_real(&self, b: Builder<'a>, index: Index<'a>) -> Option<Value<'a>> {
        self.is_padded.then(|| index.is_below(b, b.i32(self.length)))
    }

    /// Somewhere from which `width` elements can be read: the index itself, unless it is padding.
    pub(crate) fn readable(&self, b: Builder<'a>, index: Index<'a>, width: i32) -> Index<'a> {
        if self.is_padded { index.at_most(b, self.length - width) } else { index }
    }
}

/// The adjacent elements that a thread should hold of a tile of one row, so that it moves 16 bytes at
/// once. Runs make any other access slower, so all must be known to be aligned.
fn run_of_lines(ops: &[Op<'_>], threads: i32) -> Option<i32> {
    let (mut run, mut lengths) = (1, 0);
    for &op in ops {
        let mut values = op.operands().into_iter().chain(op.results());
        let is_line =
            |it: &Value<'_>| matches!(it.ty().matrix_shape(), Some([1, length]) if length > 1);
        let Some(([_, length], element)) = values.find(is_line).map(matrix_of) else { continue };
        if length % threads != 0 || op.is::<Gather>() || is_scatter(op) {
            return None;
        }
        lengths |= length / threads;
        if op.is::<LoadTile>() || op.is::<StoreTile>() {
            let (window, bytes) =
                (&op.operands()[usize::from(op.is::<StoreTile>())..], scalar_bytes(element));
            let is_dense = window.get(5).is_none_or(|&it| constant_integer(it) == Some(1));
            if !is_dense || !Origin::of(window[0])?.is_aligned(window[1], bytes) {
                return None;
            }
            run = run.max(16 / bytes as i32);
        }
    }
    Some(run.min(1 << lengths.trailing_zeros().min(4)))
}

/// Chooses rectangles with the least padding, and then the least to read for the widest product.
fn divisions(pattern: LaneLayout, waves: i32, ops: &[Op<'_>]) -> HashMap<i32, [i32; 2]> {
    let mut needs: HashMap<i32, (bool, (bool, i32))> = HashMap::new();
    for &op in ops {
        let values = op.operands().into_iter().chain(op.results());
        for tile in values.filter(|value| Tile::accepts(value.ty())) {
            let [rows, columns] = matrix_of(tile).0;
            let (keeps_rows, widest) = needs.entry(rows).or_default();
            *widest = (op.is::<Mma>(), columns).max(*widest);
            *keeps_rows |= op.is::<ReduceRows>()
                || op.cast().map(Mma::left) == Some(tile)
                || (op.is::<StoreTile>() || is_scatter(op)) && columns == 1;
        }
    }
    let choose = |(rows, (keeps_rows, (_, columns)))| {
        let across = (1..=if keeps_rows { 1 } else { waves }).filter(|across| waves % across == 0);
        let cost = |&division: &[i32; 2]| {
            let [height, width] = pattern.rectangle([rows, columns], division);
            (height * width, height + width)
        };
        (rows, across.map(|across| [waves / across, across]).min_by_key(cost).unwrap_or([waves, 1]))
    };
    needs.into_iter().map(choose).collect()
}
