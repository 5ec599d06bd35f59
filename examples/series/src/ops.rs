//! The ops, and the types that they take.

use oven_bridge::define::Constraint;
use oven_bridge::ir::{Attribute, Type, Value};
use oven_bridge::{ensure, ops};

use crate::patterns::multiply_constant_term;

pub struct Integer;

impl Constraint for Integer {
    const SUMMARY: &str = "an integer";

    fn accepts(ty: Type<'_>) -> bool {
        ty.integer_bits().is_some()
    }
}

pub struct Integers;

impl Constraint for Integers {
    const SUMMARY: &str = "an integer, or a vector or a matrix of them";

    fn accepts(ty: Type<'_>) -> bool {
        Integer::accepts(ty.scalar())
    }
}

ops! {
    pub static OPS;

    /// How far apart two signed numbers are, as an unsigned number.
    Distance = "series.distance" {
        operands: { left: Integers, right: Integers },
        results: { distance: Integers },
        traits: [
            Commutative, SameOperandsAndResultType,
            Elementwise, Scalarizable, Vectorizable, Tensorizable,
        ],
        syntax: [Operands, SameType],
        effects: [],
        fold: |op| {
            let ty = op.distance().ty();
            let is_zero = op.left() == op.right() && Integer::accepts(ty);
            is_zero.then(|| Folded::Constant(Attribute::integer(ty, 0)))
        },
    }

    /// Adds up the body's term for each index from 0 to below `count`, which is signed.
    Sum = "series.sum" {
        operands: { count: Integer },
        results: { total: Integer },
        regions: { body(index: Integer) },
        traits: [
            SingleBlock, SameOperandsAndResultType,
            RecursiveMemoryEffects, RecursivelySpeculatable,
        ],
        syntax: [Operands, SameType, Region],
        effects: [],
        verify: |op| {
            ensure!(op.index().ty() == op.count().ty(), "needs an index of the count's type");
            Ok(())
        },
        verify_regions: |op| {
            let term = op.term().ok_or("must end in 'series.yield'")?;
            ensure!(term.ty() == op.total().ty(), "needs a term of the total's type");
            Ok(())
        },
        patterns: [multiply_constant_term],
    }

    /// Ends the body of a sum, and gives it a term.
    Yield = "series.yield" {
        operands: { term: Integer },
        traits: [ReturnLike],
        parents: ["series.sum"],
        syntax: [TypedOperands],
        effects: [],
    }
}

impl<'a> Sum<'a> {
    /// What the body yields.
    pub fn term(self) -> Option<Value<'a>> {
        Some(self.body().terminator()?.cast::<Yield>()?.term())
    }
}
