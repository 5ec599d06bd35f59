//! Loads, stores and copies of tiles. A window is tested against its bounds at its two furthest elements.

use oven_bridge::ir::{Builder, Op, Type, Value};
use oven_dialect::ops::{Advance, CopyTile, Load, LoadTile, Store, StoreTile, matrix_of};
use oven_stock::arith::CmpIPredicate;
use oven_stock::{Stock, arith, constant_integer};

use super::ONLY_TESTED;
use super::lower::Lowering;
use super::matrix::Matrix;
use super::moves::Move;
use crate::common::storage::{offset_as, to_stored};

/// No memory is as long as this, and a tile's rows times this do not overflow.
const MAX_STRIDE: i64 = 1 << 38;

struct Window<'a> {
    matrix: Matrix<'a>,
    start: [Value<'a>; 2],
    end: [Value<'a>; 2],
}

impl<'a> Window<'a> {
    /// `operands` are the base, and then the numbers of `oven.load_tile`.
    fn new(b: Builder<'a>, operands: &[Value<'a>], (shape, element): ([i32; 2], Type<'a>)) -> Self {
        let known = |x: Value<'a>| constant_integer(x).filter(|_| x.ty().integer_bits() != Some(1));
        let long = |x| known(x).map_or_else(|| offset_as(b, x, 64), |it| b.i64(it));
        let within = |x, most: i32| match known(x) {
            Some(number) => b.i64(number.clamp(0, most.into())),
            None => b.maxsi(b.minsi(long(x), b.i64(most.into())), b.i64(0)),
        };
        let start =
            Advance::build(b, operands[0], operands[1], element, operands[0].ty()).pointer();
        let strides = [long(operands[2]), operands.get(5).map_or_else(|| b.i64(1), |&it| long(it))];
        let first = |axis: usize| operands.get(6 + axis).map(|&it| within(it, shape[axis]));
        Self {
            matrix: Matrix { start, shape, element, strides, is_padded: false },
            start: [0, 1].map(|axis| first(axis).unwrap_or_else(|| b.i64(0))),
            end: [0, 1].map(|axis| within(operands[3 + axis], shape[axis])),
        }
    }

    fn test(&self, b: Builder<'a>, access: impl Fn(Builder<'a>, Value<'a>) -> Op<'a>) {
        let has = |axis: usize| b.cmpi(CmpIPredicate::Slt, self.start[axis], self.end[axis]);
        b.if_then(b.andi(has(0), has(1)), |b| {
            let extremes = |axis: usize| {
                let stride = b.minsi(self.matrix.strides[axis], b.i64(MAX_STRIDE));
                let stride = b.maxsi(stride, b.i64(-MAX_STRIDE));
                let ends = [self.start[axis], b.subi(self.end[axis], b.i64(1))];
                let [x, y] = ends.map(|index| b.muli(index, stride));
                [b.minsi(x, y), b.maxsi(x, y)]
            };
            for (down, across) in extremes(0).into_iter().zip(extremes(1)) {
                access(b, b.addi(down, across)).set_attribute(ONLY_TESTED, b.context().unit());
            }
        });
    }

    fn read_into(self, b: Builder<'a>, target: Matrix<'a>, fill: Option<Value<'a>>) -> Move<'a> {
        let Self { matrix: source, start, end } = self;
        self.test(b, |b, offset| *Load::build(b, source.start, vec![offset], source.element));
        let whole = Move::whole(b, source, target);
        let bits = |(x, zero): (_, Value<'a>)| b.cast(arith::Bitcast, to_stored(b, x), zero.ty());
        Move { start, end, fill: fill.zip(whole.fill).map(bits).or(whole.fill), ..whole }
    }
}

impl<'a> Lowering<'_, 'a> {
    pub(super) fn load_tile(&mut self, b: Builder<'a>, op: LoadTile<'a>) {
        let window = Window::new(b, &op.operands(), matrix_of(op.tile()));
        self.streams.note(b, *op, window.matrix);
        window.read_into(b, self.matrix(b, op.tile()), None).call(b, &mut self.routines);
    }

    pub(super) fn copy_tile(&mut self, b: Builder<'a>, op: CopyTile<'a>) {
        let window =
            Window::new(b, &[vec![op.base()], op.window()].concat(), matrix_of(op.target()));
        self.streams.note(b, *op, window.matrix);
        window.read_into(b, self.matrix(b, op.target()), op.fill()).call(b, &mut self.routines);
    }

    pub(super) fn store_tile(&mut self, b: Builder<'a>, op: StoreTile<'a>) {
        let window @ Window { matrix: target, start, end } =
            Window::new(b, &op.operands()[1..], matrix_of(op.tile()));
        window.test(b, |b, offset| {
            *Store::build(b, b.zero(target.element), target.start, vec![offset])
        });
        Move {
            source: self.matrix(b, op.tile()),
            target,
            start,
            end,
            fill: None,
            is_unsigned: false,
        }
        .call(b, &mut self.routines);
    }
}
