//! Making arrays, and views of them.

use oven_bridge::define::Verdict;
use oven_bridge::ir::Value;
use oven_bridge::{ensure, ops};

use super::kinds::Addressed;
use super::kinds::{Array, DenseVector, Memory, Offset, Pointer};
use crate::is_workgroup;
use crate::{ArrayType, Space};

ops! {
    pub static ARRAY_OPS;

    /// Memory that the threads of a block share. It is aligned to 16 bytes and not initialised.
    ///
    /// With a name, it is a static array. All ops in a module with the same name and type are the
    /// same array, so inlining and unrolling make no second one. Without a name, it is the one
    /// region whose size the launch gives.
    ///
    /// ```mlir
    /// %sums = oven.smem "sums" : !oven.array<32x33xf32, shared>
    /// %region = oven.smem : !llvm.ptr<3>
    /// ```
    Smem = "oven.smem" {
        attributes: { label: Option<String> },
        results: { memory: Memory },
        syntax: [OptionalString("label"), ResultType],
        effects: [],
        verify: |op| {
            let ty = op.memory().ty();
            if let Some(address_space) = ty.address_space() {
                ensure!(address_space == 3, "must give !llvm.ptr<3>, not {ty}");
                ensure!(op.label().is_none(), "takes no name for the launch-sized region");
                return Ok(());
            }
            ensure!(op.label().is_some(), "needs a name for a static array");
            verify_space(op.memory(), Space::Shared)
        },
    }

    /// A new array of zeros for this thread, aligned to 16 bytes. It lasts until its function
    /// returns or its loop iteration ends; lowering refuses an array that is carried further.
    ///
    /// ```mlir
    /// %counts = oven.local : !oven.array<2x4xi32, private>
    /// ```
    Local = "oven.local" {
        results: { array: Array },
        syntax: [ResultType],
        effects: [Allocate(array), Write(array)],
        verify: |op| verify_space(op.array(), Space::Private),
    }

    /// A read-only array of these values, in row-major order, aligned to 16 bytes.
    ///
    /// ```mlir
    /// %primes = oven.table dense<[2, 3, 5]> : vector<3xi32> : !oven.array<3xi32, constant>
    /// ```
    Table = "oven.table" {
        attributes: { values: DenseVector },
        results: { array: Array },
        syntax: [Attribute("values"), ResultType],
        effects: [],
        verify: |op| {
            let array = array_type(op.array());
            let wanted = array.element.vector(array.element_count() as usize);
            ensure!(op.values().ty() == Some(wanted), "needs values of type {wanted}");
            verify_space(op.array(), Space::Constant)
        },
    }

    /// The part of an array that its leading indices choose. It is a view, not a copy. An index
    /// past its dimension's length is undefined.
    ///
    /// ```mlir
    /// %row = oven.slice %tile, %i : (!oven.array<32x33xf32, shared>, i32)
    ///     -> !oven.array<33xf32, shared>
    /// ```
    Slice = "oven.slice" {
        operands: { array: Array, indices: Vec<Offset> },
        results: { part: Array },
        syntax: [Operands, Signature],
        effects: [],
        verify: |op| {
            let (array, indices) = (array_type(op.array()), op.indices().len());
            let rank = array.shape.len();
            ensure!(
                (1..rank).contains(&indices),
                "needs an index for some but not all of {rank} dimensions, but has {indices}"
            );
            ensure!(
                array_type(op.part()) == array.slice(indices),
                "must give the array's last {} dimensions, element type and space",
                rank - indices
            );
            Ok(())
        },
    }

    /// A pointer to the first element of an array or a memref, for flat offsets and vector accesses. It
    /// is `!llvm.ptr<3>` for shared memory, and `!llvm.ptr` for any other.
    ///
    /// ```mlir
    /// %flat = oven.address %tile : (!oven.array<32x33xf32, shared>) -> !llvm.ptr<3>
    /// ```
    Address = "oven.address" {
        operands: { array: Addressed },
        results: { pointer: Pointer },
        syntax: [Operands, Signature],
        effects: [],
        verify: |op| {
            let of_memref = |it| op.context().pointer_type(if is_workgroup(&it) { 3 } else { 0 });
            let wanted = op.array().ty().as_memref().map_or_else(|| array_type(op.array()).pointer_type(), of_memref);
            let found = op.pointer().ty();
            ensure!(wanted == found, "must give {wanted} for this array, not {found}");
            Ok(())
        },
    }
}

/// The type of a value that its op declares as an array.
pub fn array_type(value: Value<'_>) -> ArrayType<'_> {
    ArrayType::of(value.ty()).expect("the value is declared as an array")
}

fn verify_space(array: Value<'_>, wanted: Space) -> Verdict {
    let found = array_type(array).space;
    ensure!(found == wanted, "must give a {wanted} array, not a {found} one");
    Ok(())
}
