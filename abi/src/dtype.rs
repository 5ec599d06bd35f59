//! Element types.

use std::fmt;
use std::ops::RangeInclusive;

/// The type of a scalar, a lane or an element. Its discriminant is its number in a kernel table, and
/// never changes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "these are the language's names")]
pub enum DType {
    Bool = 1,
    I8 = 2,
    I16 = 3,
    I32 = 4,
    I64 = 5,
    U8 = 6,
    U16 = 7,
    U32 = 8,
    U64 = 9,
    F16 = 10,
    BF16 = 11,
    F32 = 12,
    F64 = 13,
    /// OCP's 8-bit float with 4 exponent bits, for storage only.
    F8E4M3 = 14,
    /// OCP's 8-bit float with 5 exponent bits, for storage only.
    F8E5M2 = 15,
}

impl DType {
    /// Every type.
    pub const ALL: [Self; 15] = {
        use DType::*;
        [Bool, I8, I16, I32, I64, U8, U16, U32, U64, F16, BF16, F32, F64, F8E4M3, F8E5M2]
    };

    /// The integer type of this width and signedness.
    pub fn integer(bits: u32, signed: bool) -> Option<Self> {
        let fits = |dtype: &Self| dtype.bits() == bits && dtype.is_signed() == signed;
        Self::ALL.into_iter().filter(|dtype| dtype.is_integer()).find(fits)
    }

    /// The width of a value; 1 for a bool.
    pub fn bits(self) -> u32 {
        match self {
            Self::Bool => 1,
            Self::I8 | Self::U8 | Self::F8E4M3 | Self::F8E5M2 => 8,
            Self::I16 | Self::U16 | Self::F16 | Self::BF16 => 16,
            Self::I32 | Self::U32 | Self::F32 => 32,
            Self::I64 | Self::U64 | Self::F64 => 64,
        }
    }

    /// The size of a value in memory.
    pub fn bytes(self) -> usize {
        self.bits().div_ceil(8) as usize
    }

    /// Whether it is a signed integer.
    pub fn is_signed(self) -> bool {
        matches!(self, Self::I8 | Self::I16 | Self::I32 | Self::I64)
    }

    /// Whether it is an unsigned integer. A bool is not one.
    pub fn is_unsigned(self) -> bool {
        matches!(self, Self::U8 | Self::U16 | Self::U32 | Self::U64)
    }

    /// Whether it is a signed or an unsigned integer.
    pub fn is_integer(self) -> bool {
        self.is_signed() || self.is_unsigned()
    }

    /// Whether it is a float.
    pub fn is_float(self) -> bool {
        self != Self::Bool && !self.is_integer()
    }

    /// The values of an integer or a bool.
    pub fn range(self) -> RangeInclusive<i128> {
        let low = if self.is_signed() { -1 << (self.bits() - 1) } else { 0 };
        low..=low + (1 << self.bits()) - 1
    }

    /// Whether values of it can only be moved and converted.
    pub fn is_storage_only(self) -> bool {
        self.is_float() && self.bits() == 8
    }
}

impl fmt::Display for DType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&format!("{self:?}").to_lowercase())
    }
}
