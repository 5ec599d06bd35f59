//! Runs a block as a series of loops over its gangs, cut at its barriers and its strided loops.
//!
//! That needs every thread to reach each cut, unless it has exited. The branches and loops around a
//! cut are then the block's own, and any gang that is alive decides them for all.

mod frame;
mod plan;
mod strided;

use std::collections::HashSet;

use oven_bridge::Failed;
use oven_bridge::ir::{Block, Builder, Op, Value};
use oven_dialect::ops::Exit;
use oven_stock::arith::CmpIPredicate;
use oven_stock::{Stock, arith, llvm, scf};

use super::control::{Ending, may_exit};
use super::entry::count_up;
use super::entry::groups::Group;
use super::gang::{Gang, Lanes, MaskedBuilder, without};
use super::shapes::arguments;
use crate::common::arrays::alloca;
use frame::Header;
use plan::{Phase, state_of};
pub(super) use plan::{Plan, lift_guards, read_by_rounds};
pub(super) use strided::Strided;

/// Sets the thread ids of the gang with a number. Gives its lanes, if some may be absent.
type Place<'p, 'a> = &'p dyn Fn(&mut Gang<'a>, MaskedBuilder<'a>, Value<'a>) -> Option<Value<'a>>;

struct Phases<'p, 'a> {
    gang: &'p mut Gang<'a>,
    plan: &'p Plan<'a>,
    /// The parameters of the kernel's entry.
    inputs: Vec<Value<'a>>,
    /// The blocks whose gangs take turns, if those of several do.
    group: Option<&'p Group<'a>>,
    frames: Value<'a>,
    /// Whether the block takes the first arm of a branch, or makes another round.
    decision: Value<'a>,
    place: Place<'p, 'a>,
    is_first: bool,
    /// Whether a gang may have exited by now, and whether it may lack only some of its lanes.
    has_exits: bool,
    has_gaps: bool,
}

/// Writes the code for all the gangs of a block.
pub(super) fn run<'a>(
    gang: &mut Gang<'a>,
    b: Builder<'a>,
    kernel: Op<'a>,
    plan: &Plan<'a>,
    group: Option<&Group<'a>>,
    place: Place<'_, 'a>,
) -> Result<(), Failed> {
    let context = b.context();
    let start = Builder::at_start(gang.entry, b.location());
    let bytes = context.integer_type(8).llvm_array(plan.frame.total_bytes());
    let frames = llvm::Alloca::build(start, start.i32(1), bytes, context.pointer_type(0));
    let (frames, decision) =
        (frames.with_alignment(64).result(), alloca(start, context.integer_type(1), 0));
    let inputs = gang.entry.arguments();
    let (is_first, has_exits, has_gaps) = (true, false, false);
    let mut phases = Phases {
        gang,
        plan,
        inputs,
        group,
        frames,
        decision,
        place,
        is_first,
        has_exits,
        has_gaps,
    };
    phases.block(b, kernel.body())
}

/// An `scf.while` without a state, as the ends of its test and its body. Both lack their terminators.
fn open_loop(b: Builder<'_>) -> [Builder<'_>; 2] {
    let op = scf::While::build(b, [], []);
    [0, 1].map(|region| Builder::at_end(op.regions()[region].add_block(), b.location()))
}

