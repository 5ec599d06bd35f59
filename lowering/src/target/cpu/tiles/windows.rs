//! Loads, stores and copies of tiles. A window is tested against its bounds at its two furthest elements.

use oven_abi::cpu::Action;
use oven_bridge::ir::{Builder, Type, Value};
use oven_dialect::ops::{
    Address, Advance, CopyTile, Load, LoadTile, Store, StoreTile, array_type, matrix_of,
};
use oven_stock::arith::CmpIPredicate;
use oven_stock::{Stock, arith, constant_integer};

use super::ONLY_TESTED;
use super::lower::Lowering;
use super::matrix::Matrix;
use super::moves::Move;
use crate::common::storage::{offset_as, to_stored};

/// No memory has so many elements, and two such distances add up without overflow.
const MAX_DISTANCE: i64 = 1 << 61;

/// Tests an element against its bounds as for an access, and makes none.
fn test_element<'a>(
    b: Builder<'a>,
    action: Action,
    base: Value<'a>,
    indices: Vec<Value<'a>>,
    element: Type<'a>,
) {
    let access = match action {
        Action::Read => *Load::build(b, base, indices, element),
        _ => *Store::build(b, b.zero(element), base, indices),
    };
    access.set_attribute(ONLY_TESTED, b.context().unit());
}

/// A shared array. It may be a slice, whose indices are tested here.
pub(super) fn whole_array<'a>(b: Builder<'a>, action: Action, array: Value<'a>) -> Matrix<'a> {
    let (shape, element) = matrix_of(array);
    test_element(b, action, array, vec![b.i32(0); 2], element);
    let start = Address::build(b, array, array_type(array).pointer_type()).pointer();
    let strides = [shape[1].into(), 1].map(|stride| b.i64(stride));
    Matrix { start, shape, element, strides, is_padded: false }
}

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

    fn test(&self, b: Builder<'a>, action: Action) {
        let Matrix { start, shape, element, strides, .. } = self.matrix;
        let has = |axis: usize| b.cmpi(CmpIPredicate::Slt, self.start[axis], self.end[axis]);
        b.if_then(b.andi(has(0), has(1)), |b| {
            let extremes = |axis: usize| {
                let longest = MAX_DISTANCE / i64::from(shape[axis]);
                let stride = b.maxsi(b.minsi(strides[axis], b.i64(longest)), b.i64(-longest));
                let ends = [self.start[axis], b.subi(self.end[axis], b.i64(1))];
                let [x, y] = ends.map(|index| b.muli(index, stride));
                [b.minsi(x, y), b.maxsi(x, y)]
            };
            for (down, across) in extremes(0).into_iter().zip(extremes(1)) {
                test_element(b, action, start, vec![b.addi(down, across)], element);
            }
        });
    }

    fn read_into(self, b: Builder<'a>, target: Matrix<'a>, fill: Option<Value<'a>>) -> Move<'a> {
        self.test(b, Action::Read);
        let Self { matrix: source, start, end } = self;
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
        let target = whole_array(b, Action::Write, op.target());
        window.read_into(b, target, op.fill()).call(b, &mut self.routines);
    }

    pub(super) fn store_tile(&mut self, b: Builder<'a>, op: StoreTile<'a>) {
        let window @ Window { matrix: target, start, end } =
            Window::new(b, &op.operands()[1..], matrix_of(op.tile()));
        window.test(b, Action::Write);
        let whole = Move::whole(b, self.matrix(b, op.tile()), target);
        Move { start, end, fill: None, ..whole }.call(b, &mut self.routines);
    }
}
