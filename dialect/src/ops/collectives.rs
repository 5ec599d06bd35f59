//! What the threads of a warp or a block compute together.

use oven_bridge::define::Verdict;
use oven_bridge::ir::Op;
use oven_bridge::{ensure, ops};

use super::kinds::{Bool, Exchanged, FunctionName, I32, Natural, Numbers, Reduction, Route, Scope};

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
    /// live. `value` is then an `i32`, and `operand` is below 32. With `partial`, exactly the
    /// first `lanes` lanes reach the op, whatever the others do.
    ///
    /// ```mlir
    /// %other = oven.shuffle xor %x, %i : (f32, i32) -> f32
    /// ```
    Shuffle = "oven.shuffle" {
        operands: { value: Exchanged, operand: I32, lanes: Option<I32> },
        attributes: { route: Route, partial: bool },
        results: { received: Exchanged },
        syntax: [Keyword("route"), Operands, Signature],
        effects: [Read(Anything), Write(Anything)],
        verify: |op| {
            let is_word = op.value().ty().integer_bits() == Some(32);
            ensure!(op.lanes().is_none() || is_word, "takes a number of lanes only with an i32");
            ensure!(op.lanes().is_some() || !op.partial(), "can be partial only with a number of lanes");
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

    /// As `oven.reduce`, by a function that takes two scalars and gives one. It must be associative,
    /// and its first argument comes from the lower threads. Each warp forms the tree, and the totals
    /// of a block's warps are then combined from first to last.
    ///
    /// `cluster` and `stride` split a warp into clusters that reduce on their own, each of so many
    /// lanes that far apart. They are powers of two, and their product is at most 32.
    ///
    /// ```mlir
    /// %total = oven.reduce_by warp @combine %x {cluster = 4 : i32} : f32
    /// ```
    ReduceBy = "oven.reduce_by" {
        operands: { value: Exchanged },
        attributes: { scope: Scope, combiner: FunctionName, cluster: Option<Natural>, stride: Option<Natural> },
        results: { combined: Exchanged },
        syntax: [Keyword("scope"), Attribute("combiner"), Operands, SameType],
        effects: [Read(Anything), Write(Anything)],
        verify: |op| {
            let [size, stride] = [op.cluster(), op.stride()].map(|it| it.unwrap_or(1) as u64);
            let span = size * stride;
            ensure!(span.is_power_of_two() && span <= WARP_LANES.into(), "has clusters that do not divide a warp");
            ensure!(op.cluster().is_some() || op.stride().is_none(), "takes a stride only with a cluster");
            ensure!(op.cluster().is_none() || op.scope() == Scope::Warp, "has clusters only in a warp");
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
        .or(op.cast().map(ReduceBy::scope))
        .or(in_warp.then_some(Scope::Warp))
        .or((op.is::<super::Barrier>() || needs_whole_block(op)).then_some(Scope::Block))
}

/// Whether live threads may stay away from the op, although it is convergent.
pub fn is_partial(op: Op<'_>) -> bool {
    op.cast().is_some_and(Shuffle::partial)
}

/// The threads that all get the same result, if the op is a reduction of a whole warp or block.
pub fn reduction_scope(op: Op<'_>) -> Option<Scope> {
    let whole = op.cast::<ReduceBy>().filter(|op| op.cluster().is_none());
    op.cast().map(Reduce::scope).or(whole.map(ReduceBy::scope))
}

/// Whether even a thread that has exited would be missed at the op.
pub fn needs_whole_block(op: Op<'_>) -> bool {
    use super::{AssertTile, CopyTile, Gather, LoadTile, Mma, ReduceRows, StoreTile, Take};
    op.is::<Mma>()
        || op.is::<LoadTile>()
        || op.is::<StoreTile>()
        || op.is::<ReduceRows>()
        || op.is::<CopyTile>()
        || op.is::<Take>()
        || op.is::<Gather>()
        || op.is::<AssertTile>()
        || super::is_scatter(op)
}

fn verify_type_is_kept(op: Op<'_>) -> Verdict {
    let (from, to) = (op.operand(0).ty(), op.result(0).ty());
    ensure!(from == to, "must give its operand's type {from}, not {to}");
    Ok(())
}
