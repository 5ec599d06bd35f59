//! The vocabulary of tiles and asynchronous copies.

use oven_dialect::builder::{
    NO_AXIS, Number, Order, Reduction, Type, Update, Value, ViewType, Window,
};

use super::Frame;
use super::arguments::{Argument, Arguments, missing};
use super::memory::given;
use super::operators::Truth;
use super::views::is_view;
use crate::fault::{Result, refuse};
use crate::names::vocabulary::Tiled;
use crate::object::Object;
use crate::typing::in_arithmetic;

/// A tile, and the shape in its type.
pub(super) fn tile(object: &Object) -> Result<(Value, [u32; 2])> {
    match object.as_tile() {
        Some(tile) if let Type::Tile(_, shape) = tile.ty() => Ok((tile, shape)),
        _ => Err(object.is_not("a tile")),
    }
}

/// A pointer or an array of any kind.
pub(super) fn indexed(object: &Object) -> Result<Value> {
    object.as_memory().filter(|_| is_view(object)).map_or_else(|| object.memory(), Ok)
}

/// The shape in the type of a tile with these lengths.
pub(super) fn shape_from(lengths: &[u32]) -> Result<[u32; 2]> {
    match *lengths {
        _ if lengths.contains(&NO_AXIS) => refuse!("a tile's size cannot be {NO_AXIS}"),
        [length] => Ok([NO_AXIS, length]),
        [rows, columns] => Ok([rows, columns]),
        _ => refuse!("a tile has 1 or 2 dimensions, not {}", lengths.len()),
    }
}

impl Frame<'_, '_> {
    pub(super) fn tile_shape(&self, shape: &Argument) -> Result<[u32; 2]> {
        shape.apply(|shape| {
            let lengths = shape.items().iter().map(|length| self.fixed(length, "a tile's size"));
            shape_from(&lengths.collect::<Result<Vec<_>>>()?)
        })
    }

    /// An option that is off unless it is given.
    pub(super) fn is_set(&self, flag: Option<Argument>) -> Result<bool> {
        let Some(flag) = flag else { return Ok(false) };
        flag.apply(|flag| match self.truth(flag)? {
            Truth::Known(truth) => Ok(truth),
            Truth::Runtime(_) => refuse!("this must be known at compile time"),
        })
    }

    pub(super) fn tiled(&mut self, tiled: Tiled, mut arguments: Arguments) -> Result<Object> {
        let b = self.b;
        match tiled {
            Tiled::CopyAsync => {
                let [target, i, source, j, count] =
                    arguments.exactly(["dst", "i", "src", "j", "count"])?;
                let count: u32 = count.apply(|count| self.fixed(count, "a count"))?;
                b.copy_async(
                    self.address(&target, &i, count as usize)?,
                    self.address(&source, &j, count as usize)?,
                    count,
                )?;
            }
            Tiled::CopyTile => {
                let fill = arguments.take_keyword("fill");
                let (target, window) = self.window("dst", arguments)?;
                let target = target.apply(Object::memory)?;
                match self.fill(fill, window)? {
                    Some(fill) => b.copy_filled_tile(target, window, fill)?,
                    None => b.copy_tile(target, window)?,
                }
            }
            Tiled::Commit => arguments.exactly([]).map(|[]| b.commit_copies())?,
            Tiled::Wait => {
                let [pending] = arguments.optional(["pending"])?;
                b.wait_copies(
                    pending.map_or(Ok(0), |it| it.apply(|it| self.fixed(it, "`pending`")))?,
                );
            }
            Tiled::Store | Tiled::AtomicAdd => {
                let (value, window) = self.window("acc", arguments)?;
                let tile = self.stored(&value, Type::Tile(window.dtype(), value.apply(tile)?.1))?;
                if tiled == Tiled::AtomicAdd {
                    return Ok(b.atomic_tile(Update::Add, tile, window, Order::Relaxed)?.into());
                }
                b.store_tile(tile, window)?;
            }
            Tiled::Load => {
                let fill = arguments.take_keyword("fill");
                let (size, window) = self.window("shape", arguments)?;
                let shape = self.tile_shape(&size)?;
                return Ok(Object::Value(match self.fill(fill, window)? {
                    Some(fill) => b.load_filled_tile(shape, window, fill)?,
                    None => b.load_tile(shape, window)?,
                }));
            }
            Tiled::Make(maker) => return self.make_tile(maker, arguments).map(Object::from),
            Tiled::Method(method) => return self.tile_method(method, arguments),
            Tiled::Index(coordinate) => {
                let shape = arguments.exactly(["acc"])?[0].apply(matrix)?.1;
                return Ok(b.coordinates(shape, coordinate)?.into());
            }
            Tiled::Reduce(reduction) => {
                let (value, _) = arguments.exactly(["acc"])?[0].apply(matrix)?;
                let combined =
                    b.reduce_rows(reduction, b.convert(value, in_arithmetic(value.dtype()))?)?;
                let own = if reduction == Reduction::Sum { combined } else { value }.dtype();
                return Ok(b.convert(combined, own)?.into());
            }
        }
        Ok(Object::NONE)
    }

