//! Which loops only a change of memory can end, and which reads decide that.

use std::collections::{HashMap, HashSet};

use oven_bridge::ir::{Op, Type, Value};
use oven_stock::{arith, constant_integer, func, llvm, scf};

use super::SharedArray;
use super::uniformity::{conditions, influenced};
use crate::ops::{
    Address, Advance, AtomicLoad, Exit, Load, Local, Slice, Smem, Store, Table, VLoad, VStore,
    atomic_element,
};

/// What a read means to the polling loops around it.
#[derive(Clone, Copy, Default)]
pub struct Poll {
    /// A bit for the depth of each loop whose end it bears on.
    pub decides: u32,
    /// Whether one of those writes nothing that bears on its end, so that it waits for other threads.
    pub is_wait: bool,
}

/// The polling loops of a function without calls: those whose end depends on no counter.
#[derive(Default)]
pub struct Waits<'a> {
    /// Each, with the number of `scf.while` around it.
    pub loops: HashMap<Op<'a>, u32>,
    /// The reads that bear on their ends.
    pub reads: HashMap<Op<'a>, Poll>,
}

impl<'a> Waits<'a> {
    /// Reads a function.
    pub fn of(function: Op<'a>) -> Self {
        let (mut this, is_while) = (Self::default(), |op: &Op<'_>| op.is::<scf::While>());
        for looped in function.descendants().into_iter().filter(is_while) {
            let (depth, causes) =
                (looped.ancestors().filter(is_while).count() as u32, Causes::of(looped));
            if depth >= u32::BITS || causes.hold_progress(looped) {
                continue;
            }
            this.loops.insert(looped, depth);
            for &read in &causes.reads {
                let poll = this.reads.entry(read).or_default();
                poll.decides |= 1 << depth;
                poll.is_wait |= !causes.has_writes;
            }
        }
        this
    }
}

/// All within a loop that bears on its end, through values, branches or memory.
#[derive(Default)]
struct Causes<'a> {
    /// For each value of the loop, those that bear on it directly.
    sources: HashMap<Value<'a>, Vec<Value<'a>>>,
    values: HashSet<Value<'a>>,
    reads: Vec<Op<'a>>,
    has_writes: bool,
    /// Whether there is a call, which may give anything.
    has_calls: bool,
}

impl<'a> Causes<'a> {
    fn of(looped: Op<'a>) -> Self {
        let (ops, mut this) = (looped.descendants(), Self::default());
        for &op in &ops {
            for (position, operand) in op.operands().into_iter().enumerate() {
                for target in influenced(op, position) {
                    this.sources.entry(target).or_default().push(operand);
                }
            }
        }
        let guards =
            |op: Op<'a>| op.ancestors().take_while(move |&it| it != looped).flat_map(conditions);
        let exits = ops.iter().copied().filter(|op| op.is::<Exit>());
        let mut pending: Vec<_> = exits.flat_map(guards).chain(conditions(looped)).collect();
        let targets: HashMap<_, _> =
            ops.iter().filter_map(|&op| Some((op, Target::of(op)?))).collect();
        let mut writes: Vec<_> = targets.iter().filter(|(op, _)| is_write(**op)).collect();

        while let Some(value) = pending.pop() {
            if !this.values.insert(value) {
                continue;
            }
            let Some(sources) = this.sources.get(&value) else { continue };
            pending.extend(sources);
            let Some(op) = value.defining_op() else { continue };
            this.has_calls |= matches!(
                op.name(),
                func::Call | func::CallIndirect | llvm::Call | llvm::CallIntrinsic
            );
            let Some(read) = targets.get(&op) else { continue };
            this.reads.push(op);
            for (&write, _) in writes.extract_if(.., |(_, written)| written.may_overlap(read)) {
                this.has_writes = true;
                pending.extend(write.operands().into_iter().chain(guards(write)));
            }
        }
        this
    }

    fn hold_progress(&self, looped: Op<'a>) -> bool {
        let carried = looped.body().map(|test| test.arguments()).unwrap_or_default();
        self.has_calls || carried.iter().any(|&it| self.values.contains(&it) && self.advances(it))
    }

    /// Whether the value is computed from its own of an earlier round. What is only chosen, or goes
    /// through a bool, can take too few values to count.
    fn advances(&self, carried: Value<'a>) -> bool {
        let (mut seen, mut pending) = (HashSet::new(), vec![(carried, false)]);
        while let Some((value, is_computed)) = pending.pop() {
            if value.ty().integer_bits() == Some(1) || !seen.insert((value, is_computed)) {
                continue;
            }
            let computes = |op: Op<'_>| op.dialect() != "scf" && !op.is::<arith::Select>();
            let is_computed = is_computed || value.defining_op().is_some_and(computes);
            let sources = self.sources.get(&value).into_iter().flatten();
            pending.extend(sources.map(|&source| (source, is_computed)));
        }
        seen.contains(&(carried, true))
    }
}

fn is_write(access: Op<'_>) -> bool {
    !(access.is::<Load>() || access.is::<VLoad>() || access.is::<AtomicLoad>())
}

/// An argument or an array. Different arguments are taken not to overlap.
#[derive(PartialEq)]
enum Allocation<'a> {
    Shared(Option<SharedArray<'a>>),
    Other(Value<'a>),
}

impl<'a> Allocation<'a> {
    fn behind(mut base: Value<'a>) -> Option<Self> {
        while let Some(op) = base.defining_op() {
            if let Some(smem) = op.cast::<Smem>() {
                return Some(Self::Shared(SharedArray::of(smem)));
            } else if op.is::<Local>() || op.is::<Table>() {
                return Some(Self::Other(base));
            }
            let is_derived = op.is::<Advance>()
                || op.is::<Slice>()
                || op.is::<Address>()
                || op.is::<llvm::AddrSpaceCast>();
            base = is_derived.then(|| op.operand(0))?;
        }
        let owner = base.as_argument()?.0.terminator()?.parent()?;
        (owner.dialect() != "scf").then_some(Self::Other(base))
    }
}

/// The memory of an access, as far as that is plain.
struct Target<'a> {
    allocation: Option<Allocation<'a>>,
    /// Its base and its type, if it is a scalar.
    elements: Option<(Value<'a>, Type<'a>)>,
    offsets: Vec<Option<i64>>,
}

impl<'a> Target<'a> {
    fn of(op: Op<'a>) -> Option<Self> {
        let operands = op.operands();
        let (ty, address) = match atomic_element(op) {
            Some(element) => (element, &operands[..2]),
            None if op.is::<Store>() || op.is::<VStore>() => (operands[0].ty(), &operands[1..]),
            None if op.is::<Load>() || op.is::<VLoad>() => (op.result(0).ty(), &operands[..]),
            None => return None,
        };
        Some(Self {
            allocation: Allocation::behind(address[0]),
            elements: ty.lanes().is_none().then_some((address[0], ty)),
            offsets: address[1..].iter().copied().map(constant_integer).collect(),
        })
    }

    fn may_overlap(&self, other: &Self) -> bool {
        fn differ<T: PartialEq>((a, b): (&Option<T>, &Option<T>)) -> bool {
            a.is_some() && b.is_some() && a != b
        }
        let are_other_elements = self.elements.is_some()
            && self.elements == other.elements
            && self.offsets.len() == other.offsets.len()
            && self.offsets.iter().zip(&other.offsets).any(differ);
        !(differ((&self.allocation, &other.allocation)) || are_other_elements)
    }
}
