//! Sums and extremes of tiles. Each is made of reductions of rows, which have one order everywhere.

use super::error::require;
use super::statement::{Access, Role};
use super::tile_shapes::{axes_of, dimensions, held};
use super::{Builder, DType, NO_AXIS, Reduction, Result, Type, Value};
use crate::ops;

/// What a reduction of a tile runs along, as NumPy's `axis` and `keepdims` say.
#[derive(Debug, Clone, Copy, Default)]
pub struct Along {
    /// Without one, it takes in the whole tile.
    pub axis: Option<usize>,
    /// Whether what is reduced stays, with a length of 1.
    pub keeps_dimensions: bool,
}

impl Builder {
    /// A tile of one column, with each row combined in an order that all targets share.
    pub fn reduce_rows(&self, reduction: Reduction, tile: Value) -> Result<Value> {
        let ([rows, _], [tile]) = (held(axes_of(tile)?), self.numbers([tile.into()])?);
        require!(tile.dtype() != DType::Bool, "arithmetic needs numbers, not {}", tile.ty);
        let unsigned = tile.dtype().is_unsigned() && reduction != Reduction::Sum;
        self.compute(
            Role::Effect(Access::None),
            [&[tile], &[]],
            Type::Tile(tile.dtype(), [rows, 1]),
            move |b, x, ty| ops::ReduceRows::build(b, x[0], reduction, unsigned, ty).column(),
        )
    }

    /// Combines each column in the order of a row, or the whole tile by its rows and then their results.
    pub fn reduce_tile(&self, reduction: Reduction, tile: Value, along: Along) -> Result<Value> {
        if let Some(axis) = one_of_two(tile, along)? {
            return self.along_axis(tile, axis, along, |rows| self.reduce_rows(reduction, rows));
        }
        let axes = axes_of(tile)?;
        let mut rest = self.reshaped_tile(tile, held(axes))?;
        if held(axes)[1] > 1 || held(axes)[0] == 1 {
            rest = self.reduce_rows(reduction, rest)?;
        }
        if held(axes)[0] > 1 {
            rest = self.reduce_rows(reduction, self.transposed_tile(rest)?)?;
        }
        if along.keeps_dimensions {
            return self.reshaped_tile(rest, axes.map(|it| if it == NO_AXIS { it } else { 1 }));
        }
        self.take(rest, [self.constant(DType::I32, 0)?; 2])
    }

    /// The place of the first least or greatest element, or of the first NaN, as `i32`. In a whole
    /// tile, it counts in row-major order.
    pub fn locate_extreme(&self, extreme: Reduction, tile: Value, along: Along) -> Result<Value> {
        require!(extreme != Reduction::Sum, "a sum has no place in a tile");
        let candidates = |tile: Value, best: Value, places: Value| {
            let is_best = self.equal(tile, self.broadcast(best, axes_of(tile)?)?)?;
            self.select(self.or(is_best, self.not_equal(tile, tile)?)?, places, i32::MAX)
        };
        if let Some(axis) = one_of_two(tile, along)? {
            return self.along_axis(tile, axis, along, |rows| {
                let places = self.coordinates(axes_of(rows)?, super::Coordinate::Column)?;
                let best = self.reduce_rows(extreme, rows)?;
                self.reduce_rows(Reduction::Min, candidates(rows, best, places)?)
            });
        }
        let best = self.reduce_tile(extreme, tile, Along::default())?;
        let places = self.flat_indices(axes_of(tile)?)?;
        self.reduce_tile(Reduction::Min, candidates(tile, best, places)?, along)
    }

    /// `reduce` makes a column of a tile's rows.
    fn along_axis(
        &self,
        tile: Value,
        axis: usize,
        along: Along,
        reduce: impl FnOnce(Value) -> Result<Value>,
    ) -> Result<Value> {
        let column = reduce(if axis == 0 { self.transposed_tile(tile)? } else { tile })?;
        match (along.keeps_dimensions, axis) {
            (false, _) => self.reshaped_tile(column, [axes_of(column)?[0], NO_AXIS]),
            (true, 0) => self.transposed_tile(column),
            (true, _) => Ok(column),
        }
    }
}

/// The axis, unless the reduction takes in the whole tile.
fn one_of_two(tile: Value, along: Along) -> Result<Option<usize>> {
    let rank = dimensions(axes_of(tile)?).len();
    if let Some(axis) = along.axis {
        require!(axis < rank, "a {} has no axis {axis}", tile.ty);
    }
    Ok(along.axis.filter(|_| rank == 2))
}
