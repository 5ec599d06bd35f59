//! Replaces each tile by the scalars that one thread holds of it.

use std::collections::HashMap;

use oven_bridge::Failed;
use oven_bridge::define::Constraint;
use oven_bridge::ir::{Attribute, Block, Builder, Op, Type, Value};
use oven_dialect::ops::kinds::{Coordinate, Tile};
use oven_dialect::ops::{
    Broadcast, Coordinates, LoadTile, Mma, ReduceRows, StoreTile, Take, has_tile,
};
use oven_stock::{Stock, arith, scf};

use super::layout::Distribution;
use super::product::{LeftOperand, MatrixInstruction, Product, SharedOperand};
use super::swizzle::Swizzles;
use super::{exchange, is_elementwise, rows, transfer};
use crate::common::flatten::MAX_OPS;

/// A GPU has a quarter as many registers, and the time to compile grows quickly.
pub(crate) const MAX_SHARE: usize = 1024;

pub(super) struct Splitter<'s, 'a> {
    pub(super) distribution: Distribution<'a>,
    /// The one for tiles of one row, if they have their own.
    pub(super) lines: Option<Distribution<'a>>,
    pub(super) instruction: Option<&'s dyn MatrixInstruction>,
    pub(super) swizzles: &'s Swizzles<'a>,
    /// The shared memory through which elements change threads.
    pub(super) scratch: Option<Value<'a>>,
    pub(super) elements: HashMap<Value<'a>, Vec<Value<'a>>>,
    /// What has been replaced, to be erased from the last on.
    pub(super) replaced: Vec<Op<'a>>,
}

