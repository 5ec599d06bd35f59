//! The part of a matrix in memory that a tile is read from or written to.

use oven_bridge::ir::{Builder, Type, Value};
use oven_dialect::ops::{Advance, scalar_bytes};
use oven_stock::arith::CmpIPredicate;
use oven_stock::{Stock, arith, constant_integer, llvm};

use super::index::{Index, advanced, by, is_nonzero, times};
use crate::common::storage::offset_as;

pub(super) struct Window<'a> {
    first: Value<'a>,
    pub(super) element: Type<'a>,
    row_stride: Value<'a>,
    column_stride: Option<Value<'a>>,
    /// Its rows and columns, as `i32` within the tile's.
    pub(super) size: [Value<'a>; 2],
}

impl<'a> Window<'a> {
    /// `operands` are a base, an offset, a row stride, the rows and columns, and perhaps a column stride.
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
        Self { first, element, row_stride: offset_as(b, operands[2], 64), column_stride, size }
    }

    pub(super) fn pointer(&self, b: Builder<'a>, row: Index<'a>, column: Index<'a>) -> Value<'a> {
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

    /// Whether each row starts at a multiple of `count` elements, or of 16 bytes, and has no gaps.
    pub(super) fn is_aligned(&self, b: Builder<'a>, count: i32) -> Value<'a> {
        let (context, bytes) = (b.context(), scalar_bytes(self.element) as i32);
        let address = b.cast(llvm::PtrToInt, self.first, context.integer_type(8));
        let pitch = times(b, offset_as(b, self.row_stride, 32), bytes);
        let both = b.ori(b.cast(arith::ExtUI, address, pitch.ty()), pitch);
        let excess = by(b, arith::AndI, both, (count * bytes).min(16) - 1);
        let is_aligned = b.cmpi(CmpIPredicate::Eq, excess, b.i32(0));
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
