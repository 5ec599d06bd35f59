//! Reads a function's integers as sums, and its conditions as facts about them.

use std::collections::HashMap;

use oven_abi::Quantity;
use oven_abi::limits::{MAX_BLOCK_THREADS, MAX_GRID};
use oven_bridge::ir::{Op, Value};
use oven_dialect::Function;
use oven_dialect::attributes::MEMREF;
use oven_dialect::ops::{self, BlockId, BlockSize, GridSize, ThreadId};
use oven_stock::arith::CmpIPredicate;
use oven_stock::{arith, constant_integer, scf};

use super::linear::Linear;
use super::prover::Prover;

/// How deep a condition is taken apart, which keeps a long chain of flags from taking quadratic time.
const MAX_CONDITION_DEPTH: usize = 16;

/// The unknowns of one dimension of the launch.
#[derive(Clone)]
struct Axis {
    grid: Linear,
    block: Linear,
    threads: Linear,
}

pub(super) struct Values<'a> {
    pub(super) prover: Prover,
    axes: Vec<Axis>,
    /// Each value's signed meaning. One that rests on a region's facts is forgotten with them.
    sums: HashMap<Value<'a>, Linear>,
    scoped: Vec<Value<'a>>,
    /// The unknown for an op that is no sum, by its name, widths and operands.
    numbered: HashMap<(&'a str, [u32; 2], Vec<Linear>), Linear>,
    /// For each dimension: the thread's position, the block's, and that of the block's first thread.
    ids: Vec<[Linear; 3]>,
}

fn bits(value: Value<'_>) -> Option<u32> {
    let ty = value.ty();
    ty.is_index().then_some(64).or(ty.integer_bits()).filter(|bits| (2..=64).contains(bits))
}

fn range(bits: u32) -> [i128; 2] {
    [-1 << (bits - 1), (1 << (bits - 1)) - 1]
}

fn between(low: &Linear, x: &Linear, gap: i128, high: &Linear) -> [Option<Linear>; 2] {
    [low.at_most(0, x), x.at_most(gap, high)]
}

impl<'a> Values<'a> {
    pub(super) fn of(function: Function<'a>, may_assume: bool) -> Self {
        let is_kernel = function.is_marked_kernel();
        let (mut prover, mut sums) = (Prover::new(may_assume && is_kernel), HashMap::new());
        let axes = (0..3).map(|at| {
            let (most, widest) = (i128::from(MAX_GRID[at]), i128::from(MAX_BLOCK_THREADS));
            let grid = prover.unknown([1, most], Some(Quantity::Grid(at)));
            let Some(shape) = function.block_shape() else {
                let block = prover.unknown([1, widest], Some(Quantity::Block(at)));
                let threads = prover.unknown([1, most * widest], Some(Quantity::Threads(at)));
                return Axis { grid, block, threads };
            };
            let block = i128::from(shape[at]);
            let threads = grid.combined(block, &grid, 0, 0).expect("a block is small");
            Axis { grid, block: block.into(), threads }
        });
        let axes: Vec<_> = axes.collect();

        let mut sizes = 0..0;
        for (position, value) in function.defined_values().into_iter().enumerate() {
            let memref = function.argument_attribute(position, MEMREF.name);
            if let Some(memref) = memref.and_then(|ty| ty.as_type()?.as_memref()) {
                sizes = position + 2..position + 2 + memref.sizes.len();
            }
            let Some(bits) = bits(value).filter(|_| is_kernel) else { continue };
            let quantity = Quantity::Argument { position, bits };
            let new = if sizes.contains(&position) {
                prover.length(quantity)
            } else {
                prover.unknown(range(bits), Some(quantity))
            };
            sums.insert(value, new);
        }

        let ids = axes.iter().map(|Axis { grid, block, threads }| {
            let mut below = |gap: &Linear, limit: &Linear| {
                let id = prover.unknown([0, i64::MAX.into()], None);
                prover.define([id.combined(1, gap, 1, 0).and_then(|end| end.at_most(0, limit))]);
                id
            };
            let (first, own) = (below(block, threads), below(&1.into(), grid));
            [below(&1.into(), block), own, first]
        });
        let ids = ids.collect();
        Self { prover, axes, sums, scoped: Vec::new(), numbered: HashMap::new(), ids }
    }

    /// Walks a region, with whose end all that was learnt in it is forgotten.
    pub(super) fn in_scope(&mut self, walk: impl FnOnce(&mut Self)) {
        let (facts, values) = (self.prover.enter(), self.scoped.len());
        walk(self);
        self.prover.leave(facts);
        self.scoped.drain(values..).for_each(|value| _ = self.sums.remove(&value));
    }

