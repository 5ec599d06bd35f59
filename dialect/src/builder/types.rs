use std::fmt;
use std::ops::Deref;

use oven_abi::DType;
use oven_bridge::ir::{self, ContextRef, FloatFormat};

use super::error::require;
use super::tile_shapes::{dimensions, held};
use super::{NO_AXIS, Result, ViewType};
use crate::array_type::{MAX_BYTES, MAX_RANK};
use crate::ops::kinds::MAX_TILE_SIDE;
use crate::{ArrayType, Space};

/// The element type that a scalar type of MLIR stands for. MLIR's integers have no sign of their own.
pub fn dtype_of(ty: ir::Type<'_>, unsigned: bool) -> Option<DType> {
    match if ty.is_index() { Some(64) } else { ty.integer_bits() } {
        Some(1) => Some(DType::Bool),
        Some(bits) => DType::integer(bits, !unsigned),
        None => DType::ALL
            .into_iter()
            .find(|&dtype| dtype.is_float() && float_format(dtype) == ty.float_format()),
    }
}

fn float_format(dtype: DType) -> Option<FloatFormat> {
    Some(match dtype {
        DType::F16 => FloatFormat::F16,
        DType::BF16 => FloatFormat::BF16,
        DType::F32 => FloatFormat::F32,
        DType::F64 => FloatFormat::F64,
        DType::F8E4M3 => FloatFormat::F8E4M3,
        DType::F8E5M2 => FloatFormat::F8E5M2,
        _ => return None,
    })
}

pub(super) fn scalar_type(dtype: DType, context: ContextRef<'_>) -> ir::Type<'_> {
    match float_format(dtype) {
        Some(format) => context.float_type(format),
        None => context.integer_type(dtype.bits()),
    }
}

/// What a pointer is known to point into.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum AddressSpace {
    /// Any memory. A kernel's parameters are of this kind.
    Generic,
    /// The block's shared memory.
    Shared,
}

/// The lengths of an array's dimensions, outermost first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Shape {
    rank: u8,
    lengths: [u32; MAX_RANK],
}

impl Shape {
    /// A shape of 1 to 8 dimensions, none of them empty.
    pub fn new(lengths: &[u32]) -> Result<Self> {
        let rank = lengths.len();
        require!(
            (1..=MAX_RANK).contains(&rank),
            "an array has 1 to {MAX_RANK} dimensions, not {rank}"
        );
        require!(!lengths.contains(&0), "an array cannot have an empty dimension");
        let mut shape = Self { rank: rank as u8, lengths: [0; MAX_RANK] };
        shape.lengths[..rank].copy_from_slice(lengths);
        Ok(shape)
    }

    /// The number of elements.
    pub fn element_count(&self) -> u64 {
        self.iter().fold(1, |count, &length| count.saturating_mul(length.into()))
    }
}

impl Deref for Shape {
    type Target = [u32];

    fn deref(&self) -> &[u32] {
        &self.lengths[..self.rank.into()]
    }
}

/// The type of a [`Value`](super::Value).
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Type {
    /// One number or bool.
    Scalar(DType),
    /// 2 to 16 lanes.
    Vector(DType, usize),
    /// A pointer to elements of one type.
    Pointer(DType, AddressSpace),
    /// An array, or a slice of one.
    Array(DType, Shape, Space),
    /// A matrix of so many rows and columns, which a whole block holds. One of the two may be
    /// [`NO_AXIS`].
    Tile(DType, [u32; 2]),
    /// A strided view, whose accesses are checked on every target. It is a memref in the IR.
    View(DType, ViewType),
}

impl From<DType> for Type {
    fn from(dtype: DType) -> Self {
        Self::Scalar(dtype)
    }
}

impl Type {
    /// A pointer to any memory.
    pub fn pointer(element: DType) -> Self {
        Self::Pointer(element, AddressSpace::Generic)
    }

    /// The type of the scalar, its lanes or its elements.
    pub fn dtype(self) -> DType {
        let (Self::Scalar(dtype)
        | Self::Vector(dtype, _)
        | Self::Pointer(dtype, _)
        | Self::Tile(dtype, _)
        | Self::View(dtype, _)
        | Self::Array(dtype, ..)) = self;
        dtype
    }

    /// The same kind of type with another [`dtype`](Self::dtype).
    pub fn with_dtype(self, dtype: DType) -> Self {
        match self {
            Self::Scalar(_) => Self::Scalar(dtype),
            Self::Vector(_, lanes) => Self::Vector(dtype, lanes),
            Self::Pointer(_, space) => Self::Pointer(dtype, space),
            Self::Array(_, shape, space) => Self::Array(dtype, shape, space),
            Self::Tile(_, shape) => Self::Tile(dtype, shape),
            Self::View(_, view) => Self::View(dtype, view),
        }
    }

