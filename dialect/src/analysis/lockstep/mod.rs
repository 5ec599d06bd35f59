//! Runs all threads of a grid's first block in lockstep, to find a barrier that some certainly skip.
//!
//! Only what follows from positions and constants is known. A thread does not enter a branch or a
//! loop whose condition is unknown, and is no longer followed if it might have returned or fallen out
//! of step there. So what is found happens in every launch with this block shape.

mod arrivals;
mod numbers;

use std::collections::{HashMap, HashSet};
use std::mem::replace;
use std::rc::Rc;

use oven_bridge::ir::{Op, Value};
use oven_stock::{func, scf};

use super::{KernelCode, barrier_scope, conditions};
use crate::Function;
use crate::ops::Exit;
use arrivals::{Arrivals, OpInContext};
pub use arrivals::{SkippedBarrier, Visit};
use numbers::{Numbers, Operand, fold, width, wrapped};

/// The work that a kernel may take, beyond enough to run each of its ops once. The unit is one op in
/// one thread, so this is a few milliseconds.
const FUEL: usize = 1 << 20;
/// What an op costs, however few threads run it.
const OP_COST: usize = 100;
const MAX_CALL_DEPTH: usize = 64;

/// The first barrier that some thread certainly skips, in blocks of this shape.
pub fn skipped_barrier<'a>(
    kernel: Function<'a>,
    shape: [usize; 3],
    code: &KernelCode<'_, 'a>,
) -> Option<Box<SkippedBarrier<'a>>> {
    let visible = code.visible_writes();
    let barriers = code.holders(|op| barrier_scope(op).is_some());
    let (exits, writes) = (code.holders(Op::is::<Exit>), code.holders(|op| visible.contains(&op)));
    let holders = [&barriers, &exits, &writes].into_iter().flatten();
    let deciding = holders.filter(|op| op.dialect() == "scf").flat_map(|&op| conditions(op));
    let (needed, size) = (code.backward_slice(deciding.collect()), shape.iter().product());
    let mut block = Lockstep {
        fuel: FUEL + needed.len() * (OP_COST + size),
        values: HashMap::new(),
        is_followed: vec![true; size],
        arrivals: Arrivals::new(size),
        calls: Rc::new([]),
        code,
        shape,
        size,
        barriers,
        exits,
        writes,
        needed,
    };
    block.region(*kernel, 0, &[], &mut (0..size).collect()).err()?
}

/// Ends the run with a fault, or with none when the fuel is spent.
type Outcome<'a, T> = Result<T, Option<Box<SkippedBarrier<'a>>>>;

