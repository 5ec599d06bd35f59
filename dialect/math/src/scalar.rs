//! The Rust types that stand for machine types, and the primitives that each one uses.

use std::ops::{Mul, Neg};

use crate::coefficients::Coefficients;
use crate::machine::{Binary, Comparison, Type};

/// A Rust type that stands for a machine [`Type`].
pub trait Scalar: Copy {
    /// The machine type.
    const TYPE: Type;

    /// The bit pattern, zero-extended.
    fn to_pattern(self) -> u64;

    /// The value whose bit pattern is the low bits of `pattern`.
    fn from_pattern(pattern: u64) -> Self;
}

/// A scalar with arithmetic and an order.
pub trait Number: Scalar {
    /// The primitive behind `+`.
    const ADD: Binary;
    /// The primitive behind `-`.
    const SUB: Binary;
    /// The primitive behind `*`.
    const MUL: Binary;
    /// The test for equality.
    const EQUAL: Comparison;
    /// The test for order.
    const LESS: Comparison;
}

/// An integer or a bool.
pub trait Bitwise: Scalar {}

/// `i32` or `i64`.
pub trait Integer: Number + Bitwise + From<i32> {
    /// The width in bits.
    const WIDTH: i32 = Self::TYPE.width() as i32;
}

/// `f32` or `f64`.
pub trait Float:
    Number + From<f32> + Neg<Output = Self> + Mul<Output = Self> + Coefficients
{
    /// The integer of the same width.
    type Bits: Integer;
    /// The stored bits of the significand, which leave out its leading one.
    const FRACTION_BITS: i32;
    /// The exponent field of 1.0.
    const BIAS: i32;

    /// 2 to the power `exponent`, which must be in the normal range.
    #[inline(always)]
    fn power_of_two(exponent: i32) -> Self {
        Self::from_pattern(((exponent + Self::BIAS) as u64) << Self::FRACTION_BITS)
    }

    /// The bit pattern, as the integer of the same width.
    #[inline(always)]
    fn bits(self) -> Self::Bits {
        Self::Bits::from_pattern(self.to_pattern())
    }
}

impl Scalar for bool {
    const TYPE: Type = Type::Bool;

    #[inline(always)]
    fn to_pattern(self) -> u64 {
        self.into()
    }

    #[inline(always)]
    fn from_pattern(pattern: u64) -> Self {
        pattern & 1 == 1
    }
}

impl Bitwise for bool {}

macro_rules! integer {
    ($integer:ty, $unsigned:ty, $ty:expr) => {
        impl Scalar for $integer {
            const TYPE: Type = $ty;

            #[inline(always)]
            fn to_pattern(self) -> u64 {
                self as $unsigned as u64
            }

            #[inline(always)]
            fn from_pattern(pattern: u64) -> Self {
                pattern as Self
            }
        }

        impl Number for $integer {
            const ADD: Binary = Binary::AddI;
            const SUB: Binary = Binary::SubI;
            const MUL: Binary = Binary::MulI;
            const EQUAL: Comparison = Comparison::EqualI;
            const LESS: Comparison = Comparison::LessSigned;
        }

        impl Bitwise for $integer {}

        impl Integer for $integer {}
    };
}

macro_rules! float {
    ($float:ty, $bits:ty, $ty:expr) => {
        impl Scalar for $float {
            const TYPE: Type = $ty;

            #[inline(always)]
            fn to_pattern(self) -> u64 {
                self.to_bits().into()
            }

            #[inline(always)]
            fn from_pattern(pattern: u64) -> Self {
                Self::from_bits(pattern as _)
            }
        }

        impl Number for $float {
            const ADD: Binary = Binary::AddF;
            const SUB: Binary = Binary::SubF;
            const MUL: Binary = Binary::MulF;
            const EQUAL: Comparison = Comparison::EqualF;
            const LESS: Comparison = Comparison::LessF;
        }

        impl Float for $float {
            type Bits = $bits;
            const FRACTION_BITS: i32 = Self::MANTISSA_DIGITS as i32 - 1;
            const BIAS: i32 = Self::MAX_EXP - 1;
        }
    };
}

integer!(i32, u32, Type::I32);
integer!(i64, u64, Type::I64);
float!(f32, i32, Type::F32);
float!(f64, i64, Type::F64);
