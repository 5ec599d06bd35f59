//! Any product, by one multiply-add for each term in order. It gives the same bits on every target.

use oven_bridge::ir::{Builder, Value};

use super::{Left, Product};
use crate::ops::kinds::Route;
use crate::passes::tiles::index::{Index, sum, times};
use crate::stock::Stock;

pub(super) fn multiply<'a>(b: Builder<'a>, product: &Product<'_, 'a>) -> Vec<Value<'a>> {
    let rows = &product.layout[0];
    match product.left {
        Left::Shared(left) => {
            let outers: Vec<_> = rows.indices().map(|row| rows.readable(b, row, 1)).collect();
            b.for_loop([0, product.depth(), 1].map(|n| b.i32(n)), product.addend, |b, k, sums| {
                let column = outers.iter().map(|&row| left.load(b, row, k.into())).collect();
                add_term(b, product, sums, column, k.into())
            })
        }
        Left::Tile(column) if product.depth() == 1 => {
            add_term(b, product, product.addend, column.to_vec(), b.i32(0).into())
        }
        Left::Tile(tile) => {
            let (width, depth) = (product.team.pattern.columns(), product.depth());
            let starts = (0..depth).step_by(width as usize);
            starts.fold(product.addend.to_vec(), |sums, start| {
                add_from_lanes(b, product, &sums, tile, start)
            })
        }
    }
}

/// Adds the terms of one repetition of the pattern, from each lane of a row in turn.
fn add_from_lanes<'a>(
    b: Builder<'a>,
    product: &Product<'_, 'a>,
    sums: &[Value<'a>],
    tile: &[Value<'a>],
    start: i32,
) -> Vec<Value<'a>> {
    let (team, pattern) = (product.team, product.team.pattern);
    let terms = pattern.columns().min(product.depth() - start);
    let first_lane =
        times(b, team.row_lane, if pattern.is_row_major { pattern.column_lanes } else { 1 });
    let add_run = |b, lane, sums: &[Value<'a>], count: i32| {
        let source = sum(b, first_lane, times(b, lane, pattern.column_step()));
        (0..count).fold(sums.to_vec(), |sums, nth| {
            let held = (start / pattern.column_lanes + nth) as usize;
            let fetch =
                |row| team.exchange(b, product.row_of(tile, row)[held], Route::Lane, source);
            let column = (0..product.layout[0].count()).map(fetch).collect();
            add_term(
                b,
                product,
                &sums,
                column,
                Index::from(times(b, lane, pattern.run)).plus(start + nth),
            )
        })
    };
    let lanes = terms / pattern.run;
    let sums = b.for_loop([0, lanes, 1].map(|n| b.i32(n)), sums, |b, lane, sums| {
        add_run(b, lane, sums, pattern.run)
    });
    add_run(b, b.i32(lanes), &sums, terms % pattern.run)
}

/// Adds the outer product of a column of the left factor and the right one's row `k`.
fn add_term<'a>(
    b: Builder<'a>,
    product: &Product<'_, 'a>,
    sums: &[Value<'a>],
    column: Vec<Value<'a>>,
    k: Index<'a>,
) -> Vec<Value<'a>> {
    let (ty, columns) = (sums[0].ty(), &product.layout[1]);
    let extension = match product.op.unsigned() {
        _ if ty.is_float() => "arith.extf",
        true => "arith.extui",
        false => "arith.extsi",
    };
    let widen = |x: Value<'a>| match x.ty().float_format() {
        // An 8-bit float converts only to `f32`.
        Some(format) if format.bits() == 8 => {
            let single = b.context().float_type(oven_bridge::ir::FloatFormat::F32);
            b.cast(extension, b.cast(extension, x, single), ty)
        }
        _ => b.cast(extension, x, ty),
    };
    let load = |outer| widen(product.right.load(b, columns.readable(b, outer, 1), k));
    let row: Vec<_> = columns.indices().map(load).collect();
    let pairs = column.into_iter().map(widen).flat_map(|x| row.iter().map(move |&y| (x, y)));
    let add = |((x, y), &sum)| match ty.is_float() {
        true => b.apply("math.fma", &[x, y, sum]),
        false => b.apply("arith.addi", &[b.apply("arith.muli", &[x, y]), sum]),
    };
    pairs.zip(sums).map(add).collect()
}