struct Lockstep<'c, 'a> {
    code: &'c KernelCode<'c, 'a>,
    shape: [usize; 3],
    size: usize,
    /// The ops that are or hold each of these.
    barriers: HashSet<Op<'a>>,
    exits: HashSet<Op<'a>>,
    writes: HashSet<Op<'a>>,
    /// The values that bear on whether one of those is run.
    needed: HashSet<Value<'a>>,
    values: HashMap<Value<'a>, Numbers>,
    is_followed: Vec<bool>,
    arrivals: Arrivals<'a>,
    calls: Rc<[Op<'a>]>,
    fuel: usize,
}

impl<'a> Lockstep<'_, 'a> {
    fn spend(&mut self, cost: usize) -> Outcome<'a, ()> {
        self.fuel = self.fuel.checked_sub(cost).ok_or(None)?;
        Ok(())
    }

    /// Whether a loop that started with so much fuel should leave the rest for the code after it.
    fn has_had_its_share(&self, fuel_at_start: usize) -> bool {
        self.fuel < fuel_at_start / 2
    }

    fn site(&self, op: Op<'a>) -> OpInContext<'a> {
        OpInContext { op, calls: self.calls.clone() }
    }

    fn operands(&self, op: Op<'a>) -> Vec<Numbers> {
        op.operands().iter().map(|x| self.values.get(x).cloned().unwrap_or_default()).collect()
    }

    /// Values beyond the last of the numbers are unknown.
    fn bind(&mut self, values: Vec<Value<'a>>, numbers: &[Numbers]) {
        for (position, value) in values.into_iter().enumerate() {
            if self.needed.contains(&value) {
                self.values.insert(value, numbers.get(position).cloned().unwrap_or_default());
            }
        }
    }

    /// Runs a region, and gives the operands of its terminator. `threads` keeps those that get there.
    fn region(
        &mut self,
        owner: Op<'a>,
        index: usize,
        arguments: &[Numbers],
        threads: &mut Vec<usize>,
    ) -> Outcome<'a, Vec<Numbers>> {
        let Some(block) = owner.regions()[index].entry() else { return Ok(Vec::new()) };
        self.bind(block.arguments(), arguments);
        let mut next = block.first_op();
        while let Some(op) = next.filter(|_| !threads.is_empty()) {
            next = op.next();
            if next.is_none() {
                return Ok(self.operands(op));
            }
            self.step(op, threads)?;
        }
        Ok(Vec::new())
    }

    fn step(&mut self, op: Op<'a>, threads: &mut Vec<usize>) -> Outcome<'a, ()> {
        self.spend(OP_COST)?;
        let (holds_barrier, holds_exit) = (self.barriers.contains(&op), self.exits.contains(&op));
        let holds_write = self.arrivals.any_has_skipped && self.writes.contains(&op);
        let is_needed = op.results().iter().any(|result| self.needed.contains(result));
        if !(holds_barrier || holds_exit || holds_write || is_needed) {
            return Ok(());
        }
        self.spend(self.size)?;
        let results = match op.name() {
            scf::If => self.branch(op, threads)?,
            scf::For => self.counted_loop(op, threads)?,
            scf::While => self.tested_loop(op, threads)?,
            func::Call => self.call(op, threads)?,
            _ => self.other(op, threads)?.into_iter().collect(),
        };
        self.bind(op.results(), &results);
        if holds_barrier || holds_exit {
            threads.retain(|&thread| self.is_followed[thread]);
        }
        if holds_barrier && op.dialect() == "scf" {
            self.arrivals.leave(&self.site(op), threads);
        }
        Ok(())
    }

    fn other(&mut self, op: Op<'a>, threads: &[usize]) -> Outcome<'a, Option<Numbers>> {
        if let Some(scope) = barrier_scope(op) {
            self.arrivals.arrive(self.site(op), scope, threads)?;
        } else if op.is::<Exit>() || op.body().is_some() {
            self.pass_over(op, threads);
        } else if self.writes.contains(&op) {
            self.arrivals.write(self.site(op), threads)?;
        } else {
            return Ok(fold(op, &self.operands(op), self.shape));
        }
        Ok(None)
    }

    /// These threads run the op, or the rest of it, in a way that is not known. Barriers in it keep
    /// them in step only if they are all the threads that are left.
    fn pass_over(&mut self, op: Op<'a>, threads: &[usize]) {
        let (holds_barrier, holds_exit) = (self.barriers.contains(&op), self.exits.contains(&op));
        if threads.is_empty() || !(holds_barrier || holds_exit) {
            return;
        }
        let are_all = threads.len() == self.is_followed.iter().filter(|&&it| it).count();
        for &thread in threads {
            self.is_followed[thread] = are_all && !holds_exit && !self.arrivals.is_behind(thread);
        }
    }

    /// The threads for which a condition holds, and those for which it does not. The others pass
    /// over the op.
    fn divide(
        &mut self,
        op: Op<'a>,
        threads: &[usize],
        condition: impl Fn(usize) -> Option<bool>,
    ) -> [Vec<usize>; 2] {
        let [mut taken, mut other, mut unknown] = [const { Vec::new() }; 3];
        for &thread in threads {
            match condition(thread) {
                Some(true) => taken.push(thread),
                Some(false) => other.push(thread),
                None => unknown.push(thread),
            }
        }
        self.pass_over(op, &unknown);
        [taken, other]
    }

    /// Gives some threads their share of an op's results.
    fn gather(
        &mut self,
        results: &mut [Numbers],
        values: &[Numbers],
        threads: &[usize],
    ) -> Outcome<'a, ()> {
        for (result, value) in results.iter_mut().zip(values).filter(|_| !threads.is_empty()) {
            self.spend(if matches!(value, Numbers::Unknown) { 1 } else { self.size })?;
            result.update(value, threads, self.size);
        }
        Ok(())
    }

    fn branch(&mut self, op: Op<'a>, threads: &[usize]) -> Outcome<'a, Vec<Numbers>> {
        let condition = self.operands(op).remove(0);
        let arms = self.divide(op, threads, |thread| Some(condition.get(thread)? != 0));
        let mut results = vec![Numbers::Unknown; op.result_count()];
        // Neither arm comes after the barriers of the other.
        let mut other = self.arrivals.due.clone();
        for (index, mut arm) in arms.into_iter().enumerate() {
            let values = self.region(op, index, &[], &mut arm)?;
            self.gather(&mut results, &values, &arm)?;
            other = replace(&mut self.arrivals.due, other);
        }
        self.arrivals.join(&other);
        Ok(results)
    }

    fn counted_loop(&mut self, op: Op<'a>, threads: &[usize]) -> Outcome<'a, Vec<Numbers>> {
        let (mut bounds, fuel_at_start) = (self.operands(op), self.fuel);
        let (mut state, bits) = (bounds.split_off(3), width(op.operand(0).ty()));
        let is_unsigned = op.cast().is_some_and(scf::For::unsigned_cmp);
        let bound = |position: usize, thread| {
            let number = Operand::new(bounds[position].get(thread)?, bits?);
            Some(if is_unsigned { number.unsigned().into() } else { i128::from(number.signed) })
        };
        let count = |thread| {
            let distance = u64::try_from(bound(1, thread)? - bound(0, thread)?).unwrap_or(0);
            let step = u64::try_from(bound(2, thread)?).ok().filter(|&step| step > 0)?;
            Some(distance.div_ceil(step))
        };
        let counts: Vec<_> = (0..self.size).map(count).collect();

        let (mut results, mut inside) = (vec![Numbers::Unknown; state.len()], threads.to_vec());
        let mut round = 0;
        loop {
            self.spend(OP_COST + 2 * self.size)?;
            let [staying, done] = self.divide(op, &inside, |thread| Some(counts[thread]? > round));
            self.gather(&mut results, &state, &done)?;
            inside = staying;
            if inside.is_empty() {
                return Ok(results);
            }
            let index = Numbers::from(&bounds, self.size, |thread| {
                let distance = bounds[2].get(thread)?.wrapping_mul(round.cast_signed());
                Some(wrapped(bounds[0].get(thread)?.wrapping_add(distance), bits?))
            });
            state.insert(0, index);
            state = self.region(op, 0, &state, &mut inside)?;
            round += 1;
            if self.has_had_its_share(fuel_at_start) {
                // Threads with unequal counts part in the last rounds, so those matter most.
                let least = inside.iter().filter_map(|&thread| counts[thread]).min();
                if let Some(least) = least.filter(|&least| least > round) {
                    self.pass_over(op, &inside);
                    inside.retain(|&thread| self.is_followed[thread]);
                    (round, state) = (least, Vec::new());
                }
            }
        }
    }

    fn tested_loop(&mut self, op: Op<'a>, threads: &[usize]) -> Outcome<'a, Vec<Numbers>> {
        let (mut state, fuel_at_start) = (self.operands(op), self.fuel);
        let (mut results, mut inside) =
            (vec![Numbers::Unknown; op.result_count()], threads.to_vec());
        while !inside.is_empty() && !self.has_had_its_share(fuel_at_start) {
            self.spend(OP_COST + self.size)?;
            let tested = self.region(op, 0, &state, &mut inside)?;
            let Some((condition, passed)) = tested.split_first() else { break };
            let [staying, done] =
                self.divide(op, &inside, |thread| Some(condition.get(thread)? != 0));
            self.gather(&mut results, passed, &done)?;
            inside = staying;
            state = self.region(op, 1, passed, &mut inside)?;
        }
        self.pass_over(op, &inside);
        Ok(results)
    }

    fn call(&mut self, op: Op<'a>, threads: &[usize]) -> Outcome<'a, Vec<Numbers>> {
        let can_enter = |callee: &Op<'a>| {
            callee.regions()[0].blocks().len() == 1 && self.calls.len() < MAX_CALL_DEPTH
        };
        let Some(callee) = self.code.references.callee(op).filter(can_enter) else {
            self.pass_over(op, threads);
            return Ok(Vec::new());
        };
        // One call of a recursive function would overwrite the values of another.
        if self.calls.contains(&op) {
            return Err(None);
        }
        let inner = self.calls.iter().copied().chain([op]).collect();
        let outer = replace(&mut self.calls, inner);
        let results = self.region(callee, 0, &self.operands(op), &mut threads.to_vec());
        self.calls = outer;
        results
    }
}