impl<'a> Splitter<'_, 'a> {
    /// Refuses ops that would become too many scalars, before any is made.
    pub(super) fn check_size(&self, ops: &[Op<'a>]) -> Result<(), Failed> {
        let mut total = 0;
        for op in ops {
            op.results().into_iter().try_for_each(|result| self.check_share(result))?;
            let values = op.results().into_iter().chain(op.operands());
            total += values.map(|value| self.count(value)).max().unwrap_or(1);
            if total > MAX_OPS {
                let message = format!("the tiles give each thread over the limit of {MAX_OPS} ops");
                return Err(op.location().error(message));
            }
        }
        Ok(())
    }

    pub(super) fn block(&mut self, block: Block<'a>) -> Result<(), Failed> {
        for op in block.ops() {
            if !has_tile(op) {
                op.regions()
                    .into_iter()
                    .flat_map(|region| region.blocks())
                    .try_for_each(|inner| self.block(inner))?;
                continue;
            }
            self.replaced.push(op);
            let b = Builder::before(op);
            if matches!(op.name(), scf::For | scf::If | scf::While | scf::Yield | scf::Condition) {
                self.control(b, op)?;
            } else if let Some(op) = op.cast::<StoreTile>() {
                let swizzled = self.swizzles.behind(b, *op);
                transfer::store(
                    b,
                    self.distribution_of(op.tile()),
                    op,
                    swizzled,
                    &self.elements[&op.tile()],
                );
            } else if let Some((op, scratch)) = op.cast::<Take>().zip(self.scratch) {
                let operands = [op.source(), op.row(), op.column()].map(|it| self.parts(it));
                let taken =
                    exchange::take(b, self.distribution_of(op.source()), scratch, op, operands);
                self.bind(&op.results(), taken);
            } else if let Some(elements) = self.indexed(b, op) {
                self.bind(&op.results(), elements);
            } else if let Some(elements) = self.whole_tile(b, op) {
                self.elements.insert(op.result(0), elements);
            } else {
                self.each_element(b, op)?;
            }
        }
        Ok(())
    }

    pub(super) fn distribution_of(&self, tile: Value<'a>) -> &Distribution<'a> {
        let is_line = tile.ty().matrix_shape().is_some_and(|[rows, _]| rows == 1);
        self.lines.as_ref().filter(|_| is_line).unwrap_or(&self.distribution)
    }

    /// The scalars that stand for a value.
    fn count(&self, value: Value<'a>) -> usize {
        if Tile::accepts(value.ty()) {
            self.distribution_of(value).share(value).iter().product()
        } else {
            1
        }
    }

    fn check_share(&self, value: Value<'a>) -> Result<(), Failed> {
        match self.count(value) {
            ..=MAX_SHARE => Ok(()),
            count => Err(value.location().error(format!(
                "each thread would hold {count} elements of this tile, over the limit of {MAX_SHARE}; \
                 use a smaller tile or a larger block"
            ))),
        }
    }

    fn parts(&self, value: Value<'a>) -> Vec<Value<'a>> {
        self.elements.get(&value).cloned().unwrap_or_else(|| vec![value])
    }

    fn part_types(&self, values: &[Value<'a>]) -> Vec<Type<'a>> {
        let types = |&value: &Value<'a>| match Tile::accepts(value.ty()) {
            true => vec![value.ty().scalar(); self.count(value)],
            false => vec![value.ty()],
        };
        values.iter().flat_map(types).collect()
    }

    fn bind(&mut self, values: &[Value<'a>], parts: Vec<Value<'a>>) {
        let mut parts = parts.into_iter();
        for &value in values {
            let own: Vec<_> = parts.by_ref().take(self.count(value)).collect();
            if Tile::accepts(value.ty()) {
                self.elements.insert(value, own);
            } else {
                value.replace_uses(own[0]);
            }
        }
    }

    /// Makes the op anew, to pass on scalars.
    fn control(&mut self, b: Builder<'a>, op: Op<'a>) -> Result<(), Failed> {
        let operands = op.operands().into_iter().flat_map(|operand| self.parts(operand));
        let new = b.op(op.name()).operands(operands).attributes(op.attributes());
        let new = new.results(self.part_types(&op.results())).regions(op.regions().len()).build();
        for (from, to) in op.regions().into_iter().zip(new.regions()) {
            let Some(old) = from.entry() else { continue };
            let block = to.add_block();
            let types = self.part_types(&old.arguments()).into_iter();
            self.bind(
                &old.arguments(),
                types.map(|ty| block.add_argument(ty, op.location())).collect(),
            );
            old.ops()
                .into_iter()
                .for_each(|inner| Builder::at_end(block, inner.location()).move_op(inner));
            self.block(block)?;
        }
        self.bind(&op.results(), new.results());
        Ok(())
    }

    /// The result of an op that does not go element by element.
    fn whole_tile(&self, b: Builder<'a>, op: Op<'a>) -> Option<Vec<Value<'a>>> {
        let tile = *op.results().first()?;
        let distribution = self.distribution_of(tile);
        let splat = || op.attribute("value").and_then(Attribute::as_splat);
        Some(if op.is::<arith::Constant>() {
            vec![b.constant(tile.ty().scalar(), splat()?); self.count(tile)]
        } else if let Some(op) = op.cast::<Broadcast>() {
            let parts = self.parts(op.source());
            let copies = self.count(tile) / parts.len();
            parts.into_iter().flat_map(|part| vec![part; copies]).collect()
        } else if let Some(op) = op.cast::<Coordinates>() {
            let [rows, columns] = distribution
                .layout(b, tile)
                .map(|axis| axis.indices().map(|index| index.value(b)).collect::<Vec<_>>());
            match op.coordinate() {
                Coordinate::Row => {
                    rows.into_iter().flat_map(|row| vec![row; columns.len()]).collect()
                }
                Coordinate::Column => columns.repeat(rows.len()),
            }
        } else if let Some(op) = op.cast::<LoadTile>() {
            transfer::load(b, distribution, op, self.swizzles.behind(b, *op))
        } else if let Some(op) = op.cast::<ReduceRows>() {
            rows::reduce(b, distribution, op, &self.elements[&op.tile()])
        } else {
            self.product(b, op.cast()?).multiply(b, self.instruction)
        })
    }

    fn product(&self, b: Builder<'a>, op: Mma<'a>) -> Product<'_, 'a> {
        let operand = |position, has_k_along_rows| SharedOperand {
            matrix: self.swizzles.matrix(*op, position),
            has_k_along_rows,
        };
        let shared = || LeftOperand::Shared(operand(1, !op.transpose_left()));
        Product {
            op,
            distribution: &self.distribution,
            layout: self.distribution.layout(b, op.sum()),
            addend: &self.elements[&op.addend()],
            left: self.elements.get(&op.left()).map_or_else(shared, |tile| LeftOperand::Tile(tile)),
            right: operand(2, op.transpose_right()),
        }
    }

    fn each_element(&mut self, b: Builder<'a>, op: Op<'a>) -> Result<(), Failed> {
        if !is_elementwise(op) {
            return Err(op.error("cannot take or give a tile"));
        }
        let (operands, results) =
            (op.operands().into_iter().map(|x| self.parts(x)).collect::<Vec<_>>(), op.results());
        // What a broadcast repeats is computed once.
        let mut known = HashMap::new();
        let element = |nth: usize| {
            let operands: Vec<_> = operands.iter().map(|parts| parts[nth % parts.len()]).collect();
            *known.entry(operands.clone()).or_insert_with(|| {
                let types = results.iter().map(|result| result.ty().scalar());
                b.op(op.name())
                    .operands(operands)
                    .attributes(op.attributes())
                    .results(types)
                    .build()
            })
        };
        let scalars: Vec<_> = (0..self.count(results[0])).map(element).collect();
        for (position, &result) in results.iter().enumerate() {
            self.elements.insert(result, scalars.iter().map(|op| op.result(position)).collect());
        }
        Ok(())
    }
}
