//! Passes elements between threads, through one shared array that all of a kernel's takes use.

use std::collections::HashMap;

use oven_bridge::ir::{Builder, Op, Type, Value};
use oven_dialect::ops::{Address, Barrier, Load, Smem, Store, Take, matrix_of, scalar_bytes};
use oven_dialect::{ArrayType, Space};
use oven_stock::Stock;
use oven_stock::arith::CmpIPredicate;

use super::index::{advanced, sum, times};
use super::layout::Distribution;

/// It holds 32 rows of 64 `f32`. A larger tile passes in bands of rows.
const MAX_BYTES: i32 = 8448;

/// How a tile lies in the array.
struct Bands<'a> {
    shape: [i32; 2],
    element: Type<'a>,
    /// It is odd, so that a column meets every bank.
    pitch: i32,
    rows: i32,
}

impl<'a> Bands<'a> {
    fn of(tile: Value<'a>) -> Self {
        let (shape, element) = matrix_of(tile);
        let pitch = shape[1] | 1;
        let rows = (MAX_BYTES / (pitch * scalar_bytes(element) as i32)).clamp(1, shape[0]);
        Self { shape, element, pitch, rows }
    }

    fn bytes(&self) -> u32 {
        (self.rows * self.pitch) as u32 * scalar_bytes(self.element)
    }
}

/// The room that the largest take among the ops needs, if there is one.
pub(super) fn scratch_bytes(ops: &[Op<'_>]) -> Option<u64> {
    let takes = ops.iter().filter_map(|op| op.cast::<Take>());
    takes.map(|take| u64::from(Bands::of(take.source()).bytes()).next_multiple_of(16)).max()
}

/// The address of an array with that room.
pub(super) fn scratch<'a>(b: Builder<'a>, ops: &[Op<'a>]) -> Option<Value<'a>> {
    let (shape, element) = (vec![scratch_bytes(ops)? as i64 / 4], b.context().integer_type(32));
    let array = ArrayType { shape, element, space: Space::Shared };
    let ty = array.to_type(b.location()).expect("a row of a tile is not too large for an array");
    let memory = Smem::build(b, Some("tile exchange".into()), ty).memory();
    Some(Address::build(b, memory, array.pointer_type()).pointer())
}

/// `operands` are the thread's elements of the tile, the rows and the columns.
pub(super) fn take<'a>(
    b: Builder<'a>,
    distribution: &Distribution<'a>,
    scratch: Value<'a>,
    op: Take<'a>,
    [elements, at_rows, at_columns]: [Vec<Value<'a>>; 3],
) -> Vec<Value<'a>> {
    // What a broadcast repeats is read once.
    let (mut places, mut numbers) = (Vec::new(), HashMap::new());
    let number = |place| {
        *numbers.entry(place).or_insert_with(|| {
            places.push(place);
            places.len() - 1
        })
    };
    let order: Vec<_> = at_rows.into_iter().zip(at_columns).map(number).collect();

    let (bands, [rows, columns]) = (Bands::of(op.source()), distribution.layout(b, op.source()));
    let is_below = |b: Builder<'a>, x, bound| b.cmpi(CmpIPredicate::Ult, x, bound);
    let pass = |b: Builder<'a>, first: Value<'a>, earlier: &[Value<'a>]| -> Vec<Value<'a>> {
        let count = b.minsi(b.subi(b.i32(bands.shape[0]), first), b.i32(bands.rows));
        Barrier::build(b);
        distribution.as_first_holder(b, op.source(), |b| {
            for (row, elements) in rows.indices().zip(elements.chunks(columns.count())) {
                let row = b.subi(row.value(b), first);
                b.if_then(is_below(b, row, count), |b| {
                    let start = sum(b, times(b, row, bands.pitch), columns.own);
                    let start = advanced(b, scratch, start, bands.element);
                    for (column, &x) in columns.indices().zip(elements) {
                        let store = |b: Builder<'a>| {
                            _ = Store::build(b, x, start, vec![b.i32(column.fixed)])
                        };
                        match columns.is_real(b, column) {
                            Some(is_real) => b.if_then(is_real, store),
                            None => store(b),
                        }
                    }
                });
            }
        });
        Barrier::build(b);
        let read = |(nth, &(row, column))| {
            let row = b.subi(row, first);
            let is_here =
                b.andi(is_below(b, row, count), is_below(b, column, b.i32(bands.shape[1])));
            let offset = b.addi(b.muli(row, b.i32(bands.pitch)), column);
            let place = advanced(b, scratch, b.select(is_here, offset, b.i32(0)), bands.element);
            let x = Load::build(b, place, vec![b.i32(0)], bands.element).value();
            earlier.get(nth).map_or(x, |&earlier| b.select(is_here, x, earlier))
        };
        places.iter().enumerate().map(read).collect()
    };
    let found = if bands.rows == bands.shape[0] {
        pass(b, b.i32(0), &[])
    } else {
        let bounds = [0, bands.shape[0], bands.rows].map(|bound| b.i32(bound));
        b.unrolled_loop(Some(1), bounds, &vec![b.zero(bands.element); places.len()], pass)
    };
    order.into_iter().map(|nth| found[nth]).collect()
}
