//! Moves `oven.take` up through what computes its tile, so that no element has to change threads.
//!
//! A tile that comes only of scalars and coordinates, as indices and masks do, is computed again
//! from the indices of the take.

use std::collections::HashMap;

use oven_bridge::define::Constraint;
use oven_bridge::ir::{Attribute, Builder, Ir, Op, Value};
use oven_dialect::ops::kinds::{Coordinate, Tile};
use oven_dialect::ops::{Broadcast, Coordinates, Take, has_tile};
use oven_stock::{Stock, arith};

use super::is_elementwise;

/// Bounds the recursion.
const MAX_DEPTH: u32 = 64;

pub(super) fn simplify_takes<'a>(ir: &'a Ir, function: Op<'a>) {
    let ops = function.descendants();
    if !ops.iter().any(|op| op.is::<Take>()) {
        return;
    }
    let mut depths = Depths::default();
    for op in ops {
        match op.cast::<Take>() {
            Some(take) => simplify(ir, take, &mut depths),
            None => depths.note(op),
        }
    }
    // What is left over would count for the layouts, and against the limits.
    for op in function.descendants().into_iter().rev().filter(|&op| has_tile(op)) {
        let is_pure = is_formula(op) || op.is::<Take>();
        if is_pure && !op.results().into_iter().any(Value::is_used) {
            ir.erase(op);
        }
    }
}

fn is_formula(op: Op<'_>) -> bool {
    is_elementwise(op) || op.is::<Broadcast>() || op.is::<Coordinates>() || splat(op).is_some()
}

pub(crate) fn splat(op: Op<'_>) -> Option<Attribute<'_>> {
    op.attribute("value").filter(|_| op.is::<arith::Constant>()).and_then(Attribute::as_splat)
}

/// The tiles that can be computed again, each with the depth of its formula.
#[derive(Default)]
struct Depths<'a>(HashMap<Value<'a>, u32>);

impl<'a> Depths<'a> {
    fn note(&mut self, op: Op<'a>) {
        if op.result_count() != 1 || !Tile::accepts(op.result(0).ty()) || !is_formula(op) {
            return;
        }
        let mut tiles = op.operands().into_iter().filter(|operand| Tile::accepts(operand.ty()));
        let deepest = tiles.try_fold(0, |most, tile| Some(most.max(*self.0.get(&tile)?)));
        self.0.extend(deepest.filter(|&it| it < MAX_DEPTH).map(|it| (op.result(0), it + 1)));
    }

    fn has(&self, tile: Value<'a>) -> bool {
        self.0.contains_key(&tile)
    }
}

fn simplify<'a>(ir: &'a Ir, take: Take<'a>, depths: &mut Depths<'a>) {
    let (b, source, at) = (Builder::before(*take), take.source(), [take.row(), take.column()]);
    let is_computed = depths.has(source);
    let inner = source.defined_by::<Take>();
    let inner = inner.filter(|inner| depths.has(inner.row()) && depths.has(inner.column()));
    let mut formula = Formula { b, depths, known: HashMap::new() };
    if is_computed {
        ir.replace(*take, [formula.evaluate(source, at)]);
    } else if let Some(inner) = inner {
        take.set_operand(0, inner.source());
        take.set_operand(1, formula.evaluate(inner.row(), at));
        take.set_operand(2, formula.evaluate(inner.column(), at));
    }
}

struct Formula<'d, 'a> {
    b: Builder<'a>,
    depths: &'d mut Depths<'a>,
    known: HashMap<Value<'a>, Value<'a>>,
}

impl<'a> Formula<'_, 'a> {
    /// The tile's elements at these rows and columns.
    fn evaluate(&mut self, tile: Value<'a>, at: [Value<'a>; 2]) -> Value<'a> {
        if let Some(&known) = self.known.get(&tile) {
            return known;
        }
        let (b, op) = (self.b, tile.defining_op().expect("a formula is made of ops"));
        let (element, shape) = (tile.ty().scalar(), at[0].ty().matrix_shape());
        let ty = shape.map_or(element, |shape| element.matrix(shape));
        let spread = |x| if shape.is_some() { Broadcast::build(b, x, ty).tile() } else { x };
        let value = if let Some(op) = op.cast::<Coordinates>() {
            match op.coordinate() {
                Coordinate::Row => at[0],
                Coordinate::Column if tile.ty().matrix_shape().is_some_and(|it| it[1] == 1) => {
                    spread(b.i32(0))
                }
                Coordinate::Column => at[1],
            }
        } else if let Some(op) = op.cast::<Broadcast>() {
            match Tile::accepts(op.source().ty()) {
                true => self.evaluate(op.source(), at),
                false => spread(op.source()),
            }
        } else if let Some(number) = splat(op) {
            spread(b.constant(element, number))
        } else {
            let operand =
                |x: Value<'a>| if Tile::accepts(x.ty()) { self.evaluate(x, at) } else { x };
            let operands: Vec<_> = op.operands().into_iter().map(operand).collect();
            b.op(op.name()).operands(operands).attributes(op.attributes()).value(ty)
        };
        value.defining_op().into_iter().for_each(|op| self.depths.note(op));
        self.known.insert(tile, value);
        value
    }
}
