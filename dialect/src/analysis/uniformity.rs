//! Which threads agree on each value, among those that compute it together.

use std::collections::HashMap;

use oven_bridge::ir::{Op, Value};
use oven_stock::arith::CmpIPredicate;
use oven_stock::{affine, arith, builtin, constant_integer, func, gpu, llvm, memref, scf};

use super::References;
use crate::Function;
use crate::ops::kinds::{Dimension, Scope};
use crate::ops::{
    self, Ballot, LaneId, Local, Probe, ReduceBy, Scan, ThreadId, WARP_LANES, WarpId,
    atomic_element, reduction_scope,
};

/// Ops of other dialects whose results depend only on their operands and the block.
const ALIKE_IN_ALL_THREADS: &[&str] = &[
    affine::Apply,
    gpu::BlockDim,
    gpu::BlockId,
    gpu::Func,
    gpu::GridDim,
    llvm::AddrSpaceCast,
    llvm::Bitcast,
    llvm::GEP,
    llvm::AddressOf,
    llvm::Constant,
    memref::Dim,
    memref::ExtractStridedMetadata,
];

/// Between which threads of a block something may differ.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Divergence {
    /// Between none.
    #[default]
    Uniform,
    /// Only between those of different warps.
    PerWarp,
    /// Between any.
    PerThread,
}

/// The uniformity of each value and branch of a module.
pub struct Uniformity<'a> {
    values: HashMap<Value<'a>, Divergence>,
    /// For each function, the block shape of all the kernels that reach it, if they fix the same.
    shapes: HashMap<Op<'a>, Option<[i32; 3]>>,
}

impl<'a> Uniformity<'a> {
    /// Reads a module. Threads certainly agree as far as this says.
    pub fn of(module: Op<'a>, references: &References<'a>) -> Self {
        let mut this = Self { values: HashMap::new(), shapes: HashMap::new() };
        for root in Function::all_in(module).filter(|function| function.is_public()) {
            for function in references.reachable([*root]) {
                let shape = this.shapes.entry(function).or_insert(root.block_shape());
                *shape = shape.filter(|&shape| Some(shape) == root.block_shape());
            }
        }
        let ops = module.descendants();
        let mut calls: HashMap<_, Vec<_>> = HashMap::new();
        for &call in ops.iter().filter(|op| op.is::<func::Call>()) {
            calls.entry(references.callee(call)).or_default().push(call);
        }

        // A call's results follow from its own arguments and from what the callee adds. Parameters
        // come second, so that one call's arguments do not spoil the results of another.
        let seeds = ops.iter().flat_map(|&op| this.seeds(op, references)).collect();
        this.propagate(seeds, |user, position| match user.name() {
            func::Return => {
                let callers = calls.get(&user.parent()).into_iter().flatten();
                callers.map(|call| call.result(position)).collect()
            }
            _ => influenced(user, position),
        });
        let exports = Function::all_in(module).filter(|f| f.is_public() && !f.is_marked_kernel());
        let open =
            exports.flat_map(|f| f.defined_values()).map(|value| (value, Divergence::PerThread));
        let seeds = std::mem::take(&mut this.values).into_iter().chain(open).collect();
        this.propagate(seeds, |user, position| {
            let body = references.callee(user).and_then(Op::body);
            let parameter = body.and_then(|body| body.arguments().get(position).copied());
            influenced(user, position).into_iter().chain(parameter).collect()
        });
        this
    }

    /// Which threads may disagree on the value.
    pub fn divergence(&self, value: Value<'a>) -> Divergence {
        self.values.get(&value).copied().unwrap_or_default()
    }

    /// The shape of every block that runs the op, if that is known.
    pub fn block_shape(&self, op: Op<'a>) -> Option<[i32; 3]> {
        *self.shapes.get(&*Function::around(op)?)?
    }

    /// Which threads may disagree on whether to run the op, once they are in its function.
    pub fn control(&self, op: Op<'a>) -> Divergence {
        op.ancestors().map(|outer| self.decision(outer)).max().unwrap_or_default()
    }

    /// Which threads may go different ways at an op that has regions.
    pub fn decision(&self, op: Op<'a>) -> Divergence {
        let is_structured = matches!(op.name(), scf::If | scf::For | scf::While);
        if !is_structured {
            return if is_opaque(op) { Divergence::PerThread } else { Divergence::default() };
        }
        conditions(op).into_iter().map(|value| self.divergence(value)).max().unwrap_or_default()
    }

