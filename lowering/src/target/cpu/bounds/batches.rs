//! Tests the neighbouring accesses of straight-line code together, before the first of them.
//!
//! They then share one branch. LLVM's time grows with the square of a function's branches.

use std::collections::HashSet;

use oven_bridge::ir::{Builder, Op, Value};
use oven_dialect::ops::{Address, Advance, Slice};

use super::{Bound, Bounds};
use crate::common::addressing::Addressing;
use crate::target::cpu::shapes::{Shapes, is_position, is_pure};

/// The indices of a batch are all alive at its start. A vector of them counts as four.
const MAX_INDICES: usize = 16;

struct Batch<'a> {
    head: Op<'a>,
    indices: usize,
    /// The ops since its head that could come before that.
    movable: Vec<Op<'a>>,
    /// What the others give.
    later: HashSet<Value<'a>>,
}

/// Gives the bounds of each batch to its first op, and moves what they are made of before that.
pub(crate) fn gather<'a>(ops: &[Op<'a>], bounds: &mut Bounds<'a>, shapes: &Shapes<'a>) {
    let blocks = ops.iter().filter_map(|op| op.block().filter(|it| it.first_op() == Some(*op)));
    for block in blocks.collect::<Vec<_>>() {
        let mut open: Option<Batch<'a>> = None;
        for op in block.ops() {
            let Some(own) = bounds.remove(&op).filter(|own| !own.is_empty()) else {
                open = open.and_then(|batch| batch.pass(op));
                continue;
            };
            let indices: usize =
                own.iter().map(|bound| bound.stride(shapes).map_or(4, |_| 1)).sum();
            let takes = |batch: &Batch<'a>| {
                batch.indices + indices <= MAX_INDICES
                    && own.iter().flat_map(Bound::values).all(|it| !batch.later.contains(&it))
            };
            let (movable, later) = Default::default();
            let batch = open.take().filter(takes);
            let batch =
                open.insert(batch.unwrap_or(Batch { head: op, indices: 0, movable, later }));
            batch.indices += indices;
            batch.later.extend(op.results());
            batch.move_up(own.iter().flat_map(Bound::values).collect());
            bounds.entry(batch.head).or_default().extend(own);
        }
    }
}

impl<'a> Batch<'a> {
    /// Goes on past an op, unless the user could tell that a fault had come before it.
    fn pass(mut self, op: Op<'a>) -> Option<Self> {
        let computes = is_pure(op)
            || is_position(op)
            || op.is::<Advance>()
            || op.is::<Slice>()
            || op.is::<Address>();
        if computes && op.operands().iter().all(|operand| !self.later.contains(operand)) {
            self.movable.push(op);
        } else {
            self.later.extend(op.results());
        }
        (computes || Addressing::of(op).is_some()).then_some(self)
    }

    fn move_up(&mut self, mut needed: HashSet<Value<'a>>) {
        let mut moved = HashSet::new();
        for &op in self.movable.iter().rev() {
            if op.results().iter().any(|result| needed.contains(result)) {
                needed.extend(op.operands());
                moved.insert(op);
            }
        }
        let before = Builder::before(self.head);
        self.movable.extract_if(.., |op| moved.contains(op)).for_each(|op| before.move_op(op));
    }
}
