//! Tiles, which every thread of a block handles alike. Arithmetic takes them element by element.

use super::copies::shared_matrix;
use super::error::require;
use super::statement::{Access, Role};
use super::tile_shapes::axes_of;
use super::{Builder, DType, Operand, Result, Type, Value, Window};
use crate::ops;

/// The options of [`Builder::mma`].
#[derive(Debug, Clone, Copy, Default)]
pub struct Product {
    /// Whether the left operand is transposed.
    pub transpose_left: bool,
    /// Whether the right one is.
    pub transpose_right: bool,
    /// Whether `f32` operands may be rounded to 11 bits, for NVIDIA's tensor cores.
    pub tf32: bool,
}

impl Builder {
    /// Reads a tile, with zeros past the window.
    pub fn load_tile(&self, shape: [u32; 2], window: Window) -> Result<Value> {
        let ((memory, numbers), ty) =
            (self.window(window, shape)?, Type::Tile(window.memory.dtype(), shape));
        self.compute(Role::Effect(Access::Read), [&[memory], &numbers], ty, |b, x, ty| {
            ops::LoadTile::build(b, x[0], x[1..].to_vec(), ty).tile()
        })
    }

    /// Reads a tile, with a scalar of its type past the window.
    pub fn load_filled_tile(
        &self,
        shape: [u32; 2],
        window: Window,
        fill: impl Into<Operand>,
    ) -> Result<Value> {
        let tile = self.load_tile(shape, window)?;
        let fill = self.broadcast(self.typed(fill, tile.dtype().into(), "the fill")?, shape)?;
        self.select(self.inside(window, tile)?, tile, fill)
    }

    /// Writes as much of a tile as lies within the window.
    pub fn store_tile(&self, tile: Value, window: Window) -> Result<()> {
        super::memory::check_writable(window.memory)?;
        let (memory, numbers) = self.window(window, axes_of(tile)?)?;
        self.typed(tile, tile.ty.with_dtype(memory.dtype()), "the stored tile")?;
        self.effect([&[tile, memory], &numbers], |b, x| {
            ops::StoreTile::build(b, x[0], x[1], x[2..].to_vec());
        })
    }

    /// `addend` plus the product of two matrices, each a shared array or a tile. A tile on the right,
    /// or one that is transposed, passes through shared memory.
    ///
    /// ```
    /// # use oven_dialect::builder::*;
    /// let k = Builder::kernel("square");
    /// k.fix_block([128, 1, 1])?;
    /// let a = k.parameter("a", Type::pointer(DType::F16))?;
    /// let out = k.parameter("out", Type::pointer(DType::F32))?;
    /// let staged = k.shared("staged", DType::F16, &[64, 64])?;
    /// k.copy_tile(staged, Window::new(a, 0, 64))?;
    /// k.commit_copies();
    /// k.wait_copies(0);
    /// k.barrier();
    /// let zero = k.constant(Type::Tile(DType::F32, [64, 64]), 0)?;
    /// k.store_tile(k.mma(zero, staged, staged, Product::default())?, Window::new(out, 0, 64))?;
    /// # Ok::<(), Error>(())
    /// ```
    pub fn mma(&self, addend: Value, left: Value, right: Value, options: Product) -> Result<Value> {
        let Product { transpose_left, transpose_right, tf32 } = options;
        let turned = |[rows, columns]: [u32; 2], is_turned| {
            if is_turned { [columns, rows] } else { [rows, columns] }
        };
        let stored = |it: Value| it.ty.tile_shape().map_or_else(|| shared_matrix(it), Ok);
        let ([m, k], [depth, n]) =
            (turned(stored(left)?, transpose_left), turned(stored(right)?, transpose_right));
        require!(
            k == depth,
            "a product needs equal inner sizes, but these operands are {m}x{k} and {depth}x{n}"
        );
        require!(
            axes_of(addend)? == [m, n],
            "a product of {m}x{n} cannot be added to a {}",
            addend.ty
        );

        let (element, own) = (right.dtype(), addend.dtype());
        require!(
            left.dtype() == element,
            "the operands must have one type, not {} and {element}",
            left.dtype()
        );
        let is_alike =
            own.is_float() && element.is_float() || own.is_integer() && element.is_integer();
        require!(
            is_alike && own.bits() >= element.bits().max(16),
            "products of {element} cannot be added in {own}"
        );
        let wide = match own.bits() {
            16 if own.is_float() => self.convert(addend, DType::F32)?,
            16 => self.convert(addend, DType::I32)?,
            _ => addend,
        };
        let sum = self.compute(
            Role::Effect(Access::Read),
            [&[wide, left, right], &[]],
            wide.ty,
            move |b, x, ty| {
                ops::Mma::build(
                    b,
                    x[0],
                    x[1],
                    x[2],
                    transpose_left,
                    transpose_right,
                    tf32,
                    element.is_unsigned(),
                    ty,
                )
                .sum()
            },
        )?;
        if wide == addend { Ok(sum) } else { self.convert(sum, own) }
    }
}
