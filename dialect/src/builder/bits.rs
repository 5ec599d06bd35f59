//! Operations on the bits of integers.

use oven_stock::{arith, math};

use super::error::require;
use super::statement::Role;
use super::{Builder, DType, Operand, Result, Type, Value};
use crate::ops::Dot4;

impl Builder {
    /// The number of bits that are set, in the operand's type.
    pub fn popcount(&self, x: Value) -> Result<Value> {
        self.stock(math::CtPop, &self.integers([x.into()])?, x.ty)
    }

    /// The number of zeros above the highest set bit. It is the width for 0.
    pub fn leading_zeros(&self, x: Value) -> Result<Value> {
        self.stock(math::CountLeadingZeros, &self.integers([x.into()])?, x.ty)
    }

    /// The number of zeros below the lowest set bit. It is the width for 0.
    pub fn trailing_zeros(&self, x: Value) -> Result<Value> {
        self.stock(math::CountTrailingZeros, &self.integers([x.into()])?, x.ty)
    }

    /// The upper half of the exact product.
    pub fn mul_high(&self, a: impl Into<Operand>, b: impl Into<Operand>) -> Result<Value> {
        let [a, b] = self.integers([a.into(), b.into()])?;
        let name = if a.dtype().is_signed() { arith::MulSIExtended } else { arith::MulUIExtended };
        self.compute(Role::Pure, [&[a, b], &[]], a.ty, move |b, x, ty| {
            b.op(name).operands(x.to_vec()).results([ty, ty]).build().result(1)
        })
    }

    /// An `i32` plus the products of the lanes of two vectors of four `i8` or `u8`. It wraps.
    pub fn dot4(&self, a: Value, b: Value, addend: impl Into<Operand>) -> Result<Value> {
        for ty in [a.ty, b.ty] {
            let is_octets = matches!(ty, Type::Vector(DType::I8 | DType::U8, 4));
            require!(is_octets, "dot4 needs vectors of four i8 or u8, not {ty}");
        }
        let addend = self.typed(addend, DType::I32.into(), "the addend")?;
        let [left, right] = [a, b].map(|x| x.dtype().is_unsigned());
        self.compute(Role::Pure, [&[a, b, addend], &[]], addend.ty, move |b, x, ty| {
            Dot4::build(b, x[0], x[1], x[2], left, right, ty).sum()
        })
    }

    pub(super) fn integers<const N: usize>(&self, operands: [Operand; N]) -> Result<[Value; N]> {
        let values = self.numbers(operands)?;
        require!(values[0].dtype().is_integer(), "expected an integer, not {}", values[0].ty);
        Ok(values)
    }
}
