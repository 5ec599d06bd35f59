//! What the operands, results and attributes of the ops may be.

use oven_bridge::define::{AttributeKind, Constraint};
use oven_bridge::ir::{Attribute, ContextRef, Type};

use crate::{ArrayType, Space, element_bytes};
use crate::{array_like, is_workgroup, memref_type};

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
    MemRef, "a strided memref", |ty| memref_type(ty).is_some();
    Indexed, "an array, a strided memref, or a pointer in address space 0, 1, 3 or 4",
        |ty| Memory::accepts(ty) || MemRef::accepts(ty);
    Readable, "a strided memref, or a pointer in address space 0, 1, 3 or 4",
        |ty| Pointer::accepts(ty) || MemRef::accepts(ty);
    Addressed, "an array or a strided memref", |ty| Array::accepts(ty) || MemRef::accepts(ty);
    Offset, "a signless integer or an index",
        |ty| ty.is_index() || ty.integer_bits().is_some_and(|bits| bits > 0);
    I32, "an i32", |ty| ty.integer_bits() == Some(32);
    I64, "an i64", |ty| ty.integer_bits() == Some(64);
    Bool, "an i1", |ty| ty.integer_bits() == Some(1);
    Octets, "a vector<4xi8>", |ty| ty.lanes() == Some(4) && ty.scalar().integer_bits() == Some(8);
    Words, "a vector<4xi32>", |ty| ty.lanes() == Some(4) && I32::accepts(ty.scalar());
    Writable, "a strided memref, or a pointer in address space 0, 1 or 3",
        |ty| matches!(ty.address_space(), Some(0 | 1 | 3)) || MemRef::accepts(ty);
    Atomic, "an integer of 32 or 64 bits, or a float of 16 bits or more",
        |ty| ty.scalar() == ty && (Floats::accepts(ty) || matches!(ty.integer_bits(), Some(32 | 64)));
    Exchanged, "an i1, an integer of 8 to 64 bits, a float, or a vector of 2 to 16",
        |ty| Stored::accepts(ty) && !ty.scalar().is_index();
    Printed, "an integer of 1, 8, 16, 32 or 64 bits, an f32 or an f64",
        |ty| matches!(ty.integer_bits(), Some(1 | 8 | 16 | 32 | 64))
            || ty.float_format().is_some_and(|format| format.bits() >= 32);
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
    Tile, "a tile",
        |ty| ty.matrix_shape().is_some_and(|shape| shape.iter().all(|length| (1..=MAX_TILE_SIDE).contains(length)))
            && Element::accepts(ty.scalar()) && !ty.scalar().is_index();
    NumberTile, "a tile of integers of 8 to 64 bits, or of floats of 16 bits or more",
        |ty| Tile::accepts(ty) && Numbers::accepts(ty.scalar());
    OffsetTile, "a tile of integers of 8 to 64 bits", |ty| Tile::accepts(ty) && Integers::accepts(ty.scalar());
    I64Tile, "a tile of i64", |ty| Tile::accepts(ty) && I64::accepts(ty.scalar());
    BoolTile, "a tile of i1", |ty| Tile::accepts(ty) && Bool::accepts(ty.scalar());
    EachI32, "an i32, or a tile of them", each::<I32>;
    OffsetOrElement, "a signless integer, an index or a float", |ty| Offset::accepts(ty) || Element::accepts(ty);
    ElementOrTile, "a tile, or an element of one", |ty| Tile::accepts(ty) || Element::accepts(ty);
    SharedPointer, "a pointer in address space 3", |ty| ty.address_space() == Some(3);
    GlobalPointer, "a pointer in address space 0 or 1", |ty| matches!(ty.address_space(), Some(0 | 1));
    Global, "a pointer in address space 0 or 1, or a strided memref outside the workgroup's memory",
        |ty| GlobalPointer::accepts(ty) || memref_type(ty).is_some_and(|memref| !is_workgroup(&memref));
    SharedMatrix, "a shared array of two dimensions, or such a memref",
        |ty| indexed_as(ty).is_some_and(|array| array.shape.len() == 2 && array.space == Space::Shared);
    MatrixOperand, "a tile, or a shared array of two dimensions", |ty| Tile::accepts(ty) || SharedMatrix::accepts(ty);
    EachInteger, "an integer of 8, 16, 32 or 64 bits, or a vector or a tile of them", each::<Integers>;
    EachFloat, "a float of 16 bits or more, or a vector or a tile of them", each::<Floats>;
    EachNumber, "an integer of 8 to 64 bits, a float of 16 bits or more, or a vector or a tile of them",
        each::<Numbers>;
    EachSmallFloat, "an 8-bit float, or a vector or a tile of them",
        |ty| (ty.lanes().is_some() || ty.scalar() == ty || Tile::accepts(ty))
            && ty.scalar().float_format().is_some_and(|format| format.bits() == 8);
}

