//! Loads, stores and atomics with tiles as their indices.

use oven_dialect::builder::{
    DType, Number, Operand, Places, Subscript, Type, Update, Value, ViewType,
};
use ruff_python_ast::Expr;

use super::Frame;
use super::arguments::{Argument, Arguments};
use super::atomics::order;
use super::memory::given;
use super::tiles::{indexed, tile};
use super::views::is_slicing;
use crate::fault::{Result, refuse};
use crate::object::Object;
use crate::precision::{Origin, Typed};
use crate::typing::{common_form, own_type};

/// The indices and the mask of an access, in one shape.
struct Indices {
    memory: Value,
    tiles: Vec<Value>,
    mask: Option<Value>,
}

impl Indices {
    fn places(&self) -> Places<'_> {
        Places { memory: self.memory, indices: &self.tiles, mask: self.mask }
    }

    /// The type of the tile that is accessed.
    fn ty(&self) -> Type {
        self.tiles[0].ty().with_dtype(self.memory.dtype())
    }
}

impl Frame<'_, '_> {
    /// An integer, or a tile of them. `role` names it in the error.
    pub(super) fn integers(&self, object: &Object, role: &str) -> Result<Operand> {
        match object.as_tile() {
            Some(tile) if tile.dtype().is_integer() => Ok(tile.into()),
            Some(tile) if tile.dtype() == DType::Bool => {
                refuse!("{role} must be an integer, not a tile of bools"; "choose with `ol.where`, or pass `mask=`")
            }
            _ => self.integer(object, role),
        }
    }

    fn index_tiles(
        &self,
        mut memory: Value,
        index: &Argument,
        mask: Option<Argument>,
    ) -> Result<Indices> {
        let integer = |item| self.integers(item, "an index");
        let mut numbers: Vec<_> =
            index.apply(|_| index.object.items().iter().map(integer).collect())?;
        let rank = ViewType::of(memory.ty()).map_or(0, ViewType::rank);
        for (axis, number) in numbers.iter_mut().enumerate().take(rank) {
            if let Some(Number::Integer(negative @ ..0)) = self.known(*number) {
                *number = self.b.add(self.b.length(memory, axis)?, negative)?.into();
            }
        }
        let mask =
            given(mask).map(|it| it.apply(|it| Ok(self.b.convert(it.number()?, DType::Bool)?)));
        let mask = mask.transpose()?;
        let form = index.apply(|_| {
            common_form(
                &[&numbers[..], Vec::from_iter(mask.map(Operand::from)).as_slice()].concat(),
            )
        })?;
        if form.tile_shape().is_none() || numbers.is_empty() {
            let help = "give a tile of indices, or use `ol.store_tile` or `ol.atomic_add_tile`";
            return index.apply(|it| Err(it.is_not("a tile of indices").help(help)));
        }
        if matches!(memory.ty(), Type::Array(_, shape, _) if shape.len() == 1)
            && Typed::of(memory).origin == Origin::Pointer
        {
            memory = self.b.address(memory)?;
        }
        let spread = |number| self.coerce(number, form.with_dtype(own_type(number).dtype()));
        let tiles = numbers.into_iter().map(spread).collect::<Result<_>>()?;
        Ok(Indices { memory, tiles, mask: mask.map(|it| spread(it.into())).transpose()? })
    }

    /// For the functions that take a shared array as flat, unless they get a tuple.
    fn flat_index_tiles(
        &self,
        base: &Argument,
        index: &Argument,
        mask: Option<Argument>,
    ) -> Result<Indices> {
        let memory = base.apply(indexed)?;
        self.name_view(base)?;
        let is_flat =
            matches!(memory.ty(), Type::Array(..)) && index.object.as_sequence().is_none();
        self.index_tiles(if is_flat { self.b.address(memory)? } else { memory }, index, mask)
    }

    /// `tile[index]`.
    pub(super) fn part_of_tile(&mut self, tile: Value, index: &Expr) -> Result<Value> {
        if is_slicing(index) {
            let rank = tile.ty().tile_lengths().map_or(0, |lengths| lengths.len());
            let subscripts = self.subscripts(rank, index)?;
            return Ok(self.b.subtile(tile, &subscripts)?);
        }
        let index = self.argument(index)?;
        if index.object.holds_tile() {
            return Ok(self
                .b
                .gather_from_tile(tile, &self.index_tiles(tile, &index, None)?.tiles)?);
        }
        let subscript = |item| self.integer(item, "an index").map(Subscript::Index);
        let subscripts: Vec<_> =
            index.apply(|_| index.object.items().iter().map(subscript).collect())?;
        Ok(self.b.subtile(tile, &subscripts)?)
    }

    /// `base[index]`.
    pub(super) fn gathered(&self, base: &Argument, index: &Argument) -> Result<Value> {
        self.name_view(base)?;
        Ok(self.b.gather(self.index_tiles(base.apply(indexed)?, index, None)?.places())?)
    }

    /// `base[index] = value`.
    pub(super) fn scatter(
        &self,
        base: &Argument,
        index: &Argument,
        value: &Argument,
    ) -> Result<()> {
        self.name_view(base)?;
        let indices = self.index_tiles(base.apply(indexed)?, index, None)?;
        Ok(self.b.scatter(self.stored(value, indices.ty())?, indices.places())?)
    }

    /// `ol.load`.
    pub(super) fn load_each(&self, mut arguments: Arguments) -> Result<Value> {
        let other = arguments.take_keyword("other");
        let ([base, index], [mask, fill]) = arguments.take(["p", "i"], ["mask", "fill"])?;
        let indices = self.flat_index_tiles(&base, &index, mask)?;
        let read = self.b.gather(indices.places())?;
        let Some((mask, fill)) = indices.mask.zip(given(fill.or(other))) else { return Ok(read) };
        Ok(self.b.select(mask, read, self.stored(&fill, indices.ty())?)?)
    }

    /// `ol.store`.
    pub(super) fn store_each(&self, arguments: Arguments) -> Result<()> {
        let ([value, base, index], [mask]) = arguments.take(["v", "p", "i"], ["mask"])?;
        let indices = self.flat_index_tiles(&base, &index, mask)?;
        Ok(self.b.scatter(self.stored(&value, indices.ty())?, indices.places())?)
    }

    /// `ol.atomic_add` and its kin. Scalar coordinates in an array are a window's.
    pub(super) fn update_each(&self, update: Update, arguments: Arguments) -> Result<Value> {
        let ([base, index, value], [ordering, mask]) =
            arguments.take(["p", "i", "v"], ["order", "mask"])?;
        let (memory, order) = (base.apply(indexed)?, order(ordering)?);
        let has_coordinates = match memory.ty() {
            Type::View(..) => true,
            Type::Array(..) => index.object.as_sequence().is_some(),
            _ => false,
        };
        if has_coordinates && !index.object.holds_tile() && mask.is_none() {
            let (window, shape) = (self.window_in(memory, &[index])?, value.apply(tile)?.1);
            let tile = self.stored(&value, Type::Tile(memory.dtype(), shape))?;
            return Ok(self.b.atomic_tile(update, tile, window, order)?);
        }
        let indices = self.flat_index_tiles(&base, &index, mask)?;
        Ok(self.b.atomic_scatter(
            update,
            self.stored(&value, indices.ty())?,
            indices.places(),
            order,
        )?)
    }
}
