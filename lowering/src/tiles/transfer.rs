//! Loads and stores of tiles: in vectors if the window allows that, and else element by element.

use oven_bridge::ir::{Builder, Type, Value};
use oven_dialect::ops::kinds::Route;
use oven_dialect::ops::{
    Load, LoadTile, Store, StoreTile, VLoad, VStore, WarpBarrier, matrix_of, scalar_bytes,
};
use oven_stock::arith::CmpIPredicate;
use oven_stock::{Stock, arith};

use super::index::{Index, by, is_nonzero, sum, times};
use super::layout::{Axis, Distribution};
use super::swizzle::Matrix;
use super::window::Window;
use super::words::{pack, unpack};

/// One way to divide a thread's share of a row into accesses.
struct Partition<'a> {
    /// Where each starts.
    columns: Vec<Index<'a>>,
    width: usize,
    /// Each trade with a neighbouring lane doubles the length of a thread's runs.
    trades: u32,
    /// Whether the rows are a loop, which is less code for what is rare or only checked.
    is_rolled: bool,
}

struct Transfer<'t, 'a> {
    distribution: &'t Distribution<'a>,
    window: Window<'a>,
    layout: [Axis<'a>; 2],
}

pub(super) fn load<'a>(
    b: Builder<'a>,
    distribution: &Distribution<'a>,
    op: LoadTile<'a>,
    swizzled: Option<(Matrix<'a>, Value<'a>)>,
) -> Vec<Value<'a>> {
    let this = Transfer::new(b, distribution, &op.operands(), swizzled, op.tile());
    let (element, [rows, columns]) = (this.window.element, &this.layout);
    let zeros = |count| vec![b.zero(element); count];
    let all = zeros(rows.count() * columns.count());
    this.by_best_partition(b, &vec![element; all.len()], |b, partition| {
        let load_run = |b, row, column| {
            this.if_inside(b, 1, column, &all[..partition.width], |b| {
                let (pointer, offset) = (this.window.pointer(b, row, column), b.i32(0));
                b.lanes_of(match partition.width {
                    1 => Load::build(b, pointer, vec![offset], element).value(),
                    width => VLoad::build(b, pointer, vec![offset], element.vector(width)).value(),
                })
            })
        };
        this.each_row(b, partition, &all, |b, row, starts, own| {
            let mut elements = this.if_inside(b, 0, row, &all[..own.len()], |b| {
                starts.iter().flat_map(|&column| load_run(b, row, column)).collect()
            });
            (0..partition.trades).rev().for_each(|trade| this.trade(b, &mut elements, trade));
            elements
        })
    })
}

pub(super) fn store<'a>(
    b: Builder<'a>,
    distribution: &Distribution<'a>,
    op: StoreTile<'a>,
    swizzled: Option<(Matrix<'a>, Value<'a>)>,
    elements: &[Value<'a>],
) {
    let this = Transfer::new(b, distribution, &op.operands()[1..], swizzled, op.tile());
    let columns = &this.layout[1];
    let store_all = |b: Builder<'a>, partition: &Partition<'a>| {
        this.each_row(b, partition, elements, |b, row, starts, elements| {
            let mut elements = elements.to_vec();
            (0..partition.trades).for_each(|trade| this.trade(b, &mut elements, trade));
            this.if_inside(b, 0, row, &[], |b| {
                for (&column, run) in starts.iter().zip(elements.chunks(partition.width)) {
                    this.if_inside(b, 1, column, &[], |b| {
                        let (pointer, offset) = (this.window.pointer(b, row, column), b.i32(0));
                        match *run {
                            [element] => Store::build(b, element, pointer, vec![offset]).results(),
                            _ => {
                                VStore::build(b, b.vector_of(run), pointer, vec![offset]).results()
                            }
                        }
                    });
                }
                Vec::new()
            });
            elements
        });
        Vec::new()
    };
    if columns.length > 1 || distribution.pattern.column_lanes == 1 {
        this.by_best_partition(b, &[], store_all);
        return;
    }
    // The lanes of a row all read its one element, but only the first writes it.
    WarpBarrier::build(b);
    let is_first = b.cmpi(CmpIPredicate::Eq, distribution.column_lane, b.i32(0));
    b.if_then(is_first, |b| _ = this.by_best_partition(b, &[], store_all));
    WarpBarrier::build(b);
}

