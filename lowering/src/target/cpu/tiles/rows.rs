//! Reductions along rows, in the op's order. Each row is halved down to one vector, and the vectors
//! of as many rows as there are lanes are then halved together.

use oven_bridge::ir::{Attribute, Builder, Value};
use oven_dialect::ops::ReduceRows;
use oven_stock::arith::CmpIPredicate;
use oven_stock::{Stock, arith};

use super::lower::Lowering;
use super::matrix::{Matrix, is_column};
use super::moves::Move;
use super::routines::{butterfly, load, repeat, spread, store};
use crate::common::collectives::Combiner;

/// How many vectors one pass over a row joins.
const FAN_IN: usize = 8;

#[derive(Clone, Copy)]
struct Halving {
    combiner: Combiner,
    lanes: usize,
}

impl<'a> Lowering<'_, 'a> {
    pub(super) fn reduce_rows(&mut self, b: Builder<'a>, op: ReduceRows<'a>) {
        let (tile, column) = (self.matrix(b, op.tile()), self.matrix(b, op.column()));
        if is_column(tile.shape) {
            return Move::whole(b, tile, column).call(b, &mut self.routines);
        }
        let combiner = Combiner { reduction: op.reduction(), unsigned: op.unsigned() };
        let lanes = self.routines.lanes(b.context().integer_type(32));
        let width = ((tile.shape[1] as usize).next_power_of_two() / FAN_IN).max(lanes);
        let halves = self.temporary(b, [lanes as i32, width as i32], tile.element);

        let sign = if op.unsigned() { "u" } else { "" };
        let name = format!("{sign}{}_of_rows_{}", op.reduction().name(), tile.kind());
        let values = [tile, halves, column].map(Matrix::values).concat();
        self.routines.call(b, (name, tile.size()), &values, |b, x| {
            let [tile, halves, column] =
                [(tile, 0), (halves, 3), (column, 6)].map(|(it, at)| it.with_values(&x[at..]));
            let (halving, rows, zero) = (Halving { combiner, lanes }, tile.shape[0], b.i64(0));
            repeat(b, b.i64(rows.into()), lanes, |b, first| {
                let count = b.minsi(b.subi(b.i64(rows.into()), first), b.i64(lanes as i64));
                repeat(b, count, 1, |b, nth| {
                    let row = tile.at(b, [b.addi(first, nth), zero]);
                    halving.to_one_vector(b, row, halves.at(b, [nth, zero]));
                });
                let ty = tile.element.vector(lanes);
                let read = |nth| load(b, halves.plus(b, [nth % rows as usize, 0]).start, ty);
                let all = halving.across_lanes(b, (0..lanes).map(read).collect());
                store(b, all, column.at(b, [first, zero]).start);
            });
        });
    }
}

impl Halving {
    /// Joins each vector of the second half to its like in the first, until one is left.
    fn halve<'a>(
        mut vectors: Vec<Value<'a>>,
        join: impl Fn([Value<'a>; 2], usize) -> Value<'a>,
    ) -> Value<'a> {
        while vectors.len() > 1 {
            let (lower, upper) = vectors.split_at(vectors.len() / 2);
            vectors = lower.iter().zip(upper).map(|(&x, &y)| join([x, y], lower.len())).collect();
        }
        vectors[0]
    }

    fn to_one_vector<'a>(self, b: Builder<'a>, mut row: Matrix<'a>, room: Matrix<'a>) {
        loop {
            let length = (row.shape[1] as usize).next_power_of_two().max(self.lanes);
            let rest = (length / FAN_IN).max(self.lanes);
            repeat(b, b.i64(rest as i64), self.lanes, |b, at| {
                let read = |first: usize| self.read(b, row, at, first..first + rest);
                let parts = (0..length).step_by(rest).map(read).collect();
                let joined = Self::halve(parts, |[x, y], _| self.combiner.apply(b, x, y));
                store(b, joined, room.at(b, [b.i64(0), at]).start);
            });
            if rest == self.lanes {
                return;
            }
            row = Matrix { shape: [1, rest as i32], ..room };
        }
    }

    /// The vector so far into a part of a row. Past the row's end it has what changes no result.
    fn read<'a>(
        self,
        b: Builder<'a>,
        row: Matrix<'a>,
        at: Value<'a>,
        part: std::ops::Range<usize>,
    ) -> Value<'a> {
        let (length, ty) = (row.shape[1] as usize, row.element.vector(self.lanes));
        let (column, zero) = (b.addi(at, b.i64(part.start as i64)), b.i64(0));
        if part.end <= length {
            return load(b, row.at(b, [zero, column]).start, ty);
        }
        let spread = |x| spread(b, x, self.lanes);
        let word = b.context().integer_type(32);
        let numbers = Vec::from_iter((0..self.lanes as i64).map(|it| Attribute::integer(word, it)));
        let numbers = Attribute::dense_vector(&numbers);
        let numbers = arith::Constant::build(b, numbers, word.vector(self.lanes)).result();
        let left = spread(b.resize(b.subi(b.i64(length as i64), column), word));
        let last = b.i64(((length - 1) / self.lanes * self.lanes) as i64);
        let found = load(b, row.at(b, [zero, b.minsi(column, last)]).start, ty);
        let identity = spread(self.combiner.identity(b, row.element));
        b.select(b.cmpi(CmpIPredicate::Slt, numbers, left), found, identity)
    }

    /// Each lane gets the result of the vector with its number.
    fn across_lanes<'a>(self, b: Builder<'a>, vectors: Vec<Value<'a>>) -> Value<'a> {
        Self::halve(vectors, |pair, width| {
            let [lower, upper] = butterfly(b, pair, width);
            self.combiner.apply(b, lower, upper)
        })
    }
}
