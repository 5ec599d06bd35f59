//! Conversions and bit casts.

use std::cmp::Ordering;

use oven_stock::{Stock, arith, func, llvm};

use super::error::require;
use super::statement::Role;
use super::{Builder, DType, Operand, Result, Type, Value};
use crate::ops::{Saturate, ToInteger};

impl Builder {
    /// Converts a scalar, or each lane, rounding once.
    ///
    /// An integer wraps. A float becomes an integer by truncating and saturating, and NaN gives 0.
    /// Anything but zero becomes true. The 8-bit floats saturate.
    pub fn convert(&self, value: impl Into<Operand>, to: DType) -> Result<Value> {
        let value = match value.into() {
            Operand::Literal(number) => return self.constant(to, number.converted(to)),
            Operand::Value(value) => value,
        };
        require!(value.ty.is_numeric(), "expected a number, not a {}", value.ty);
        let (from, ty) = (value.dtype(), value.ty.with_dtype(to));
        if let Some(number) = self.as_constant(value) {
            let tag = if from == to { value.tag } else { 0 };
            return Ok(self.constant(ty, number.converted(to))?.with_tag(tag));
        }
        let via_f32 = || self.convert(self.convert(value, DType::F32)?, to);
        let name = match (from.is_float(), to.is_float(), from.bits().cmp(&to.bits())) {
            _ if from == to => return self.retyped(value, ty),
            // `f32` holds every narrower float, and every integer that does not saturate an 8-bit one.
            _ if from.is_storage_only() && to != DType::F32 => return via_f32(),
            (false, ..) if to.is_storage_only() => return via_f32(),
            (true, true, Ordering::Equal) => return via_f32(),
            _ if to.is_storage_only() => {
                return self.compute(Role::Pure, [&[value], &[]], ty, |b, x, ty| {
                    Saturate::build(b, x[0], ty).output()
                });
            }
            _ if to == DType::Bool => return self.not_equal(value, 0),
            (false, false, Ordering::Equal) => return self.retyped(value, ty),
            (false, false, Ordering::Greater) => arith::TruncI,
            (false, false, _) if from.is_signed() => arith::ExtSI,
            (false, false, _) => arith::ExtUI,
            (false, true, _) if from.is_signed() => arith::SIToFP,
            (false, true, _) => arith::UIToFP,
            (true, true, Ordering::Less) => arith::ExtF,
            (true, true, _) => arith::TruncF,
            (true, false, _) => {
                return self.compute(Role::Pure, [&[value], &[]], ty, move |b, x, ty| {
                    ToInteger::build(b, x[0], to.is_unsigned(), ty).output()
                });
            }
        };
        self.stock(name, &[value], ty)
    }

    /// The same MLIR value as another type. A sum behind it wraps, even if this is an offset.
    pub(super) fn retyped(&self, value: Value, ty: Type) -> Result<Value> {
        let may_be_offset = matches!(ty, Type::Scalar(dtype) if dtype.is_signed());
        self.compute(Role::Pure, [&[value], &[]], ty, move |b, x, _| {
            // A cast that changes nothing tells `oven check` so.
            let is_sum =
                |name| matches!(name, arith::AddI | arith::SubI | arith::MulI | func::Call);
            let may_be_sum = x[0].defining_op().is_none_or(|op| is_sum(op.name()));
            if may_be_offset && may_be_sum { b.apply(arith::Bitcast, x) } else { x[0] }
        })
    }

    /// The bits of a scalar or a vector as another type of the same size. Lane 0 is lowest.
    pub fn bitcast(&self, value: Value, to: impl Into<Type>) -> Result<Value> {
        let (from, to) = (value.ty, to.into().checked()?);
        let bits = |ty: Type| ty.dtype().bits() as usize * ty.lanes().unwrap_or(1);
        let is_plain = |ty: Type| ty.is_numeric() && ty.dtype() != DType::Bool;
        let keeps_tile = from.tile_shape() == to.tile_shape();
        require!(is_plain(from) && is_plain(to) && keeps_tile, "{from} cannot be bit cast to {to}");
        require!(bits(from) == bits(to), "a bit cast keeps the size, but {from} and {to} differ");
        let integers =
            |ty: Type| DType::integer(ty.dtype().bits(), true).map_or(ty, |it| ty.with_dtype(it));
        match (from.lanes() == to.lanes(), from.dtype().is_float() || to.dtype().is_float()) {
            (true, false) => self.retyped(value, to),
            (true, true) => self.stock(arith::Bitcast, &[value], to),
            // LLVM has no 8-bit floats.
            (false, _) if from.dtype().is_storage_only() => {
                self.bitcast(self.bitcast(value, integers(from))?, to)
            }
            (false, _) if to.dtype().is_storage_only() => {
                self.bitcast(self.bitcast(value, integers(to))?, to)
            }
            (false, _) => self.stock(llvm::Bitcast, &[value], to),
        }
    }
}
