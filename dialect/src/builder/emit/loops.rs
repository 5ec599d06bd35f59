//! Writes loops: `scf.for` where the count is known on entry, and else `scf.while`.

use oven_bridge::Failed;
use oven_bridge::ir::{Builder, Op, Region, Type, Value};
use oven_stock::arith::CmpIPredicate;
use oven_stock::{Stock, arith, scf};

use super::body::BodyEmitter;
use crate::attributes::STAGES;
use crate::builder::statement::{Control, Loop, Slot};

/// Adds a region's block. Returns the place at its end, and its arguments.
fn enter<'a>(
    b: Builder<'a>,
    region: Region<'a>,
    types: &[Type<'a>],
) -> (Builder<'a>, Vec<Value<'a>>) {
    let block = region.add_block();
    let arguments = types.iter().map(|&ty| block.add_argument(ty, b.location())).collect();
    (Builder::at_end(block, b.location()), arguments)
}

impl<'a> BodyEmitter<'_, 'a, '_> {
    /// `carried` are the variables from outside that the loop sets.
    pub(super) fn repeat(
        &mut self,
        b: Builder<'a>,
        looped: &Loop,
        carried: &[Slot],
    ) -> Result<(), Failed> {
        let op = match looped.control {
            Control::Counted { start, end, step, index } if looped.stops.is_empty() => {
                self.for_loop(b, looped, [start, end, step], index, carried)?
            }
            _ => self.while_loop(b, looped, carried)?,
        };
        self.bind(carried, &op.results());
        oven_stock::hint_unrolling(op, looped.hints.unroll);
        if let Some(count) = looped.hints.stages.filter(|_| op.is::<scf::For>()) {
            op.set_attribute(STAGES.name, b.context().integer(32, count.into()));
        }
        Ok(())
    }

    fn is_signed(&self, slot: Slot) -> bool {
        self.definition.slots[slot].ty.dtype().is_signed()
    }

    fn for_loop(
        &mut self,
        b: Builder<'a>,
        looped: &Loop,
        bounds: [Slot; 3],
        index: Slot,
        carried: &[Slot],
    ) -> Result<Op<'a>, Failed> {
        let (bounds, state) = (self.values(b, &bounds)?, self.current(b, carried));
        let op = scf::For::build(b, bounds[0], bounds[1], bounds[2], state, self.types(carried));
        let op = *if self.is_signed(index) { op } else { op.with_unsigned_cmp() };
        let slots = [&[index], carried].concat();
        let (inside, arguments) = enter(b, op.regions()[0], &self.types(&slots));
        self.bind(&slots, &arguments);
        self.body(inside, &looped.body)?;
        scf::Yield::build(inside, self.current(inside, carried));
        Ok(op)
    }

    /// A counted loop that may stop early carries its index last.
    fn while_loop(
        &mut self,
        b: Builder<'a>,
        looped: &Loop,
        carried: &[Slot],
    ) -> Result<Op<'a>, Failed> {
        let mut state = carried.to_vec();
        if let Control::Counted { start, index, .. } = looped.control {
            let start = self.value(b, start)?;
            self.bind(&[index], &[start]);
            state.push(index);
        }
        let types = self.types(&state);
        let op = *scf::While::build(b, self.current(b, &state), types.clone());

        let (before, arguments) = enter(b, op.regions()[0], &types);
        self.bind(&state, &arguments);
        let goes_on = self.test_unless_stopped(before, looped, &state)?;
        scf::Condition::build(before, goes_on, self.current(before, &state));

        let (after, arguments) = enter(b, op.regions()[1], &types);
        self.bind(&state, &arguments);
        self.body(after, &looped.body)?;
        if let Control::Counted { step, index, .. } = looped.control {
            let next = after.apply(arith::AddI, &self.values(after, &[index, step])?);
            self.bind(&[index], &[next]);
        }
        scf::Yield::build(after, self.current(after, &state));
        Ok(op)
    }

    fn any_stop(&self, b: Builder<'a>, looped: &Loop) -> Option<Value<'a>> {
        self.current(b, &looped.stops).into_iter().reduce(|any, stop| b.ori(any, stop))
    }

    fn test_unless_stopped(
        &mut self,
        b: Builder<'a>,
        looped: &Loop,
        state: &[Slot],
    ) -> Result<Value<'a>, Failed> {
        let Some(stopped) = self.any_stop(b, looped) else { return self.test(b, looped) };
        let no = b.zero(stopped.ty());
        if !matches!(&looped.control, Control::Tested { head, .. } if !head.is_empty()) {
            return Ok(b.select(stopped, no, self.test(b, looped)?));
        }
        // The test may read memory or set variables, so it must not run once the loop has stopped.
        let types = [self.types(state), vec![stopped.ty()]].concat();
        let op = scf::If::build(b, stopped, types);
        let ((skip, _), (run, _)) =
            (enter(b, op.regions()[0], &[]), enter(b, op.regions()[1], &[]));
        scf::Yield::build(skip, [self.current(skip, state), vec![no]].concat());
        let goes_on = self.test(run, looped)?;
        scf::Yield::build(run, [self.current(run, state), vec![goes_on]].concat());
        self.bind(state, &op.results());
        Ok(op.result(state.len()))
    }

    fn test(&mut self, b: Builder<'a>, looped: &Loop) -> Result<Value<'a>, Failed> {
        match &looped.control {
            Control::Tested { head, condition } => {
                self.body(b, head).and_then(|()| self.value(b, *condition))
            }
            &Control::Counted { end, index, .. } => {
                let below =
                    if self.is_signed(index) { CmpIPredicate::Slt } else { CmpIPredicate::Ult };
                Ok(b.cmpi(below, self.value(b, index)?, self.value(b, end)?))
            }
        }
    }
}
