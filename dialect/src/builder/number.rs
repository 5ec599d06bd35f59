//! Numbers at compile time. They convert to the bits that a running kernel would get.

use std::fmt;

use oven_bridge::ir::{Attribute, ContextRef};
use oven_math::{Expr, Fp8, Native};

use super::error::require;
use super::types::scalar_type;
use super::{DType, Result};

/// A number that has no type yet.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Number {
    /// An integer.
    Integer(i128),
    /// A float.
    Float(f64),
    /// A bool.
    Bool(bool),
}

macro_rules! numbers {
    ($($rust:ty => $variant:ident),+) => {$(
        impl From<$rust> for Number {
            fn from(value: $rust) -> Self {
                Self::$variant(value.into())
            }
        }
    )+};
}

numbers!(i8 => Integer, i16 => Integer, i32 => Integer, i64 => Integer, i128 => Integer);
numbers!(u8 => Integer, u16 => Integer, u32 => Integer, u64 => Integer);
numbers!(f32 => Float, f64 => Float, bool => Bool);

impl From<usize> for Number {
    fn from(value: usize) -> Self {
        Self::Integer(value as i128)
    }
}

impl Number {
    /// The type that it has alone: `i32`, `i64` if it is too large for that, `f32` or `bool`.
    pub fn default_dtype(self) -> DType {
        match self {
            Self::Integer(value) if DType::I32.range().contains(&value) => DType::I32,
            Self::Integer(_) => DType::I64,
            Self::Float(_) => DType::F32,
            Self::Bool(_) => DType::Bool,
        }
    }

    /// What an explicit conversion makes of it: integers wrap, and floats round or saturate.
    pub fn converted(self, dtype: DType) -> Self {
        let (low, high) = dtype.range().into_inner();
        match self {
            Self::Bool(value) => Self::Integer(value.into()).converted(dtype),
            Self::Integer(value) if dtype == DType::Bool => Self::Bool(value != 0),
            Self::Float(value) if dtype == DType::Bool => Self::Bool(value != 0.0),
            Self::Integer(value) if dtype == DType::F64 => Self::Float(value as f64),
            Self::Integer(value) if dtype.is_float() => {
                Self::Float(odd_f64(value)).converted(dtype)
            }
            Self::Float(_) if dtype.is_float() => Self::from_bits(self.to_bits(dtype), dtype),
            Self::Integer(value) => Self::Integer((value.wrapping_sub(low) & (high - low)) + low),
            Self::Float(value) => Self::Integer((value as i128).clamp(low, high)),
        }
    }

    /// The same number in a type, which may round it but must have room for it.
    pub fn fitted(self, dtype: DType) -> Result<Self> {
        let converted = self.converted(dtype);
        let fits = match (self, converted) {
            (Self::Float(before), Self::Float(after)) => after.is_finite() || !before.is_finite(),
            (Self::Float(_), _) => false,
            (_, Self::Float(after)) => after.is_finite(),
            (Self::Integer(before), _) => dtype.range().contains(&before),
            (Self::Bool(_), _) => true,
        };
        require!(fits, "the literal {self} does not fit {dtype}");
        Ok(converted)
    }

    /// The bits that hold it in memory, once it is converted to the type.
    pub fn to_bits(self, dtype: DType) -> u64 {
        let (Self::Float(value), true) = (self, dtype.is_float()) else {
            return match self.converted(dtype) {
                float @ Self::Float(_) => float.to_bits(dtype),
                other => other.key() & (u64::MAX >> (64 - dtype.bits())),
            };
        };
        let odd = oven_math::odd_f32_from_f64(Expr::constant(&Native, value));
        let narrow = match dtype {
            DType::F64 => return value.to_bits(),
            DType::F32 => return (value as f32).to_bits().into(),
            DType::F16 => oven_math::f16_from_f32(odd),
            DType::BF16 => oven_math::bf16_from_f32(odd),
            _ => oven_math::fp8_from_f32(odd, fp8(dtype)),
        };
        narrow.get() as u64
    }

    /// The number that these bits are in a type.
    pub fn from_bits(bits: u64, dtype: DType) -> Self {
        let narrow = Expr::constant(&Native, bits as i32);
        match dtype {
            DType::F64 => f64::from_bits(bits).into(),
            DType::F32 => f32::from_bits(bits as u32).into(),
            DType::F16 => oven_math::f32_from_f16(narrow).get().into(),
            DType::BF16 => oven_math::f32_from_bf16(narrow).get().into(),
            DType::F8E4M3 | DType::F8E5M2 => {
                oven_math::f32_from_fp8(narrow, fp8(dtype)).get().into()
            }
            _ => Self::from(bits).converted(dtype),
        }
    }

    /// Tells apart any two numbers of one type, such as 0.0 and -0.0.
    pub(super) fn key(self) -> u64 {
        match self {
            Self::Integer(value) => value as u64,
            Self::Float(value) => value.to_bits(),
            Self::Bool(value) => value.into(),
        }
    }

    /// The attribute for a number that has been converted to `dtype`.
    pub fn to_ir(self, dtype: DType, context: ContextRef<'_>) -> Attribute<'_> {
        match self {
            Self::Float(value) => Attribute::float(scalar_type(dtype, context), value),
            _ => Attribute::integer(scalar_type(dtype, context), self.key() as i64),
        }
    }
}

fn fp8(dtype: DType) -> Fp8 {
    if dtype == DType::F8E4M3 { Fp8::E4M3 } else { Fp8::E5M2 }
}

/// The integer rounded to odd, so that rounding it to a narrower float is as good as rounding once.
fn odd_f64(value: i128) -> f64 {
    let magnitude = value.unsigned_abs();
    let excess = (u128::BITS - magnitude.leading_zeros()).saturating_sub(f64::MANTISSA_DIGITS);
    let is_inexact = magnitude.trailing_zeros() < excess;
    (((magnitude >> excess | u128::from(is_inexact)) << excess) as f64).copysign(value as f64)
}

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Integer(value) => value.fmt(f),
            Self::Float(value) => write!(f, "{value:?}"),
            Self::Bool(value) => value.fmt(f),
        }
    }
}
