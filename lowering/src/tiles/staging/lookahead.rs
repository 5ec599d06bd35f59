//! Computes the windows that a later iteration of a loop will load.

use std::collections::{HashMap, HashSet};

use oven_bridge::ir::{Builder, Op, Value};
use oven_dialect::ops::{self, LoadTile, has_tile};
use oven_stock::arith::CmpIPredicate;
use oven_stock::{Stock, arith, cf, scf};

use crate::tiles::is_elementwise;
use crate::tiles::origins::carried;

/// Whether the op only computes its results from its operands.
pub(super) fn is_pure(op: Op<'_>) -> bool {
    is_elementwise(op)
        || matches!(op.name(), arith::Constant | ops::Advance | ops::Broadcast | ops::Coordinates)
        || matches!(op.name(), ops::BlockId | ops::BlockSize | ops::GridSize)
}

/// Whether every iteration of the loop will run, and read what it would have read earlier. If the
/// kernel's arguments are apart, no store can change one that is only read.
pub(super) fn allows_early_loads(looped: Op<'_>, are_apart: bool) -> bool {
    let is_harmless = |op: Op<'_>| match op.name() {
        scf::For | scf::If | scf::Yield | ops::Barrier | ops::ThreadId => true,
        ops::Smem | ops::Slice | ops::Address | ops::Load | ops::VLoad | ops::Gather => true,
        ops::LoadTile | ops::Mma | ops::ReduceRows | ops::Take | ops::ThreefryTile => true,
        ops::Store | ops::StoreTile | ops::Scatter | ops::AtomicScatter => are_apart,
        cf::Assert => op.block() == looped.body(),
        _ => is_pure(op),
    };
    looped.is::<scf::For>() && looped.descendants().into_iter().all(is_harmless)
}

pub(super) struct Lookahead<'a> {
    looped: Op<'a>,
    /// What the windows depend on, in order, with the assertions that may guard them.
    ops: Vec<Op<'a>>,
    /// The variables among that, each with its first and its next value.
    variables: Vec<(Value<'a>, [Value<'a>; 2])>,
}

impl<'a> Lookahead<'a> {
    /// There is none if a window or an assertion depends on memory, or on a branch.
    pub(super) fn of(looped: Op<'a>, loads: &[LoadTile<'a>]) -> Option<Self> {
        let body = looped.body()?;
        let mut needed: HashSet<_> =
            body.ops().into_iter().filter(|op| op.is::<cf::Assert>()).collect();
        let users = needed.iter().copied().chain(loads.iter().map(|load| **load));
        let mut pending: Vec<_> = users.flat_map(Op::operands).collect();
        let mut seen = HashSet::new();
        while let Some(value) = pending.pop() {
            if !seen.insert(value) {
                continue;
            }
            if let Some(op) = value.defining_op().filter(|op| op.block() == Some(body)) {
                if !is_pure(op) || has_tile(op) {
                    return None;
                }
                needed.insert(op);
                pending.extend(op.operands());
            } else if value.as_argument().is_some_and(|(block, _)| block == body) {
                pending.extend(carried(value).map(|[_, next]| next));
            }
        }
        let variables = body.arguments().into_iter().filter(|it| seen.contains(it));
        Some(Self {
            looped,
            ops: body.ops().into_iter().filter(|op| needed.contains(op)).collect(),
            variables: variables.filter_map(|it| Some((it, carried(it)?))).collect(),
        })
    }

    /// Builds what is done for the iteration that comes `distance` after the current one, or outside
    /// the loop after the first, if there will be one. `build` gets the body's values there.
    pub(super) fn at(
        &self,
        b: Builder<'a>,
        is_inside: bool,
        distance: i32,
        build: impl FnOnce(Builder<'a>, &HashMap<Value<'a>, Value<'a>>),
    ) {
        let [start, end, step] = [0, 1, 2].map(|position| self.looped.operand(position));
        let counter = self.looped.body().expect("a loop has a body").arguments()[0];
        let mut counts = vec![if is_inside { counter } else { start }];
        let is_unsigned = self.looped.attribute("unsignedCmp").is_some();
        let less = if is_unsigned { CmpIPredicate::Ult } else { CmpIPredicate::Slt };
        let mut runs = b.cmpi(less, counts[0], end);
        for nth in 0..distance as usize {
            runs = b.andi(runs, b.cmpi(CmpIPredicate::Ugt, b.subi(end, counts[nth]), step));
            counts.push(b.addi(counts[nth], step));
        }
        b.if_then(runs, |b| {
            let now = |&(own, [first, _]): &(_, [_; 2])| (own, if is_inside { own } else { first });
            let mut values: HashMap<_, _> = self.variables.iter().map(now).collect();
            for (nth, &count) in counts.iter().enumerate() {
                if nth > 0 {
                    let next = |&(own, [_, next]): &(_, [_; 2])| {
                        (own, values.get(&next).copied().unwrap_or(next))
                    };
                    values = self.variables.iter().map(next).collect();
                }
                values.insert(counter, count);
                // The assertions of the iterations between have been made already.
                let is_last = nth == distance as usize;
                for &op in self.ops.iter().filter(|op| is_last || !op.is::<cf::Assert>()) {
                    let copy = b.clone_op(op);
                    for (position, operand) in op.operands().into_iter().enumerate() {
                        copy.set_operand(position, *values.get(&operand).unwrap_or(&operand));
                    }
                    values.extend(op.results().into_iter().zip(copy.results()));
                }
            }
            build(b, &values);
        });
    }
}