    /// What lies past a window, unless that is zero.
    fn fill(&self, fill: Option<Argument>, window: Window) -> Result<Option<Value>> {
        let fill = given(fill).map(|fill| self.stored(&fill, window.dtype())).transpose()?;
        Ok(fill.filter(|&fill| match self.b.as_constant(fill) {
            Some(Number::Integer(number)) => number != 0,
            Some(Number::Float(number)) => number.to_bits() != 0,
            _ => true,
        }))
    }

    /// The first argument, and the window that the others describe.
    fn window(&self, first: &str, arguments: Arguments) -> Result<(Argument, Window)> {
        let ([first, base], [offset, stride, rows, columns]) =
            arguments.take([first, "p"], ["i", "row_stride", "rows", "cols"])?;
        let memory = base.apply(indexed)?;
        let is_flat = offset.as_ref().is_some_and(|it| it.object.as_sequence().is_none());
        if ViewType::of(memory.ty()).is_some()
            && (matches!(memory.ty(), Type::View(..)) || !is_flat)
        {
            let coordinates = Vec::from_iter([offset, stride, rows, columns].into_iter().flatten());
            return Ok((first, self.window_in(memory, &coordinates)?));
        }
        let is_line = match first.object.as_tile() {
            Some(tile) => tile.ty().tile_lengths().is_some_and(|lengths| lengths.len() == 1),
            None => first.object.as_memory().is_none() && first.object.items().len() == 1,
        };
        let integer = |argument: Argument, role| argument.apply(|it| self.integer(it, role));
        let (memory, offset) = self.address(&base, &offset.ok_or_else(|| missing("i"))?, 0)?;
        let stride = match stride {
            None if is_line => 0.into(),
            _ => integer(stride.ok_or_else(|| missing("row_stride"))?, "a row stride")?,
        };
        let mut window = Window::new(memory, offset, stride);
        if let Some(rows) = given(rows) {
            if is_line && rows.object != Object::integer(1) {
                return rows.apply(|_| refuse!("a tile of one dimension is one row"; "limit it with `cols`, or make it a column with `t[:, None]`"));
            }
            window = window.rows(integer(rows, "`rows`")?);
        }
        if let Some(columns) = given(columns) {
            window = window.columns(integer(columns, "`cols`")?);
        }
        Ok((first, window))
    }

    /// The window of an array at coordinates, which may be in tuples.
    pub(super) fn window_in(&self, array: Value, arguments: &[Argument]) -> Result<Window> {
        let mut coordinates = Vec::new();
        for argument in arguments.iter().filter(|it| it.object != Object::NONE) {
            for item in argument.object.items() {
                coordinates.push(argument.apply(|_| self.integer(item, "a coordinate"))?);
            }
        }
        Ok(self.b.window_at(array, &coordinates)?)
    }

    /// `part = tile`, where the part of an array may have been cut short by the array's ends.
    pub(super) fn store_in_part(&self, part: Value, value: &Argument) -> Result<()> {
        let (b, own) = (self.b, value.apply(tile)?.0);
        let axes = ViewType::of(part.ty()).map(ViewType::axes).unwrap_or_default();
        let lengths = own.ty().tile_lengths().unwrap_or_default();
        let ty = match axes.iter().map(|axis| axis.length).collect::<Option<Vec<_>>>() {
            Some(fixed) => Type::Tile(part.dtype(), shape_from(&fixed)?),
            None if axes.len() == lengths.len() => own.ty().with_dtype(part.dtype()),
            None => refuse!("a {} cannot be stored to an {}", own.ty(), part.ty()),
        };
        if axes.iter().any(|axis| axis.length.is_none()) {
            for (axis, length) in lengths.into_iter().enumerate() {
                let is_covered = b.less_equal(b.length(part, axis)?, length)?;
                b.assert(is_covered, "the slice is larger than the tile that is stored to it")?;
            }
        }
        Ok(b.store_tile(self.stored(value, ty)?, b.window_at(part, &[])?)?)
    }
}

/// A tile of two dimensions.
fn matrix(object: &Object) -> Result<(Value, [u32; 2])> {
    let found = tile(object)?;
    if found.1.contains(&NO_AXIS) {
        return Err(object.is_not("a tile of two dimensions").help("add one, as in `t[None, :]`"));
    }
    Ok(found)
}
