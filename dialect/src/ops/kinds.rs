//! What the operands, results and attributes of the ops may be.

use oven_bridge::define::{AttributeKind, Constraint};
use oven_bridge::ir::{Attribute, ContextRef, Type};

use crate::{ArrayType, element_bytes};

macro_rules! constraints {
    ($($name:ident, $summary:literal, $accepts:expr;)+) => {$(
        #[doc = concat!("Accepts ", $summary, ".")]
        pub struct $name;

        impl Constraint for $name {
            const SUMMARY: &str = $summary;

            fn accepts(ty: Type<'_>) -> bool {
                let accepts: fn(Type<'_>) -> bool = $accepts;
                accepts(ty)
            }
        }
    )+};
}

constraints! {
    Pointer, "a pointer in address space 0, 1, 3 or 4",
        |ty| matches!(ty.address_space(), Some(0 | 1 | 3 | 4));
    Array, "an array", |ty| ArrayType::of(ty).is_some();
    Memory, "an array, or a pointer in address space 0, 1, 3 or 4", |ty| Pointer::accepts(ty) || Array::accepts(ty);
    Offset, "a signless integer or an index",
        |ty| ty.is_index() || ty.integer_bits().is_some_and(|bits| bits > 0);
    I32, "an i32", |ty| ty.integer_bits() == Some(32);
    Element, "an integer of 1, 8, 16, 32 or 64 bits, an index or a float",
        |ty| element_bytes(ty).is_some();
    Elements, "a vector of 2 to 16 integers or floats",
        |ty| ty.lanes().is_some_and(|lanes| (2..=16).contains(&lanes))
            && Element::accepts(ty.scalar());
    Stored, "an integer, an index or a float that memory can hold, or a vector of 2 to 16",
        |ty| Element::accepts(ty) || Elements::accepts(ty);
    Integers, "an integer of 8, 16, 32 or 64 bits, or a vector of them",
        |ty| (ty.lanes().is_some() || ty.scalar() == ty)
            && matches!(ty.scalar().integer_bits(), Some(8 | 16 | 32 | 64));
    Numbers, "an integer of 8 to 64 bits, a float of 16 bits or more, or a vector of them",
        |ty| Integers::accepts(ty) || Floats::accepts(ty);
    Floats, "a float of 16 bits or more, or a vector of them",
        |ty| (ty.lanes().is_some() || ty.scalar() == ty)
            && ty.scalar().float_format().is_some_and(|format| format.bits() >= 16);
}

/// One of the three dimensions of a block or a grid.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Dimension {
    /// The dimension in which neighbouring threads differ.
    X,
    /// The second dimension.
    Y,
    /// The third dimension.
    Z,
}

impl Dimension {
    /// All three, in order.
    pub const ALL: [Self; 3] = [Self::X, Self::Y, Self::Z];

    /// Its keyword.
    pub fn name(self) -> &'static str {
        ["x", "y", "z"][self as usize]
    }

    /// The dimension with this keyword.
    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|dimension| dimension.name() == name)
    }
}

impl AttributeKind for Dimension {
    type Value<'a> = Self;
    const SUMMARY: &str = "x, y or z";

    fn decode(attribute: Option<Attribute<'_>>) -> Option<Self> {
        Self::named(attribute?.as_str()?)
    }

    fn encode<'a>(context: ContextRef<'a>, value: Self::Value<'a>) -> Option<Attribute<'a>> {
        Some(context.string(value.name()))
    }
}

/// A type that memory can hold, as an attribute.
impl AttributeKind for Element {
    type Value<'a> = Type<'a>;
    const SUMMARY: &str = "an integer or float type";

    fn decode(attribute: Option<Attribute<'_>>) -> Option<Type<'_>> {
        attribute?.as_type().filter(|&ty| Self::accepts(ty))
    }

    fn encode<'a>(_: ContextRef<'a>, ty: Self::Value<'a>) -> Option<Attribute<'a>> {
        Some(ty.into())
    }
}

/// A `dense<...>` attribute of a vector type with one dimension.
pub struct DenseVector;

impl AttributeKind for DenseVector {
    type Value<'a> = Attribute<'a>;
    const SUMMARY: &str = "a dense vector of one dimension";

    fn decode(attribute: Option<Attribute<'_>>) -> Option<Attribute<'_>> {
        attribute.filter(|values| values.is_dense() && values.ty().and_then(Type::lanes).is_some())
    }

    fn encode<'a>(_: ContextRef<'a>, values: Self::Value<'a>) -> Option<Attribute<'a>> {
        Some(values)
    }
}
