//! Any product, by one multiply-add for each term in order. It gives the same bits on every target.

use oven_bridge::ir::{Builder, Value};
use oven_dialect::ops::kinds::Route;
use oven_stock::{Stock, arith};

use super::index::{Index, sum, times};
use super::product::{LeftOperand, Product, SharedOperand};

pub(crate) fn multiply<'a>(b: Builder<'a>, product: &Product<'_, 'a>) -> Vec<Value<'a>> {
    let rows = &product.layout[0];
    match product.left {
        LeftOperand::Shared(left) => from_arrays(b, product, left),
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

fn from_arrays<'a>(
    b: Builder<'a>,
    product: &Product<'_, 'a>,
    left: SharedOperand<'a>,
) -> Vec<Value<'a>> {
    let (distribution, operands) = (product.distribution, [left, product.right]);
    let outers = (product.layout.each_ref())
        .map(|axis| Vec::from_iter(axis.indices().map(|outer| axis.readable(b, outer, 1))));
    // A GPU issues each load in place of a multiply-add, so it reads adjacent elements together.
    let chunk = left.matrix.chunk();
    let has_runs = distribution.pattern.row_lanes > 1 && !distribution.is_checked && chunk <= 8;
    let terms = if has_runs { chunk.min(4).min(1 << product.depth().trailing_zeros()) } else { 1 };
    let (columns, run) = (&product.layout[1], distribution.pattern.run.min(chunk));
    let has_column_runs = has_runs && run > 1 && columns.length > 1 && !columns.is_padded;

    // For each term from `k` on, an operand's elements.
    let read = |b: Builder<'a>, side: usize, k: Index<'a>| -> Vec<Vec<Value<'a>>> {
        let (operand, outers) = (operands[side], &outers[side]);
        if operand.has_k_along_rows && terms > 1 {
            let runs = Vec::from_iter(outers.iter().map(|&it| operand.load_run(b, it, k, terms)));
            return (0..terms as usize)
                .map(|nth| runs.iter().map(|it| it[nth]).collect())
                .collect();
        }
        let term = |k: Index<'a>| match side == 1 && has_column_runs && !operand.has_k_along_rows {
            true => (outers.iter().step_by(run as usize))
                .flat_map(|&it| b.lanes_of(operand.matrix.load_run(b, k, it, run)))
                .collect(),
            false => outers.iter().map(|&it| operand.load(b, it, k)).collect(),
        };
        (0..terms).map(|nth| term(k.plus(nth))).collect()
    };
    // Unrolled, the loads of all terms would be made first, into more registers than there are.
    let bounds = [0, product.depth(), terms].map(|n| b.i32(n));
    b.unrolled_loop((terms > 1).then_some(1), bounds, product.addend, |b, k, sums| {
        let pairs = read(b, 0, k.into()).into_iter().zip(read(b, 1, k.into()));
        pairs.fold(sums.to_vec(), |sums, (column, row)| add_outer(b, product, &sums, column, row))
    })
}

/// Adds the outer product of a column of the left operand and the right one's row `k`.
fn add_term<'a>(
    b: Builder<'a>,
    product: &Product<'_, 'a>,
    sums: &[Value<'a>],
    column: Vec<Value<'a>>,
    k: Index<'a>,
) -> Vec<Value<'a>> {
    let columns = &product.layout[1];
    let load = |outer| product.right.load(b, columns.readable(b, outer, 1), k);
    add_outer(b, product, sums, column, columns.indices().map(load).collect())
}

fn add_outer<'a>(
    b: Builder<'a>,
    product: &Product<'_, 'a>,
    sums: &[Value<'a>],
    column: Vec<Value<'a>>,
    row: Vec<Value<'a>>,
) -> Vec<Value<'a>> {
    let ty = sums[0].ty();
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
    let row: Vec<_> = row.into_iter().map(widen).collect();
    let pairs = column.into_iter().map(widen).flat_map(|x| row.iter().map(move |&y| (x, y)));
    let add = |((x, y), &sum)| match ty.is_float() {
        true => b.fma(x, y, sum),
        false => b.addi(b.muli(x, y), sum),
    };
    pairs.zip(sums).map(add).collect()
}
