//! A thread's place in the grid, its barriers and its exit.

use oven_bridge::ir::Op;
use oven_bridge::ops;

use super::kinds::{Dimension, I32};
use crate::Function;

ops! {
    pub static THREAD_OPS;

    /// The thread's position in its block, from 0.
    ///
    /// ```mlir
    /// %tx = oven.thread_id x : i32
    /// ```
    ThreadId = "oven.thread_id" {
        attributes: { dimension: Dimension },
        results: { value: I32 },
        syntax: [Keyword("dimension"), ResultType],
        effects: [],
        fold: |op| {
            let alone = fixed_block_size(*op, op.dimension())? == 1;
            alone.then(|| Folded::Constant(op.context().integer(32, 0)))
        },
    }

    /// The block's position in the grid, from 0.
    ///
    /// ```mlir
    /// %by = oven.block_id y : i32
    /// ```
    BlockId = "oven.block_id" {
        attributes: { dimension: Dimension },
        results: { value: I32 },
        syntax: [Keyword("dimension"), ResultType],
        effects: [],
    }

    /// The number of threads along one dimension of a block.
    ///
    /// ```mlir
    /// %threads = oven.block_size x : i32
    /// ```
    BlockSize = "oven.block_size" {
        attributes: { dimension: Dimension },
        results: { value: I32 },
        syntax: [Keyword("dimension"), ResultType],
        effects: [],
        fold: |op| {
            let size = fixed_block_size(*op, op.dimension())?;
            Some(Folded::Constant(op.context().integer(32, size.into())))
        },
    }

    /// The number of blocks along one dimension of the grid.
    ///
    /// ```mlir
    /// %blocks = oven.grid_size z : i32
    /// ```
    GridSize = "oven.grid_size" {
        attributes: { dimension: Dimension },
        results: { value: I32 },
        syntax: [Keyword("dimension"), ResultType],
        effects: [],
    }

    /// Waits until every thread of the block that has not exited has reached this same barrier.
    /// Each thread then sees what the others wrote before it, in shared and in global memory.
    ///
    /// ```mlir
    /// oven.barrier
    /// ```
    Barrier = "oven.barrier" {
        syntax: [Attributes],
        effects: [Read(Anything), Write(Anything)],
    }

    /// Ends the thread, in a kernel or in a function that a kernel calls. Later barriers do not wait
    /// for it. It is no terminator, so it may stand inside `scf.if` and loops; the ops after it
    /// never run.
    ///
    /// ```mlir
    /// oven.exit
    /// ```
    Exit = "oven.exit" {
        syntax: [Attributes],
        effects: [Read(Anything), Write(Anything)],
    }
}

fn fixed_block_size(op: Op<'_>, dimension: Dimension) -> Option<i32> {
    Some(Function::around(op)?.block_shape()?[dimension as usize])
}
