//! Finds the order in which the runtime may best run a kernel's blocks.

use std::collections::{HashMap, HashSet};

use oven_abi::cpu::BlockOrder;
use oven_bridge::ir::{Op, Value};
use oven_dialect::ops::kinds::Dimension;
use oven_dialect::ops::{BlockId, BlockSize, Fence, Print, Probe, atomic_element};
use oven_stock::{arith, constant_integer, func, llvm, scf};

use crate::common::addressing::Addressing;
use crate::target::cpu::calls::functions::LANEWISE;
use crate::target::cpu::memory::accesses;
use crate::target::cpu::memory::arguments::is_near;
use crate::target::cpu::shapes::{arguments, is_pure};

/// What a factor that only the launch knows is taken for: a side of a block, or a row of a matrix.
const BLOCK_SIDE: f64 = 32.0;
const ROW: f64 = 4096.0;

const NOT_ATOMIC: llvm::AtomicOrdering = llvm::AtomicOrdering::NotAtomic;

/// A line that two neighbours share is still in the second cache when the later one runs.
const TILES: BlockOrder = BlockOrder { tile: [8, 8] };

/// About how far a value moves from a block to its neighbour in x, and to that in y.
type Steps = [f64; 2];

pub(crate) fn of(ops: &[Op<'_>]) -> BlockOrder {
    let is_atomic = |op: Op<'_>| {
        atomic_element(op).is_some() && !is_near(op.operand(0))
            || matches!(op.name(), llvm::AtomicRMW | llvm::AtomicCmpXchg)
    };
    let may_wait = |&op: &Op<'_>| {
        is_atomic(op) && op.results().iter().any(|old| old.is_used())
            || op.is::<Fence>()
            || op.is::<Probe>()
            || matches!(op.name(), llvm::Fence | llvm::Call | llvm::InlineAsm)
            || op.is::<func::Call>() && op.attribute(LANEWISE).is_none()
            || op.is::<llvm::Load>() && op.attribute("volatile_").is_some()
            || op.cast().and_then(llvm::Load::ordering).is_some_and(|it| it != NOT_ATOMIC)
    };
    if ops.iter().any(may_wait) {
        return BlockOrder::ASCENDING;
    }
    // On one thread, a sum of floats and the printed lines keep their order.
    let shows_order = ops.iter().any(|&op| is_atomic(op) || op.is::<Print>());
    if shows_order || transposing_accesses(ops).is_empty() { BlockOrder::ROWS } else { TILES }
}

/// The accesses that move from block to block along both x and y, if in one of them the next block in y
/// is nearer than the next in x. Each block then touches short pieces of many rows.
pub(crate) fn transposing_accesses<'a>(ops: &[Op<'a>]) -> HashSet<Op<'a>> {
    let (mut known, mut moving, mut transposes) = (HashMap::new(), HashSet::new(), false);
    for &op in ops {
        if op.is::<scf::For>() {
            let starts = [&op.operands()[..1], &op.operands()[3..]].concat();
            for (start, argument) in starts.into_iter().zip(arguments(op, 0)) {
                known.insert(argument, known.get(&start).copied().unwrap_or_default());
            }
            continue;
        }
        let [x, y] = steps(op, &|value| known.get(&value).copied().unwrap_or_default());
        match accesses::of_value(op) {
            Some((_, base, _)) if x > 0.0 && y > 0.0 && !is_near(base) => {
                moving.insert(op);
                transposes |= y < x;
            }
            Some(_) => {}
            None => known.extend(op.results().into_iter().map(|result| (result, [x, y]))),
        }
    }
    if transposes { moving } else { HashSet::new() }
}

/// Those of an op's address or result. They only guide a choice, so a guess will do.
fn steps<'a>(op: Op<'a>, of: &dyn Fn(Value<'a>) -> Steps) -> Steps {
    let scaled = |value, factor: f64| of(value).map(|step| step * factor);
    let larger = |a: Steps, b: Steps| [a[0].max(b[0]), a[1].max(b[1])];
    let constant = |position| constant_integer(op.operand(position)).map(|it| (it as f64).abs());
    let factor = |position| {
        let is_side = op.operand(position).defined_by::<BlockSize>().is_some();
        constant(position).unwrap_or(if is_side { BLOCK_SIDE } else { ROW })
    };
    if let Some(Addressing { base, offsets, .. }) = Addressing::of(op) {
        let offsets = offsets.into_iter().map(|(offset, unit)| scaled(offset, unit as f64));
        return offsets.fold(of(base), larger);
    }
    if let Some(along) = op.cast().map(BlockId::dimension) {
        return [Dimension::X, Dimension::Y].map(|it| f64::from(it == along));
    }
    match op.name() {
        arith::MulI => larger(scaled(op.operand(0), factor(1)), scaled(op.operand(1), factor(0))),
        arith::ShLI => scaled(op.operand(0), constant(1).map_or(ROW, f64::exp2)),
        _ if is_pure(op) => op.operands().into_iter().map(of).fold([0.0; 2], larger),
        _ => [0.0; 2],
    }
}
