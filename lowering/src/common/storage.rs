//! How values and offsets are held in memory, on every target.

use oven_bridge::ir::{Builder, Type, Value};
use oven_dialect::ops::scalar_bytes;
use oven_stock::arith::CmpIPredicate;
use oven_stock::{Stock, arith};

/// An offset of any type as an integer of this width.
pub(crate) fn offset_as<'a>(b: Builder<'a>, offset: Value<'a>, bits: u32) -> Value<'a> {
    b.resize(offset, offset.ty().with_scalar(b.context().integer_type(bits)))
}

/// The LLVM type that holds a scalar or a vector in memory.
pub(crate) fn stored_type(ty: Type<'_>) -> Type<'_> {
    let bits = 8 * scalar_bytes(ty);
    let is_llvm_float = ty.scalar().float_format().is_some() && bits > 8;
    if is_llvm_float { ty } else { ty.with_scalar(ty.context().integer_type(bits)) }
}

/// The op that takes a value to its stored type. It also takes it back, unless that is a bool.
fn storage_cast(ty: Type<'_>) -> &'static str {
    match ty.scalar() {
        scalar if scalar.is_index() => arith::IndexCast,
        scalar if scalar.integer_bits() == Some(1) => arith::ExtUI,
        _ => arith::Bitcast,
    }
}

pub(crate) fn from_stored<'a>(b: Builder<'a>, stored: Value<'a>, ty: Type<'a>) -> Value<'a> {
    if ty.scalar().integer_bits() == Some(1) {
        return b.cmpi(CmpIPredicate::Ne, stored, b.zero(stored.ty()));
    }
    b.cast(storage_cast(ty), stored, ty)
}

pub(crate) fn to_stored<'a>(b: Builder<'a>, value: Value<'a>) -> Value<'a> {
    b.cast(storage_cast(value.ty()), value, stored_type(value.ty()))
}
