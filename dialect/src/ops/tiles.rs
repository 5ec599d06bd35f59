//! Tiles: matrices whose elements lie in the registers of a whole block.

use oven_bridge::define::{Constraint, Verdict};
use oven_bridge::ir::{Op, Type, Value};
use oven_bridge::{ensure, ops};

use super::kinds::indexed_as;
use super::kinds::{
    Coordinate, ElementOrTile, MatrixOperand, NumberTile, Offset, Readable, Reduction, Tile,
    Writable,
};
use crate::element_bytes;

ops! {
    pub static TILE_OPS;

    /// A tile that has a scalar everywhere, or a tile of one column in each of its columns.
    ///
    /// ```mlir
    /// %filled = oven.broadcast %x : (f32) -> tensor<32x32xf32>
    /// ```
    Broadcast = "oven.broadcast" {
        operands: { source: ElementOrTile },
        results: { tile: Tile },
        syntax: [Operands, Signature],
        effects: [],
        verify: |op| {
            let (from, to) = (op.source().ty(), op.tile().ty());
            ensure!(from == to.scalar() || from == one_column(to), "cannot broadcast {from} to {to}");
            Ok(())
        },
    }

    /// A tile of each element's row or column.
    ///
    /// ```mlir
    /// %rows = oven.coordinates row : tensor<32x32xi32>
    /// ```
    Coordinates = "oven.coordinates" {
        attributes: { coordinate: Coordinate },
        results: { tile: Tile },
        syntax: [Keyword("coordinate"), ResultType],
        effects: [],
        verify: |op| {
            ensure!(op.tile().ty().scalar().integer_bits() == Some(32), "must give a tile of i32");
            Ok(())
        },
    }

    /// Reads a window of memory. What lies past the window is not read, and is zero.
    ///
    /// In a pointer's memory, the window is an offset to its first element, the stride of its rows, the
    /// numbers of its rows and columns, and optionally the stride of its columns, which is else 1. After
    /// that may come its first row and column, before which nothing is read either. In a memref, it is
    /// an index for each dimension, and reaches from there to the ends of the last two.
    ///
    /// ```mlir
    /// %read = oven.load_tile %p, %i, %j, %j, %j
    ///     : (!llvm.ptr, i32, i32, i32, i32) -> tensor<32x32xf32>
    /// ```
    LoadTile = "oven.load_tile" {
        operands: { base: Readable, window: Vec<Offset> },
        results: { tile: Tile },
        syntax: [Operands, Signature],
        effects: [Read(Anything), Write(Anything)],
        verify: |op| verify_window(op.base(), op.window().len(), op.tile()),
    }

    /// Writes a tile to such a window, but not what lies past it. An element belongs to the same
    /// thread in all tiles of one shape.
    ///
    /// ```mlir
    /// %filled = oven.broadcast %x : (f32) -> tensor<32x32xf32>
    /// oven.store_tile %filled, %p, %i, %j, %j, %j : (tensor<32x32xf32>, !llvm.ptr, i32, i32, i32, i32)
    /// ```
    StoreTile = "oven.store_tile" {
        operands: { tile: Tile, base: Writable, window: Vec<Offset> },
        syntax: [Operands, Signature],
        effects: [Read(Anything), Write(Anything)],
        verify: |op| verify_window(op.base(), op.window().len(), op.tile()),
    }

    /// Combines each row. The order halves it again and again: with its length rounded up to a power
    /// of two, each element of the second half joins its like in the first.
    ///
    /// ```mlir
    /// %filled = oven.broadcast %x : (f32) -> tensor<32x32xf32>
    /// %sums = oven.reduce_rows sum %filled : (tensor<32x32xf32>) -> tensor<32x1xf32>
    /// ```
    ReduceRows = "oven.reduce_rows" {
        operands: { tile: NumberTile },
        attributes: { reduction: Reduction, unsigned: bool },
        results: { column: NumberTile },
        syntax: [Keyword("reduction"), Operands, Signature],
        effects: [Read(Anything), Write(Anything)],
        verify: |op| {
            let (wanted, found) = (one_column(op.tile().ty()), op.column().ty());
            ensure!(wanted == found, "must give {wanted}, not {found}");
            ensure!(!(op.unsigned() && found.scalar().is_float()), "cannot be unsigned on floats");
            Ok(())
        },
    }

    /// `addend` plus the matrix product of `left` and `right`, each a tile or a shared array, and
    /// perhaps transposed. They have one element type. The sum is in `f32`, `f64` or an integer of 32 or 64 bits,
    /// of their kind and at least as wide.
    ///
    /// Tensor cores add in an order and with roundings of their own. Elsewhere there is one fused
    /// multiply-add for each term, in order. `tf32` allows `f32` operands to be rounded to 11 bits.
    ///
    /// ```mlir
    /// %filled = oven.broadcast %x : (f32) -> tensor<32x32xf32>
    /// %sum = oven.mma %filled, %tile, %tile {transpose_right}
    ///     : (tensor<32x32xf32>, !oven.array<32x33xf32, shared>, !oven.array<32x33xf32, shared>)
    ///     -> tensor<32x32xf32>
    /// ```
    Mma = "oven.mma" {
        operands: { addend: NumberTile, left: MatrixOperand, right: MatrixOperand },
        attributes: { transpose_left: bool, transpose_right: bool, tf32: bool, unsigned: bool },
        results: { sum: NumberTile },
        syntax: [Operands, Signature],
        effects: [Read(Anything), Write(Anything)],
        verify: verify_product,
    }
}

