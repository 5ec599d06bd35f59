//! Reductions along the rows of a tile.

use oven_bridge::ir::{Builder, Value};
use oven_dialect::ops::ReduceRows;
use oven_dialect::ops::kinds::{Reduction, Route};
use oven_stock::Stock;

use super::layout::Distribution;
use crate::common::collectives::Combiner;

/// From the highest bit of a column down, those bits choose a repetition of the pattern, a lane and a
/// place in its run. So halving in that order is the op's order, whatever the pattern is.
pub(super) fn reduce<'a>(
    b: Builder<'a>,
    distribution: &Distribution<'a>,
    op: ReduceRows<'a>,
    elements: &[Value<'a>],
) -> Vec<Value<'a>> {
    let ([_, columns], pattern, element) =
        (distribution.layout(b, op.tile()), distribution.pattern, elements[0].ty());
    if columns.length == 1 {
        return elements.to_vec();
    }
    let combiner = Combiner { reduction: op.reduction(), unsigned: op.unsigned() };
    let halve_to = |length: usize, mut row: Vec<Value<'a>>| {
        while row.len() > length {
            let upper = row.split_off(row.len().next_power_of_two() / 2);
            row.iter_mut()
                .zip(upper)
                .for_each(|(lower, upper)| *lower = combiner.apply(b, *lower, upper));
        }
        row
    };
    let across_lanes = |own| {
        (0..pattern.column_lanes.ilog2()).rev().fold(own, |own, bit| {
            combiner.apply(
                b,
                own,
                distribution.exchange(b, own, Route::Xor, b.i32(pattern.column_step() << bit)),
            )
        })
    };
    let order_matters = element.is_float() && op.reduction() == Reduction::Sum;
    let reduce_row = |row: &[Value<'a>]| {
        let real = row.iter().zip(columns.indices()).map(|(&x, column)| match columns.is_padded {
            true => b.select(
                column.is_below(b, b.i32(columns.length)),
                x,
                combiner.identity(b, element),
            ),
            false => x,
        });
        let own = halve_to(if order_matters { pattern.run as usize } else { 1 }, real.collect());
        halve_to(1, own.into_iter().map(across_lanes).collect())[0]
    };
    elements.chunks(columns.count()).map(reduce_row).collect()
}
