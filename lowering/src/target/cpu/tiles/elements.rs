//! The ops that go element by element, as loops in which each lane of a warp takes one element.

use std::collections::HashMap;

use oven_bridge::ir::{Builder, Op, Value};
use oven_dialect::ops::kinds::Coordinate;
use oven_dialect::ops::{
    AssertTile, AtomicScatter, AtomicUpdate, Broadcast, Coordinates, Gather, LaneId, Load, Store,
    Take, ThreefryTile, is_scatter, matrix_of,
};
use oven_stock::arith::CmpIPredicate;
use oven_stock::{Stock, cf};

use super::lower::Lowering;
use super::matrix::{held_shape, is_column, padded, pitch};
use super::moves::widen;
use super::plan::{is_filled, is_free, is_tile};
use crate::scalar::DIVISIONS;
use crate::tiles::gathers::two_words;
use crate::tiles::layout::WARP;
use crate::tiles::recompute::splat;

/// One element of each of the tiles of some shape.
pub(super) struct Element<'l, 'a> {
    lowering: &'l Lowering<'l, 'a>,
    b: Builder<'a>,
    shape: [i32; 2],
    /// Its row and column, as `i32`.
    place: [Value<'a>; 2],
    known: HashMap<Value<'a>, Value<'a>>,
}

impl<'a> Lowering<'_, 'a> {
    /// Runs `body` for the elements of the tile and its padding.
    fn each_element(&self, b: Builder<'a>, tile: Value<'a>, body: impl FnOnce(Element<'_, 'a>)) {
        let shape = matrix_of(tile).0;
        let [rows, columns] = held_shape(shape);
        let lane = LaneId::build(b, b.context().integer_type(32)).value();
        b.unrolled_loop(Some(1), [0, rows, 1].map(|it| b.i32(it)), &[], |b, row, _| {
            let bounds = [0, padded(columns), self.team.lanes()].map(|it| b.i32(it));
            b.unrolled_loop(Some(1), bounds, &[], |b, first, _| {
                let along = b.addi(first, lane);
                let place = if is_column(shape) { [along, b.i32(0)] } else { [row, along] };
                body(Element { lowering: self, b, shape, place, known: HashMap::new() });
                Vec::new()
            })
        });
    }

    /// Stores the results of a formula.
    pub(super) fn compute(&self, b: Builder<'a>, op: Op<'a>) {
        self.each_element(b, op.result(0), |mut element| {
            for (tile, x) in op.results().into_iter().zip(element.results(op)) {
                element.set(tile, x);
            }
        });
    }

    pub(super) fn assign(&self, b: Builder<'a>, [source, target]: [Value<'a>; 2]) {
        self.each_element(b, target, |mut element| {
            let x = match is_filled(source) {
                true => element.of(source),
                false => element.load(source, element.place),
            };
            element.set(target, x);
        });
    }

    /// The scalar that a tile has everywhere.
    pub(super) fn filling(&self, b: Builder<'a>, tile: Value<'a>) -> Value<'a> {
        self.first_element(b).of(tile)
    }

    pub(super) fn take_scalar(&self, b: Builder<'a>, op: Take<'a>) -> Value<'a> {
        self.first_element(b).take(op)
    }

    fn first_element(&self, b: Builder<'a>) -> Element<'_, 'a> {
        Element { lowering: self, b, shape: [1; 2], place: [b.i32(0); 2], known: HashMap::new() }
    }

    /// A gather, a scatter or an assertion, none of which may touch the padding.
    pub(super) fn indexed(&self, b: Builder<'a>, op: Op<'a>) {
        let (operands, base) = (op.operands(), usize::from(is_scatter(op)));
        self.each_element(b, operands[operands.len() - 1], |mut element| {
            let (b, x) = (element.b, element.operands(op));
            let holds = x[x.len() - 1];
            if let Some(op) = op.cast::<AssertTile>() {
                let yes = b.integer(holds.ty(), 1);
                let holds = element.is_real().map_or(holds, |it| b.select(it, holds, yes));
                cf::Assert::build(b, holds, &op.message());
                return;
            }
            let types = Vec::from_iter(op.results().into_iter().map(|it| it.ty().scalar()));
            let indices = x[base + 1..x.len() - 1].to_vec();
            let access = |b| match op.cast::<AtomicScatter>() {
                Some(op) => {
                    let (update, order, unsigned) = (op.update(), op.order(), op.unsigned());
                    AtomicUpdate::build(b, x[1], indices, x[0], update, order, unsigned, types[0])
                        .results()
                }
                None if op.is::<Gather>() => Load::build(b, x[0], indices, types[0]).results(),
                None => Store::build(b, x[0], x[1], indices).results(),
            };
            let holds = element.is_real().map_or(holds, |it| b.andi(it, holds));
            let found =
                b.if_else(holds, &types, access, |b| types.iter().map(|&ty| b.zero(ty)).collect());
            op.results().into_iter().zip(found).for_each(|(tile, x)| element.set(tile, x));
        });
    }
}

