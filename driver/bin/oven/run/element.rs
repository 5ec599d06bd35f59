//! Numbers as the bits of an element.

use half::{bf16, f16};
use oven::builder::{DType, Number};

pub fn bytes(dtype: DType) -> usize {
    dtype.bits().div_ceil(8) as usize
}

/// The bits of a number that has been converted to the type. Of the 8-bit floats, only zero has any.
pub fn encode(number: Number, dtype: DType) -> Option<u64> {
    Some(match (number, dtype) {
        (Number::Float(value), DType::F64) => value.to_bits(),
        (Number::Float(value), DType::F32) => (value as f32).to_bits().into(),
        (Number::Float(value), DType::F16) => f16::from_f64(value).to_bits().into(),
        (Number::Float(value), DType::BF16) => bf16::from_f64(value).to_bits().into(),
        (Number::Float(value), _) => (value.to_bits() == 0).then_some(0)?,
        (Number::Integer(value), _) => value as u64,
        (Number::Bool(value), _) => value.into(),
    })
}

/// The number that the bits stand for. An 8-bit float is left as its bits.
pub fn decode(bits: u64, dtype: DType) -> Number {
    match dtype {
        DType::F64 => f64::from_bits(bits).into(),
        DType::F32 => f32::from_bits(bits as u32).into(),
        DType::F16 => f16::from_bits(bits as u16).to_f64().into(),
        DType::BF16 => bf16::from_bits(bits as u16).to_f64().into(),
        DType::F8E4M3 | DType::F8E5M2 => bits.into(),
        _ => Number::from(bits).converted(dtype),
    }
}

/// The shortest text that tells the element from its neighbours.
pub fn show(bits: u64, dtype: DType) -> String {
    match decode(bits, dtype) {
        Number::Float(value) if dtype != DType::F64 => format!("{:?}", value as f32),
        number => number.to_string(),
    }
}
