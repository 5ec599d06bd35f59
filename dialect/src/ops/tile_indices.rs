//! The ops that take a tile of indices.

use oven_bridge::define::Verdict;
use oven_bridge::ir::{Op, Type, Value};
use oven_bridge::{ensure, ops};

use super::access::verify_element;
use super::kinds::{
    BoolTile, EachI32, ElementOrTile, I64Tile, Memory, OffsetTile, Order, Pointer, Tile, Update,
    Words,
};
use crate::{ArrayType, Space};

ops! {
    pub static TILE_INDEX_OPS;

    /// The elements of a tile at these rows and columns: a tile for tiles of indices, and a scalar
    /// for scalars. An index outside the tile gives any value. The elements pass through shared
    /// memory, unless each thread can compute its own from coordinates. It orders no access.
    ///
    /// ```mlir
    /// %filled = oven.broadcast %x : (f32) -> tensor<8x32xf32>
    /// %rows = oven.coordinates row : tensor<32x8xi32>
    /// %columns = oven.coordinates column : tensor<32x8xi32>
    /// %transposed = oven.take %filled, %columns, %rows
    ///     : (tensor<8x32xf32>, tensor<32x8xi32>, tensor<32x8xi32>) -> tensor<32x8xf32>
    /// ```
    Take = "oven.take" {
        operands: { source: Tile, row: EachI32, column: EachI32 },
        results: { taken: ElementOrTile },
        syntax: [Operands, Signature],
        effects: [Read(Anything), Write(Anything)],
        verify: |op| {
            let (from, to) = (op.source().ty().scalar(), op.taken().ty().scalar());
            ensure!(from == to, "must give elements of {from}, not {to}");
            verify_one_shape(&[op.row(), op.column(), op.taken()])
        },
    }

    /// Does an `oven.load` for each element of the tiles where the mask holds. The others are zero.
    ///
    /// ```mlir
    /// %at = oven.coordinates row : tensor<8x8xi32>
    /// %all = arith.constant dense<true> : tensor<8x8xi1>
    /// %read = oven.gather %p, %at, %all
    ///     : (!llvm.ptr, tensor<8x8xi32>, tensor<8x8xi1>) -> tensor<8x8xf32>
    /// ```
    Gather = "oven.gather" {
        operands: { base: Memory, indices: Vec<OffsetTile>, mask: BoolTile },
        results: { tile: Tile },
        syntax: [Operands, Signature],
        effects: [Read(Anything), Write(Anything)],
        verify: |op| verify_indices(op.base(), op.indices(), op.mask(), op.tile()),
    }

    /// Likewise does an `oven.store` for each element. Two with the same indices are a race.
    ///
    /// ```mlir
    /// %at = oven.coordinates row : tensor<8x1xi32>
    /// %all = arith.constant dense<true> : tensor<8x1xi1>
    /// oven.scatter %at, %p, %at, %all : (tensor<8x1xi32>, !llvm.ptr, tensor<8x1xi32>, tensor<8x1xi1>)
    /// ```
    Scatter = "oven.scatter" {
        operands: { tile: Tile, base: Memory, indices: Vec<OffsetTile>, mask: BoolTile },
        syntax: [Operands, Signature],
        effects: [Read(Anything), Write(Anything)],
        verify: |op| {
            verify_writable(op.base().ty())?;
            verify_indices(op.base(), op.indices(), op.mask(), op.tile())
        },
    }

    /// Likewise does an `oven.atomic_update` for each element, in any order, and gives the old values.
    ///
    /// ```mlir
    /// %at = oven.coordinates row : tensor<8x8xi32>
    /// %all = arith.constant dense<true> : tensor<8x8xi1>
    /// %old = oven.atomic_scatter add %at, %p, %at, %all
    ///     : (tensor<8x8xi32>, !llvm.ptr, tensor<8x8xi32>, tensor<8x8xi1>) -> tensor<8x8xi32>
    /// ```
    AtomicScatter = "oven.atomic_scatter" {
        operands: { tile: Tile, base: Pointer, offsets: OffsetTile, mask: BoolTile },
        attributes: { update: Update, order: Option<Order>, unsigned: bool },
        results: { old: Tile },
        syntax: [Keyword("update"), Operands, Signature],
        effects: [Read(Anything), Write(Anything)],
        verify: verify_atomic,
    }

    /// Fails the launch as `cf.assert` does, unless every element holds.
    ///
    /// ```mlir
    /// %all = arith.constant dense<true> : tensor<8x8xi1>
    /// oven.assert_tile %all {message = "the indices are inside"} : (tensor<8x8xi1>)
    /// ```
    AssertTile = "oven.assert_tile" {
        operands: { condition: BoolTile },
        attributes: { message: String },
        syntax: [Operands, Signature],
        effects: [Read(Anything), Write(Anything)],
    }

    /// The first two words of `oven.threefry` for each counter, whose other two words are 0. The
    /// first word is the low half of an `i64`.
    ///
    /// ```mlir
    /// %key = arith.constant dense<0> : vector<4xi32>
    /// %counters = arith.constant dense<7> : tensor<8x8xi64>
    /// %bits = oven.threefry_tile %key, %counters : (vector<4xi32>, tensor<8x8xi64>) -> tensor<8x8xi64>
    /// ```
    ThreefryTile = "oven.threefry_tile" {
        operands: { key: Words, counters: I64Tile },
        results: { words: I64Tile },
        syntax: [Operands, Signature],
        effects: [],
        verify: |op| verify_one_shape(&[op.counters(), op.words()]),
    }
}

/// Whether the op writes to memory at a tile of indices.
pub fn is_scatter(op: Op<'_>) -> bool {
    op.is::<Scatter>() || op.is::<AtomicScatter>()
}

fn verify_one_shape(values: &[Value<'_>]) -> Verdict {
    let first = values[0].ty();
    for ty in values.iter().map(|value| value.ty()) {
        ensure!(ty.matrix_shape() == first.matrix_shape(), "needs one shape, not {first} and {ty}");
    }
    Ok(())
}

fn verify_indices<'a>(
    base: Value<'a>,
    indices: Vec<Value<'a>>,
    mask: Value<'a>,
    tile: Value<'a>,
) -> Verdict {
    verify_element(base, indices.len(), tile.ty().scalar())?;
    verify_one_shape(&[indices, vec![mask, tile]].concat())
}

fn verify_writable(base: Type<'_>) -> Verdict {
    let is_table = ArrayType::of(base).is_some_and(|array| array.space == Space::Constant);
    ensure!(!is_table && base.address_space() != Some(4), "cannot write to constant memory");
    Ok(())
}

fn verify_atomic(op: AtomicScatter<'_>) -> Verdict {
    let (ty, update) = (op.tile().ty().scalar(), op.update());
    let is_allowed = match ty.float_format().map(|format| format.bits()) {
        None => matches!(ty.integer_bits(), Some(32 | 64)),
        Some(_) if op.unsigned() => false,
        Some(32..) => !matches!(update, Update::And | Update::Or | Update::Xor),
        Some(bits) => bits == 16 && update == Update::Add,
    };
    ensure!(is_allowed, "has no such {} on {ty}", update.name());
    ensure!(op.old().ty() == op.tile().ty(), "must give its operand's type");
    verify_writable(op.base().ty())?;
    verify_indices(op.base(), vec![op.offsets()], op.mask(), op.tile())
}
