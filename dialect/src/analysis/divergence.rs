//! Which threads agree on each value, among those that compute it together.

use std::collections::HashMap;

use oven_bridge::ir::{Op, Value};

use super::References;
use crate::Function;
use crate::ops::kinds::{Dimension, Scope};
use crate::ops::{
    Ballot, LaneId, Local, Probe, Reduce, Scan, ThreadId, WARP_LANES, WarpId, atomic_element,
};
use crate::stock::{IntPredicate, constant_integer};

/// Ops of other dialects whose results depend only on their operands and the block.
const ALIKE_IN_ALL_THREADS: &[&str] = &[
    "affine.apply",
    "gpu.block_dim",
    "gpu.block_id",
    "gpu.func",
    "gpu.grid_dim",
    "llvm.addrspacecast",
    "llvm.bitcast",
    "llvm.getelementptr",
    "llvm.mlir.addressof",
    "llvm.mlir.constant",
];

/// The smallest units between which something may differ.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Spread {
    #[default]
    Blocks,
    Warps,
    Threads,
}

pub(crate) struct Divergence<'a> {
    spreads: HashMap<Value<'a>, Spread>,
    /// For each function, the block shape of all the kernels that reach it, if they fix the same.
    shapes: HashMap<Op<'a>, Option<[i32; 3]>>,
}

impl<'a> Divergence<'a> {
    /// Reads a module. Threads certainly agree as far as this says.
    pub(crate) fn of(module: Op<'a>, references: &References<'a>) -> Self {
        let mut this = Self { spreads: HashMap::new(), shapes: HashMap::new() };
        for root in Function::all_in(module).filter(|function| function.is_public()) {
            for function in references.reachable([*root]) {
                let shape = this.shapes.entry(function).or_insert(root.block_shape());
                *shape = shape.filter(|&shape| Some(shape) == root.block_shape());
            }
        }
        let ops = module.descendants();
        let mut calls: HashMap<_, Vec<_>> = HashMap::new();
        for &call in ops.iter().filter(|op| op.name() == "func.call") {
            calls.entry(references.callee(call)).or_default().push(call);
        }

        // A call's results follow from its own arguments and from what the callee adds. Parameters
        // come second, so that one call's arguments do not spoil the results of another.
        let seeds = ops.iter().flat_map(|&op| this.seeds(op, references)).collect();
        this.spread_out(seeds, |user, position| match user.name() {
            "func.return" => {
                let callers = calls.get(&user.parent()).into_iter().flatten();
                callers.map(|call| call.result(position)).collect()
            }
            _ => influenced(user, position),
        });
        let exports = Function::all_in(module).filter(|f| f.is_public() && !f.is_marked_kernel());
        let open = exports.flat_map(|f| f.defined_values()).map(|value| (value, Spread::Threads));
        let seeds = std::mem::take(&mut this.spreads).into_iter().chain(open).collect();
        this.spread_out(seeds, |user, position| {
            let body = references.callee(user).and_then(Op::body);
            let parameter = body.and_then(|body| body.arguments().get(position).copied());
            influenced(user, position).into_iter().chain(parameter).collect()
        });
        this
    }

    pub(crate) fn spread(&self, value: Value<'a>) -> Spread {
        self.spreads.get(&value).copied().unwrap_or_default()
    }

    /// The shape of every block that runs the op, if that is known.
    pub(crate) fn block_shape(&self, op: Op<'a>) -> Option<[i32; 3]> {
        *self.shapes.get(&*Function::around(op)?)?
    }

    /// Which threads may disagree on whether to run the op, once they are in its function.
    pub(crate) fn control(&self, op: Op<'a>) -> Spread {
        op.ancestors().map(|outer| self.decision(outer)).max().unwrap_or_default()
    }

    /// Which threads may go different ways at an op that has regions.
    pub(crate) fn decision(&self, op: Op<'a>) -> Spread {
        let is_structured = matches!(op.name(), "scf.if" | "scf.for" | "scf.while");
        if !is_structured {
            return if is_opaque(op) { Spread::Threads } else { Spread::default() };
        }
        conditions(op).into_iter().map(|value| self.spread(value)).max().unwrap_or_default()
    }

