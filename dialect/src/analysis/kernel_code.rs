//! A kernel with the functions that it calls: where its threads converge, diverge and write.

use std::collections::{HashMap, HashSet};

use oven_bridge::ir::{Op, Value};
use oven_stock::func;

use super::{Divergence, References, Uniformity, influenced};
use crate::ops::kinds::Scope;
use crate::ops::{
    Address, AtomicLoad, CopyAsync, Load, Store, VStore, atomic_element, convergence_scope,
    is_partial, needs_whole_block,
};
use crate::{ArrayType, Function, Space};

/// The threads that converge at a barrier, or at a warp or block operation. Operations on tiles are left
/// out, since `oven-expand-tiles` refuses any that a thread might skip.
pub fn barrier_scope(op: Op<'_>) -> Option<Scope> {
    let binds_all = |_: &Scope| !needs_whole_block(op) && !is_partial(op);
    (op.dialect() == "oven").then(|| convergence_scope(op).filter(binds_all))?
}

/// The ops that a kernel may run.
pub struct KernelCode<'r, 'a> {
    pub(super) references: &'r References<'a>,
    ops: Vec<Op<'a>>,
    /// The calls of each function.
    calls: HashMap<Op<'a>, Vec<Op<'a>>>,
}

impl<'r, 'a> KernelCode<'r, 'a> {
    /// Reads a kernel and its callees.
    pub fn of(kernel: Function<'a>, references: &'r References<'a>) -> Self {
        let functions = references.reachable([*kernel]);
        let mut calls: HashMap<_, Vec<_>> = HashMap::new();
        for &(user, callee) in functions.iter().flat_map(|&function| references.uses_in(function)) {
            calls.entry(callee).or_default().extend((user.is::<func::Call>()).then_some(user));
        }
        Self { references, ops: functions.into_iter().flat_map(Op::descendants).collect(), calls }
    }

    /// The ops that satisfy `test`, and the branches, loops, functions and calls that may run one.
    pub fn holders(&self, test: impl Fn(Op<'a>) -> bool) -> HashSet<Op<'a>> {
        let mut pending: Vec<_> = self.ops.iter().copied().filter(|&op| test(op)).collect();
        let mut found = HashSet::new();
        while let Some(op) = pending.pop() {
            match Function::of(op) {
                _ if !found.insert(op) => {}
                Some(_) => pending.extend(self.calls.get(&op).into_iter().flatten()),
                None => pending.extend(op.parent()),
            }
        }
        found
    }

    /// The branches and loops at which threads that must converge inside may go different ways.
    /// `uniformity` is called only if there is a branch or a loop to ask about.
    pub fn splits<'d>(
        &self,
        scope: Scope,
        uniformity: impl Fn() -> &'d Uniformity<'a>,
    ) -> HashSet<Op<'a>>
    where
        'a: 'd,
    {
        let harmless =
            if scope == Scope::Block { Divergence::Uniform } else { Divergence::PerWarp };
        let mut holders = self.holders(|op| barrier_scope(op) == Some(scope));
        holders.retain(|&op| op.dialect() == "scf" && uniformity().decision(op) > harmless);
        holders
    }

    /// The ops that certainly write to shared or global memory.
    pub fn visible_writes(&self) -> HashSet<Op<'a>> {
        let is_local =
            |x: Value<'a>| ArrayType::of(x.ty()).is_some_and(|it| it.space == Space::Private);
        let addresses = self.ops.iter().filter(|op| op.is::<Address>() && is_local(op.operand(0)));
        let may_be_local = closure(addresses.map(|op| op.result(0)).collect(), |pointer| {
            let receivers = pointer.uses().into_iter().flat_map(|(op, at)| self.receivers(op, at));
            receivers.filter(|x| x.ty().address_space().is_some()).collect()
        });
        let target = |op: Op<'a>| match op.dialect() {
            "oven" if op.is::<Store>() || op.is::<VStore>() => Some(op.operand(1)),
            "oven" if op.is::<AtomicLoad>() => None,
            "oven" if op.is::<CopyAsync>() || atomic_element(op).is_some() => Some(op.operand(0)),
            _ => None,
        };
        let is_visible = |x: Value<'a>| !is_local(x) && !may_be_local.contains(&x);
        self.ops.iter().copied().filter(|&op| target(op).is_some_and(is_visible)).collect()
    }

    /// The values, and all that they are computed from other than through memory.
    pub fn backward_slice(&self, values: Vec<Value<'a>>) -> HashSet<Value<'a>> {
        let mut sources: HashMap<_, Vec<_>> = HashMap::new();
        for &op in self.ops.iter().filter(|op| !op.is::<Load>()) {
            for (position, operand) in op.operands().into_iter().enumerate() {
                for receiver in self.receivers(op, position) {
                    sources.entry(receiver).or_default().push(operand);
                }
            }
        }
        closure(values, |value| sources.remove(&value).unwrap_or_default())
    }

    /// The values that an operand bears on, across calls too.
    fn receivers(&self, user: Op<'a>, position: usize) -> Vec<Value<'a>> {
        match user.name() {
            func::Return => {
                let calls = user.parent().and_then(|function| self.calls.get(&function));
                calls.into_iter().flatten().map(|call| call.result(position)).collect()
            }
            func::Call => match self.references.callee(user).and_then(Op::body) {
                Some(body) => vec![body.arguments()[position]],
                None => user.results(),
            },
            _ => influenced(user, position),
        }
    }
}

fn closure<'a>(
    mut pending: Vec<Value<'a>>,
    mut next: impl FnMut(Value<'a>) -> Vec<Value<'a>>,
) -> HashSet<Value<'a>> {
    let mut found = HashSet::new();
    while let Some(value) = pending.pop() {
        if found.insert(value) {
            pending.extend(next(value));
        }
    }
    found
}
