//! Positions in a matrix.

use oven_bridge::ir::{Builder, Type, Value};
use oven_dialect::ops::Advance;
use oven_stock::arith::CmpIPredicate;
use oven_stock::{Stock, arith};

use crate::instrument::marks::SMALL;

/// An `i32` that is not negative. Its parts stay apart, so that a thread's many positions share one
/// register and differ by immediates.
#[derive(Clone, Copy)]
pub(crate) struct Index<'a> {
    pub(crate) varying: Value<'a>,
    pub(crate) fixed: i32,
}

impl<'a> From<Value<'a>> for Index<'a> {
    fn from(varying: Value<'a>) -> Self {
        Self { varying, fixed: 0 }
    }
}

impl<'a> Index<'a> {
    pub(crate) fn plus(self, more: i32) -> Self {
        Self { fixed: self.fixed + more, ..self }
    }

    pub(crate) fn value(self, b: Builder<'a>) -> Value<'a> {
        if self.fixed == 0 { self.varying } else { sum(b, self.varying, b.i32(self.fixed)) }
    }

    pub(crate) fn is_below(self, b: Builder<'a>, bound: Value<'a>) -> Value<'a> {
        b.cmpi(CmpIPredicate::Slt, self.value(b), bound)
    }

    pub(crate) fn at_most(self, b: Builder<'a>, most: i32) -> Self {
        b.minsi(self.value(b), b.i32(most)).into()
    }
}

/// A sum that does not overflow.
pub(crate) fn sum<'a>(b: Builder<'a>, x: Value<'a>, y: Value<'a>) -> Value<'a> {
    arith::AddI::build(b, x, y).with_overflow_flags(b.no_signed_wrap()).result()
}

/// An op of an `i32` and a constant.
pub(crate) fn by<'a>(b: Builder<'a>, name: &str, x: Value<'a>, constant: i32) -> Value<'a> {
    b.apply(name, &[x, b.i32(constant)])
}

pub(crate) fn times<'a>(b: Builder<'a>, x: Value<'a>, factor: i32) -> Value<'a> {
    by(b, arith::MulI, x, factor)
}

/// The quotient and the remainder.
pub(crate) fn divided<'a>(b: Builder<'a>, x: Value<'a>, divisor: i32) -> [Value<'a>; 2] {
    [arith::DivUI, arith::RemUI].map(|name| by(b, name, x, divisor))
}

pub(crate) fn is_nonzero<'a>(b: Builder<'a>, x: Value<'a>) -> Value<'a> {
    b.cmpi(CmpIPredicate::Ne, x, b.zero(x.ty()))
}

/// Moves a pointer by an offset within a tile.
pub(crate) fn advanced<'a>(
    b: Builder<'a>,
    pointer: Value<'a>,
    offset: Value<'a>,
    element: Type<'a>,
) -> Value<'a> {
    let advance = Advance::build(b, pointer, offset, element, pointer.ty());
    advance.set_attribute(SMALL, b.context().unit());
    advance.pointer()
}
