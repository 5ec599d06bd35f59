//! Loops. Each is rotated into a first test, and then rounds of the body and the next test.
//!
//! The lanes still in a loop have all made the same number of rounds, so its values keep their
//! shapes inside it. Only its results differ, and are gathered as lanes leave.

use oven_bridge::Failed;
use oven_bridge::ir::{Builder, Op, Value};
use oven_stock::arith::CmpIPredicate;
use oven_stock::{Stock, hint_unrolling, math, scf};

use super::{Carried, Ending, may_exit, ops_of};
use crate::target::cpu::gang::{Gang, Lanes, MaskedBuilder, Parts, without};
use crate::target::cpu::shapes::{Shape, UNIFORM, arguments, passed_on};

struct Loop<'a> {
    op: Op<'a>,
    is_counted: bool,
    exits: bool,
    /// The arguments of the test, and those of the body, which for an `scf.for` are the same.
    tested: Vec<Value<'a>>,
    passed: Vec<Value<'a>>,
    test: Vec<Op<'a>>,
    body: Vec<Op<'a>>,
}

impl<'a> Loop<'a> {
    fn of(op: Op<'a>) -> Self {
        let is_counted = op.is::<scf::For>();
        let body = usize::from(!is_counted);
        Self {
            op,
            is_counted,
            exits: may_exit(op),
            tested: arguments(op, 0),
            passed: arguments(op, body),
            test: if is_counted { Vec::new() } else { ops_of(op, 0) },
            body: ops_of(op, body),
        }
    }
}

/// A loop between two rounds.
#[derive(Clone)]
struct State<'a> {
    /// The body's next arguments.
    passed: Vec<Value<'a>>,
    /// The results of the lanes that have left, where those are gathered.
    gathered: Vec<Value<'a>>,
    going_on: Value<'a>,
    exited: Value<'a>,
}

impl<'a> State<'a> {
    fn flat(&self) -> Vec<Value<'a>> {
        [&self.passed[..], &self.gathered, &[self.going_on, self.exited]].concat()
    }

    fn refilled(&self, flat: &[Value<'a>]) -> Self {
        let (passed, rest) = flat.split_at(self.passed.len());
        let (gathered, masks) = rest.split_at(self.gathered.len());
        Self {
            passed: passed.to_vec(),
            gathered: gathered.to_vec(),
            going_on: masks[0],
            exited: masks[1],
        }
    }
}

/// For which lanes a round runs.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Phase {
    /// All of those that entered the loop.
    Together,
    /// Those that are left, while they are more than so many.
    Masked(usize),
}