impl<'a> Element<'_, 'a> {
    /// Whether it is not padding, if it may be.
    fn is_real(&self) -> Option<Value<'a>> {
        let (b, axis) = (self.b, usize::from(!is_column(self.shape)));
        let is_inside = || b.cmpi(CmpIPredicate::Slt, self.place[axis], b.i32(self.shape[axis]));
        (self.shape[axis] % WARP != 0).then(is_inside)
    }

    fn offset(&self, tile: Value<'a>, [row, column]: [Value<'a>; 2]) -> Vec<Value<'a>> {
        let (b, shape) = (self.b, matrix_of(tile).0);
        vec![if is_column(shape) {
            row
        } else {
            b.addi(
                b.muli(row, b.i32(pitch(shape, self.lowering.plan.buffers[&tile].element))),
                column,
            )
        }]
    }

    fn load(&self, tile: Value<'a>, place: [Value<'a>; 2]) -> Value<'a> {
        let start = self.lowering.buffer(self.b, tile).0;
        Load::build(self.b, start, self.offset(tile, place), tile.ty().scalar()).value()
    }

    fn set(&self, tile: Value<'a>, x: Value<'a>) {
        let (b, (start, element)) = (self.b, self.lowering.buffer(self.b, tile));
        Store::build(b, widen(b, x, element, false), start, self.offset(tile, self.place));
    }

    fn of(&mut self, value: Value<'a>) -> Value<'a> {
        if !is_tile(&value) {
            return value;
        }
        if !self.known.contains_key(&value) {
            let is_stored = self.lowering.plan.buffers.contains_key(&value);
            match value.defining_op().filter(|&op| is_free(op) || !is_stored) {
                Some(op) => {
                    let results = self.results(op);
                    self.known.extend(op.results().into_iter().zip(results));
                }
                None => _ = self.known.insert(value, self.load(value, self.place)),
            }
        }
        self.known[&value]
    }

    fn operands(&mut self, op: Op<'a>) -> Vec<Value<'a>> {
        op.operands().into_iter().map(|operand| self.of(operand)).collect()
    }

    fn results(&mut self, op: Op<'a>) -> Vec<Value<'a>> {
        let b = self.b.located(op.location());
        vec![if let Some(number) = splat(op) {
            b.constant(op.result(0).ty().scalar(), number)
        } else if let Some(op) = op.cast::<Broadcast>() {
            if is_tile(&op.source()) { self.load(op.source(), self.place) } else { op.source() }
        } else if let Some(op) = op.cast::<Coordinates>() {
            self.place[usize::from(op.coordinate() == Coordinate::Column)]
        } else if let Some(op) = op.cast::<Take>() {
            self.take(op)
        } else if let Some(op) = op.cast::<ThreefryTile>() {
            two_words(b, op.key(), self.of(op.counters()))
        } else {
            let types = op.results().into_iter().map(|result| result.ty().scalar());
            let mut operands = self.operands(op);
            // The padding of a divisor could make the processor trap.
            if let Some(is_real) = DIVISIONS.contains(&op.name()).then(|| self.is_real()).flatten()
            {
                operands[1] = b.select(is_real, operands[1], b.integer(operands[1].ty(), 1));
            }
            let copy = b.op(op.name()).operands(operands).attributes(op.attributes());
            return copy.results(types).build().results();
        }]
    }

    /// An index may be anything, unless it is the lanes' own coordinate along a row that is as long.
    fn take(&mut self, op: Take<'a>) -> Value<'a> {
        let (b, shape) = (self.b, matrix_of(op.source()).0);
        let along = |shape| usize::from(!is_column(shape));
        let place = [(0, op.row()), (1, op.column())].map(|(axis, index)| {
            let (index, own) = (self.of(index), along(self.shape));
            match index == self.place[own] && axis == along(shape) && self.shape[own] <= shape[axis]
            {
                true => index,
                false if shape[axis] == 1 => b.i32(0),
                false => b.minui(index, b.i32(shape[axis] - 1)),
            }
        });
        self.load(op.source(), place)
    }
}
