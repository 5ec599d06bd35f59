//! The least and the greatest value of each integer of a kernel, read as signed.
//!
//! LLVM would drop most of the tests that these settle, but only after spending its time on them.

use std::collections::HashMap;

use oven_abi::limits::MAX_BLOCK_THREADS;
use oven_bridge::ir::{Op, Value};
use oven_dialect::Function;
use oven_dialect::ops::{BlockSize, LaneId, ThreadId, WARP_LANES, WarpId};
use oven_stock::arith::CmpIPredicate;
use oven_stock::{arith, constant_integer, scf};

type Range = [i128; 2];

const MAX: i128 = i128::MAX;

pub(crate) struct Ranges<'a> {
    known: HashMap<Value<'a>, Range>,
    block: Option<[i32; 3]>,
}

fn of_type(value: Value<'_>) -> Range {
    let half = 1 << (value.ty().integer_bits().unwrap_or(64).clamp(1, 64) - 1);
    [-half, half - 1]
}

/// The range of a function that is monotonic in each operand.
fn corners(x: Range, y: Range, function: impl Fn(i128, i128) -> i128) -> Range {
    let all = [(0, 0), (0, 1), (1, 0), (1, 1)].map(|(i, j)| function(x[i], y[j]));
    all.into_iter().fold([i128::MAX, i128::MIN], |[least, most], it| [least.min(it), most.max(it)])
}

