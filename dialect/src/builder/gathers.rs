//! Accesses with tiles as their indices.

use super::atomics::stated;
use super::error::{counted, refuse, require};
use super::statement::{Access, Role};
use super::tile_shapes::{axes_of, dimensions};
use super::views::view_type;
use super::{Builder, DType, Order, Result, Space, Type, Update, Value, Window};
use crate::ops;

/// Where a gather or a scatter finds each element.
#[derive(Debug, Clone, Copy)]
pub struct Places<'i> {
    /// A pointer, a view, a shared array or a table.
    pub memory: Value,
    /// Tiles of integers of one shape: one for each dimension, or one of offsets from a pointer.
    /// Those of a view are checked.
    pub indices: &'i [Value],
    /// A tile of bools, which leaves out the elements where it is false.
    pub mask: Option<Value>,
}

impl Builder {
    /// Reads a tile, with zeros where the mask is false.
    pub fn gather(&self, places: Places<'_>) -> Result<Value> {
        let (base, indices, mask) = self.located(places, false)?;
        let (operands, ty) = ([&[base, mask][..], &indices], mask.ty.with_dtype(base.dtype()));
        self.compute(Role::Effect(Access::Read), operands, ty, |b, x, ty| {
            ops::Gather::build(b, x[0], x[2..].to_vec(), x[1], ty).tile()
        })
    }

    /// Writes a tile. Two elements with the same indices are a race.
    pub fn scatter(&self, tile: Value, places: Places<'_>) -> Result<()> {
        super::memory::check_writable(places.memory)?;
        let (base, indices, mask) = self.located(places, false)?;
        self.typed(tile, mask.ty.with_dtype(base.dtype()), "the stored tile")?;
        self.effect([&[tile, base, mask], &indices], |b, x| {
            ops::Scatter::build(b, x[0], x[1], x[3..].to_vec(), x[2]);
        })
    }

    /// An [`atomic_update`](Self::atomic_update) with each element of a tile. Gives the old values.
    pub fn atomic_scatter(
        &self,
        update: Update,
        tile: Value,
        places: Places<'_>,
        order: Order,
    ) -> Result<Value> {
        let (base, offsets, mask) = self.located(places, true)?;
        let (pointer, unsigned, access) = self.updated(update, base)?;
        self.typed(tile, mask.ty.with_dtype(base.dtype()), "the tile")?;
        let operands = [&[tile, pointer, mask][..], &offsets];
        self.compute(Role::Effect(access), operands, tile.ty, move |b, x, ty| {
            let order = stated(order);
            ops::AtomicScatter::build(b, x[0], x[1], x[3], x[2], update, order, unsigned, ty).old()
        })
    }

    /// The same for as much of a tile as lies within a window.
    pub fn atomic_tile(
        &self,
        update: Update,
        tile: Value,
        window: Window,
        order: Order,
    ) -> Result<Value> {
        let (indices, mask) = (&[self.offsets_in(window, tile)?], Some(self.inside(window, tile)?));
        let memory = self.writable_address(window.memory)?;
        self.atomic_scatter(update, tile, Places { memory, indices, mask }, order)
    }

    /// A tile's elements at tiles of indices, one for each of its dimensions. They are checked.
    pub fn gather_from_tile(&self, tile: Value, indices: &[Value]) -> Result<Value> {
        let dimensions = dimensions(axes_of(tile)?);
        let (indices, mask) = self.index_tiles(tile.ty, dimensions.len(), indices, None)?;
        let mut at = [self.constant(mask.ty.with_dtype(DType::I32), 0)?; 2];
        for (index, (length, coordinate)) in indices.into_iter().zip(dimensions) {
            self.check_each(tile, index, self.constant(DType::I64, length)?, mask)?;
            at[coordinate as usize] = self.convert(index, DType::I32)?;
        }
        self.take(tile, at)
    }

    /// The base, the indices and the mask that an op takes.
    fn located(&self, places: Places<'_>, is_flat: bool) -> Result<(Value, Vec<Value>, Value)> {
        let memory = places.memory;
        let rank = match memory.ty {
            Type::Array(.., Space::Private) => {
                refuse!("a local array is one thread's, so a tile cannot index it")
            }
            Type::Array(_, shape, _) => shape.len(),
            Type::Pointer(..) => 1,
            _ => view_type(memory)?.rank(),
        };
        let (indices, mask) = self.index_tiles(memory.ty, rank, places.indices, places.mask)?;
        if matches!((memory.ty, is_flat), (Type::Pointer(..), _) | (Type::Array(..), false)) {
            return Ok((memory, indices, mask));
        }
        let (axes, mut offsets) =
            (axes_of(mask)?, self.constant(mask.ty.with_dtype(DType::I64), 0)?);
        for (axis, index) in indices.into_iter().enumerate() {
            self.check_each(memory, index, self.length(memory, axis)?, mask)?;
            let stride = self.broadcast(self.stride(memory, axis)?, axes)?;
            offsets = self.add(offsets, self.mul(self.convert(index, DType::I64)?, stride)?)?;
        }
        Ok((self.start(memory)?, vec![offsets], mask))
    }

    /// The indices as signed integers, and the mask or else one that holds everywhere.
    fn index_tiles(
        &self,
        indexed: Type,
        rank: usize,
        indices: &[Value],
        mask: Option<Value>,
    ) -> Result<(Vec<Value>, Value)> {
        let (needed, given) = (counted(rank, "index", "indices"), indices.len());
        require!(
            given == rank && given > 0,
            "an element of this {indexed} needs {needed}, not {given}"
        );
        let bools = Type::Tile(DType::Bool, axes_of(indices[0])?);
        let signed = |&index: &Value| {
            self.typed(index, bools.with_dtype(index.dtype()), "each index")?;
            match index.dtype() {
                DType::U8 | DType::U16 => self.convert(index, DType::I32),
                DType::U32 | DType::U64 => self.convert(index, DType::I64),
                dtype if dtype.is_integer() => Ok(index),
                other => refuse!("an index must be an integer, not {other}"),
            }
        };
        let mask = mask
            .map_or_else(|| self.constant(bools, true), |it| self.typed(it, bools, "the mask"))?;
        Ok((indices.iter().map(signed).collect::<Result<_>>()?, mask))
    }

    /// Fails the launch if an index that the mask lets through is outside the length.
    fn check_each(&self, indexed: Value, index: Value, length: Value, mask: Value) -> Result<()> {
        let length = self.broadcast(self.convert(length, DType::U64)?, axes_of(mask)?)?;
        let is_inside = self.less(self.convert(index, DType::U64)?, length)?;
        let message = self.out_of_bounds(indexed)?;
        self.effect([&[self.or(is_inside, self.not(mask)?)?], &[]], move |b, x| {
            ops::AssertTile::build(b, x[0], message.clone());
        })
    }
}
