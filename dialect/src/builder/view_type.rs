use oven_bridge::ir;

use super::error::require;
use super::{AddressSpace, Result, Space, Type};
use crate::array_type::MAX_RANK;

/// What is known at compile time of one dimension of a view.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Axis {
    /// Its length, if that is fixed.
    pub length: Option<u32>,
    /// Whether neighbours along it are adjacent in memory.
    pub has_unit_stride: bool,
}

/// What is known at compile time of a strided view, apart from its element type.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct ViewType {
    pub(super) rank: u8,
    /// `u32::MAX` where a length is not fixed. These are packed, since each value holds its type.
    pub(super) lengths: [u32; MAX_RANK],
    pub(super) unit_strides: u8,
    /// The memory that it is in.
    pub space: AddressSpace,
    /// Whether the last dimension has a stride of 1, and each row starts at a multiple of 16 bytes.
    pub is_aligned: bool,
}

impl ViewType {
    /// A view of any memory, with up to 8 dimensions.
    pub fn new(axes: &[Axis]) -> Result<Self> {
        let rank = axes.len();
        require!(rank <= MAX_RANK, "an array has at most {MAX_RANK} dimensions, not {rank}");
        let length = |at| axes.get(at).and_then(|axis: &Axis| axis.length).unwrap_or(u32::MAX);
        let bit = |(at, axis): (usize, &Axis)| u8::from(axis.has_unit_stride) << at;
        Ok(Self {
            rank: rank as u8,
            lengths: std::array::from_fn(length),
            unit_strides: axes.iter().enumerate().map(bit).sum(),
            space: AddressSpace::Generic,
            is_aligned: false,
        })
    }

    /// One of which only the number of dimensions is known.
    pub fn of_rank(rank: usize) -> Result<Self> {
        Self::new(&vec![Axis::default(); rank.min(u8::MAX.into())])
    }

    /// The type of a view, or of a view of all of a shared or local array.
    pub fn of(ty: Type) -> Option<Self> {
        match ty {
            Type::View(_, view) => Some(view),
            Type::Array(dtype, shape, space @ (Space::Shared | Space::Private)) => {
                let last = shape.len() - 1;
                let axis =
                    |(at, &length)| Axis { length: Some(length), has_unit_stride: at == last };
                let view = Self::new(&Vec::from_iter(shape.iter().enumerate().map(axis))).ok()?;
                let is_shared = space == Space::Shared;
                Some(Self {
                    space: if is_shared { AddressSpace::Shared } else { AddressSpace::Generic },
                    is_aligned: (shape[last] as usize * dtype.bytes()).is_multiple_of(16),
                    ..view
                })
            }
            _ => None,
        }
    }

    /// The number of dimensions.
    pub fn rank(self) -> usize {
        self.rank.into()
    }

    /// Its dimensions, outermost first.
    pub fn axes(self) -> Vec<Axis> {
        let axis = |at: usize| Axis {
            length: Some(self.lengths[at]).filter(|&length| length != u32::MAX),
            has_unit_stride: self.unit_strides >> at & 1 == 1,
        };
        (0..self.rank()).map(axis).collect()
    }

    /// What is known of both, if they have one rank.
    pub fn common(self, other: Self) -> Option<Self> {
        let length = |at| if self.lengths[at] == other.lengths[at] { self.lengths[at] } else { !0 };
        (self.rank == other.rank).then(|| Self {
            rank: self.rank,
            lengths: std::array::from_fn(length),
            unit_strides: self.unit_strides & other.unit_strides,
            space: if self.space == other.space { self.space } else { AddressSpace::Generic },
            is_aligned: self.is_aligned && other.is_aligned,
        })
    }

    pub(super) fn to_ir(self, element: ir::Type<'_>) -> ir::Type<'_> {
        let axes = self.axes();
        let length = |axis: &Axis| axis.length.map_or("?x".into(), |length| format!("{length}x"));
        let lengths: String = axes.iter().map(length).collect();
        let strides = axes.iter().map(|axis| if axis.has_unit_stride { "1" } else { "?" });
        let strides = Vec::from_iter(strides).join(", ");
        let space = if self.space == AddressSpace::Shared { ", 3" } else { "" };
        let text = format!("memref<{lengths}{element}, strided<[{strides}]>{space}>");
        element.context().parse_type(&text)
    }
}
