//! Where the memory of a window comes from, and what that says of its alignment.

use oven_bridge::ir::{Op, Value};
use oven_dialect::Function;
use oven_dialect::ops::{Advance, scalar_bytes};
use oven_stock::{arith, constant_integer, scf};

/// Bounds the recursion.
const MAX_DEPTH: u32 = 12;

/// A pointer as a parameter of its kernel, and the steps by which it may have moved from there.
pub(super) struct Origin<'a> {
    pub(super) parameter: Value<'a>,
    steps: Vec<Advance<'a>>,
}

impl<'a> Origin<'a> {
    pub(super) fn of(mut pointer: Value<'a>) -> Option<Self> {
        let mut steps = Vec::new();
        loop {
            pointer = before_steps(pointer, &mut steps);
            let owner = pointer.as_argument()?.0.parent()?;
            if let Some(function) = Function::of(owner) {
                let is_global = matches!(pointer.ty().address_space(), Some(0 | 1));
                let is_parameter = function.body() == Some(pointer.as_argument()?.0);
                return (is_global && is_parameter).then_some(Self { parameter: pointer, steps });
            }
            let [first, next] = carried(pointer)?;
            if before_steps(next, &mut steps) != pointer {
                return None;
            }
            pointer = first;
        }
    }

    /// Whether the pointer is known to stay a multiple of 16 bytes after so many more elements.
    pub(super) fn is_aligned(&self, offset: Value<'a>, element_bytes: u32) -> bool {
        let promise = self.parameter.as_argument().and_then(|(block, position)| {
            Function::of(block.parent()?)?.argument_attribute(position, "llvm.align")
        });
        let steps = self.steps.iter().map(|step| (step.offset(), scalar_bytes(step.element())));
        let keeps = |(count, bytes): (_, u32)| low_zeros(count, 0) + bytes.trailing_zeros() >= 4;
        promise.is_some() && steps.chain([(offset, element_bytes)]).all(keeps)
    }
}

fn before_steps<'a>(mut pointer: Value<'a>, steps: &mut Vec<Advance<'a>>) -> Value<'a> {
    while let Some(step) = pointer.defined_by::<Advance>() {
        steps.push(step);
        pointer = step.base();
    }
    pointer
}

/// The first and the next value of a variable that an `scf.for` carries.
pub(super) fn carried(variable: Value<'_>) -> Option<[Value<'_>; 2]> {
    let (block, position) = variable.as_argument()?;
    let (looped, nth) = (block.parent()?.cast::<scf::For>()?, position.checked_sub(1)?);
    Some([looped.operand(3 + nth), block.terminator()?.operand(nth)])
}

/// How many of an integer's lowest bits are known to be 0.
fn low_zeros(x: Value<'_>, depth: u32) -> u32 {
    if let Some(number) = constant_integer(x) {
        return number.trailing_zeros();
    } else if depth == MAX_DEPTH {
        return 0;
    }
    let of = |x| low_zeros(x, depth + 1);
    if let Some([first, next]) = carried(x) {
        let step = next.defined_by::<arith::AddI>().filter(|sum| sum.operand(0) == x);
        return step.map_or(0, |sum| of(first).min(of(sum.operand(1))));
    }
    let counted = x.as_argument().and_then(|(block, _)| block.parent()?.cast::<scf::For>());
    if let Some(looped) = counted {
        return of(looped.operand(0)).min(of(looped.operand(2)));
    }
    let from_operands = |op: Op<'_>| {
        let at = |position| low_zeros(op.operand(position), depth + 1);
        match op.name() {
            arith::AddI | arith::SubI => at(0).min(at(1)),
            arith::MulI => (at(0) + at(1)).min(64),
            arith::AndI => at(0).max(at(1)),
            arith::ExtSI | arith::ExtUI | arith::TruncI | arith::IndexCast => at(0),
            _ => 0,
        }
    };
    x.defining_op().map_or(0, from_operands)
}
