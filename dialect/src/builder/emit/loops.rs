//! Writes loops: `scf.for` where the count is known on entry, and else `scf.while`.

use oven_bridge::Failed;
use oven_bridge::ir::{Builder, Op, Region, Type, Value};

use super::body::BodyEmitter;
use crate::builder::statement::{Control, Loop, Slot};
use crate::stock::{IntPredicate, Stock};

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
        crate::stock::hint_unrolling(op, looped.unroll);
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
        let unsigned = (!self.is_signed(index)).then(|| ("unsignedCmp", b.context().unit()));
        let op =
            b.op("scf.for").operands(self.values(b, &bounds)?).operands(self.current(b, carried));
        let op = op.attributes(unsigned).results(self.types(carried)).regions(1).build();
        let slots = [&[index], carried].concat();
        let (inside, arguments) = enter(b, op.regions()[0], &self.types(&slots));
        self.bind(&slots, &arguments);
        self.body(inside, &looped.body)?;
        inside.op("scf.yield").operands(self.current(inside, carried)).build();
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
        let op = b
            .op("scf.while")
            .operands(self.current(b, &state))
            .results(types.clone())
            .regions(2)
            .build();

        let (before, arguments) = enter(b, op.regions()[0], &types);
        self.bind(&state, &arguments);
        let goes_on = self.test_unless_stopped(before, looped, &state)?;
        before
            .op("scf.condition")
            .operands([goes_on])
            .operands(self.current(before, &state))
            .build();

        let (after, arguments) = enter(b, op.regions()[1], &types);
        self.bind(&state, &arguments);
        self.body(after, &looped.body)?;
        if let Control::Counted { step, index, .. } = looped.control {
            let next = after.apply("arith.addi", &self.values(after, &[index, step])?);
            self.bind(&[index], &[next]);
        }
        after.op("scf.yield").operands(self.current(after, &state)).build();
        Ok(op)
    }

    fn any_stop(&self, b: Builder<'a>, looped: &Loop) -> Option<Value<'a>> {
        self.current(b, &looped.stops)
            .into_iter()
            .reduce(|any, stop| b.apply("arith.ori", &[any, stop]))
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
        let op = b.op("scf.if").operands([stopped]).results(types).regions(2).build();
        let ((skip, _), (run, _)) =
            (enter(b, op.regions()[0], &[]), enter(b, op.regions()[1], &[]));
        skip.op("scf.yield").operands(self.current(skip, state)).operands([no]).build();
        let goes_on = self.test(run, looped)?;
        run.op("scf.yield").operands(self.current(run, state)).operands([goes_on]).build();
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
                    if self.is_signed(index) { IntPredicate::Slt } else { IntPredicate::Ult };
                Ok(b.compare_integers(below, self.value(b, index)?, self.value(b, end)?))
            }
        }
    }
}