impl<'a> Gang<'a> {
    /// Returns the lanes that exited, if any may.
    pub(crate) fn repeat(
        &mut self,
        at: MaskedBuilder<'a>,
        op: Op<'a>,
    ) -> Result<Option<Value<'a>>, Failed> {
        let looped = Loop::of(op);
        let mut state = self.enter(at, &looped)?;
        let stays_together = !self.shapes.diverges(op) && !looped.exits;
        if stays_together || self.grants_copy(at, &[op]) {
            state = self.rounds(at, &looped, state, Phase::Together)?;
        }
        let exited = self.finish(at, &looped, state, stays_together)?;
        Ok(looped.exits.then_some(exited))
    }

    /// All that comes before the first round.
    fn enter(&mut self, at: MaskedBuilder<'a>, looped: &Loop<'a>) -> Result<State<'a>, Failed> {
        let (op, operands, b) = (looped.op, looped.op.operands(), at.b);
        let initial =
            if looped.is_counted { [&operands[..1], &operands[3..]].concat() } else { operands };
        let initial = self.carry(b, &self.all_parts(&initial), &looped.tested);
        let state = self.test(b, looped, &initial, at.mask, false)?;

        if let Some(hoisted) = self.launch.as_ref().and_then(|it| it.hoisted.get(&op)).cloned() {
            self.choose(b, self.any(b, state.going_on), &[], |gang, b, runs| {
                if runs {
                    gang.check_before_loop(MaskedBuilder { b, ..at }, op, &hoisted, &initial)?;
                }
                Ok(Vec::new())
            })?;
        }
        Ok(state)
    }

    /// Makes the rounds that only some lanes are in, and binds the results. Returns those that exited.
    fn finish(
        &mut self,
        at: MaskedBuilder<'a>,
        looped: &Loop<'a>,
        mut state: State<'a>,
        is_over: bool,
    ) -> Result<Value<'a>, Failed> {
        let (b, diverges) = (at.b, self.shapes.diverges(looped.op));
        let few = if diverges { self.lone_lanes(looped.op) } else { 0 };
        if diverges {
            state.gathered = self.results_from(b, looped, &state.passed);
        }
        if !is_over && few < self.lanes {
            state = self.rounds(at, looped, state, Phase::Masked(few))?;
        }
        if few > 0 {
            self.bind(&looped.passed, &state.passed);
            let left = MaskedBuilder { b, mask: Some(state.going_on) };
            let latest = self.each_lane_alone(left, looped.op, &looped.passed, |lane, at| {
                let state = lane.paused(at.b, looped, lane.active(at));
                let last = lane.rounds(at, looped, state, Phase::Together)?;
                Ok(lane.results_from(at.b, looped, &last.passed))
            })?;
            let ran = self.bools(b, state.going_on);
            state
                .gathered
                .iter_mut()
                .zip(latest)
                .for_each(|(old, new)| *old = b.select(ran, new, *old));
        }
        let results =
            if diverges { state.gathered } else { self.results_from(b, looped, &state.passed) };
        self.bind(&looped.op.results(), &results);
        Ok(state.exited)
    }

    /// The state of a loop without exits, whose body's arguments are bound.
    fn paused(&self, b: Builder<'a>, looped: &Loop<'a>, going_on: Value<'a>) -> State<'a> {
        let passed = self.carry(b, &self.all_parts(&looped.passed), &looped.passed);
        State { passed, gathered: Vec::new(), going_on, exited: self.no_lanes(b) }
    }

    /// Enters a loop at which gangs take turns. This and `take_turn` bind the arguments of the next
    /// round, and return the lanes that make it.
    pub(crate) fn start_turns(
        &mut self,
        at: MaskedBuilder<'a>,
        op: Op<'a>,
    ) -> Result<Value<'a>, Failed> {
        let looped = Loop::of(op);
        let state = self.enter(at, &looped)?;
        self.bind(&looped.passed, &state.passed);
        Ok(state.going_on)
    }

    /// Makes a round with all lanes, and up to `most` while they all go on.
    pub(crate) fn take_turn(
        &mut self,
        b: Builder<'a>,
        op: Op<'a>,
        most: i32,
    ) -> Result<Value<'a>, Failed> {
        let (looped, all) = (Loop::of(op), self.active(MaskedBuilder { b, mask: None }));
        let (first, mut outcome) = (self.paused(b, &looped, all), Ok(()));
        let goes_on = |b: Builder<'a>, flat: &[Value<'a>]| {
            let is_whole = b.cmpi(CmpIPredicate::Eq, first.refilled(&flat[1..]).going_on, all);
            b.andi(is_whole, b.cmpi(CmpIPredicate::Ult, flat[0], b.i32(most)))
        };
        let last = b.while_loop(&[vec![b.i32(0)], first.flat()].concat(), goes_on, |b, flat| {
            let state = first.refilled(&flat[1..]);
            let next = self.round(MaskedBuilder { b, mask: None }, &looped, &state);
            let next = next.inspect_err(|_| outcome = Err(Failed)).unwrap_or(state);
            [vec![b.addi(flat[0], b.i32(1))], next.flat()].concat()
        });
        last[0].defining_op().inspect(|&turn| hint_unrolling(turn, (most > 1).then_some(1)));
        let last = first.refilled(&last[1..]);
        self.bind(&looped.passed, &last.passed);
        outcome.map(|()| last.going_on)
    }

    /// Makes the rounds that are left after the turns.
    pub(crate) fn finish_turns(
        &mut self,
        at: MaskedBuilder<'a>,
        op: Op<'a>,
        going_on: Value<'a>,
    ) -> Result<(), Failed> {
        let looped = Loop::of(op);
        self.finish(at, &looped, self.paused(at.b, &looped, going_on), false).map(drop)
    }

    fn results_from(
        &mut self,
        b: Builder<'a>,
        looped: &Loop<'a>,
        passed: &[Value<'a>],
    ) -> Vec<Value<'a>> {
        self.bind(&looped.passed, passed);
        let sources = self.all_parts(&looped.passed[usize::from(looped.is_counted)..]);
        self.carry(b, &sources, &looped.op.results())
    }

    fn rounds(
        &mut self,
        at: MaskedBuilder<'a>,
        looped: &Loop<'a>,
        first: State<'a>,
        phase: Phase,
    ) -> Result<State<'a>, Failed> {
        let mut outcome = Ok(());
        let active = self.active(at);
        let goes_on = |b: Builder<'a>, flat: &[Value<'a>]| match phase {
            Phase::Together => b.cmpi(CmpIPredicate::Eq, first.refilled(flat).going_on, active),
            Phase::Masked(0) => {
                b.cmpi(CmpIPredicate::Ne, first.refilled(flat).going_on, b.zero(active.ty()))
            }
            Phase::Masked(few) => {
                let count = b.apply(math::CtPop, &[first.refilled(flat).going_on]);
                b.cmpi(CmpIPredicate::Ugt, count, b.integer(count.ty(), few as i64))
            }
        };
        let last = at.b.while_loop(&first.flat(), goes_on, |b, flat| {
            let state = first.refilled(flat);
            let mask = if phase == Phase::Together { at.mask } else { Some(state.going_on) };
            let next = self.round(MaskedBuilder { b, mask }, looped, &state);
            next.map_or_else(
                |failed| {
                    outcome = Err(failed);
                    flat.to_vec()
                },
                |next| next.flat(),
            )
        });
        if let Some(hints) = looped.op.attribute("loop_annotation") {
            last[0].defining_op().inspect(|new| new.set_attribute("loop_annotation", hints));
        }
        outcome.map(|()| first.refilled(&last))
    }

    fn round(
        &mut self,
        at: MaskedBuilder<'a>,
        looped: &Loop<'a>,
        state: &State<'a>,
    ) -> Result<State<'a>, Failed> {
        let (b, types) = (at.b, self.carried_types(&looped.tested));
        let next = |gang: &Self, at: MaskedBuilder<'a>| {
            gang.carry(at.b, &gang.next_state(at.b, looped), &looped.tested)
        };
        self.burn_fuel(b, looped.op);
        self.bind(&looped.passed, &state.passed);
        let mut tested = self.run(
            at,
            &looped.body,
            &Ending { types: &types, reports_exits: looped.exits, values: &next },
        )?;

        let exited = tested.pop_if(|_| looped.exits);
        let mask = exited.map(|exited| without(b, self.active(at), exited)).or(at.mask);
        let mut after = self.test(b, looped, &tested, mask, looped.exits)?;
        for earlier in exited.into_iter().chain([state.exited]) {
            after.exited = b.ori(after.exited, earlier);
        }
        if !state.gathered.is_empty() {
            let (ran, latest) =
                (self.bools(b, self.active(at)), self.results_from(b, looped, &after.passed));
            after.gathered = latest
                .iter()
                .zip(&state.gathered)
                .map(|(&new, &old)| b.select(ran, new, old))
                .collect();
        }
        Ok(after)
    }

    /// What the body hands to the next test.
    fn next_state(&self, b: Builder<'a>, looped: &Loop<'a>) -> Vec<Parts<'a>> {
        if !looped.is_counted {
            return self.all_parts(&passed_on(looped.op, 1));
        }
        let (index, step) = (self.scalar(looped.passed[0]), self.scalar(looped.op.operand(2)));
        let next = match index.shape.plus(step.shape) {
            Shape::Varying => Lanes::varying(b.addi(self.vector(b, index), self.vector(b, step))),
            shape => Lanes { value: b.addi(index.value, step.value), shape },
        };
        [vec![vec![next]], self.all_parts(&passed_on(looped.op, 0))].concat()
    }

    fn test(
        &mut self,
        b: Builder<'a>,
        looped: &Loop<'a>,
        tested: &[Value<'a>],
        mask: Option<Value<'a>>,
        may_be_empty: bool,
    ) -> Result<State<'a>, Failed> {
        self.bind(&looped.tested, tested);
        let types = [self.carried_types(&looped.passed), vec![self.mask_type(b)]].concat();
        let decide = |gang: &Self, at: MaskedBuilder<'a>| {
            let (condition, passed) = gang.verdict(at.b, looped);
            [gang.carry(at.b, &passed, &looped.passed), vec![gang.where_true(at, condition)]]
                .concat()
        };
        let ending = Ending { types: &types, reports_exits: true, values: &decide };
        let values: Carried<'a> = match mask.filter(|_| may_be_empty) {
            Some(mask) => self.masked(b, mask, &looped.test, &ending),
            None => self.run(MaskedBuilder { b, mask }, &looped.test, &ending),
        };
        let mut passed = values?;
        let masks = passed.split_off(passed.len() - 2);
        Ok(State { passed, gathered: Vec::new(), going_on: masks[0], exited: masks[1] })
    }

    /// Whether each lane goes on, and what the test hands to the body.
    fn verdict(&self, b: Builder<'a>, looped: &Loop<'a>) -> (Lanes<'a>, Vec<Parts<'a>>) {
        if !looped.is_counted {
            let operands = passed_on(looped.op, 0);
            return (self.scalar(operands[0]), self.all_parts(&operands[1..]));
        }
        let is_unsigned = looped.op.cast().is_some_and(scf::For::unsigned_cmp);
        let below = if is_unsigned { CmpIPredicate::Ult } else { CmpIPredicate::Slt };
        let (index, end) = (self.scalar(looped.tested[0]), self.scalar(looped.op.operand(1)));
        let condition = match (index.shape, end.shape) {
            (UNIFORM, UNIFORM) => Lanes::uniform(b.cmpi(below, index.value, end.value)),
            _ => Lanes::varying(b.cmpi(below, self.vector(b, index), self.vector(b, end))),
        };
        (condition, self.all_parts(&looped.tested))
    }
}
