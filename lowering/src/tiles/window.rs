//! The part of a matrix in memory that a tile is read from or written to.

use oven_bridge::ir::{Builder, Type, Value};
use oven_dialect::ops::{Advance, scalar_bytes};
use oven_stock::arith::CmpIPredicate;
use oven_stock::{Stock, arith, constant_integer, llvm};

use super::index::{Index, advanced, by, is_nonzero, times};
use super::swizzle::Matrix;
use crate::common::storage::offset_as;

pub(super) struct Window<'a> {
    first: Value<'a>,
    pub(super) element: Type<'a>,
    row_stride: Value<'a>,
    constant_row_stride: Option<i64>,
    column_stride: Option<Value<'a>>,
    /// Its rows and columns, as `i32` within the tile's.
    pub(super) size: [Value<'a>; 2],
    /// Its first row and column, likewise, unless both are 0.
    start: Option<[Value<'a>; 2]>,
    /// The array that it lies in, if that is swizzled, and its offset there.
    swizzled: Option<(Matrix<'a>, Value<'a>)>,
}

impl<'a> Window<'a> {
    /// `operands` are a base, an offset, a row stride, the rows and columns, and perhaps a column stride
    /// and the first row and column.
    pub(super) fn new(
        b: Builder<'a>,
        operands: &[Value<'a>],
        (shape, element): ([i32; 2], Type<'a>),
    ) -> Self {
        let within = |count: Value<'a>, most: i32| {
            if let Some(count) =
                constant_integer(count).filter(|_| count.ty().integer_bits() != Some(1))
            {
                return b.i32(count.clamp(0, most.into()) as i32);
            }
            let is_narrow = count.ty().integer_bits().is_some_and(|bits| bits <= 32);
            let count = offset_as(b, count, if is_narrow { 32 } else { 64 });
            let count = b.minsi(count, b.integer(count.ty(), most.into()));
            offset_as(b, b.maxsi(count, b.zero(count.ty())), 32)
        };
        let first =
            Advance::build(b, operands[0], operands[1], element, operands[0].ty()).pointer();
        let size = [0, 1].map(|axis| within(operands[3 + axis], shape[axis]));
        let column_stride = operands.get(5).map(|&stride| offset_as(b, stride, 64));
        let start = operands.get(6..8).map(|at| [0, 1].map(|axis| within(at[axis], shape[axis])));
        let row_stride = offset_as(b, operands[2], 64);
        Self {
            first,
            element,
            row_stride,
            constant_row_stride: constant_integer(operands[2]),
            column_stride,
            size,
            start,
            swizzled: None,
        }
    }

    pub(super) fn within(self, swizzled: Option<(Matrix<'a>, Value<'a>)>) -> Self {
        Self { swizzled, ..self }
    }

    /// The most elements of an aligned run that are sure to be adjacent in memory.
    pub(super) fn longest_run(&self) -> usize {
        self.swizzled.map_or(usize::MAX, |(matrix, _)| matrix.chunk() as usize)
    }

    /// Whether it is known to have all of so many rows or columns.
    pub(super) fn spans(&self, axis: usize, length: i32) -> bool {
        self.start.is_none() && constant_integer(self.size[axis]) == Some(length.into())
    }

    pub(super) fn contains(&self, b: Builder<'a>, axis: usize, index: Index<'a>) -> Value<'a> {
        let Some(start) = self.start else { return index.is_below(b, self.size[axis]) };
        let count = b.maxsi(b.subi(self.size[axis], start[axis]), b.i32(0));
        b.cmpi(CmpIPredicate::Ult, b.subi(index.value(b), start[axis]), count)
    }

    pub(super) fn is_whole(&self, b: Builder<'a>, shape: [i32; 2]) -> Value<'a> {
        let is = |x, number| b.cmpi(CmpIPredicate::Eq, x, b.i32(number));
        let reaches_ends = b.andi(is(self.size[0], shape[0]), is(self.size[1], shape[1]));
        self.start.map_or(reaches_ends, |[x, y]| b.andi(reaches_ends, is(b.ori(x, y), 0)))
    }

    /// How many elements of a run are inside. It lies on one side of the first column.
    pub(super) fn count_inside(&self, b: Builder<'a>, at: [Index<'a>; 2], width: i32) -> Value<'a> {
        let left = b.subi(self.size[1], at[1].value(b));
        let left = b.minsi(b.maxsi(left, b.i32(0)), b.i32(width));
        let has_row = self.contains(b, 0, at[0]);
        let has_both = self.start.map_or(has_row, |_| b.andi(has_row, self.contains(b, 1, at[1])));
        b.select(has_both, left, b.i32(0))
    }

    fn swizzled_pointer(&self, b: Builder<'a>, [row, column]: [Index<'a>; 2]) -> Option<Value<'a>> {
        let (matrix, offset) = self.swizzled?;
        let (columns, stride) = (i64::from(matrix.columns), self.constant_row_stride);
        let keeps_rows = constant_integer(self.size[1]).is_some_and(|count| count <= columns);
        let is_plain = keeps_rows && self.column_stride.is_none() && stride == Some(columns);
        if is_plain && constant_integer(offset) == Some(0) {
            return Some(matrix.pointer(b, row, column));
        }
        let step = |index: Index<'a>, stride| b.muli(index.value(b), offset_as(b, stride, 32));
        let across = self.column_stride.map_or_else(|| column.value(b), |it| step(column, it));
        let within = b.addi(step(row, self.row_stride), across);
        Some(matrix.flat_pointer(b, b.addi(offset, within)))
    }

    pub(super) fn pointer(&self, b: Builder<'a>, row: Index<'a>, column: Index<'a>) -> Value<'a> {
        if let Some(pointer) = self.swizzled_pointer(b, [row, column]) {
            return pointer;
        }
        let down = |rows| b.muli(offset_as(b, rows, 64), self.row_stride);
        let across = |columns| {
            self.column_stride.map_or(columns, |it| b.muli(offset_as(b, columns, 64), it))
        };
        let further = [
            (row.fixed != 0).then(|| down(b.i32(row.fixed))),
            (column.fixed != 0).then(|| across(b.i32(column.fixed))),
        ];
        let steps = [down(row.varying), across(column.varying)]
            .into_iter()
            .chain(further.into_iter().flatten());
        steps.fold(self.first, |pointer, offset| advanced(b, pointer, offset, self.element))
    }

    /// Whether each row starts at a multiple of `count` elements, or of 16 bytes, and has no gaps, and
    /// the first column is such a multiple too.
    pub(super) fn is_aligned(&self, b: Builder<'a>, count: i32) -> Value<'a> {
        let (context, bytes) = (b.context(), scalar_bytes(self.element) as i32);
        let address = b.cast(llvm::PtrToInt, self.first, context.integer_type(8));
        let pitch = times(b, offset_as(b, self.row_stride, 32), bytes);
        let both = b.ori(b.cast(arith::ExtUI, address, pitch.ty()), pitch);
        let excess = by(b, arith::AndI, both, (count * bytes).min(16) - 1);
        let skew = |[_, first]: [_; 2]| b.ori(excess, by(b, arith::AndI, first, count - 1));
        let is_aligned = b.cmpi(CmpIPredicate::Eq, self.start.map_or(excess, skew), b.i32(0));
        let is_dense = |stride| b.cmpi(CmpIPredicate::Eq, stride, b.i64(1));
        self.column_stride.map_or(is_aligned, |stride| b.andi(is_aligned, is_dense(stride)))
    }

    /// Whether every run of `count` elements is aligned, and wholly inside or outside.
    pub(super) fn has_whole_runs(&self, b: Builder<'a>, count: i32) -> Value<'a> {
        let (is_aligned, rest) =
            (self.is_aligned(b, count), by(b, arith::AndI, self.size[1], count - 1));
        b.select(is_nonzero(b, rest), b.zero(is_aligned.ty()), is_aligned)
    }
}
