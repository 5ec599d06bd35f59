use std::fmt;

use oven_bridge::ir::{Attribute, ContextRef};

use super::error::require;
use super::{DType, Result, Type};

/// Which function something belongs to, and its number there.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Id {
    pub(super) owner: u64,
    pub(super) index: usize,
}

/// A value of a running thread. It can be used from where it was made to the end of that body.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Value {
    pub(super) id: Id,
    pub(super) ty: Type,
}

impl Value {
    /// Its type.
    pub fn ty(self) -> Type {
        self.ty
    }

    /// The type of the scalar, its lanes or its elements.
    pub fn dtype(self) -> DType {
        self.ty.dtype()
    }
}

/// A mutable variable, which carries values out of branches and around loops.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Variable(pub(super) Value);

impl Variable {
    /// The type of its values.
    pub fn ty(self) -> Type {
        self.0.ty
    }
}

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

/// A value, or a literal that takes the type that its place asks for.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Operand {
    /// A value.
    Value(Value),
    /// A literal.
    Literal(Number),
}

impl From<Value> for Operand {
    fn from(value: Value) -> Self {
        Self::Value(value)
    }
}

impl<T: Into<Number>> From<T> for Operand {
    fn from(number: T) -> Self {
        Self::Literal(number.into())
    }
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
            Self::Integer(value) if dtype == DType::F32 => Self::Float((value as f32).into()),
            Self::Float(value) if dtype == DType::F32 => Self::Float((value as f32).into()),
            Self::Integer(value) if dtype.is_float() => Self::Float(value as f64),
            Self::Float(_) if dtype.is_float() => self,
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

    /// Tells apart any two numbers of one type, such as 0.0 and -0.0.
    pub(super) fn bits(self) -> u64 {
        match self {
            Self::Integer(value) => value as u64,
            Self::Float(value) => value.to_bits(),
            Self::Bool(value) => value.into(),
        }
    }

    /// The attribute for a number that has been converted to `dtype`.
    pub(super) fn to_ir(self, dtype: DType, context: ContextRef<'_>) -> Attribute<'_> {
        match self {
            Self::Float(value) => Attribute::float(dtype.to_ir(context), value),
            _ => Attribute::integer(dtype.to_ir(context), self.bits() as i64),
        }
    }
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