impl<'t, 'a> Transfer<'t, 'a> {
    fn new(
        b: Builder<'a>,
        distribution: &'t Distribution<'a>,
        operands: &[Value<'a>],
        swizzled: Option<(Matrix<'a>, Value<'a>)>,
        tile: Value<'a>,
    ) -> Self {
        let window = Window::new(b, operands, matrix_of(tile)).within(swizzled);
        Self { distribution, window, layout: distribution.layout(b, tile) }
    }

    fn by_best_partition(
        &self,
        b: Builder<'a>,
        results: &[Type<'a>],
        transfer: impl Fn(Builder<'a>, &Partition<'a>) -> Vec<Value<'a>>,
    ) -> Vec<Value<'a>> {
        let (columns, wide) = (self.layout[1].indices().collect(), self.wide_partition(b));
        let single = Partition {
            columns,
            width: 1,
            trades: 0,
            is_rolled: wide.is_some() || self.distribution.is_checked,
        };
        let Some(wide) = wide else { return transfer(b, &single) };
        let fits = self.window.has_whole_runs(b, wide.width as i32);
        // After trades a lane accesses its neighbours' elements, which must not show as a race.
        let traded = |b| {
            let order = || (wide.trades > 0).then(|| WarpBarrier::build(b));
            order();
            let elements = transfer(b, &wide);
            order();
            elements
        };
        b.if_else(fits, results, traded, |b| transfer(b, &single))
    }

    /// Replaces the thread's elements of each row by what `visit` gives for them. It also gets the
    /// columns where their accesses start.
    fn each_row(
        &self,
        b: Builder<'a>,
        partition: &Partition<'a>,
        elements: &[Value<'a>],
        visit: impl Fn(Builder<'a>, Index<'a>, &[Index<'a>], &[Value<'a>]) -> Vec<Value<'a>>,
    ) -> Vec<Value<'a>> {
        let ([rows, columns], step) = (&self.layout, self.distribution.pattern.row_lanes);
        let starts = &partition.columns[..];
        if !partition.is_rolled {
            let visited = rows.indices().zip(elements.chunks(columns.count()));
            return visited.flat_map(|(row, elements)| visit(b, row, starts, elements)).collect();
        }
        let pattern = self.distribution.pattern;
        if pattern.row_lanes == 1 && pattern.run > 1 && columns.length > 1 && partition.width == 1 {
            // A single row is a loop over its runs in the same way.
            let (run, step) = (pattern.run as usize, pattern.columns());
            let bounds = [0, (elements.len() / run) as i32 * step, step].map(|bound| b.i32(bound));
            return b.unrolled_loop(Some(1), bounds, elements, |b, offset, elements| {
                let (first, rest) = elements.split_at(run);
                let start = Index::from(sum(b, columns.own, offset));
                let starts = Vec::from_iter((0..pattern.run).map(|nth| start.plus(nth)));
                [rest, &visit(b, rows.own.into(), &starts, first)].concat()
            });
        }
        // Registers have no index, so the rows take turns in the first ones.
        let bounds = [0, rows.count() as i32 * step, step].map(|bound| b.i32(bound));
        b.unrolled_loop(Some(1), bounds, elements, |b, offset, elements| {
            let (first, rest) = elements.split_at(columns.count());
            [rest, &visit(b, sum(b, rows.own, offset).into(), starts, first)].concat()
        })
    }

    /// Runs of 16 bytes, or as near as neighbouring lanes can come by trading words.
    fn wide_partition(&self, b: Builder<'a>) -> Option<Partition<'a>> {
        let (pattern, columns) = (self.distribution.pattern, &self.layout[1]);
        if pattern.run == 1 || columns.length == 1 {
            return None;
        }
        let (runs, bytes) = (
            columns.count() as i32 / pattern.run,
            pattern.run * scalar_bytes(self.window.element) as i32,
        );
        let can_trade = pattern.is_row_major && pattern.row_lanes > 1 && bytes % 4 == 0;
        let most = if can_trade { (16 / bytes).clamp(1, pattern.column_lanes) } else { 1 };
        let lanes = most.min(1 << runs.trailing_zeros());
        // Of each `lanes` repetitions of the pattern, a lane takes a part of the one with its number.
        let repetition = times(
            b,
            by(b, arith::AndI, self.distribution.column_lane, lanes - 1),
            pattern.columns(),
        );
        let part = times(b, by(b, arith::AndI, self.distribution.column_lane, -lanes), pattern.run);
        let first = Index::from(sum(b, columns.start, sum(b, repetition, part)));
        let columns = (0..runs / lanes).map(|nth| first.plus(nth * lanes * pattern.columns()));
        let whole = lanes * pattern.run;
        let width = self.window.longest_run().min(whole as usize);
        let pieces = |run: Index<'a>| (0..whole).step_by(width).map(move |at| run.plus(at));
        Some(Partition {
            columns: columns.flat_map(pieces).collect(),
            width,
            trades: lanes.ilog2(),
            is_rolled: self.distribution.is_checked,
        })
    }

    /// Of each two runs, the lower of two lanes takes both first ones. Trading again undoes that.
    fn trade(&self, b: Builder<'a>, row: &mut [Value<'a>], trade: u32) {
        let (distance, run) = (1 << trade, (self.distribution.pattern.run as usize) << trade);
        let is_upper = is_nonzero(b, by(b, arith::AndI, self.distribution.column_lane, distance));
        for pair in row.chunks_mut(2 * run) {
            let mut words = pack(b, pair);
            let half = words.len() / 2;
            for at in 0..half {
                let (first, second) = (words[at], words[half + at]);
                let received = self.distribution.exchange(
                    b,
                    b.select(is_upper, first, second),
                    Route::Xor,
                    b.i32(distance),
                );
                words[at] = b.select(is_upper, received, first);
                words[half + at] = b.select(is_upper, second, received);
            }
            pair.copy_from_slice(&unpack(b, &words, self.window.element));
        }
    }

    fn if_inside(
        &self,
        b: Builder<'a>,
        axis: usize,
        index: Index<'a>,
        otherwise: &[Value<'a>],
        inside: impl FnOnce(Builder<'a>) -> Vec<Value<'a>>,
    ) -> Vec<Value<'a>> {
        if !self.layout[axis].is_padded && self.window.spans(axis, self.layout[axis].length) {
            return inside(b);
        }
        let types: Vec<_> = otherwise.iter().map(|value| value.ty()).collect();
        b.if_else(self.window.contains(b, axis, index), &types, inside, |_| otherwise.to_vec())
    }
}