    /// What is at most 0 if an index is within a length.
    pub(super) fn inside(&mut self, index: Value<'a>, length: Value<'a>) -> [Option<Linear>; 2] {
        let both = self.sum(index).zip(self.sum(length));
        both.map_or([None, None], |(index, length)| between(&0.into(), &index, 1, &length))
    }

    fn sum(&mut self, value: Value<'a>) -> Option<Linear> {
        let bits = bits(value)?;
        if let Some(known) = self.sums.get(&value) {
            return Some(known.clone());
        }
        let op = value.defining_op().filter(|op| op.result_count() == 1);
        let sum = match op.and_then(|op| self.result_of(op, bits)) {
            Some(sum) => sum,
            None => self.prover.unknown(range(bits), None),
        };
        self.scoped.push(value);
        self.sums.insert(value, sum.clone());
        Some(sum)
    }

    fn result_of(&mut self, op: Op<'a>, bits: u32) -> Option<Linear> {
        if let Some(number) = constant_integer(op.result(0)) {
            return Some(i128::from(number).into());
        }
        if let Some(position) = self.position(op) {
            return Some(position).filter(|_| bits >= 32);
        }
        if op.dialect() != "arith" && !matches!(op.name(), ops::FloorDivide | ops::Modulo) {
            return None;
        }
        let operands = op.operands().into_iter().map(|operand| self.sum(operand));
        let x = operands.collect::<Option<Vec<_>>>()?;
        let [low, high] = range(bits).map(Linear::from);
        let is_widened = matches!(op.name(), arith::ExtSI | arith::IndexCast | arith::Bitcast)
            && self::bits(op.operand(0)) <= Some(bits);
        let exact = self.exact(op, &x);
        if exact
            .as_ref()
            .is_some_and(|sum| is_widened || self.prover.prove(between(&low, sum, 0, &high)))
        {
            return exact;
        }
        // The same operands give the same result, unless an attribute tells the ops apart.
        let is_unsigned = op.attribute("unsigned").is_some();
        if is_unsigned || op.is::<arith::ExtUI>() {
            let most = self::bits(op.operand(0)).filter(|&narrow| narrow < bits)?;
            return Some(self.prover.unknown([0, (1 << most) - 1], None));
        }
        let widths = [self::bits(*op.operands().first()?)?, bits];
        let key = (op.name(), widths, x.clone());
        if let Some(known) = self.numbered.get(&key) {
            return Some(known.clone());
        }
        let new = self.bounded(op, bits, &x);
        self.numbered.insert(key, new.clone());
        Some(new)
    }

