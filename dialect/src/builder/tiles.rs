//! Tiles, which every thread of a block handles alike. Arithmetic takes them element by element.

use super::copies::shared_matrix;
use super::error::{refuse, require};
use super::statement::{Access, Role};
use super::{Builder, Coordinate, DType, Operand, Reduction, Result, Type, Value};
use crate::ops;

/// A rectangle of a matrix in memory.
#[derive(Debug, Clone, Copy)]
pub struct Window {
    pub(super) memory: Value,
    offset: Operand,
    row_stride: Operand,
    size: [Option<Operand>; 2],
}

impl Window {
    /// It starts at a flat offset, and its rows are `row_stride` elements apart.
    pub fn new(memory: Value, offset: impl Into<Operand>, row_stride: impl Into<Operand>) -> Self {
        Self { memory, offset: offset.into(), row_stride: row_stride.into(), size: [None; 2] }
    }

    /// It ends after so many rows, if the tile has more.
    pub fn rows(self, rows: impl Into<Operand>) -> Self {
        Self { size: [Some(rows.into()), self.size[1]], ..self }
    }

    /// It ends after so many columns, if the tile has more.
    pub fn columns(self, columns: impl Into<Operand>) -> Self {
        Self { size: [self.size[0], Some(columns.into())], ..self }
    }
}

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

fn shape_of(tile: Value) -> Result<[u32; 2]> {
    let Some(shape) = tile.ty.tile_shape() else { refuse!("expected a tile, not a {}", tile.ty) };
    Ok(shape)
}

impl Builder {
    /// A tile that has a scalar everywhere, or a tile of one column in each of its columns.
    pub fn broadcast(&self, source: Value, shape: [u32; 2]) -> Result<Value> {
        let ty = Type::Tile(source.dtype(), shape);
        let fits =
            matches!(source.ty, Type::Scalar(_)) || source.ty.tile_shape() == Some([shape[0], 1]);
        require!(fits, "a {} cannot be broadcast to a {ty}", source.ty);
        if let Some(number) = self.as_constant(source) {
            return Ok(self.constant(ty, number)?.with_tag(source.tag));
        }
        self.compute(Role::Pure, [&[source], &[]], ty, |b, x, ty| {
            ops::Broadcast::build(b, x[0], ty).tile()
        })
    }

    /// A tile of each element's row or column, as `i32`.
    pub fn coordinates(&self, shape: [u32; 2], coordinate: Coordinate) -> Result<Value> {
        self.compute(Role::Pure, [&[], &[]], Type::Tile(DType::I32, shape), move |b, _, ty| {
            ops::Coordinates::build(b, coordinate, ty).tile()
        })
    }

    /// Reads a tile, with zeros past the window.
    pub fn load_tile(&self, shape: [u32; 2], window: Window) -> Result<Value> {
        let ((memory, numbers), ty) =
            (self.window(window, shape)?, Type::Tile(window.memory.dtype(), shape));
        self.compute(Role::Effect(Access::Read), [&[memory], &numbers], ty, |b, x, ty| {
            ops::LoadTile::build(b, x[0], x[1..].to_vec(), ty).tile()
        })
    }

    /// Writes as much of a tile as lies within the window.
    pub fn store_tile(&self, tile: Value, window: Window) -> Result<()> {
        let (shape, memory) = (shape_of(tile)?, self.writable_address(window.memory)?);
        self.typed(tile, Type::Tile(memory.dtype(), shape), "the stored tile")?;
        let (memory, numbers) = self.window(Window { memory, ..window }, shape)?;
        self.effect([&[tile, memory], &numbers], |b, x| {
            ops::StoreTile::build(b, x[0], x[1], x[2..].to_vec());
        })
    }

    /// A tile of one column, with each row combined in an order that all targets share.
    pub fn reduce_rows(&self, reduction: Reduction, tile: Value) -> Result<Value> {
        let ([rows, _], [tile]) = (shape_of(tile)?, self.numbers([tile.into()])?);
        require!(tile.dtype() != DType::Bool, "arithmetic needs numbers, not {}", tile.ty);
        let unsigned = tile.dtype().is_unsigned() && reduction != Reduction::Sum;
        self.compute(
            Role::Effect(Access::None),
            [&[tile], &[]],
            Type::Tile(tile.dtype(), [rows, 1]),
            move |b, x, ty| ops::ReduceRows::build(b, x[0], reduction, unsigned, ty).column(),
        )
    }

    /// `addend` plus the product of two shared arrays of two dimensions. The left may be a tile.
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
    pub fn mma(
        &self,
        addend: Value,
        mut left: Value,
        right: Value,
        options: Product,
    ) -> Result<Value> {
        let Product { transpose_left, transpose_right, tf32 } = options;
        let turned = |[rows, columns]: [u32; 2], is_turned| {
            if is_turned { [columns, rows] } else { [rows, columns] }
        };
        let stored = left.ty.tile_shape().map_or_else(|| shared_matrix(left), Ok)?;
        let ([m, k], [depth, n]) =
            (turned(stored, transpose_left), turned(shared_matrix(right)?, transpose_right));
        require!(
            k == depth,
            "a product needs equal inner sizes, but these operands are {m}x{k} and {depth}x{n}"
        );
        require!(
            shape_of(addend)? == [m, n],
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
        if transpose_left && left.ty.tile_shape().is_some() {
            left = self.staged(left)?;
        }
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

    /// A copy in shared memory, through which a tile's elements can reach other waves.
    fn staged(&self, tile: Value) -> Result<Value> {
        let shape = shape_of(tile)?;
        let array = self.shared("transposed tile", tile.dtype(), &shape)?;
        self.barrier();
        self.store_tile(tile, Window::new(array, 0, shape[1]))?;
        self.barrier();
        Ok(array)
    }

    /// Its pointer, and its offset, row stride, rows and columns.
    pub(super) fn window(&self, window: Window, shape: [u32; 2]) -> Result<(Value, Vec<Value>)> {
        let [rows, columns] = [0, 1].map(|axis| window.size[axis].unwrap_or(shape[axis].into()));
        Ok((
            self.address(window.memory)?,
            self.offsets([window.offset, window.row_stride, rows, columns])?,
        ))
    }
}
