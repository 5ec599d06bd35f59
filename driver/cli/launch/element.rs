//! Numbers as the bits of an element.

use crate::builder::{DType, Number};

pub fn bytes(dtype: DType) -> usize {
    dtype.bits().div_ceil(8) as usize
}

/// The shortest text that tells the element from its neighbours.
pub fn show(bits: u64, dtype: DType) -> String {
    match Number::from_bits(bits, dtype) {
        Number::Float(value) if dtype != DType::F64 => format!("{:?}", value as f32),
        number => number.to_string(),
    }
}
