//! Memrefs that are made of pointers, and the checks of their indices.

use oven_bridge::define::Verdict;
use oven_bridge::ir::{Op, Value};
use oven_bridge::{ensure, ops};

use super::kinds::{Bool, MemRef, Offset, Pointer};
use crate::is_workgroup;

ops! {
    pub static VIEW_OPS;

    /// A memref whose first element is at the pointer. Its sizes and then its strides follow. Where
    /// the type fixes a number, the operand must have that value.
    ///
    /// ```mlir
    /// %column = oven.view %p, %i, %j : (!llvm.ptr, i32, i32) -> memref<?xf32, strided<[?]>>
    /// ```
    View = "oven.view" {
        operands: { start: Pointer, numbers: Vec<Offset> },
        results: { view: MemRef },
        syntax: [Operands, Signature],
        effects: [],
        verify: |op| {
            let ty = op.view().ty().as_memref().ok_or("must give a strided memref")?;
            let (wanted, found) = (2 * ty.sizes.len(), op.numbers().len());
            ensure!(wanted == found, "needs {wanted} sizes and strides, but has {found}");
            ensure!(ty.offset.is_none_or(|offset| offset == 0), "cannot give a memref with an offset");
            let space = if is_workgroup(&ty) { 3 } else { 0 };
            ensure!(op.start().ty().address_space() == Some(space), "needs a pointer in address space {space}");
            Ok(())
        },
    }

    /// Takes indices, each followed by a length, and fails the launch as `cf.assert` does unless each
    /// is at least 0 and below its length. `oven-settle-bounds` drops the tests that it can prove.
    ///
    /// ```mlir
    /// oven.check_bounds %i, %j {message = "an index of `x` is out of bounds"} : (i32, i32)
    /// ```
    CheckBounds = "oven.check_bounds" {
        operands: { pairs: Vec<Offset> },
        attributes: { message: String },
        syntax: [Operands, Signature],
        effects: [Write(Anything)],
        verify: |op| verify_pairs(&op.pairs()),
    }

    /// Whether each index is within the length that follows it.
    ///
    /// ```mlir
    /// %is_inside = oven.in_bounds %i, %j : (i32, i32) -> i1
    /// ```
    InBounds = "oven.in_bounds" {
        operands: { pairs: Vec<Offset> },
        results: { holds: Bool },
        syntax: [Operands, Signature],
        effects: [],
        verify: |op| verify_pairs(&op.pairs()),
    }

    /// Promises that the condition holds here, for `oven-settle-bounds`.
    ///
    /// ```mlir
    /// %holds = arith.cmpi slt, %i, %j : i32
    /// oven.assume %holds : (i1)
    /// ```
    Assume = "oven.assume" {
        operands: { condition: Bool },
        syntax: [Operands, Signature],
        effects: [Write(Anything)],
    }
}

fn verify_pairs(pairs: &[Value<'_>]) -> Verdict {
    let is_pair = |pair: &[Value<'_>]| matches!(pair, [index, length] if index.ty() == length.ty());
    ensure!(pairs.chunks(2).all(is_pair), "needs a length of its own type after each index");
    Ok(())
}

/// Whether `oven-settle-bounds` takes the op away.
pub fn is_about_bounds(op: Op<'_>) -> bool {
    VIEW_OPS.iter().any(|it| it.defines(op)) && !op.is::<View>()
}
