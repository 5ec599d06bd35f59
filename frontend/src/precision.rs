//! Where an `f32` or an `i32` got its width from.
//!
//! `k / n` is an `f32` only because a kernel needs some type for it. Where an `f64` depends on such
//! a value, it keeps the rules of promotion of an `f32`, but is held and computed in 64 bits, as
//! Python's floats are beside NumPy's. The same goes for the `i32` that `int` makes of a 64-bit
//! number. A value's tag tells them apart, and also marks an array that is annotated as a pointer.

use oven_dialect::builder::{DType, Operand, Type, Value};

use crate::object::Object;

/// Of two that are combined, the later one wins.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Origin {
    /// Nobody gave it a width, and it has 64 bits.
    Python,
    /// Nobody gave it a width, and 32 bits will do. That does not bind what is computed from it.
    Narrow,
    /// It comes of the `float` parameter with this number, which a launch passes in 32 bits.
    Parameter(u32),
    /// It has the type that it shows.
    Spelled,
    /// An integer in 64 bits, as it came of an `f64`. As an `i32` it is clamped.
    Rounded,
    /// Any other integer in 64 bits. As an `i32` it wraps.
    Integer,
    /// An array that is annotated `ol.ptr`. It keeps its shape, but its offsets are a pointer's.
    Pointer,
}

impl Origin {
    /// A type that these operands are converted to. With no `f32` among them, it has this origin.
    pub(crate) fn among(self, operands: &[Operand], ty: Type) -> Typed {
        let origins = operands.iter().filter_map(|&operand| match operand {
            Operand::Value(value) => Typed::of(value).origin_as(ty.dtype()),
            Operand::Literal(_) => None,
        });
        let alone = if ty.dtype() == DType::F32 { self } else { Self::Spelled };
        Typed { ty, origin: origins.filter(|&it| it != Self::Narrow).fold(alone, Self::max) }
    }

    pub(crate) fn is_integer(self) -> bool {
        matches!(self, Self::Rounded | Self::Integer)
    }
}

/// A type as the language shows it. All but an `f32`, an `i32` and an array are `Spelled`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Typed {
    pub(crate) ty: Type,
    pub(crate) origin: Origin,
}

impl<T: Into<Type>> From<T> for Typed {
    fn from(ty: T) -> Self {
        Self { ty: ty.into(), origin: Origin::Spelled }
    }
}

impl Typed {
    pub(crate) fn of(value: Value) -> Self {
        let (dtype, origin) = match (value.tag(), value.dtype().is_float()) {
            (0, _) => return value.ty().into(),
            _ if value.ty().is_writable_memory() => (value.dtype(), Origin::Pointer),
            (1, true) => (DType::F32, Origin::Python),
            (2, true) => (DType::F32, Origin::Narrow),
            (tag, true) => (DType::F32, Origin::Parameter(tag - 3)),
            (1, false) => (DType::I32, Origin::Rounded),
            (_, false) => (DType::I32, Origin::Integer),
        };
        Self { ty: value.ty().with_dtype(dtype), origin }
    }

    /// Gives its origin to a value of the type that holds it.
    pub(crate) fn tag(self, value: Value) -> Value {
        value.with_tag(match self.origin {
            Origin::Spelled => 0,
            Origin::Python | Origin::Rounded | Origin::Pointer => 1,
            Origin::Narrow | Origin::Integer => 2,
            Origin::Parameter(number) => number + 3,
        })
    }

    /// The builder's type for it.
    pub(crate) fn held(self) -> Type {
        match self.origin {
            Origin::Python => self.ty.with_dtype(DType::F64),
            Origin::Rounded | Origin::Integer => self.ty.with_dtype(DType::I64),
            Origin::Narrow | Origin::Parameter(_) | Origin::Spelled | Origin::Pointer => self.ty,
        }
    }

    /// The type in which arithmetic on it happens.
    pub(crate) fn wrapping(self) -> Self {
        if self.origin.is_integer() { Self { origin: Origin::Integer, ..self } } else { self }
    }

    fn origin_as(self, dtype: DType) -> Option<Origin> {
        (self.ty.dtype() == dtype).then_some(self.origin)
    }

    /// What `x.dtype` gives.
    pub(crate) fn dtype_object(self) -> Object {
        match self.origin {
            Origin::Spelled | Origin::Pointer => Object::Type(self.ty.dtype().into()),
            Origin::Rounded | Origin::Integer => Object::INT,
            Origin::Python | Origin::Narrow | Origin::Parameter(_) => Object::FLOAT,
        }
    }
}
