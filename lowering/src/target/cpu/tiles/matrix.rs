//! Matrices in memory.

use oven_bridge::ir::{Builder, Type, Value};
use oven_dialect::ops::scalar_bytes;
use oven_stock::{Stock, constant_integer};

use super::LINE_BYTES;
use crate::tiles::layout::WARP;

/// A buffer's rows are padded to whole warps, so no loop over a tile needs a mask.
pub(super) fn padded(length: i32) -> i32 {
    (length + WARP - 1) / WARP * WARP
}

/// A tile of one column is held as one row, so that the lanes go down it.
pub(super) fn is_column(shape: [i32; 2]) -> bool {
    shape[1] == 1
}

/// The rows and columns of a tile as it is held.
pub(super) fn held_shape(shape: [i32; 2]) -> [i32; 2] {
    if is_column(shape) { [1, shape[0]] } else { shape }
}

/// The elements from one row of a buffer to the next. Long rows take an odd number of cache lines,
/// so that a column does not crowd into a few sets of the cache.
pub(super) fn pitch([rows, columns]: [i32; 2], element: Type<'_>) -> i32 {
    let (length, line) = (padded(columns), LINE_BYTES as i32 / scalar_bytes(element) as i32);
    if rows > 1 && length % (4 * line) == 0 { length + line } else { length }
}

pub(super) fn buffer_bytes(shape: [i32; 2], element: Type<'_>) -> u64 {
    let elements = shape[0] as u64 * pitch(shape, element) as u64;
    (elements * u64::from(scalar_bytes(element))).next_multiple_of(LINE_BYTES)
}

#[derive(Clone, Copy)]
pub(super) struct Matrix<'a> {
    pub(super) start: Value<'a>,
    pub(super) shape: [i32; 2],
    pub(super) element: Type<'a>,
    /// In elements, as `i64`.
    pub(super) strides: [Value<'a>; 2],
    /// Whether it is a buffer of the workspace, and so has padding after its adjacent elements.
    pub(super) is_padded: bool,
}

impl<'a> Matrix<'a> {
    /// A buffer whose rows are padded.
    pub(super) fn buffer(
        b: Builder<'a>,
        start: Value<'a>,
        shape: [i32; 2],
        element: Type<'a>,
    ) -> Self {
        let strides = [pitch(shape, element).into(), 1].map(|stride| b.i64(stride));
        Self { start, shape, element, strides, is_padded: true }
    }

    pub(super) fn transposed(self) -> Self {
        let ([rows, columns], [down, across]) = (self.shape, self.strides);
        Self { shape: [columns, rows], strides: [across, down], ..self }
    }

    pub(super) fn transposed_if(self, condition: bool) -> Self {
        if condition { self.transposed() } else { self }
    }

    /// Whether neighbours along this axis are known to be adjacent in memory.
    pub(super) fn is_dense(self, axis: usize) -> bool {
        constant_integer(self.strides[axis]) == Some(1)
    }

    /// Whether each row can be read in whole vectors of so many lanes.
    pub(super) fn has_vectors(self, lanes: usize) -> bool {
        self.is_dense(1) && (self.is_padded || (self.shape[1] as usize).is_multiple_of(lanes))
    }

    /// The part from this row and column on, which are `i64`.
    pub(super) fn at(self, b: Builder<'a>, [row, column]: [Value<'a>; 2]) -> Self {
        let offset = b.addi(b.muli(row, self.strides[0]), b.muli(column, self.strides[1]));
        let unit = b.context().integer_type(8 * scalar_bytes(self.element));
        Self { start: b.wrapping_offset(self.start, unit, offset), ..self }
    }

    pub(super) fn plus(self, b: Builder<'a>, place: [usize; 2]) -> Self {
        if place == [0, 0] { self } else { self.at(b, place.map(|it| b.i64(it as i64))) }
    }

    pub(super) fn size(self) -> u64 {
        self.shape.iter().map(|&length| length as u64).product()
    }

    /// What a routine is passed of it.
    pub(super) fn values(self) -> [Value<'a>; 3] {
        [self.start, self.strides[0], self.strides[1]]
    }

    /// The same matrix inside the routine.
    pub(super) fn with_values(self, values: &[Value<'a>]) -> Self {
        Self { start: values[0], strides: [values[1], values[2]], ..self }
    }

    /// What else the routine's code depends on.
    pub(super) fn kind(self) -> String {
        format!("{}x{}x{}", self.shape[0], self.shape[1], self.element)
    }
}
