//! Where an `f32` got its width from.
//!
//! `k / n` is an `f32` only because a kernel needs some type for it. Where an `f64` depends on such
//! a value, it keeps the rules of promotion of an `f32`, but is held and computed in 64 bits, as
//! Python's floats are beside NumPy's. A value's tag tells them apart, and also marks an array that
//! is annotated as a pointer.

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
    /// An array that is annotated `ol.ptr`. It keeps its shape, but its offsets are a pointer's.
    Pointer,
}

impl Origin {
    /// A type that these operands are converted to. With no `f32` among them, it has this origin.
    pub(crate) fn among(self, operands: &[Operand], ty: Type) -> Typed {
        if ty.dtype() != DType::F32 {
            return ty.into();
        }
        let types = operands.iter().filter_map(|&operand| match operand {
            Operand::Value(value) => Some(Typed::of(value)),
            Operand::Literal(_) => None,
        });
        let binding = types.filter(|it| it.ty.dtype() == DType::F32 && it.origin != Self::Narrow);
        Typed { ty, origin: binding.map(|it| it.origin).fold(self, Self::max) }
    }
}

/// A type as the language shows it. All but an `f32` and an array are `Spelled`.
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
        let (dtype, origin) = match value.tag() {
            0 => return value.ty().into(),
            _ if value.ty().is_writable_memory() => (value.dtype(), Origin::Pointer),
            1 => (DType::F32, Origin::Python),
            2 => (DType::F32, Origin::Narrow),
            tag => (DType::F32, Origin::Parameter(tag - 3)),
        };
        Self { ty: value.ty().with_dtype(dtype), origin }
    }

    /// Gives its origin to a value of the type that holds it.
    pub(crate) fn tag(self, value: Value) -> Value {
        value.with_tag(match self.origin {
            Origin::Spelled => 0,
            Origin::Python | Origin::Pointer => 1,
            Origin::Narrow => 2,
            Origin::Parameter(number) => number + 3,
        })
    }

    /// The builder's type for it.
    pub(crate) fn held(self) -> Type {
        if self.origin == Origin::Python { self.ty.with_dtype(DType::F64) } else { self.ty }
    }

    /// What `x.dtype` gives.
    pub(crate) fn dtype_object(self) -> Object {
        match self.origin {
            Origin::Spelled | Origin::Pointer => Object::Type(self.ty.dtype().into()),
            Origin::Python | Origin::Narrow | Origin::Parameter(_) => Object::FLOAT,
        }
    }
}