/// What each round adds to the carried value at this position, if that is all that it does to it.
pub(crate) fn increment(looped: Op<'_>, position: usize) -> Option<Value<'_>> {
    let body = looped.body()?;
    let (carried, next) = (body.arguments()[position + 1], body.terminator()?.operand(position));
    let sum = next.defined_by::<arith::AddI>()?;
    (0..2).find(|&side| sum.operand(side) == carried).map(|side| sum.operand(1 - side))
}

impl<'a> Ranges<'a> {
    pub(crate) fn of(kernel: Function<'a>) -> Self {
        Self::knowing(kernel, HashMap::new())
    }

    /// The same, given the ranges of some values.
    pub(crate) fn knowing(kernel: Function<'a>, known: HashMap<Value<'a>, Range>) -> Self {
        let mut this = Self { known, block: kernel.block_shape() };
        for op in kernel.descendants() {
            if op.is::<scf::For>() {
                this.count(op);
            } else if op.result_count() == 1
                && op.result(0).ty().integer_bits().is_some_and(|bits| (2..=64).contains(&bits))
                && let Some(range) = this.computed(op)
            {
                this.learn(op.result(0), range);
            }
        }
        this
    }

    /// Whether the index is from 0 up to but without `count` wherever the op is reached.
    pub(crate) fn is_below(&self, index: Value<'a>, count: i64, at: Op<'a>) -> bool {
        let is_inside = |[least, most]: Range| least >= 0 && most < count.into();
        let guards = [at].into_iter().chain(at.ancestors()).filter_map(|inner| {
            let branch = inner.parent().filter(|outer| outer.is::<scf::If>())?;
            (inner.block() == branch.body()).then(|| branch.operand(0).defined_by())?
        });
        let range = self.get(index);
        is_inside(range) || is_inside(guards.fold(range, |it, test| self.guarded(index, it, test)))
    }

    fn guarded(&self, index: Value<'a>, [least, most]: Range, test: arith::CmpI<'a>) -> Range {
        let [low, high] = self.get(test.rhs());
        match test.predicate().filter(|_| test.lhs() == index) {
            Some(CmpIPredicate::Slt) => [least, most.min(high - 1)],
            Some(CmpIPredicate::Ult) if least >= 0 && low >= 0 => [least, most.min(high - 1)],
            Some(CmpIPredicate::Sle) => [least, most.min(high)],
            Some(CmpIPredicate::Sgt) => [least.max(low + 1), most],
            Some(CmpIPredicate::Sge) => [least.max(low), most],
            _ => [least, most],
        }
    }

    pub(crate) fn get(&self, value: Value<'a>) -> Range {
        let constant = || constant_integer(value).map(|number| [number.into(); 2]);
        self.known.get(&value).copied().or_else(constant).unwrap_or_else(|| of_type(value))
    }

    /// A range that the type cannot hold has wrapped, and says nothing.
    pub(crate) fn learn(&mut self, value: Value<'a>, range: Range) {
        let [least, most] = of_type(value);
        if least <= range[0] && range[0] <= range[1] && range[1] <= most {
            self.known.insert(value, range);
        }
    }

    /// The counter of a loop, and the values that it steps by constants.
    fn count(&mut self, looped: Op<'a>) {
        let ([start, end, step], state) =
            ([0, 1, 2].map(|at| self.get(looped.operand(at))), looped.defined_values());
        if start[0] < 0 || step[0] <= 0 || end[1] + step[1] - 1 > of_type(state[0])[1] {
            return;
        }
        if looped.cast().is_some_and(scf::For::unsigned_cmp) && end[0] < 0 {
            return;
        }
        let later_rounds = (end[1] - 1 - start[0]).max(0) / step[0];
        self.learn(state[0], [start[0], (end[1] - 1).min(start[1] + later_rounds * step[1])]);
        for (position, &carried) in state[1..=looped.result_count()].iter().enumerate() {
            if let Some(increment) = increment(looped, position).and_then(constant_integer) {
                let moves = [0, later_rounds * i128::from(increment)];
                let first = self.get(looped.operand(3 + position));
                self.learn(carried, corners(first, moves, i128::saturating_add));
            }
        }
    }

    fn position(&self, op: Op<'a>) -> Option<Range> {
        let (lanes, most) = (i128::from(WARP_LANES), i128::from(MAX_BLOCK_THREADS));
        let size = |axis: usize| self.block.map_or([1, most], |shape| [shape[axis].into(); 2]);
        let threads = || (0..3).map(|axis| size(axis)[1]).product::<i128>().min(most);
        (op.cast::<ThreadId>().map(|id| [0, size(id.dimension() as usize)[1] - 1]))
            .or_else(|| op.cast::<BlockSize>().map(|it| size(it.dimension() as usize)))
            .or_else(|| op.is::<LaneId>().then_some([0, lanes - 1]))
            .or_else(|| op.is::<WarpId>().then(|| [0, (threads() - 1) / lanes]))
    }

    fn computed(&self, op: Op<'a>) -> Option<Range> {
        if op.dialect() != "arith" {
            return self.position(op);
        }
        let operands: Vec<_> = op.operands().into_iter().map(|it| self.get(it)).collect();
        let width = op.result(0).ty().integer_bits()?.into();
        Some(match (op.name(), &operands[..]) {
            (arith::ExtSI, &[x]) | (arith::ExtUI, &[x @ [0..=MAX, _]]) => x,
            (arith::TruncI, &[x]) if op.operand(0).ty().integer_bits()? <= 64 => x,
            (arith::ExtUI, _) => [0, 2 * of_type(op.operand(0))[1] + 1],
            (arith::Select, &[_, x, y]) => [x[0].min(y[0]), x[1].max(y[1])],
            (arith::AddI, &[x, y]) => corners(x, y, |x, y| x + y),
            (arith::SubI, &[x, y]) => corners(x, y, |x, y| x - y),
            (arith::MulI, &[x, y]) => corners(x, y, |x, y| x * y),
            (arith::MinSI, &[x, y]) => corners(x, y, i128::min),
            (arith::MaxSI, &[x, y]) => corners(x, y, i128::max),
            (arith::AndI | arith::MinUI, &[[0..=MAX, x], [0..=MAX, y]]) => [0, x.min(y)],
            (arith::AndI | arith::MinUI, &[[0..=MAX, most], _] | &[_, [0..=MAX, most]]) => {
                [0, most]
            }
            (arith::OrI | arith::XOrI, &[[0..=MAX, x], [0..=MAX, y]]) => {
                [0, (2 << x.max(y).max(1).ilog2()) - 1]
            }
            (arith::ShLI, &[x, y @ [0..=MAX, most]]) if most < width => {
                corners(x, y, |x, y| x << y)
            }
            (arith::ShRSI, &[x, y @ [0..=MAX, most]])
            | (arith::ShRUI, &[x @ [0..=MAX, _], y @ [0..=MAX, most]])
                if most < width =>
            {
                corners(x, y, |x, y| x >> y)
            }
            (arith::DivSI, &[x, y @ [1..=MAX, _]])
            | (arith::DivUI, &[x @ [0..=MAX, _], y @ [1..=MAX, _]]) => corners(x, y, |x, y| x / y),
            (arith::RemSI | arith::RemUI, &[[0..=MAX, x], [1..=MAX, y]]) => [0, x.min(y - 1)],
            (arith::RemUI, &[_, [1..=MAX, y]]) => [0, y - 1],
            _ => return None,
        })
    }
}
