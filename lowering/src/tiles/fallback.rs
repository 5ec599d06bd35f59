//! Any product, by one multiply-add for each term in order. It gives the same bits on every target.

use oven_bridge::ir::{Builder, Value};
use oven_dialect::ops::kinds::Route;
use oven_stock::{Stock, arith};

use super::index::{Index, sum, times};
use super::product::{LeftOperand, Product};

pub(crate) fn multiply<'a>(b: Builder<'a>, product: &Product<'_, 'a>) -> Vec<Value<'a>> {
    let rows = &product.layout[0];
    match product.left {
        LeftOperand::Shared(left) => {
            let outers: Vec<_> = rows.indices().map(|row| rows.readable(b, row, 1)).collect();
            b.for_loop([0, product.depth(), 1].map(|n| b.i32(n)), product.addend, |b, k, sums| {
                let column = outers.iter().map(|&row| left.load(b, row, k.into())).collect();
                add_term(b, product, sums, column, k.into())
            })
        }
        LeftOperand::Tile(column) if product.depth() == 1 => {
            add_term(b, product, product.addend, column.to_vec(), b.i32(0).into())
        }
        LeftOperand::Tile(tile) => {
            let (pattern, count) = (product.distribution.pattern, product.addend.len());
            let rest = product.depth() % pattern.columns();
            let bounds = [0, product.depth() - rest, pattern.columns()].map(|n| b.i32(n));
            // Registers have no index, so each row's runs take turns in its first ones.
            let state = b.for_loop(bounds, &[product.addend, tile].concat(), |b, start, state| {
                let (sums, mut tile) = (&state[..count], state[count..].to_vec());
                let sums = add_from_lanes(b, product, sums, &tile, start, pattern.columns());
                let columns = tile.len() / rows.count();
                tile.chunks_mut(columns).for_each(|row| row.rotate_left(pattern.run as usize));
                [sums, tile].concat()
            });
            add_from_lanes(b, product, &state[..count], &state[count..], bounds[1], rest)
        }
    }
}

/// Adds the terms from `start` on, which the lanes of a row hold in turn as their first runs.
fn add_from_lanes<'a>(
    b: Builder<'a>,
    product: &Product<'_, 'a>,
    sums: &[Value<'a>],
    tile: &[Value<'a>],
    start: Value<'a>,
    terms: i32,
) -> Vec<Value<'a>> {
    let (distribution, pattern) = (product.distribution, product.distribution.pattern);
    let first_lane = distribution.first_lane_of_row(b);
    let add_run = |b, lane, sums: &[Value<'a>], count: i32| {
        let source = sum(b, first_lane, times(b, lane, pattern.column_step()));
        let k = Index::from(sum(b, start, times(b, lane, pattern.run)));
        (0..count).fold(sums.to_vec(), |sums, nth| {
            let fetch = |row| {
                distribution.exchange(
                    b,
                    product.row_of(tile, row)[nth as usize],
                    Route::Lane,
                    source,
                )
            };
            let column = (0..product.layout[0].count()).map(fetch).collect();
            add_term(b, product, &sums, column, k.plus(nth))
        })
    };
    let (lanes, mut sums) = (terms / pattern.run, sums.to_vec());
    if lanes > 0 {
        let bounds = [0, lanes, 1].map(|n| b.i32(n));
        sums = b.for_loop(bounds, &sums, |b, lane, sums| add_run(b, lane, sums, pattern.run));
    }
    add_run(b, b.i32(lanes), &sums, terms % pattern.run)
}

/// Adds the outer product of a column of the left operand and the right one's row `k`.
fn add_term<'a>(
    b: Builder<'a>,
    product: &Product<'_, 'a>,
    sums: &[Value<'a>],
    column: Vec<Value<'a>>,
    k: Index<'a>,
) -> Vec<Value<'a>> {
    let (ty, columns) = (sums[0].ty(), &product.layout[1]);
    let extension = match product.op.unsigned() {
        _ if ty.is_float() => arith::ExtF,
        true => arith::ExtUI,
        false => arith::ExtSI,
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
        true => b.fma(x, y, sum),
        false => b.addi(b.muli(x, y), sum),
    };
    pairs.zip(sums).map(add).collect()
}
