//! The vocabulary of tiles and asynchronous copies.

use oven_dialect::builder::{DType, Product, Reduction, Type, Value, Window};

use super::Frame;
use super::arguments::{Argument, Arguments};
use super::memory::{element_type, given};
use super::operators::Truth;
use crate::fault::{Fault, Result, refuse};
use crate::names::vocabulary::Tiled;
use crate::object::Object;
use crate::precision::{Origin, Typed};
use crate::typing::in_arithmetic;

fn tile(object: &Object) -> Result<(Value, [u32; 2])> {
    let shaped = object.as_tile().and_then(|tile| Some((tile, tile.ty().tile_shape()?)));
    shaped.ok_or_else(|| object.is_not("a tile"))
}

impl Frame<'_, '_> {
    fn tile_shape(&self, shape: &Argument) -> Result<[u32; 2]> {
        shape.apply(|shape| {
            let [rows, columns] = shape.items() else {
                return Err(shape.is_not("a shape of rows and columns"));
            };
            Ok([self.fixed(rows, "a tile's size")?, self.fixed(columns, "a tile's size")?])
        })
    }

    pub(super) fn tiled(&self, tiled: Tiled, arguments: Arguments) -> Result<Object> {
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
                let (target, window) = self.window("dst", arguments)?;
                b.copy_tile(target.apply(Object::memory)?, window.0)?;
            }
            Tiled::Commit => arguments.exactly([]).map(|[]| b.commit_copies())?,
            Tiled::Wait => {
                let [pending] = arguments.optional(["pending"])?;
                b.wait_copies(
                    pending.map_or(Ok(0), |it| it.apply(|it| self.fixed(it, "`pending`")))?,
                );
            }
            Tiled::Store => {
                let (value, (window, memory)) = self.window("acc", arguments)?;
                let ty = Type::Tile(memory.dtype(), value.apply(tile)?.1);
                b.store_tile(self.stored(&value, ty)?, window)?;
            }
            Tiled::Load => {
                let (size, (window, _)) = self.window("shape", arguments)?;
                return Ok(b.load_tile(self.tile_shape(&size)?, window)?.into());
            }
            Tiled::Accumulator => {
                let ([size], [dtype]) = arguments.take(["shape"], ["dtype"])?;
                let is_plain = dtype.as_ref().is_none_or(|it| it.object.is_plain_float());
                let ty = Type::Tile(element_type(dtype)?, self.tile_shape(&size)?);
                let ty = if is_plain { self.typed(&[], ty) } else { ty.into() };
                let zeros = self.coerce(0.into(), ty)?;
                // Equal constants are one value, but each accumulator is a tile of its own.
                return Ok(ty.tag(b.get(b.variable(zeros)?)?).into());
            }
            Tiled::Index(coordinate) => {
                let (_, shape) = arguments.exactly(["acc"])?[0].apply(tile)?;
                return Ok(b.coordinates(shape, coordinate)?.into());
            }
            Tiled::Reduce(reduction) => {
                let (value, _) = arguments.exactly(["acc"])?[0].apply(tile)?;
                let combined =
                    b.reduce_rows(reduction, b.convert(value, in_arithmetic(value.dtype()))?)?;
                let own = if reduction == Reduction::Sum { combined } else { value }.dtype();
                return Ok(b.convert(combined, own)?.into());
            }
        }
        Ok(Object::NONE)
    }

    /// The first argument, and the window that the others describe, with its memory.
    fn window(&self, first: &str, arguments: Arguments) -> Result<(Argument, (Window, Value))> {
        let ([first, pointer, offset, stride], [rows, columns]) =
            arguments.take([first, "p", "i", "row_stride"], ["rows", "cols"])?;
        let integer = |argument: Argument, role| argument.apply(|it| self.integer(it, role));
        let (memory, offset) = self.address(&pointer, &offset, 0)?;
        let mut window = Window::new(memory, offset, integer(stride, "a row stride")?);
        if let Some(rows) = given(rows) {
            window = window.rows(integer(rows, "`rows`")?);
        }
        if let Some(columns) = given(columns) {
            window = window.columns(integer(columns, "`cols`")?);
        }
        Ok((first, (window, memory)))
    }

    pub(super) fn mma(&mut self, arguments: Arguments) -> Result<()> {
        let ([sum, left, right], flags) =
            arguments.take(["acc", "a", "b"], ["trans_a", "trans_b", "tf32"])?;
        let [transpose_left, transpose_right, tf32] = flags.map(|flag| {
            flag.map_or(Ok(false), |flag| {
                flag.apply(|flag| match self.truth(flag)? {
                    Truth::Known(truth) => Ok(truth),
                    Truth::Runtime(_) => refuse!("this must be known at compile time"),
                })
            })
        });
        let options = Product {
            transpose_left: transpose_left?,
            transpose_right: transpose_right?,
            tf32: tf32?,
        };
        let right = right.apply(Object::memory)?;
        let left = match left.apply(tile) {
            Ok((_, shape)) => self.stored(&left, Type::Tile(right.dtype(), shape))?,
            Err(_) => left.apply(Object::memory)?,
        };
        let (addend, shape) = sum.apply(tile)?;
        if let Object::Aliased(_) = sum.object {
            let fault = Fault::new("`mma` cannot change a tile that may also have another name");
            let help = "reach it by one name only, as in `ol.mma(tiles[i], ...)`, or copy it with `t * 1`; \
                        a helper that assigns to its parameter cannot also change the caller's tile";
            return Err(fault.help(help).at(sum.span));
        }
        // A sum that nobody gave a width takes it from the factors.
        let dtype = match Typed::of(addend).origin {
            Origin::Spelled => addend.dtype(),
            _ if right.dtype() == DType::F64 => DType::F64,
            _ => DType::F32,
        };
        let start = sum.apply(|_| self.coerce(addend.into(), Type::Tile(dtype, shape)))?;
        let total = self.b.mma(start, left, right, options)?;
        self.note_product(addend, &[total]);
        if !self.change_tile(addend, &total.into())? {
            let fault = Fault::new(
                "`mma` adds to its first argument, which must be a variable or an item of one",
            );
            return Err(fault.at(sum.span));
        }
        Ok(())
    }
}
