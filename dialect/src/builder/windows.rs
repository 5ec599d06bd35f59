//! The rectangles of memory that tiles are read from and written to.

use super::error::{counted, require};
use super::tile_shapes::{axes_of, held};
use super::views::view_type;
use super::{Builder, Coordinate, DType, NO_AXIS, Operand, Result, Subscript, Type, Value};
use crate::ops::kinds::MAX_TILE_SIDE;

/// A rectangle of a matrix in memory.
#[derive(Debug, Clone, Copy)]
pub struct Window {
    pub(super) memory: Value,
    offset: Operand,
    row_stride: Operand,
    column_stride: Option<Operand>,
    size: [Option<Operand>; 2],
    /// Its first row and column, unless the tile's are.
    first: Option<[Operand; 2]>,
    /// Whether it is in an array of one dimension.
    is_line: bool,
}

impl Window {
    /// It starts at a flat offset, and its rows are `row_stride` elements apart.
    pub fn new(memory: Value, offset: impl Into<Operand>, row_stride: impl Into<Operand>) -> Self {
        let (offset, row_stride) = (offset.into(), row_stride.into());
        let (column_stride, size, first) = Default::default();
        Self { memory, offset, row_stride, column_stride, size, first, is_line: false }
    }

    /// It ends after so many rows, if the tile has more.
    pub fn rows(self, rows: impl Into<Operand>) -> Self {
        Self { size: [Some(rows.into()), self.size[1]], ..self }
    }

    /// It ends after so many columns, if the tile has more.
    pub fn columns(self, columns: impl Into<Operand>) -> Self {
        Self { size: [self.size[0], Some(columns.into())], ..self }
    }

    /// The type of its elements.
    pub fn dtype(self) -> DType {
        self.memory.dtype()
    }

    /// A tile that is held as a column may stand for a row of memory.
    fn oriented(self, axes: [u32; 2]) -> Self {
        if !(axes[1] == NO_AXIS || self.is_line && axes[1] == 1 && held(axes)[0] > 1) {
            return self;
        }
        Self {
            row_stride: self.column_stride.unwrap_or(1.into()),
            column_stride: None,
            size: [self.size[1], self.size[0]],
            first: self.first.map(|[row, column]| [column, row]),
            ..self
        }
    }
}

impl Builder {
    /// The window of a view or a shared array from these coordinates on, which is clipped to its
    /// shape on all sides. Without coordinates it starts at the first element.
    ///
    /// The window lies in the last two dimensions, and any earlier coordinate must be inside. An
    /// array of one dimension is one row, along which a tile of one column lies too.
    pub fn window_at(&self, mut array: Value, coordinates: &[Operand]) -> Result<Window> {
        let (rank, given) = (view_type(array)?.rank(), coordinates.len());
        require!(rank > 0, "an array without dimensions has no room for a tile");
        require!(
            given == rank || rank <= 2 && matches!(given, 0 | 2),
            "a tile in this array needs {}, not {given}",
            counted(rank, "coordinate", "coordinates")
        );
        let (leading, corner) = coordinates.split_at(given.saturating_sub(2));
        if !leading.is_empty() {
            array = match array.ty {
                Type::Array(..) => self.slice(array, leading.iter().copied())?,
                _ => self.subview(
                    array,
                    &Vec::from_iter(leading.iter().map(|&it| Subscript::Index(it))),
                )?,
            };
        }
        let (last, one) = (rank.min(2) - 1, self.constant(DType::I64, 1)?);
        let [rows, row_stride] = match rank {
            1 => [one, self.constant(DType::I64, 0)?],
            _ => [self.length(array, 0)?, self.stride(array, 0)?],
        };
        let (columns, column_stride) = (self.length(array, last)?, self.stride(array, last)?);
        let whole = Window {
            column_stride: (column_stride != one).then_some(column_stride.into()),
            is_line: rank == 1,
            ..Window::new(self.start(array)?, 0, row_stride).rows(rows).columns(columns)
        };
        let [row, column] = match *corner {
            [row, column] => [row, column],
            [column] => [0.into(), column],
            _ => return Ok(whole),
        };
        let is_natural = |it| matches!(it, Operand::Value(value) if value.dtype().is_unsigned());
        let may_be_negative =
            |it, long| !is_natural(it) && self.fixed(long).is_none_or(|it| it < 0);
        let [y, x] = [self.long(row)?, self.long(column)?];
        let first = match may_be_negative(row, y) || may_be_negative(column, x) {
            true => Some([self.neg(y)?.into(), self.neg(x)?.into()]),
            false if [y, x].map(|it| self.fixed(it)) == [Some(0); 2] => return Ok(whole),
            false => None,
        };
        let offset = self.add(self.mul(y, row_stride)?, self.mul(x, column_stride)?)?.into();
        Ok(Window { offset, first, ..whole }
            .rows(self.sub(rows, y)?)
            .columns(self.sub(columns, x)?))
    }

    /// Its pointer, and the numbers that an op takes for it.
    pub(super) fn window(&self, window: Window, axes: [u32; 2]) -> Result<(Value, Vec<Value>)> {
        let (window, shape) = (window.oriented(axes), held(axes));
        let [rows, columns] = [0, 1].map(|axis| window.size[axis].unwrap_or(shape[axis].into()));
        let mut numbers = vec![window.offset, window.row_stride, rows, columns];
        numbers.extend(window.column_stride.or(window.first.map(|_| 1.into())));
        numbers.extend(window.first.into_iter().flatten());
        Ok((self.address(window.memory)?, self.offsets(numbers)?))
    }

    /// Which elements of a tile like this one are inside the window.
    pub(super) fn inside(&self, window: Window, tile: Value) -> Result<Value> {
        let axes = axes_of(tile)?;
        let (window, mut inside) =
            (window.oriented(axes), self.constant(Type::Tile(DType::Bool, axes), true)?);
        let bound = |number| {
            let near = self.max(self.min(self.long(number)?, MAX_TILE_SIDE)?, 0)?;
            self.broadcast(self.convert(near, DType::I32)?, axes)
        };
        for (axis, coordinate) in Coordinate::ALL.into_iter().enumerate() {
            let at = self.coordinates(axes, coordinate)?;
            if let Some(size) = window.size[axis] {
                inside = self.and(inside, self.less(at, bound(size)?)?)?;
            }
            if let Some(first) = window.first {
                inside = self.and(inside, self.greater_equal(at, bound(first[axis])?)?)?;
            }
        }
        Ok(inside)
    }

    /// The flat offset in the window's memory of each element of a tile like this one.
    pub(super) fn offsets_in(&self, window: Window, tile: Value) -> Result<Value> {
        let axes = axes_of(tile)?;
        let window = window.oriented(axes);
        let spread = |number| self.broadcast(self.long(number)?, axes);
        let strides = [window.row_stride, window.column_stride.unwrap_or(1.into())];
        let step = |sum, (coordinate, stride)| {
            let at = self.convert(self.coordinates(axes, coordinate)?, DType::I64)?;
            self.add(sum, self.mul(at, spread(stride)?)?)
        };
        Coordinate::ALL.into_iter().zip(strides).try_fold(spread(window.offset)?, step)
    }
}
