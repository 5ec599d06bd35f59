//! Positions in a matrix.

use oven_bridge::ir::{Builder, Type, Value};

use crate::ops::Advance;
use crate::passes::instrument::marks::SMALL;
use crate::stock::{IntPredicate, Stock};

/// An `i32` that is not negative. Its parts stay apart, so that a thread's many positions share one
/// register and differ by immediates.
#[derive(Clone, Copy)]
pub(super) struct Index<'a> {
    pub(super) varying: Value<'a>,
    pub(super) fixed: i32,
}

impl<'a> From<Value<'a>> for Index<'a> {
    fn from(varying: Value<'a>) -> Self {
        Self { varying, fixed: 0 }
    }
}

impl<'a> Index<'a> {
    pub(super) fn plus(self, more: i32) -> Self {
        Self { fixed: self.fixed + more, ..self }
    }

    pub(super) fn value(self, b: Builder<'a>) -> Value<'a> {
        if self.fixed == 0 { self.varying } else { sum(b, self.varying, b.i32(self.fixed)) }
    }

    pub(super) fn is_below(self, b: Builder<'a>, bound: Value<'a>) -> Value<'a> {
        b.compare_integers(IntPredicate::Slt, self.value(b), bound)
    }

    pub(super) fn at_most(self, b: Builder<'a>, most: i32) -> Self {
        b.apply("arith.minsi", &[self.value(b), b.i32(most)]).into()
    }
}

/// A sum that does not overflow.
pub(super) fn sum<'a>(b: Builder<'a>, x: Value<'a>, y: Value<'a>) -> Value<'a> {
    let no_wrap = b.context().parse_attribute("#arith.overflow<nsw>");
    b.op("arith.addi").operands([x, y]).attribute("overflowFlags", no_wrap).value(x.ty())
}

/// An op of an `i32` and a constant.
pub(super) fn by<'a>(b: Builder<'a>, name: &str, x: Value<'a>, constant: i32) -> Value<'a> {
    b.apply(name, &[x, b.i32(constant)])
}

pub(super) fn times<'a>(b: Builder<'a>, x: Value<'a>, factor: i32) -> Value<'a> {
    by(b, "arith.muli", x, factor)
}

/// The quotient and the remainder.
pub(super) fn divided<'a>(b: Builder<'a>, x: Value<'a>, divisor: i32) -> [Value<'a>; 2] {
    ["arith.divui", "arith.remui"].map(|name| by(b, name, x, divisor))
}

pub(super) fn is_nonzero<'a>(b: Builder<'a>, x: Value<'a>) -> Value<'a> {
    b.compare_integers(IntPredicate::Ne, x, b.zero(x.ty()))
}

/// Moves a pointer by an offset within a tile.
pub(super) fn advanced<'a>(
    b: Builder<'a>,
    pointer: Value<'a>,
    offset: Value<'a>,
    element: Type<'a>,
) -> Value<'a> {
    let advance = Advance::build(b, pointer, offset, element, pointer.ty());
    advance.set_attribute(SMALL, b.context().unit());
    advance.pointer()
}