    fn position(&self, op: Op<'a>) -> Option<Linear> {
        let thread = op.cast().map(|op: ThreadId<'_>| &self.ids[op.dimension() as usize][0]);
        let block = op.cast().map(|op: BlockId<'_>| &self.ids[op.dimension() as usize][1]);
        let size = op.cast().map(|op: BlockSize<'_>| &self.axes[op.dimension() as usize].block);
        let grid = op.cast().map(|op: GridSize<'_>| &self.axes[op.dimension() as usize].grid);
        thread.or(block).or(size).or(grid).cloned()
    }

    /// The result, if it does not wrap.
    fn exact(&mut self, op: Op<'a>, x: &[Linear]) -> Option<Linear> {
        match (op.name(), x) {
            (arith::ExtSI | arith::TruncI | arith::IndexCast | arith::Bitcast, [x]) => {
                Some(x.clone())
            }
            (arith::ExtUI, [x]) => {
                self.prover.prove([Linear::from(0).at_most(0, x)]).then(|| x.clone())
            }
            (arith::AddI, [x, y]) => x.combined(1, y, 1, 0),
            (arith::SubI, [x, y]) => x.combined(1, y, -1, 0),
            (arith::ShLI, [x, y]) => {
                x.combined(1 << y.as_constant().filter(|by| (0..32).contains(by))?, y, 0, 0)
            }
            (arith::MulI, [x, y]) => self.product(x, y).or_else(|| self.product(y, x)),
            _ => None,
        }
    }

    fn product(&self, x: &Linear, y: &Linear) -> Option<Linear> {
        if let Some(factor) = y.as_constant() {
            return x.combined(factor, y, 0, 0);
        }
        let (axis, [_, id, first]) = self.axes.iter().zip(&self.ids).find(|it| it.0.block == *y)?;
        (x == id).then_some(first).or((*x == axis.grid).then_some(&axis.threads)).cloned()
    }

    /// A new unknown for an op's result, with the bounds that its operands alone give it.
    fn bounded(&mut self, op: Op<'a>, bits: u32, x: &[Linear]) -> Linear {
        let (new, zero) = (self.prover.unknown(range(bits), None), Linear::from(0));
        let [x, y] = x else { return new };
        let quotient = |divisor: i128| {
            [new.combined(divisor, x, -1, 0), x.combined(1, &new, -divisor, 1 - divisor)]
        };
        match (op.name(), y.as_constant()) {
            (arith::MinSI, _) => self.prover.define([new.at_most(0, x), new.at_most(0, y)]),
            (arith::MaxSI, _) => self.prover.define([x.at_most(0, &new), y.at_most(0, &new)]),
            (arith::AndI, Some(0..)) => self.prover.define(between(&zero, &new, 0, y)),
            (ops::FloorDivide, Some(divisor @ 1..)) => self.prover.define(quotient(divisor)),
            (arith::ShRSI, Some(by @ 0..32)) if by < bits.into() => {
                self.prover.define(quotient(1 << by));
            }
            _ => {}
        }
        if matches!(op.name(), arith::MinSI | arith::MaxSI) {
            self.prover.define_as_either([x.clone(), y.clone()]);
        }
        // An unsigned remainder by 0 is undefined, but Python's is 0.
        let least = [(arith::RemUI, 0), (ops::Modulo, 1)].into_iter().find(|it| it.0 == op.name());
        if least.is_some_and(|(_, least)| self.prover.prove([Linear::from(least).at_most(0, y)])) {
            between(&zero, &new, 1, y).into_iter().for_each(|fact| self.prover.learn(fact));
        }
        new
    }

    /// Learns that a bool has this value, until the region ends.
    pub(super) fn learn(&mut self, condition: Value<'a>, truth: bool) {
        self.take_apart(condition, truth, MAX_CONDITION_DEPTH);
    }

    fn take_apart(&mut self, condition: Value<'a>, truth: bool, depth: usize) {
        let Some((op, depth)) = condition.defining_op().zip(depth.checked_sub(1)) else { return };
        let x = op.operands();
        let (test, arms) = match op.name() {
            arith::CmpI => {
                let facts = self.comparison(op, truth);
                return facts.into_iter().for_each(|fact| self.prover.learn(fact));
            }
            arith::AndI | arith::OrI if op.is::<arith::AndI>() == truth => {
                return x.into_iter().for_each(|half| self.take_apart(half, truth, depth / 2));
            }
            arith::XOrI if let Some(mask) = constant_integer(x[1]) => {
                return self.take_apart(x[0], truth == (mask == 0), depth);
            }
            arith::Select => (x[0], [x[1], x[2]]),
            scf::If => {
                let at = op.results().iter().position(|&it| it == condition).unwrap_or_default();
                let yielded =
                    |arm: usize| Some(op.regions()[arm].entry()?.terminator()?.operand(at));
                let Some((then, otherwise)) = yielded(0).zip(yielded(1)) else { return };
                (x[0], [then, otherwise])
            }
            _ => return,
        };
        // As in `a and b`, one arm may be unable to give this value.
        for (taken, [arm, other]) in [(true, arms), (false, [arms[1], arms[0]])] {
            let known =
                constant_integer(other).map(|it| it != 0).or((other == test).then_some(!taken));
            if known == Some(!truth) || (taken && self.holds(test)) {
                self.take_apart(test, taken, depth);
                return self.take_apart(arm, truth, depth / 2);
            }
        }
    }

    /// Whether a signed `>` is certainly true, as that of a loop's step with 0 often is.
    fn holds(&mut self, condition: Value<'a>) -> bool {
        let is_greater = |op: &arith::CmpI<'a>| op.predicate() == Some(CmpIPredicate::Sgt);
        let test = condition.defined_by().filter(is_greater);
        let goals = test.map(|op| self.comparison(*op, true)).unwrap_or_default();
        !goals.is_empty() && self.prover.prove(goals)
    }

    /// What is at most 0 if the comparison has this result.
    fn comparison(&mut self, op: Op<'a>, truth: bool) -> Vec<Option<Linear>> {
        use CmpIPredicate::*;
        let predicate = op.cast().and_then(arith::CmpI::predicate);
        let operands = self.sum(op.operand(0)).zip(self.sum(op.operand(1)));
        let Some((predicate, (x, y))) = predicate.zip(operands) else { return Vec::new() };
        if matches!(predicate, Eq | Ne) {
            let is_equal = (predicate == Eq) == truth;
            return if is_equal { between(&y, &x, 0, &y).to_vec() } else { Vec::new() };
        }
        let is_rising = matches!(predicate, Slt | Sle | Ult | Ule) == truth;
        let gap = i128::from(matches!(predicate, Slt | Sgt | Ult | Ugt) == truth);
        let (low, high) = if is_rising { (x, y) } else { (y, x) };
        match predicate {
            Slt | Sle | Sgt | Sge => vec![low.at_most(gap, &high)],
            _ if self.prover.prove([Linear::from(0).at_most(0, &high)]) => {
                between(&0.into(), &low, gap, &high).to_vec()
            }
            _ => Vec::new(),
        }
    }
}