/// The rows and columns of a tile or a shared matrix, and its element type.
pub fn matrix_of(value: Value<'_>) -> ([i32; 2], Type<'_>) {
    let (shape, element) = match indexed_as(value.ty()) {
        Some(array) => (array.shape.try_into().ok(), array.element),
        None => (value.ty().matrix_shape(), value.ty().scalar()),
    };
    (shape.expect("the value is declared as a matrix").map(|length| length as i32), element)
}

/// Whether the op takes or gives a tile.
pub fn has_tile(op: Op<'_>) -> bool {
    op.operands().into_iter().chain(op.defined_values()).any(|value| Tile::accepts(value.ty()))
}

pub(super) fn verify_window<'a>(base: Value<'a>, count: usize, matrix: Value<'a>) -> Verdict {
    let Some(memref) = base.ty().as_memref() else {
        ensure!(
            matches!(count, 4 | 5 | 7),
            "needs 4, 5 or 7 numbers for a pointer's window, but has {count}"
        );
        return Ok(());
    };
    ensure!(memref.sizes.len() >= 2, "needs a memref of at least two dimensions");
    super::access::verify_element(base, count, matrix_of(matrix).1)
}

fn one_column(tile: Type<'_>) -> Type<'_> {
    tile.matrix_shape().map_or(tile, |[rows, _]| tile.scalar().matrix([rows, 1]))
}

fn verify_product(op: Mma<'_>) -> Verdict {
    let operand = |value, is_transposed| {
        let ([rows, columns], element) = matrix_of(value);
        (if is_transposed { [columns, rows] } else { [rows, columns] }, element)
    };
    let ([m, k], element) = operand(op.left(), op.transpose_left());
    let ([depth, n], other) = operand(op.right(), op.transpose_right());
    let ([rows, columns], sum) = matrix_of(op.addend());
    ensure!(op.sum().ty() == op.addend().ty(), "must give its addend's type");
    ensure!(
        [m, k, n] == [rows, depth, columns],
        "cannot add the product of {m}x{k} and {depth}x{n} to {rows}x{columns}"
    );
    ensure!(element == other, "needs operands of one type, not {element} and {other}");
    let is_wide = element_bytes(sum) >= element_bytes(element).max(Some(4));
    let is_number = element.is_float() || element.integer_bits().is_some_and(|bits| bits > 1);
    ensure!(
        is_wide && is_number && sum.is_float() == element.is_float(),
        "cannot add products of {element} in {sum}"
    );
    ensure!(!(op.unsigned() && sum.is_float()), "cannot be unsigned on floats");
    Ok(())
}