/// An array's type, or that of the array which is indexed as a memref is.
pub(super) fn indexed_as(ty: Type<'_>) -> Option<ArrayType<'_>> {
    ArrayType::of(ty).or_else(|| array_like(&memref_type(ty)?))
}

/// The most rows or columns of a tile.
pub const MAX_TILE_SIDE: i64 = 1 << 15;

fn each<C: Constraint>(ty: Type<'_>) -> bool {
    C::accepts(if Tile::accepts(ty) { ty.scalar() } else { ty })
}

macro_rules! keywords {
    ($(
        $(#[$doc:meta])+
        $name:ident, $summary:literal { $($(#[$meaning:meta])+ $variant:ident = $keyword:literal,)+ }
    )+) => {$(
        $(#[$doc])+
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
        pub enum $name {
            $($(#[$meaning])+ $variant,)+
        }

        impl $name {
            /// All of them, in order.
            pub const ALL: [Self; [$($keyword),+].len()] = [$(Self::$variant),+];

            /// Its keyword.
            pub fn name(self) -> &'static str {
                [$($keyword),+][self as usize]
            }

            /// The one with this keyword.
            pub fn named(name: &str) -> Option<Self> {
                Self::ALL.into_iter().find(|known| known.name() == name)
            }
        }

        impl AttributeKind for $name {
            type Value<'a> = Self;
            const SUMMARY: &str = $summary;

            fn decode(attribute: Option<Attribute<'_>>) -> Option<Self> {
                Self::named(attribute?.as_str()?)
            }

            fn encode<'a>(context: ContextRef<'a>, it: Self::Value<'a>) -> Option<Attribute<'a>> {
                Some(context.string(it.name()))
            }
        }
    )+};
}

keywords! {
    /// One of the three dimensions of a block or a grid.
    Dimension, "x, y or z" {
        /// The dimension in which neighbouring threads differ.
        X = "x",
        /// The second dimension.
        Y = "y",
        /// The third dimension.
        Z = "z",
    }

    /// What an atomic update does to the element.
    Update, "add, sub, min, max, and, or, xor or exchange" {
        /// Adds the operand.
        Add = "add",
        /// Subtracts the operand.
        Sub = "sub",
        /// Keeps the smaller. NaN propagates, and -0 is below +0.
        Min = "min",
        /// Keeps the larger, likewise.
        Max = "max",
        /// Bitwise and.
        And = "and",
        /// Bitwise or.
        Or = "or",
        /// Bitwise exclusive or.
        Xor = "xor",
        /// Replaces the element.
        Exchange = "exchange",
    }

    /// How an atomic access orders the thread's other accesses.
    Order, "relaxed, acquire, release or acq_rel" {
        /// It orders none.
        Relaxed = "relaxed",
        /// Later accesses see what came before the release whose value it reads.
        Acquire = "acquire",
        /// Earlier accesses are seen after an acquire that reads its value.
        Release = "release",
        /// Both.
        AcquireRelease = "acq_rel",
    }

    /// The threads that take part in an operation.
    Scope, "warp or block" {
        /// The live ones among 32 consecutive threads of a block.
        Warp = "warp",
        /// The live threads of a block.
        Block = "block",
    }

    /// How a reduction combines two values.
    Reduction, "sum, min or max" {
        /// Their sum.
        Sum = "sum",
        /// The smaller. NaN propagates, and -0 is below +0.
        Min = "min",
        /// The larger, likewise.
        Max = "max",
    }

    /// One of the two coordinates in a tile.
    Coordinate, "row or column" {
        /// The first.
        Row = "row",
        /// The second.
        Column = "column",
    }

    /// How a shuffle finds the lane that it reads.
    Route, "lane, xor, up or down" {
        /// The operand is that lane.
        Lane = "lane",
        /// The thread's own lane, exclusive or the operand.
        Xor = "xor",
        /// The thread's own lane, less the operand.
        Up = "up",
        /// The thread's own lane, plus the operand.
        Down = "down",
    }
}

impl Order {
    /// Whether it has the effect of `Acquire`.
    pub fn acquires(self) -> bool {
        matches!(self, Self::Acquire | Self::AcquireRelease)
    }

    /// Whether it has the effect of `Release`.
    pub fn releases(self) -> bool {
        matches!(self, Self::Release | Self::AcquireRelease)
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

/// The name of a function: `@name`.
pub struct FunctionName;

impl AttributeKind for FunctionName {
    type Value<'a> = &'a str;
    const SUMMARY: &str = "a function's symbol";

    fn decode(attribute: Option<Attribute<'_>>) -> Option<&str> {
        attribute?.as_symbol()
    }

    fn encode<'a>(context: ContextRef<'a>, name: Self::Value<'a>) -> Option<Attribute<'a>> {
        Some(context.symbol(name))
    }
}

/// A number that counts from 0.
pub struct Natural;

impl AttributeKind for Natural {
    type Value<'a> = i32;
    const SUMMARY: &str = "an integer from 0 to 2^31 - 1";

    fn decode(attribute: Option<Attribute<'_>>) -> Option<i32> {
        attribute?.as_integer()?.try_into().ok().filter(|&number| number >= 0)
    }

    fn encode<'a>(context: ContextRef<'a>, number: Self::Value<'a>) -> Option<Attribute<'a>> {
        Some(context.integer(32, number.into()))
    }
}