    /// The number of lanes, if it is a vector.
    pub fn lanes(self) -> Option<usize> {
        if let Self::Vector(_, lanes) = self { Some(lanes) } else { None }
    }

    /// The rows and columns that the block holds, if it is a tile.
    pub fn tile_shape(self) -> Option<[u32; 2]> {
        if let Self::Tile(_, shape) = self { Some(held(shape)) } else { None }
    }

    /// The length of each of its one or two dimensions, if it is a tile.
    pub fn tile_lengths(self) -> Option<Vec<u32>> {
        let Self::Tile(_, shape) = self else { return None };
        Some(dimensions(shape).into_iter().map(|(length, _)| length).collect())
    }

    /// Whether it is a scalar, a vector or a tile.
    pub fn is_numeric(self) -> bool {
        matches!(self, Self::Scalar(_) | Self::Vector(..) | Self::Tile(..))
    }

    /// Whether it is a pointer, a view, or an array other than a table.
    pub fn is_writable_memory(self) -> bool {
        !self.is_numeric() && !matches!(self, Self::Array(.., Space::Constant))
    }

    /// Whether it is a scalar or a vector, which one thread holds.
    pub(super) fn is_one_threads(self) -> bool {
        matches!(self, Self::Scalar(_) | Self::Vector(..))
    }

    /// The type of a pointer into this pointer's or array's memory.
    pub fn decayed(self) -> Option<Self> {
        match self {
            Self::Pointer(..) => Some(self),
            Self::Array(dtype, _, Space::Shared) => {
                Some(Self::Pointer(dtype, AddressSpace::Shared))
            }
            Self::Array(dtype, ..) => Some(Self::pointer(dtype)),
            Self::Scalar(_) | Self::Vector(..) | Self::Tile(..) | Self::View(..) => None,
        }
    }

    pub(super) fn checked(self) -> Result<Self> {
        if let Self::Vector(_, lanes) = self {
            require!((2..=16).contains(&lanes), "a vector has 2 to 16 lanes, not {lanes}");
        }
        if let Self::Tile(_, shape) = self {
            let is_allowed = |length: u32| (1..=MAX_TILE_SIDE).contains(&length.into());
            let fits = shape != [NO_AXIS; 2] && held(shape).into_iter().all(is_allowed);
            let shape = self.tile_lengths().unwrap_or_default();
            require!(fits, "a tile has 1 to {MAX_TILE_SIDE} rows and columns, not {shape:?}");
        }
        if let Self::Array(dtype, shape, _) = self {
            let bytes = shape.element_count().saturating_mul(dtype.bytes() as u64);
            require!(bytes <= MAX_BYTES, "an array must be smaller than 2 GiB");
        }
        Ok(self)
    }

    pub(super) fn to_ir(self, context: ContextRef<'_>) -> ir::Type<'_> {
        let element = scalar_type(self.dtype(), context);
        match self {
            Self::Scalar(_) => element,
            Self::Vector(_, lanes) => element.vector(lanes),
            Self::Tile(_, shape) => element.matrix(held(shape).map(i64::from)),
            Self::View(_, view) => view.to_ir(element),
            Self::Pointer(_, AddressSpace::Generic) => context.pointer_type(0),
            Self::Pointer(_, AddressSpace::Shared) => {
                context.pointer_type(Space::Shared.address_space())
            }
            Self::Array(_, shape, space) => {
                let shape = shape.iter().map(|&length| length.into()).collect();
                let ty = ArrayType { shape, element, space }.to_type(context.unknown_location());
                ty.expect("the builder checks each array type")
            }
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Scalar(dtype) => dtype.fmt(f),
            Self::Vector(dtype, lanes) => write!(f, "vec[{dtype}, {lanes}]"),
            Self::Tile(dtype, _) => {
                write!(f, "tile {dtype}{:?}", self.tile_lengths().unwrap_or_default())
            }
            Self::View(dtype, view) => write!(f, "array[{dtype}, {}]", view.rank()),
            Self::Pointer(dtype, AddressSpace::Generic) => write!(f, "ptr[{dtype}]"),
            Self::Pointer(dtype, AddressSpace::Shared) => write!(f, "shared ptr[{dtype}]"),
            Self::Array(dtype, shape, space) => write!(f, "{space} array {dtype}{:?}", &shape[..]),
        }
    }
}
