//! Which helpers stay out of line: large ones that are called from many places. A kernel's code then
//! grows with its source, as on a GPU.

use std::collections::{HashMap, HashSet};

use oven_bridge::define::Constraint;
use oven_bridge::ir::{Op, Type, Value};
use oven_dialect::analysis::References;
use oven_dialect::ops::kinds::Memory;
use oven_dialect::ops::{Fence, LaneId, Local, Table, WarpId, atomic_element};
use oven_dialect::{ArrayType, Function};
use oven_stock::{cf, func, scf};

use super::outlining::weight;
use crate::common::addressing::Addressing;
use crate::common::flatten::MAX_OPS;
use crate::target::cpu::bounds::origins::allocation;
use crate::target::cpu::shapes::{is_free, is_position};
use crate::target::cpu::tiles::is_routine;

/// Marks a call that stays.
pub(crate) const OUT_OF_LINE: &str = "out_of_line";

/// A call spills every vector register, which is a small part of this weight.
const MIN_WEIGHT: usize = 100;
/// The weight that inlining one helper may add, beyond its first copy.
const MAX_GROWTH: usize = 1000;

/// The helpers of a kernel that stay out of line.
pub(crate) fn out_of_line<'a>(kernel: Op<'a>, references: &References<'a>) -> HashSet<Op<'a>> {
    let reachable = references.reachable([kernel]);
    let sizes: HashMap<_, _> =
        reachable[1..].iter().map(|&it| (it, it.descendants().len())).collect();
    let (calls, size) =
        (references.uses_in(kernel).iter(), |_, callee| sizes.get(&callee).copied());
    // The inliner refuses such a kernel, and one that recurses.
    if references.inlined_weight(calls.map(|it| it.0), &size, &mut HashMap::new()) > MAX_OPS {
        return HashSet::new();
    }
    let mut plan = Plan {
        references,
        callers: HashMap::new(),
        copies: HashMap::from([(kernel, 1)]),
        weights: HashMap::new(),
    };
    for &caller in &reachable {
        let calls = references.uses_in(caller).iter().filter(|(user, _)| user.is::<func::Call>());
        calls.for_each(|&(_, callee)| plan.callers.entry(callee).or_default().push(caller));
    }
    reachable.into_iter().filter(|&helper| plan.stays(helper)).collect()
}

/// Whether a call of such a helper may stay. The bounds of a slice are tested where it is indexed,
/// and a local array lives in registers only within one function.
pub(crate) fn may_stay(call: Op<'_>) -> bool {
    let is_whole = |array: Value<'_>| match array.as_argument() {
        Some((block, _)) => block.parent().and_then(Function::of).is_some(),
        None => allocation(array).is_some_and(|op| !op.is::<Local>()),
    };
    !is_routine(call)
        && call.operands().into_iter().filter(|it| ArrayType::of(it.ty()).is_some()).all(is_whole)
}

struct Plan<'r, 'a> {
    references: &'r References<'a>,
    /// Once for each call.
    callers: HashMap<Op<'a>, Vec<Op<'a>>>,
    copies: HashMap<Op<'a>, usize>,
    weights: HashMap<Op<'a>, Option<usize>>,
}

impl<'a> Plan<'_, 'a> {
    fn stays(&mut self, helper: Op<'a>) -> bool {
        let others = self.copies(helper).saturating_sub(1);
        let is_large = |weight: usize| weight >= MIN_WEIGHT && weight * others > MAX_GROWTH;
        others > 0
            && Function::of(helper).is_some_and(has_plain_signature)
            && self.weight(helper).is_some_and(is_large)
    }

    /// How many there would be if all helpers were inlined.
    fn copies(&mut self, helper: Op<'a>) -> usize {
        if let Some(&copies) = self.copies.get(&helper) {
            return copies;
        }
        self.copies.insert(helper, 0);
        let callers = self.callers.remove(&helper).unwrap_or_default();
        let copies = callers.into_iter().map(|caller| self.copies(caller)).sum();
        self.copies.insert(helper, copies);
        copies
    }

    /// With the helpers that are inlined into it. It has none if it must be in the kernel's function.
    fn weight(&mut self, helper: Op<'a>) -> Option<usize> {
        if let Some(&weight) = self.weights.get(&helper) {
            return weight;
        }
        self.weights.insert(helper, None);
        let of_op = |op: Op<'a>| match op.is::<func::Call>() {
            true => {
                let callee = self.references.callee(op)?;
                if self.stays(callee) { Some(weight(op)) } else { self.weight(callee) }
            }
            false => runs_anywhere(op).then(|| weight(op)),
        };
        let weight = helper.body().and_then(|_| helper.descendants().into_iter().map(of_op).sum());
        self.weights.insert(helper, weight);
        weight
    }
}

/// Whether the op needs nothing that is settled for a kernel as a whole, such as its barriers, its
/// arrays or the size of its gangs.
fn runs_anywhere(op: Op<'_>) -> bool {
    is_free(op)
        || is_position(op) && !op.is::<LaneId>() && !op.is::<WarpId>()
        || Addressing::of(op).is_some()
        || atomic_element(op).is_some()
        || op.is::<Table>()
        || op.is::<Fence>()
        || matches!(op.name(), func::Return | scf::For | scf::While | scf::Condition | cf::Assert)
}

fn has_plain_signature(helper: Function<'_>) -> bool {
    // `halves.rs` says why a narrow float must not be passed.
    let is_number = |ty: Type<'_>| {
        let ty = ty.scalar();
        ty.is_index()
            || ty.integer_bits().is_some_and(|bits| bits <= 64)
            || ty.float_format().is_some_and(|format| format.bits() >= 32)
    };
    helper.argument_types().into_iter().all(|ty| is_number(ty) || Memory::accepts(ty))
        && helper.result_types().into_iter().all(is_number)
}
