//! Tests once before a loop the accesses that every round makes at evenly spaced places.
//!
//! If the first round's or the last one's is outside, some round would certainly fault.

use std::collections::{HashMap, HashSet};

use oven_bridge::Failed;
use oven_bridge::ir::{Builder, Op, Value};
use oven_dialect::ops::{Exit, Print};
use oven_stock::{Stock, arith, cf, scf};

use super::checks::Sweep;
use super::{Bound, Bounds};
use crate::common::ranges::increment;
use crate::common::storage::offset_as;
use crate::target::cpu::calls::helpers::OUT_OF_LINE;
use crate::target::cpu::control::ops_of;
use crate::target::cpu::gang::{Gang, Lanes, MaskedBuilder};
use crate::target::cpu::shapes::{
    Shapes, arguments, is_elementwise, is_position, keeps_low_bits, passed_on,
};

/// The bounds that are tested before one `scf.for`.
#[derive(Clone)]
pub(crate) struct Hoisted<'a> {
    pub(crate) bounds: Vec<Bound<'a>>,
    /// The ops of its body that those are computed with, in order.
    slice: Vec<Op<'a>>,
    /// The carried values among their operands, each with what the next round gets for it.
    stepped: Vec<[Value<'a>; 2]>,
}

/// Takes the bounds that can be tested before their loops.
pub(crate) fn hoist<'a>(
    ops: &[Op<'a>],
    bounds: &mut Bounds<'a>,
    shapes: &Shapes<'a>,
) -> HashMap<Op<'a>, Hoisted<'a>> {
    // A round of these may be the last, or show the user something before a later one faults.
    let stoppers = ops.iter().filter(|op| {
        op.is::<Exit>()
            || op.is::<Print>()
            || op.is::<cf::Assert>()
            || op.attribute(OUT_OF_LINE).is_some()
    });
    let eventful: HashSet<_> = stoppers.flat_map(|op| op.ancestors()).collect();
    let loops = ops.iter().copied().filter(|&op| {
        op.is::<scf::For>()
            && op.operand(0).ty().integer_bits().is_none_or(|bits| bits <= 64)
            && !shapes.diverges(op)
            && !eventful.contains(&op)
    });
    loops.filter_map(|op| Some((op, hoist_from(op, bounds, shapes)?))).collect()
}

fn hoist_from<'a>(
    looped: Op<'a>,
    all: &mut Bounds<'a>,
    shapes: &Shapes<'a>,
) -> Option<Hoisted<'a>> {
    let (body, degrees, mut bounds) = (ops_of(looped, 0), Degrees::of(looped), Vec::new());
    let can_move = |bound: &mut Bound<'a>| {
        bound.stride(shapes).is_some()
            && bound.index.ty().integer_bits().is_some_and(|bits| matches!(bits, 32 | 64))
            && degrees.get(bound.index).is_some()
            && bound.values().skip(1).all(|value| degrees.get(value) == Some(0))
    };
    for op in &body {
        bounds.extend(all.get_mut(op).into_iter().flat_map(|own| own.extract_if(.., can_move)));
    }
    let (state, next) = (arguments(looped, 0), passed_on(looped, 0));
    let mut pending: Vec<_> = bounds.iter().flat_map(|bound| bound.values()).collect();
    let mut needed = HashSet::new();
    while let Some(value) = pending.pop() {
        if degrees.is_inside(value) && needed.insert(value) {
            let carried = state[1..].iter().position(|&it| it == value);
            pending.extend(carried.map(|position| next[position]));
            pending.extend(value.defining_op().into_iter().flat_map(Op::operands));
        }
    }
    let is_needed = |op: &Op<'a>| op.results().iter().any(|result| needed.contains(result));
    let slice = body.into_iter().filter(is_needed).collect();
    let pairs = state[1..].iter().zip(next).map(|(&carried, next)| [carried, next]);
    let stepped = pairs.filter(|[carried, _]| needed.contains(carried)).collect();
    (!bounds.is_empty()).then_some(Hoisted { bounds, slice, stepped })
}

/// For the values of a loop's body: 0 if each round has the same, and 1 if each adds the same.
struct Degrees<'a> {
    looped: Op<'a>,
    known: HashMap<Value<'a>, u32>,
}

