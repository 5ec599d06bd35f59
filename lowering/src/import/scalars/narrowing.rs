//! Computes in 32 bits the indices of which no more is needed. A GPU has no wider arithmetic, and
//! the CPU gets twice the lanes.

use std::collections::{HashMap, HashSet};

use oven_abi::limits::MAX_GRID;
use oven_bridge::ir::{Builder, Ir, Op, Value};
use oven_dialect::ops::{BlockId, GridSize, Load, Store};
use oven_dialect::{DIALECT, Function};
use oven_stock::{Stock, arith, constant_integer, scf};

use super::retyping::Retyped;
use crate::common::ranges::Ranges;

/// How far back a truncation is moved, which bounds the recursion.
const MAX_DEPTH: u32 = 64;

/// The ops that had no index stay as their author wrote them.
pub(super) fn narrow<'a>(ir: &'a Ir, function: Function<'a>, retyped: Retyped<'a>) {
    let Retyped { ops: retyped, offsets } = retyped;
    if retyped.is_empty() {
        return;
    }
    let ops: Vec<_> =
        function.descendants().into_iter().filter(|it| retyped.contains(it)).collect();
    let ranges =
        Ranges::knowing(function, function.descendants().into_iter().filter_map(in_grid).collect());
    let mut narrower = Narrower { ranges, retyped, offsets, lows: HashMap::new() };
    ops.iter().for_each(|&op| narrower.visit(op));

    // The CPU would compute the wide ones for every lane, and LLVM take its time to drop them.
    for op in function.descendants().into_iter().rev().filter(|op| op.dialect() == "arith") {
        let is_ours = narrower.retyped.contains(&op) || op.is::<arith::Constant>();
        if is_ours && !op.results().into_iter().any(Value::is_used) {
            ir.erase(op);
        }
    }
}

/// The range of a block's position, or of the size of the grid.
fn in_grid(op: Op<'_>) -> Option<(Value<'_>, [i128; 2])> {
    let along = op.cast().map(BlockId::dimension).or(op.cast().map(GridSize::dimension))?;
    Some((op.result(0), [0, MAX_GRID[along as usize].into()]))
}

struct Narrower<'a> {
    ranges: Ranges<'a>,
    retyped: HashSet<Op<'a>>,
    offsets: HashSet<(Op<'a>, usize)>,
    /// The low half of each value that has been asked for.
    lows: HashMap<Value<'a>, Value<'a>>,
}

fn is_long(value: Value<'_>) -> bool {
    value.ty().integer_bits() == Some(64)
}

impl<'a> Narrower<'a> {
    fn is_within(&self, value: Value<'a>, least: i32) -> bool {
        let [low, high] = self.ranges.get(value);
        is_long(value) && low >= least.into() && high <= i32::MAX.into()
    }

    fn visit(&mut self, op: Op<'a>) {
        let (b, operands) = (Builder::before(op), op.operands());
        let all_within = |least| operands.iter().all(|&x| self.is_within(x, least));
        match op.name() {
            arith::TruncI
                if is_long(operands[0]) && op.result(0).ty().integer_bits() == Some(32) =>
            {
                self.truncate(operands[0], op.result(0));
            }
            // An extension keeps both the signed and the unsigned order.
            arith::CmpI if all_within(i32::MIN) => self.take_lows(op, 0..2),
            arith::DivSI | arith::DivUI | arith::RemSI | arith::RemUI if all_within(0) => {
                let lows = [0, 1].map(|at| self.low(operands[at]));
                self.widen_for_users(b, op.result(0), b.apply(op.name(), &lows));
            }
            scf::For => self.count_in_words(op),
            _ if op.dialect() == DIALECT.name => {
                let is_narrow = |&at: &usize| {
                    self.offsets.contains(&(op, at)) && self.is_within(operands[at], i32::MIN)
                };
                self.take_lows(op, Vec::from_iter((0..operands.len()).filter(is_narrow)));
            }
            _ => {}
        }
    }

    /// If only a test in 64 bits shows that an offset fits, that number is at hand and serves as it is.
    fn truncate(&mut self, long: Value<'a>, word: Value<'a>) {
        for (user, position) in word.uses() {
            let is_offset = user.is::<Load>() || (user.is::<Store>() && position > 0);
            let is_tested = !self.is_within(long, i32::MIN)
                && self.ranges.is_below(long, i32::MAX.into(), user);
            user.set_operand(position, if is_offset && is_tested { long } else { self.low(long) });
        }
    }

    fn take_lows(&mut self, op: Op<'a>, positions: impl IntoIterator<Item = usize>) {
        positions.into_iter().for_each(|at| op.set_operand(at, self.low(op.operand(at))));
    }

    /// Gives the users of `old` the extension of a word that is equal to it.
    fn widen_for_users(&mut self, b: Builder<'a>, old: Value<'a>, word: Value<'a>) {
        let uses = old.uses();
        let long = b.resize(word, b.context().integer_type(64));
        self.ranges.learn(long, self.ranges.get(old));
        self.retyped.extend(long.defining_op());
        uses.into_iter().for_each(|(user, position)| user.set_operand(position, long));
    }

    /// A counter that differs between threads stays wide: the CPU could not tell that its extension
    /// steps evenly from lane to lane.
    fn count_in_words(&mut self, looped: Op<'a>) {
        let [start, end, step] = [0, 1, 2].map(|at| looped.operand(at));
        let Some(((_, step), body)) =
            constant_integer(start).zip(constant_integer(step)).zip(looped.body())
        else {
            return;
        };
        let least = if looped.cast().is_some_and(scf::For::unsigned_cmp) { 0 } else { i32::MIN };
        let last = self.ranges.get(end)[1] + i128::from(step) - 1;
        let fits = (0..3).all(|at| self.is_within(looped.operand(at), least));
        if fits && step > 0 && last <= i32::MAX.into() {
            self.take_lows(looped, 0..3);
            let counter = body.arguments()[0];
            counter.set_type(looped.operand(0).ty());
            self.widen_for_users(Builder::at_start(body, looped.location()), counter, counter);
        }
    }

    fn low(&mut self, value: Value<'a>) -> Value<'a> {
        self.low_within(value, MAX_DEPTH)
    }

    /// The low 32 bits of a sum or a product follow from those of its operands.
    fn low_within(&mut self, value: Value<'a>, depth: u32) -> Value<'a> {
        if let Some(&low) = self.lows.get(&value) {
            return low;
        }
        let (word, op) = (value.ty().context().integer_type(32), value.defining_op());
        let b = match value.as_argument() {
            Some((block, _)) => Builder::at_start(block, value.location()),
            None => Builder::after(op.expect("a value is an argument or a result")),
        };
        let low = match (constant_integer(value), op.map(|op| (op, op.name()))) {
            (Some(number), _) => b.i32(number as i32),
            (_, Some((op, name @ (arith::ExtSI | arith::ExtUI))))
                if op.operand(0).ty().integer_bits() <= Some(32) =>
            {
                b.cast(name, op.operand(0), word)
            }
            (_, Some((op, name @ (arith::AddI | arith::SubI | arith::MulI))))
                if depth > 0 && self.retyped.contains(&op) =>
            {
                let lows = [0, 1].map(|at| self.low_within(op.operand(at), depth - 1));
                let fits =
                    op.operands().into_iter().chain([value]).all(|x| self.is_within(x, i32::MIN));
                let flags = fits.then(|| ("overflowFlags", b.no_signed_wrap()));
                b.op(name).operands(lows).attributes(flags).value(word)
            }
            _ => b.cast(arith::TruncI, value, word),
        };
        *self.lows.entry(value).or_insert(low)
    }
}