    fn propagate(
        &mut self,
        mut pending: Vec<(Value<'a>, Divergence)>,
        targets: impl Fn(Op<'a>, usize) -> Vec<Value<'a>>,
    ) {
        while let Some((value, divergence)) = pending.pop() {
            if divergence <= self.divergence(value) {
                continue;
            }
            self.values.insert(value, divergence);
            for (user, position) in value.uses() {
                let passed = divergence.min(self.ceiling(user));
                pending.extend(targets(user, position).into_iter().map(|target| (target, passed)));
            }
        }
    }

    /// The values that an op makes differ, whatever its operands are.
    fn seeds(&self, op: Op<'a>, references: &References<'a>) -> Vec<(Value<'a>, Divergence)> {
        let is_known = match op.dialect() {
            "oven" => {
                !(op.is::<Local>() || op.is::<Scan>() || op.is::<Probe>())
                    && atomic_element(op).is_none()
                    && op.cast().and_then(ReduceBy::cluster).is_none()
            }
            _ if op.is::<func::Call>() => references.callee(op).and_then(Op::body).is_some(),
            "arith" | "math" | "vector" | "index" | "scf" | "ub" | "func" => true,
            _ => ALIKE_IN_ALL_THREADS.contains(&op.name()),
        };
        let is_per_warp =
            op.is::<WarpId>() || op.is::<Ballot>() || reduction_scope(op) == Some(Scope::Warp);
        let divergence = match op.cast::<ThreadId>() {
            Some(id) => self.of_position(id),
            None if op.is::<LaneId>() => Divergence::PerThread,
            None if !is_known || is_opaque(op) => Divergence::PerThread,
            None if is_per_warp => Divergence::PerWarp,
            None => return Vec::new(),
        };
        op.defined_values().into_iter().map(|value| (value, divergence)).collect()
    }

    fn of_position(&self, id: ThreadId<'a>) -> Divergence {
        let (Some(shape), dimension) = (self.block_shape(*id), id.dimension() as usize) else {
            return Divergence::PerThread;
        };
        match (shape[dimension], shape[..dimension].iter().product::<i32>() % WARP_LANES as i32) {
            (1, _) => Divergence::Uniform,
            (_, 0) => Divergence::PerWarp,
            _ => Divergence::PerThread,
        }
    }

    /// The most that an op's results can differ by.
    fn ceiling(&self, op: Op<'a>) -> Divergence {
        match reduction_scope(op) {
            Some(Scope::Block) => Divergence::Uniform,
            Some(Scope::Warp) => Divergence::PerWarp,
            None if op.is::<Ballot>() || self.only_tells_warps_apart(op) => Divergence::PerWarp,
            None => Divergence::PerThread,
        }
    }

    /// As `x // 32` and `x < 32` do, where each warp starts at a multiple of 32 in a row.
    fn only_tells_warps_apart(&self, op: Op<'a>) -> bool {
        let lanes = i64::from(WARP_LANES);
        let [x, number] = op.operands()[..] else { return false };
        let id = x.defined_by::<ThreadId>();
        let Some((id, number)) = id.zip(constant_integer(number)) else { return false };
        let is_coarse = match op.name() {
            arith::ShRSI | arith::ShRUI => number >= lanes.ilog2().into(),
            ops::FloorDivide | arith::DivSI | arith::DivUI => number > 0 && number % lanes == 0,
            arith::CmpI => {
                use CmpIPredicate::*;
                let predicate = op.cast().and_then(arith::CmpI::predicate);
                number % lanes == 0 && matches!(predicate, Some(Slt | Sge | Ult | Uge))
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
        scf::If | scf::For | scf::While | gpu::Module | builtin::Module => false,
        func::Func | gpu::Func => op.regions()[0].blocks().len() > 1,
        _ => op.body().is_some(),
    }
}

/// The values in the same function that an operand bears on.
pub fn influenced(user: Op<'_>, position: usize) -> Vec<Value<'_>> {
    let owner =
        if matches!(user.name(), scf::Yield | scf::Condition) { user.parent() } else { None };
    let owner = owner.unwrap_or(user);
    let argument = |region: usize, index: usize| {
        owner.regions()[region].entry().expect("a loop has its blocks").arguments()[index]
    };
    match (owner.name(), user.name(), position) {
        (scf::For, scf::For, 0 | 2) => [owner.results(), vec![argument(0, 0)]].concat(),
        (scf::For, scf::For, 3..) => vec![owner.result(position - 3), argument(0, position - 2)],
        (scf::For, scf::Yield, _) => vec![owner.result(position), argument(0, position + 1)],
        (scf::If, scf::Yield, _) => vec![owner.result(position)],
        (scf::While, scf::While | scf::Yield, _) => vec![argument(0, position)],
        (scf::While, _, 1..) => vec![owner.result(position - 1), argument(1, position - 1)],
        _ => owner.results(),
    }
}

/// The values that decide which of an op's regions run, and how often.
pub fn conditions(op: Op<'_>) -> Vec<Value<'_>> {
    match op.name() {
        scf::For => op.operands()[..3].to_vec(),
        scf::While => {
            op.body().and_then(|test| test.terminator()).iter().map(|end| end.operand(0)).collect()
        }
        _ => op.operands(),
    }
}