    fn spread_out(
        &mut self,
        mut pending: Vec<(Value<'a>, Spread)>,
        targets: impl Fn(Op<'a>, usize) -> Vec<Value<'a>>,
    ) {
        while let Some((value, spread)) = pending.pop() {
            if spread <= self.spread(value) {
                continue;
            }
            self.spreads.insert(value, spread);
            for (user, position) in value.uses() {
                let passed = spread.min(self.ceiling(user));
                pending.extend(targets(user, position).into_iter().map(|target| (target, passed)));
            }
        }
    }

    /// The values that an op makes differ, whatever its operands are.
    fn seeds(&self, op: Op<'a>, references: &References<'a>) -> Vec<(Value<'a>, Spread)> {
        let is_known = match op.dialect() {
            "oven" => {
                !(op.is::<Local>() || op.is::<Scan>() || op.is::<Probe>())
                    && atomic_element(op).is_none()
            }
            _ if op.name() == "func.call" => references.callee(op).and_then(Op::body).is_some(),
            "arith" | "math" | "vector" | "index" | "scf" | "ub" | "func" => true,
            _ => ALIKE_IN_ALL_THREADS.contains(&op.name()),
        };
        let is_per_warp = op.is::<WarpId>()
            || op.is::<Ballot>()
            || op.cast().map(Reduce::scope) == Some(Scope::Warp);
        let spread = match op.cast::<ThreadId>() {
            Some(id) => self.spread_of_position(id),
            None if op.is::<LaneId>() => Spread::Threads,
            None if !is_known || is_opaque(op) => Spread::Threads,
            None if is_per_warp => Spread::Warps,
            None => return Vec::new(),
        };
        op.defined_values().into_iter().map(|value| (value, spread)).collect()
    }

    fn spread_of_position(&self, id: ThreadId<'a>) -> Spread {
        let (Some(shape), dimension) = (self.block_shape(*id), id.dimension() as usize) else {
            return Spread::Threads;
        };
        match (shape[dimension], shape[..dimension].iter().product::<i32>() % WARP_LANES as i32) {
            (1, _) => Spread::Blocks,
            (_, 0) => Spread::Warps,
            _ => Spread::Threads,
        }
    }

    /// The most that an op's results can differ by.
    fn ceiling(&self, op: Op<'a>) -> Spread {
        match op.cast().map(Reduce::scope) {
            Some(Scope::Block) => Spread::Blocks,
            Some(Scope::Warp) => Spread::Warps,
            None if op.is::<Ballot>() || self.only_tells_warps_apart(op) => Spread::Warps,
            None => Spread::Threads,
        }
    }

    /// As `x // 32` and `x < 32` do, where each warp starts at a multiple of 32 in a row.
    fn only_tells_warps_apart(&self, op: Op<'a>) -> bool {
        let lanes = i64::from(WARP_LANES);
        let [x, number] = op.operands()[..] else { return false };
        let id = x.defining_op().and_then(Op::cast::<ThreadId>);
        let Some((id, number)) = id.zip(constant_integer(number)) else { return false };
        let is_bound = |predicate: i64| {
            use IntPredicate::*;
            [Slt, Sge, Ult, Uge].iter().any(|&bound| bound as i64 == predicate)
        };
        let is_coarse = match op.name() {
            "arith.shrsi" | "arith.shrui" => number >= lanes.ilog2().into(),
            "oven.floor_divide" | "arith.divsi" | "arith.divui" => {
                number > 0 && number % lanes == 0
            }
            "arith.cmpi" => {
                let predicate = op.attribute("predicate").and_then(|it| it.as_integer());
                number % lanes == 0 && predicate.is_some_and(is_bound)
            }
            _ => false,
        };
        let is_aligned = |[x, y, z]: [i32; 3]| i64::from(x) % lanes == 0 || y * z == 1;
        is_coarse && id.dimension() == Dimension::X && self.block_shape(op).is_some_and(is_aligned)
    }
}

/// Whether the op holds control flow that the analysis does not follow.
fn is_opaque(op: Op<'_>) -> bool {
    match op.name() {
        "scf.if" | "scf.for" | "scf.while" | "gpu.module" | "builtin.module" => false,
        "func.func" | "gpu.func" => op.regions()[0].blocks().len() > 1,
        _ => op.body().is_some(),
    }
}

/// The values in the same function that an operand bears on.
pub(crate) fn influenced(user: Op<'_>, position: usize) -> Vec<Value<'_>> {
    let owner =
        if matches!(user.name(), "scf.yield" | "scf.condition") { user.parent() } else { None };
    let owner = owner.unwrap_or(user);
    let argument = |region: usize, index: usize| {
        owner.regions()[region].entry().expect("a loop has its blocks").arguments()[index]
    };
    match (owner.name(), user.name(), position) {
        ("scf.for", "scf.for", 0 | 2) => [owner.results(), vec![argument(0, 0)]].concat(),
        ("scf.for", "scf.for", 3..) => vec![owner.result(position - 3), argument(0, position - 2)],
        ("scf.for", "scf.yield", _) => vec![owner.result(position), argument(0, position + 1)],
        ("scf.if", "scf.yield", _) => vec![owner.result(position)],
        ("scf.while", "scf.while" | "scf.yield", _) => vec![argument(0, position)],
        ("scf.while", _, 1..) => vec![owner.result(position - 1), argument(1, position - 1)],
        _ => owner.results(),
    }
}

/// The values that decide which of an op's regions run, and how often.
pub(crate) fn conditions(op: Op<'_>) -> Vec<Value<'_>> {
    match op.name() {
        "scf.for" => op.operands()[..3].to_vec(),
        "scf.while" => {
            op.body().and_then(|test| test.terminator()).iter().map(|end| end.operand(0)).collect()
        }
        _ => op.operands(),
    }
}
