//! Settles in scalar registers a condition that nearly always is the same in all lanes, such as `i < n`.

use oven_bridge::ir::{Builder, Value};
use oven_stock::arith::CmpIPredicate::{self, Eq, Ne, Sge, Sgt, Sle, Slt, Uge, Ugt, Ule, Ult};
use oven_stock::{Stock, arith, constant_integer};

use crate::target::cpu::gang::{Gang, Lanes, frozen};
use crate::target::cpu::shapes::UNIFORM;

/// How deep `and` and `or` are followed.
const MAX_DEPTH: u32 = 4;

/// Something that must hold in all lanes.
enum Term<'a> {
    /// A uniform bool has this value.
    Is(Value<'a>, bool),
    /// A value that rises by `span` from the first lane to the last compares so with a uniform one.
    Compares { first: Value<'a>, span: i64, predicate: CmpIPredicate, limit: Value<'a> },
}

/// Each predicate with its negation, and with the one for swapped operands.
const PREDICATES: [[CmpIPredicate; 3]; 10] = [
    [Eq, Ne, Eq],
    [Ne, Eq, Ne],
    [Slt, Sge, Sgt],
    [Sle, Sgt, Sge],
    [Sgt, Sle, Slt],
    [Sge, Slt, Sle],
    [Ult, Uge, Ugt],
    [Ule, Ugt, Uge],
    [Ugt, Ule, Ult],
    [Uge, Ult, Ule],
];

fn changed(predicate: CmpIPredicate, negates: bool, swaps: bool) -> CmpIPredicate {
    let column = |predicate, column: usize| {
        PREDICATES.iter().find(|row| row[0] == predicate).map_or(predicate, |row| row[column])
    };
    column(column(predicate, usize::from(negates)), 2 * usize::from(swaps))
}

impl<'a> Term<'a> {
    /// It may be false at the very end of the type's range although the term holds.
    fn test(self, b: Builder<'a>) -> Value<'a> {
        let (first, span, predicate, limit) = match self {
            Self::Is(value, truth) => {
                return b.cmpi(Eq, value, b.integer(value.ty(), truth.into()));
            }
            Self::Compares { first, span, predicate, limit } => (first, span, predicate, limit),
        };
        let (ty, is_signed) = (first.ty(), matches!(predicate, Slt | Sle | Sgt | Sge));
        let span = b.integer(ty, span);
        let all_below = |limit| {
            let (name, below) =
                if is_signed { ("llvm.ssub.sat", Slt) } else { ("llvm.usub.sat", Ult) };
            b.cmpi(below, first, b.intrinsic_value(name, &[limit, span], ty))
        };
        match predicate {
            Eq | Ne => b.cmpi(Ugt, b.subi(limit, first), span),
            Slt | Sle | Ult | Ule => all_below(limit),
            _ => {
                let ones = b.integer(ty, -1);
                let largest = b.shrui(ones, b.integer(ty, is_signed.into()));
                b.andi(b.cmpi(predicate, first, limit), all_below(largest))
            }
        }
    }
}

impl<'a> Gang<'a> {
    /// For a vector of bools: the value that all lanes are likely to have, and a scalar that implies it.
    pub(crate) fn likely_vote(
        &self,
        b: Builder<'a>,
        bools: Value<'a>,
    ) -> Option<(bool, Value<'a>)> {
        let (truth, terms) = [true, false]
            .into_iter()
            .filter_map(|truth| Some((truth, self.terms(bools, truth, MAX_DEPTH)?)))
            .find(|(_, terms)| terms.iter().any(|term| matches!(term, Term::Compares { .. })))?;
        // The second operand of an `and` may be poison where the first is false.
        let is_compound = terms.len() > 1;
        let tests = terms.into_iter().map(|term| term.test(b));
        let tests = tests.map(|test| if is_compound { frozen(b, test) } else { test });
        Some((truth, tests.reduce(|x, y| b.andi(x, y))?))
    }

    /// What gives all lanes this value, if each part of that is likely.
    fn terms(&self, bools: Value<'a>, truth: bool, depth: u32) -> Option<Vec<Term<'a>>> {
        let affine = |vector| self.affine.borrow().get(&vector).copied();
        if let Some(Lanes { value, shape }) = affine(bools) {
            return (shape == UNIFORM).then(|| vec![Term::Is(value, truth)]);
        }
        let op = bools.defining_op()?;
        let constant = |position| Some(constant_integer(affine(op.operand(position))?.value)? != 0);
        let operand =
            |position, truth| self.terms(op.operand(position), truth, depth.checked_sub(1)?);
        let both = |x, y| Some(operand(x, truth)?.into_iter().chain(operand(y, truth)?).collect());
        match op.name() {
            arith::AndI if truth => both(0, 1),
            arith::OrI if !truth => both(0, 1),
            // As it stands for `and`, and for `or`.
            arith::Select => both(0, if truth { 1 } else { 2 }),
            arith::XOrI if constant(1) == Some(true) => operand(0, !truth),
            arith::CmpI => {
                let (left, right) = (affine(op.operand(0))?, affine(op.operand(1))?);
                let swaps = left.shape == UNIFORM;
                let (rising, limit) = if swaps { (right, left) } else { (left, right) };
                let predicate = changed(op.cast::<arith::CmpI>()?.predicate()?, !truth, swaps);
                let stride = rising.shape.stride().filter(|it| (1..=1 << 16).contains(it))?;
                // An index is likely to be below its limit, and above a constant such as 0.
                let is_likely = match predicate {
                    Eq => false,
                    Sgt | Sge | Ugt | Uge => {
                        constant_integer(limit.value).is_some_and(|it| it <= 32)
                    }
                    _ => constant_integer(limit.value).is_none_or(|it| it > 32 || predicate == Ne),
                };
                let (first, span) = (rising.value, stride * (self.lanes as i64 - 1));
                (is_likely && limit.shape == UNIFORM && first.ty().integer_bits()? >= 32)
                    .then(|| vec![Term::Compares { first, span, predicate, limit: limit.value }])
            }
            _ => None,
        }
    }
}
