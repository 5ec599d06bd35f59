//! How values and offsets are held in memory, on every target.

use oven_bridge::ir::{Builder, Type, Value};

use crate::element_bytes;
use crate::stock::{IntPredicate, Stock};

const MAX_ALIGNMENT: u32 = 16;

/// An offset of any type as an integer of this width.
pub(super) fn offset_as<'a>(b: Builder<'a>, offset: Value<'a>, bits: u32) -> Value<'a> {
    let cast = match offset.ty().scalar().integer_bits() {
        None => "arith.index_cast",
        Some(1) => "arith.extui",
        Some(own) if own > bits => "arith.trunci",
        Some(_) => "arith.extsi",
    };
    b.cast(cast, offset, offset.ty().with_scalar(b.context().integer_type(bits)))
}

/// The LLVM type that holds a scalar or a vector in memory.
pub(super) fn stored_type(ty: Type<'_>) -> Type<'_> {
    let bits = 8 * scalar_bytes(ty);
    let is_llvm_float = ty.scalar().float_format().is_some() && bits > 8;
    if is_llvm_float { ty } else { ty.with_scalar(ty.context().integer_type(bits)) }
}

pub(super) fn scalar_bytes(ty: Type<'_>) -> u32 {
    element_bytes(ty.scalar()).expect("the verifier admits only what memory can hold")
}

pub(crate) fn alignment(ty: Type<'_>) -> u32 {
    let bytes = scalar_bytes(ty) * ty.lanes().unwrap_or(1) as u32;
    (1 << bytes.trailing_zeros()).min(MAX_ALIGNMENT)
}

/// The op that takes a value to its stored type. It also takes it back, unless that is a bool.
fn storage_cast(ty: Type<'_>) -> &'static str {
    match ty.scalar() {
        scalar if scalar.is_index() => "arith.index_cast",
        scalar if scalar.integer_bits() == Some(1) => "arith.extui",
        _ => "arith.bitcast",
    }
}

pub(super) fn from_stored<'a>(b: Builder<'a>, stored: Value<'a>, ty: Type<'a>) -> Value<'a> {
    if ty.scalar().integer_bits() == Some(1) {
        return b.compare_integers(IntPredicate::Ne, stored, b.zero(stored.ty()));
    }
    b.cast(storage_cast(ty), stored, ty)
}

pub(super) fn to_stored<'a>(b: Builder<'a>, value: Value<'a>) -> Value<'a> {
    b.cast(storage_cast(value.ty()), value, stored_type(value.ty()))
}
