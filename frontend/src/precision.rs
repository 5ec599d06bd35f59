//! Where an `f32` got its width from.
//!
//! `k / n` is an `f32` only because a kernel needs some type for it. In a kernel where such a value
//! meets an `f64`, they all keep the rules of promotion of an `f32`, but are held and computed in 64
//! bits, as Python's floats are beside NumPy's. A value's tag tells them apart.

use oven_dialect::builder::{DType, Operand, Type, Value};

use crate::object::Object;

/// Of two that are combined, the later one wins.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Origin {
    /// Nobody gave it a width, so it has 64 bits.
    Python,
    /// It comes of the `float` parameter with this number, which a launch passes in 32 bits.
    Parameter(u32),
    /// It has the type that it shows.
    Spelled,
}

impl Origin {
    /// A type that these operands are converted to. With no `f32` among them, it has this origin.
    pub(crate) fn among(self, operands: &[Operand], ty: Type) -> Typed {
        let origins = operands.iter().filter_map(|&operand| match operand {
            Operand::Value(value) => Typed::of(value).f32_origin(),
            Operand::Literal(_) => None,
        });
        if ty.dtype() == DType::F32 {
            Typed { ty, origin: origins.fold(self, Self::max) }
        } else {
            ty.into()
        }
    }
}

/// A type as the language shows it. Only an `f32` has an origin other than `Spelled`.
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
        let origin = match value.tag() {
            0 => return value.ty().into(),
            1 => Origin::Python,
            tag => Origin::Parameter(tag - 2),
        };
        Self { ty: value.ty().with_dtype(DType::F32), origin }
    }

    /// Gives its origin to a value of the type that holds it.
    pub(crate) fn tag(self, value: Value) -> Value {
        value.with_tag(match self.origin {
            Origin::Spelled => 0,
            Origin::Python => 1,
            Origin::Parameter(number) => number + 2,
        })
    }

    /// The builder's type for it.
    pub(crate) fn held(self) -> Type {
        if self.origin == Origin::Python { self.ty.with_dtype(DType::F64) } else { self.ty }
    }

    pub(crate) fn f32_origin(self) -> Option<Origin> {
        (self.ty.dtype() == DType::F32).then_some(self.origin)
    }

    /// What `x.dtype` gives.
    pub(crate) fn dtype_object(self) -> Object {
        match self.origin {
            Origin::Spelled => Object::Type(self.ty.dtype().into()),
            _ => Object::FLOAT,
        }
    }
}