impl<'a> Degrees<'a> {
    fn of(looped: Op<'a>) -> Self {
        let (state, body) = (arguments(looped, 0), ops_of(looped, 0));
        let mut this = Self { looped, known: HashMap::from([(state[0], 1)]) };
        // The first pass finds which increments are the same in each round.
        this.follow(&body);
        for (position, &carried) in state[1..].iter().enumerate() {
            if increment(looped, position).is_some_and(|step| this.get(step) == Some(0)) {
                this.known.insert(carried, 1);
            }
        }
        this.follow(&body);
        this
    }

    fn is_inside(&self, value: Value<'a>) -> bool {
        let block = value.as_argument().map(|(block, _)| block);
        block.or_else(|| value.defining_op()?.block()) == self.looped.body()
    }

    fn get(&self, value: Value<'a>) -> Option<u32> {
        if self.is_inside(value) { self.known.get(&value).copied() } else { Some(0) }
    }

    fn follow(&mut self, body: &[Op<'a>]) {
        for &op in body.iter().filter(|op| op.result_count() == 1) {
            self.known.extend(self.computed(op).map(|degree| (op.result(0), degree)));
        }
    }

    fn computed(&self, op: Op<'a>) -> Option<u32> {
        if !is_position(op) && !is_elementwise(op) {
            return None;
        }
        let degrees =
            op.operands().into_iter().map(|it| self.get(it)).collect::<Option<Vec<_>>>()?;
        // Only the counter is sure not to wrap before it is widened.
        let is_unsigned = self.looped.cast().is_some_and(scf::For::unsigned_cmp);
        let widening = if is_unsigned { arith::ExtUI } else { arith::ExtSI };
        match (op.name(), &degrees[..]) {
            _ if !degrees.contains(&1) => Some(0),
            _ if keeps_low_bits(op) => Some(1),
            (arith::AddI | arith::SubI, _)
            | (arith::MulI, [0, 1] | [1, 0])
            | (arith::ShLI, [1, 0]) => Some(1),
            (name, _) if name == widening && op.operand(0) == arguments(self.looped, 0)[0] => {
                Some(1)
            }
            _ => None,
        }
    }
}

impl<'a> Gang<'a> {
    /// Tests what has been hoisted from a loop that makes at least one round, which takes `first`.
    pub(crate) fn check_before_loop(
        &mut self,
        at: MaskedBuilder<'a>,
        looped: Op<'a>,
        Hoisted { bounds, slice, stepped }: &Hoisted<'a>,
        first: &[Value<'a>],
    ) -> Result<(), Failed> {
        let (b, state) = (at.b, arguments(looped, 0));
        let [start, end, step] = [0, 1, 2].map(|at| self.scalar(looped.operand(at)).value);
        let span = b.subi(end, start);
        let span = b.subi(span, b.integer(span.ty(), 1));
        let later_rounds = unsigned_long(b, b.divui(span, step));

        self.bind(&state, first);
        slice.iter().try_for_each(|&op| self.compute(at, op))?;
        let firsts: Vec<_> = bounds.iter().map(|bound| self.scalar(bound.index).value).collect();
        let second: Vec<_> = stepped.iter().map(|&[it, next]| (it, self.parts(next))).collect();
        self.values.extend(second);
        self.values.insert(state[0], vec![Lanes::uniform(b.addi(start, step))]);
        slice.iter().try_for_each(|&op| self.compute(at, op))?;

        let test = |(bound, index): (&Bound<'a>, _)| {
            let step = b.subi(self.scalar(bound.index).value, index);
            let sweep = Sweep { step: offset_as(b, step, 64), later_rounds };
            self.test_ends(at, bound, index, Some(sweep))
        };
        self.require(at, &bounds.iter().zip(firsts).map(test).collect::<Vec<_>>());
        Ok(())
    }
}

fn unsigned_long<'a>(b: Builder<'a>, number: Value<'a>) -> Value<'a> {
    let name = if number.ty().is_index() { arith::IndexCastUI } else { arith::ExtUI };
    b.cast(name, number, b.context().integer_type(64))
}