impl<'a> Phases<'_, 'a> {
    fn block(&mut self, b: Builder<'a>, block: Option<Block<'a>>) -> Result<(), Failed> {
        for phase in block.into_iter().flat_map(|block| self.plan.phases(block)) {
            let (op, b) = (phase.end, b.located(phase.end.location()));
            self.phase(b, &phase)?;
            let inside = |region: usize| op.regions()[region].entry();
            match op.name() {
                _ if self.plan.strided.contains_key(&op) => self.take_turns(b, op)?,
                scf::If => {
                    let arms = b.if_arms(self.decided(b));
                    (0..2).try_for_each(|arm| self.block(arms[arm], inside(arm)))?;
                }
                scf::For | scf::While => {
                    self.note_exits(&[op]);
                    let [test, body] = open_loop(b);
                    if op.is::<scf::While>() {
                        self.block(test, inside(0))?;
                    }
                    scf::Condition::build(test, self.decided(test), []);
                    self.block(body, inside(op.regions().len() - 1))?;
                    scf::Yield::build(body, []);
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn note_exits(&mut self, ops: &[Op<'a>]) {
        let all = ops.iter().flat_map(|&op| op.descendants().into_iter().chain([op]));
        for exit in all.filter(|op| op.is::<Exit>()) {
            self.has_exits = true;
            self.has_gaps |= exit.ancestors().any(|outer| self.gang.shapes.diverges(outer));
        }
    }

    fn decided(&self, b: Builder<'a>) -> Value<'a> {
        b.llvm_load(self.decision, b.context().integer_type(1), 1)
    }

    fn decide(&self, b: Builder<'a>, condition: Value<'a>) {
        b.llvm_store(condition, self.decision, 1);
    }

    /// Starts a loop over the gangs. Returns the place in it, with a gang's live lanes, and its frame.
    fn next_gang(&mut self, b: Builder<'a>) -> (MaskedBuilder<'a>, Value<'a>) {
        self.decide(b, b.zero(b.context().integer_type(1)));
        let block =
            self.group.zip(self.gang.launch.as_mut()).map(|(group, it)| group.each_block(b, it));
        let (b, block) = block.unwrap_or_else(|| (b, b.i32(0)));
        let (b, number) = count_up(b, self.inputs[2], self.inputs[3]);
        let stride = b.context().integer_type(8).llvm_array(self.plan.frame.stride());
        let frame =
            b.wrapping_offset(self.frames, stride, b.addi(b.muli(block, self.inputs[3]), number));
        let whole = MaskedBuilder { b, mask: None };
        let present = (self.place)(self.gang, whole, number);
        if std::mem::take(&mut self.is_first) {
            let at = MaskedBuilder { b, mask: present };
            frame::store(b, frame, Header::Alive as u32, &[self.gang.active(at)]);
            frame::store(b, frame, Header::GoingOn as u32, &[self.gang.no_lanes(b)]);
            self.has_gaps = present.is_some();
            return (at, frame);
        }
        let alive = self.mask(b, frame, Header::Alive);
        let b = if self.has_exits { b.if_arms(self.gang.any(b, alive))[0] } else { b };
        (MaskedBuilder { b, mask: self.has_gaps.then_some(alive) }, frame)
    }

    fn mask(&self, b: Builder<'a>, frame: Value<'a>, which: Header) -> Value<'a> {
        frame::load(b, frame, which as u32, &[self.gang.mask_type(b)])[0]
    }

    /// Gives the gang these values of earlier phases.
    fn restore(
        &mut self,
        b: Builder<'a>,
        frame: Value<'a>,
        values: &[Value<'a>],
        done: &mut HashSet<Value<'a>>,
    ) -> Result<(), Failed> {
        for &value in values {
            if !done.insert(value) {
                continue;
            }
            if let Some(offset) = self.plan.frame.offset(self.plan.home(value)) {
                let parts = frame::load(b, frame, offset, &self.gang.carried_types(&[value]));
                self.gang.bind(&[value], &parts);
            } else if let Some(op) = value.defining_op() {
                self.restore(b, frame, &op.operands(), done)?;
                self.gang.compute(MaskedBuilder { b, mask: None }, op)?;
            }
        }
        Ok(())
    }

    /// Puts what each source holds into the slot of its target, if a later phase reads that.
    fn save(&self, b: Builder<'a>, frame: Value<'a>, sources: &[Value<'a>], targets: &[Value<'a>]) {
        for (&source, &target) in sources.iter().zip(targets) {
            if let Some(offset) = self.plan.frame.offset(target) {
                let parts = self.gang.carry(b, &[self.gang.parts(source)], &[target]);
                frame::store(b, frame, offset, &parts);
            }
        }
    }

    fn phase(&mut self, b: Builder<'a>, phase: &Phase<'a>) -> Result<(), Failed> {
        let (plan, (at, frame)) = (self.plan, self.next_gang(b));
        let (b, mut inputs) = (at.b, plan.inputs(phase, self.gang.launch()));
        inputs.extend(phase.resumed.into_iter().flat_map(state_of));
        self.restore(b, frame, &inputs, &mut HashSet::new())?;
        if let Some(looped) = phase.resumed {
            self.gang.finish_turns(at, looped, self.mask(b, frame, Header::GoingOn))?;
        }

        let at_end = plan.read_at_end(phase.end, self.gang.launch());
        let is_output = |it: &Value<'a>| plan.frame.offset(*it).is_some() || at_end.contains(it);
        let outputs: Vec<_> = phase.results().filter(is_output).collect();
        let ending = Ending {
            types: &self.gang.carried_types(&outputs),
            reports_exits: phase.ops.iter().any(|&op| may_exit(op)),
            values: &|gang, at| gang.carry(at.b, &gang.all_parts(&outputs), &outputs),
        };
        let whole = MaskedBuilder { b, mask: None };
        let mut values = match at.mask {
            Some(alive) => self.gang.dispatch(whole, alive, &phase.ops, &ending)?,
            None => self.gang.run(whole, &phase.ops, &ending)?,
        };
        let mut mask = at.mask;
        if let Some(exited) = values.pop_if(|_| ending.reports_exits) {
            let alive = without(b, self.gang.active(at), exited);
            frame::store(b, frame, Header::Alive as u32, &[alive]);
            self.note_exits(&phase.ops);
            mask = Some(alive);
        }
        self.gang.bind(&outputs, &values);
        let b = mask.map_or(b, |alive| b.if_arms(self.gang.any(b, alive))[0]);
        self.save(b, frame, &outputs, &outputs);
        self.leave(MaskedBuilder { b, mask: mask.filter(|_| self.has_gaps) }, frame, phase.end)
    }

    /// Hands a gang's values on to the region that follows its phase, and decides which that is.
    fn leave(
        &mut self,
        at: MaskedBuilder<'a>,
        frame: Value<'a>,
        end: Op<'a>,
    ) -> Result<(), Failed> {
        let (b, operands) = (at.b, end.operands());
        if self.plan.strided.contains_key(&end) {
            let going_on = self.gang.start_turns(at, end)?;
            self.pause(b, frame, end, going_on);
            return Ok(());
        }
        if self.gang.launch().hoisted.contains_key(&end) {
            // That tests the bounds which have been taken out of the loop.
            self.gang.start_turns(at, end)?;
        }
        let outer = end.parent().expect("a phase is in a kernel");
        let scalar = |value| self.gang.scalar(value).value;
        match (end.name(), outer.name()) {
            (scf::If, _) => self.decide(b, scalar(operands[0])),
            (scf::For, _) => self.count(b, frame, end, scalar(operands[0]), &operands[3..]),
            (scf::While, _) => self.save(b, frame, &operands, &arguments(end, 0)),
            (scf::Condition, _) => {
                self.gang.burn_fuel(b, outer);
                self.decide(b, scalar(operands[0]));
                self.save(b, frame, &operands[1..], &state_of(outer));
            }
            (scf::Yield, scf::If) => self.save(b, frame, &operands, &outer.results()),
            (scf::Yield, scf::While) => self.save(b, frame, &operands, &arguments(outer, 0)),
            (scf::Yield, _) => {
                self.gang.burn_fuel(b, outer);
                let next = b.addi(scalar(state_of(outer)[0]), scalar(outer.operand(2)));
                self.count(b, frame, outer, next, &operands);
            }
            _ => {}
        }
        Ok(())
    }

    /// Sets the state of an `scf.for`, and decides whether that makes a round.
    fn count(
        &mut self,
        b: Builder<'a>,
        frame: Value<'a>,
        looped: Op<'a>,
        index: Value<'a>,
        carried: &[Value<'a>],
    ) {
        let is_unsigned = looped.cast().is_some_and(scf::For::unsigned_cmp);
        let below = if is_unsigned { CmpIPredicate::Ult } else { CmpIPredicate::Slt };
        self.decide(b, b.cmpi(below, index, self.gang.scalar(looped.operand(1)).value));
        let state = state_of(looped);
        self.save(b, frame, carried, &state[1..]);
        self.gang.values.insert(state[0], vec![Lanes::uniform(index)]);
        self.save(b, frame, &state[..1], &state[..1]);
    }

    /// Ends a gang's turn at a strided loop. It gets another if all its lanes go on.
    fn pause(&self, b: Builder<'a>, frame: Value<'a>, looped: Op<'a>, going_on: Value<'a>) {
        let state = state_of(looped);
        self.save(b, frame, &state, &state);
        frame::store(b, frame, Header::GoingOn as u32, &[going_on]);
        self.decide(b, b.apply(arith::OrI, &[self.decided(b), self.gang.all(b, going_on)]));
    }

    /// The rounds of a strided loop that whole gangs make. The next phase makes the others.
    fn take_turns(&mut self, b: Builder<'a>, looped: Op<'a>) -> Result<(), Failed> {
        let [test, body] = open_loop(b);
        scf::Condition::build(test, self.decided(test), []);
        let (MaskedBuilder { b, .. }, frame) = self.next_gang(body);
        let b = b.if_arms(self.gang.all(b, self.mask(b, frame, Header::GoingOn)))[0];
        let inputs = [read_by_rounds(looped, self.gang.launch()), state_of(looped)].concat();
        self.restore(b, frame, &inputs, &mut HashSet::new())?;
        let going_on = self.gang.take_turn(b, looped, self.plan.strided[&looped].rounds)?;
        self.pause(b, frame, looped, going_on);
        scf::Yield::build(body, []);
        Ok(())
    }
}
