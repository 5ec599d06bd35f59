//! Tiles of other shapes: broadcasts, transposes, slices and the like.

use super::error::{counted, refuse, require};
use super::statement::Role;
use super::{Builder, Coordinate, DType, Result, Subscript, Type, Value};
use crate::ops;

/// In a tile's type, stands for the axis that a tile of one dimension lacks. The block holds
/// `[NO_AXIS, n]` as a row and `[n, NO_AXIS]` as a column, but both mean the same.
pub const NO_AXIS: u32 = u32::MAX;

pub(super) fn axes_of(tile: Value) -> Result<[u32; 2]> {
    let Type::Tile(_, axes) = tile.ty else { refuse!("expected a tile, not a {}", tile.ty) };
    Ok(axes)
}

/// The rows and columns that the block holds.
pub(super) fn held(axes: [u32; 2]) -> [u32; 2] {
    axes.map(|length| if length == NO_AXIS { 1 } else { length })
}

/// Each dimension's length, and the coordinate that runs along it.
pub(super) fn dimensions(axes: [u32; 2]) -> Vec<(u32, Coordinate)> {
    axes.into_iter().zip(Coordinate::ALL).filter(|&(length, _)| length != NO_AXIS).collect()
}

/// Where along one of its source's dimensions each element of a new tile comes from.
#[derive(Clone, Copy)]
enum Pick {
    At(Value),
    /// A dimension of the new tile, with a start and a step.
    Along(usize, [i64; 2]),
}

impl Pick {
    fn whole(dimension: usize) -> Self {
        Self::Along(dimension, [0, 1])
    }
}

impl Builder {
    /// A scalar or a tile, repeated to this shape by NumPy's rules.
    pub fn broadcast(&self, source: Value, shape: [u32; 2]) -> Result<Value> {
        let ty = Type::Tile(source.dtype(), shape).checked()?;
        let (from, to) = (source.ty.tile_lengths().unwrap_or_default(), dimensions(shape));
        let is_repeatable = |(&from, &(to, _))| from == to || from == 1;
        let fits =
            from.len() <= to.len() && from.iter().rev().zip(to.iter().rev()).all(is_repeatable);
        let is_spread = matches!(source.ty, Type::Scalar(_) | Type::Tile(..));
        require!(fits && is_spread, "a {} cannot be broadcast to a {ty}", source.ty);
        if let Some(number) = self.as_constant(source) {
            return Ok(self.constant(ty, number)?.with_tag(source.tag));
        }
        if from.is_empty() {
            return self.repeated(source, ty);
        }
        self.picked(
            source,
            shape,
            &Vec::from_iter((to.len() - from.len()..to.len()).map(Pick::whole)),
        )
    }

    /// A tile of each element's row or column, as `i32`.
    pub fn coordinates(&self, shape: [u32; 2], coordinate: Coordinate) -> Result<Value> {
        self.compute(Role::Pure, [&[], &[]], Type::Tile(DType::I32, shape), move |b, _, ty| {
            ops::Coordinates::build(b, coordinate, ty).tile()
        })
    }

    /// A tile of each element's place in row-major order, as `i32`.
    pub fn flat_indices(&self, shape: [u32; 2]) -> Result<Value> {
        let [rows, columns] = Coordinate::ALL.map(|it| self.coordinates(shape, it));
        self.add(self.mul(rows?, held(shape)[1])?, columns?)
    }

    /// The tile with its dimensions in reverse order.
    pub fn transposed_tile(&self, tile: Value) -> Result<Value> {
        let [rows, columns] = axes_of(tile)?;
        if rows == NO_AXIS || columns == NO_AXIS {
            return self.retyped(tile, tile.ty);
        }
        let transposed = self.picked(tile, [columns, rows], &[1, 0].map(Pick::whole))?;
        Ok(self.note_transpose(transposed, tile))
    }

    pub(super) fn note_transpose(&self, transposed: Value, source: Value) -> Value {
        self.state.borrow_mut().transposes.insert(transposed.id.index, source);
        transposed
    }

    /// What this tile or view is the transpose of, if it was made so. A product takes that as it is.
    pub fn transpose_source(&self, transposed: Value) -> Option<Value> {
        self.state.borrow().transposes.get(&self.slot(transposed).ok()?).copied()
    }

    /// The same elements in row-major order, in another shape.
    pub fn reshaped_tile(&self, tile: Value, shape: [u32; 2]) -> Result<Value> {
        let (ty, [rows, columns]) =
            (Type::Tile(tile.dtype(), shape).checked()?, held(axes_of(tile)?));
        let fits = rows * columns == held(shape).iter().product();
        require!(fits, "a {} cannot be reshaped to a {ty}", tile.ty);
        if held(shape) == [rows, columns] {
            return self.retyped(tile, ty);
        }
        let flat = self.flat_indices(shape)?;
        self.take(tile, [self.floor_div(flat, columns)?, self.modulo(flat, columns)?])
    }

