//! What a kernel does with the memory of each argument, and whether a launch gives that memory twice.

use oven_bridge::ir::{Builder, Op, Value};
use oven_dialect::analysis::is_loop;
use oven_dialect::ops::kinds::Order;
use oven_dialect::ops::{Advance, Fence, Print, Probe, atomic_element, atomic_order, scalar_bytes};
use oven_dialect::{ArrayType, Space};
use oven_stock::arith::CmpIPredicate::{Ne, Ule};
use oven_stock::{Stock, func, llvm};

use super::accesses;
use crate::target::cpu::bounds::origins::{allocation, source};
use crate::target::cpu::shapes::is_pure;

/// Whether the op may do something that its operands and its results do not show.
fn is_opaque(op: Op<'_>) -> bool {
    let takes_pointer = || op.operands().iter().any(|it| it.ty().address_space().is_some());
    let is_foreign = !matches!(op.dialect(), "oven" | "scf")
        && (matches!(op.name(), func::Call | llvm::Call | llvm::InlineAsm | llvm::Fence)
            || takes_pointer());
    is_foreign && !is_pure(op) || op.is::<Print>() || op.is::<Probe>()
}

/// Whether a thread may be held back while others go on. It may not if it could hold a lock or raise a
/// flag that one of them spins on, or if its lines would be printed in another order.
pub(crate) fn may_reorder_threads(ops: &[Op<'_>]) -> bool {
    // After a fence, a plain load sees another thread's write too.
    let watches = |op: Op<'_>| {
        atomic_element(op).is_some() && op.results().into_iter().any(Value::is_used)
            || op.is::<Fence>()
    };
    let may_spin = |op: Op<'_>| watches(op) && op.ancestors().any(is_loop);
    !ops.iter().any(|&op| is_opaque(op) || may_spin(op))
}

/// The pointer or array that this one is first computed from.
pub(crate) fn root(memory: Value<'_>) -> Value<'_> {
    std::iter::successors(Some(memory), |&it| source(it)).last().unwrap_or(memory)
}

/// Whether it is shared or local memory, or a table.
pub(crate) fn is_near(memory: Value<'_>) -> bool {
    ArrayType::of(memory.ty()).is_some()
        || memory.ty().address_space() == Some(Space::Shared.address_space())
        || allocation(root(memory)).is_some()
}

/// Whether the pointer is a parameter that has only been moved by whole elements of this size.
pub(crate) fn moves_by_elements(pointer: Value<'_>, bytes: u32) -> bool {
    std::iter::successors(Some(pointer), |&it| source(it)).filter_map(Value::defining_op).all(
        |op| {
            op.cast()
                .is_some_and(|op: Advance<'_>| scalar_bytes(op.element()).is_multiple_of(bytes))
        },
    )
}

/// The memory that a launch gives for one argument. The start and the bytes are `i64`.
pub(crate) struct Extent<'a> {
    pub(crate) start: Value<'a>,
    pub(crate) bytes: Value<'a>,
    /// Whether it is known, and overlaps no other that the kernel accesses.
    pub(crate) is_apart: Value<'a>,
}

pub(crate) struct Arguments<'a> {
    /// The words that the kernel's entry is given.
    words: Value<'a>,
    /// The accesses through each parameter. There are none unless these are all that the kernel does
    /// with memory outside its block, and no other thread can tell when they are made.
    pub(crate) accesses: Vec<Vec<Op<'a>>>,
}

impl<'a> Arguments<'a> {
    pub(crate) fn of(parameters: &[Value<'a>], ops: &[Op<'a>], words: Value<'a>) -> Self {
        let orders = |&op: &Op<'a>| {
            op.is::<Fence>() || atomic_element(op).is_some() && atomic_order(op) != Order::Relaxed
        };
        let mut accesses = vec![Vec::new(); parameters.len()];
        let is_traced = |&op: &Op<'a>| match accesses::of_value(op) {
            Some((_, base, _)) if !is_near(base) => {
                let position = parameters.iter().position(|&it| it == root(base));
                position.map(|position| accesses[position].push(op)).is_some()
            }
            _ => true,
        };
        let is_whole =
            may_reorder_threads(ops) && !ops.iter().any(orders) && ops.iter().all(is_traced);
        Self { words, accesses: if is_whole { accesses } else { Vec::new() } }
    }

    pub(crate) fn extent(&self, b: Builder<'a>, position: usize) -> Extent<'a> {
        let span = |position: usize| {
            [0, 1].map(|half| {
                let offset = 8 * (self.accesses.len() + 2 * position + half);
                let word = b.byte_offset(self.words, b.i32(offset as i32));
                b.llvm_load(word, b.context().integer_type(64), 8)
            })
        };
        let own @ [start, bytes] = span(position);
        let is_before =
            |[start, bytes]: [_; 2], [next, _]: [_; 2]| b.cmpi(Ule, b.addi(start, bytes), next);
        let others =
            (0..self.accesses.len()).filter(|&it| it != position && !self.accesses[it].is_empty());
        // A raw address is given the whole address space.
        let is_apart = others.map(span).fold(b.cmpi(Ne, bytes, b.i64(i64::MAX)), |all, other| {
            b.andi(all, b.ori(is_before(own, other), is_before(other, own)))
        });
        Extent { start, bytes, is_apart }
    }
}
