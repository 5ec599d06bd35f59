//! What the threads of a warp or a block compute together.

use oven_bridge::define::Verdict;
use oven_bridge::ir::Op;
use oven_bridge::{ensure, ops};

use super::kinds::{Bool, Exchanged, I32, Numbers, Reduction, Route, Scope};

/// The threads in a warp, on every target.
pub const WARP_LANES: u32 = 32;

ops! {
    pub static COLLECTIVE_OPS;

    /// The thread's position in its warp. A warp is 32 consecutive threads of a block, counted with
    /// x fastest, on every target.
    ///
    /// ```mlir
    /// %lane = oven.lane_id : i32
    /// ```
    LaneId = "oven.lane_id" {
        results: { value: I32 },
        syntax: [ResultType],
        effects: [],
    }

    /// The warp's position in its block.
    ///
    /// ```mlir
    /// %warp = oven.warp_id : i32
    /// ```
    WarpId = "oven.warp_id" {
        results: { value: I32 },
        syntax: [ResultType],
        effects: [],
    }

    /// The `value` of another lane. If that lane is outside the warp, absent or has exited, it is
    /// the thread's own. Every live thread of the warp must reach this same op.
    ///
    /// `lanes` is what `oven-expand-collectives` adds. It is from 1 to 32, and the same for the
    /// whole warp. A source from there on gives the thread's own value, and any lower one must be
    /// live. `value` is then an `i32`, and `operand` is below 32.
    ///
    /// ```mlir
    /// %other = oven.shuffle xor %x, %i : (f32, i32) -> f32
    /// ```
    Shuffle = "oven.shuffle" {
        operands: { value: Exchanged, operand: I32, lanes: Option<I32> },
        attributes: { route: Route },
        results: { received: Exchanged },
        syntax: [Keyword("route"), Operands, Signature],
        effects: [Read(Anything), Write(Anything)],
        verify: |op| {
            let is_word = op.value().ty().integer_bits() == Some(32);
            ensure!(op.lanes().is_none() || is_word, "takes a number of lanes only with an i32");
            verify_type_is_kept(*op)
        },
    }

    /// Bit N of the result is set if lane N is live and its condition holds. Every live thread of
    /// the warp must reach this same op.
    ///
    /// ```mlir
    /// %yes = arith.constant true
    /// %live = oven.ballot %yes : (i1) -> i32
    /// ```
    Ballot = "oven.ballot" {
        operands: { condition: Bool },
        results: { votes: I32 },
        syntax: [Operands, Signature],
        effects: [Read(Anything), Write(Anything)],
    }

    /// Combines the values of the live threads of a warp or a block, which must all reach this same
    /// op. The order is a balanced tree over the threads' numbers: neighbours first, then pairs of
    /// pairs. It orders no memory access.
    ///
    /// ```mlir
    /// %total = oven.reduce block sum %x : f32
    /// ```
    Reduce = "oven.reduce" {
        operands: { value: Numbers },
        attributes: { scope: Scope, reduction: Reduction, unsigned: bool },
        results: { combined: Numbers },
        syntax: [Keyword("scope"), Keyword("reduction"), Operands, SameType],
        effects: [Read(Anything), Write(Anything)],
        verify: |op| {
            let is_float = op.value().ty().scalar().is_float();
            ensure!(!(op.unsigned() && is_float), "cannot be unsigned on floats");
            verify_type_is_kept(*op)
        },
    }

    /// The sum of the values of the live threads up to and with this one, which take part as in
    /// `oven.reduce`. A lane's value grows by the tree sum of the 1, 2, 4, 8 and 16 aligned lanes
    /// before it, for each of those bits in its number. In a block, the tree sum of the earlier
    /// warps is added last.
    ///
    /// ```mlir
    /// %running = oven.scan warp %i : i32
    /// ```
    Scan = "oven.scan" {
        operands: { value: Numbers },
        attributes: { scope: Scope },
        results: { sum: Numbers },
        syntax: [Keyword("scope"), Operands, SameType],
        effects: [Read(Anything), Write(Anything)],
        verify: |op| verify_type_is_kept(*op),
    }

    /// What `oven.barrier` is to a block, for the live threads of a warp.
    ///
    /// ```mlir
    /// oven.warp_barrier
    /// ```
    WarpBarrier = "oven.warp_barrier" {
        syntax: [Attributes],
        effects: [Read(Anything), Write(Anything)],
    }
}

/// The threads that must all reach the op, if it is convergent.
pub fn convergence_scope(op: Op<'_>) -> Option<Scope> {
    let in_warp = op.is::<Shuffle>() || op.is::<Ballot>() || op.is::<WarpBarrier>();
    (op.cast().map(Reduce::scope).or(op.cast().map(Scan::scope)))
        .or(in_warp.then_some(Scope::Warp))
        .or((op.is::<super::Barrier>() || needs_whole_block(op)).then_some(Scope::Block))
}

/// Whether even a thread that has exited would be missed at the op.
pub fn needs_whole_block(op: Op<'_>) -> bool {
    use super::{CopyTile, LoadTile, Mma, ReduceRows, StoreTile};
    op.is::<Mma>()
        || op.is::<LoadTile>()
        || op.is::<StoreTile>()
        || op.is::<ReduceRows>()
        || op.is::<CopyTile>()
}

fn verify_type_is_kept(op: Op<'_>) -> Verdict {
    let (from, to) = (op.operand(0).ty(), op.result(0).ty());
    ensure!(from == to, "must give its operand's type {from}, not {to}");
    Ok(())
}