    /// What NumPy gives for these subscripts: a tile or a scalar. A slice must be constant, and an
    /// index inside, which is checked.
    pub fn subtile(&self, tile: Value, subscripts: &[Subscript]) -> Result<Value> {
        let source = dimensions(axes_of(tile)?);
        let given = subscripts.iter().filter(|it| !matches!(it, Subscript::NewAxis)).count();
        let too_many = counted(given, "index", "indices");
        require!(given <= source.len(), "a {} cannot take {too_many}", tile.ty);
        let (mut picks, mut kept) = (Vec::new(), Vec::new());
        for subscript in subscripts.iter().chain(&vec![Subscript::ALL; source.len() - given]) {
            match *subscript {
                Subscript::NewAxis => kept.push((1, Coordinate::Column)),
                Subscript::Index(index) => {
                    let (mut index, length) = (self.long(index)?, source[picks.len()].0);
                    if let Some(negative) =
                        self.fixed(index).filter(|it| (-i64::from(length)..0).contains(it))
                    {
                        index = self.constant(DType::I64, negative + i64::from(length))?;
                    }
                    self.check_bounds(tile, &[[index, self.constant(DType::I64, length)?]])?;
                    picks.push(Pick::At(self.convert(index, DType::I32)?));
                }
                Subscript::Slice(bounds) => {
                    let (length, coordinate) = source[picks.len()];
                    let Some([start, count, step]) = self.fixed_slice(length, bounds)? else {
                        refuse!("a slice of a tile must be known at compile time")
                    };
                    picks.push(Pick::Along(kept.len(), [start, if count > 1 { step } else { 1 }]));
                    kept.push((count as u32, coordinate));
                }
            }
        }
        match kept[..] {
            [] => {
                let mut at = [self.constant(DType::I32, 0)?; 2];
                for (pick, (_, coordinate)) in picks.into_iter().zip(source) {
                    if let Pick::At(index) = pick {
                        at[coordinate as usize] = index;
                    }
                }
                self.take(tile, at)
            }
            [(length, Coordinate::Row)] => self.picked(tile, [length, NO_AXIS], &picks),
            [(length, Coordinate::Column)] => self.picked(tile, [NO_AXIS, length], &picks),
            [(rows, _), (columns, _)] => self.picked(tile, [rows, columns], &picks),
            _ => refuse!("a tile has 1 or 2 dimensions, not {}", kept.len()),
        }
    }

    fn repeated(&self, source: Value, ty: Type) -> Result<Value> {
        self.compute(Role::Pure, [&[source], &[]], ty, |b, x, ty| {
            ops::Broadcast::build(b, x[0], ty).tile()
        })
    }

    /// It moves no element to another thread if it can help it.
    fn picked(&self, tile: Value, shape: [u32; 2], picks: &[Pick]) -> Result<Value> {
        let (axes, ty) = (axes_of(tile)?, Type::Tile(tile.dtype(), shape).checked()?);
        let (from, to, target) = (held(axes), held(shape), dimensions(shape));
        // A dimension of one element leaves no choice.
        let mut chosen = [None; 2];
        for (&pick, (length, coordinate)) in picks.iter().zip(dimensions(axes)) {
            chosen[coordinate as usize] = Some(pick).filter(|_| length > 1);
        }
        let stays = |axis: usize| {
            let is_same =
                |it| matches!(it, Pick::Along(at, [0, 1]) if target[at].1 as usize == axis);
            from[axis] == to[axis] && chosen[axis].is_none_or(is_same)
        };
        if stays(0) && stays(1) {
            return self.retyped(tile, ty);
        } else if stays(0) && from[1] == 1 {
            return self.repeated(tile, ty);
        }
        let [rows, columns] = chosen.map(|pick| match pick {
            None => self.constant(ty.with_dtype(DType::I32), 0),
            Some(Pick::At(index)) => self.broadcast(index, shape),
            Some(Pick::Along(at, [0, 1])) => self.coordinates(shape, target[at].1),
            Some(Pick::Along(at, [start, step])) => {
                self.add(self.mul(self.coordinates(shape, target[at].1)?, step)?, start)
            }
        });
        self.take(tile, [rows?, columns?])
    }

    /// The elements at these rows and columns of what the block holds.
    pub(super) fn take(&self, tile: Value, [rows, columns]: [Value; 2]) -> Result<Value> {
        let ty = rows.ty.with_dtype(tile.dtype());
        self.compute(Role::Pure, [&[tile, rows, columns], &[]], ty, |b, x, ty| {
            ops::Take::build(b, x[0], x[1], x[2], ty).taken()
        })
    }
}
