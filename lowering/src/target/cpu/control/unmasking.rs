//! Which code gets a second copy, without masks, for when all lanes are active.
//!
//! Masks cost only where memory is touched or loops run. So long arithmetic gets no copy, and the few
//! accesses and loops among it get their own. Code after a few exits gets its copy after the last.

use oven_bridge::Failed;
use oven_bridge::ir::{Op, Value};
use oven_dialect::ops::{Exit, Load};
use oven_stock::{Stock, scf};

use super::{Carried, Ending, holds, may_exit};
use crate::target::cpu::calls::outlining::{weight, whole_weight};
use crate::target::cpu::gang::{Gang, MaskedBuilder};
use crate::target::cpu::memory::accesses;
use crate::target::cpu::shapes::{UNIFORM, is_free, is_position};

/// Lighter code is copied whole or not at all.
const LONG: usize = 400;
/// Long code is arithmetic if it has this much weight for each access.
const WEIGHT_PER_ACCESS: usize = 25;
/// With more exits than this, a gang is unlikely to come through whole.
const MAX_EXITS: usize = 8;

/// The ops and all that are inside them.
fn nested<'a>(ops: &[Op<'a>]) -> Vec<Op<'a>> {
    ops.iter().flat_map(|&op| op.descendants().into_iter().chain([op])).collect()
}

fn is_access(op: Op<'_>) -> bool {
    accesses::of_value(op).is_some()
}

fn is_long_arithmetic(all: &[Op<'_>]) -> bool {
    let whole: usize = all.iter().copied().map(weight).sum();
    whole >= LONG && whole >= WEIGHT_PER_ACCESS * all.iter().filter(|&&op| is_access(op)).count()
}

/// How many of the ops may exit, if most of the code is long and follows the first of them. In a copy,
/// that code would need a mask again.
fn early_exits(ops: &[Op<'_>]) -> Option<usize> {
    let (early, late) = ops.split_at(ops.iter().position(|&op| may_exit(op))? + 1);
    (whole_weight(late) >= whole_weight(early).max(LONG))
        .then(|| 1 + late.iter().filter(|&&op| may_exit(op)).count())
}

impl<'a> Gang<'a> {
    pub(crate) fn may_have_all(&self, at: MaskedBuilder<'a>) -> bool {
        at.mask.is_none() || at.mask == self.untested
    }

    /// Whether a mask that comes of the one at `at` has all lanes. If that is untested, it mostly does.
    pub(crate) fn has_all(&self, at: MaskedBuilder<'a>, mask: Value<'a>) -> Value<'a> {
        let (b, all) = (at.b, self.all(at.b, mask));
        match at.mask {
            Some(_) => b.intrinsic_value("llvm.expect", &[all, b.integer(all.ty(), 1)], all.ty()),
            None => all,
        }
    }

    fn needs_mask(&self, op: Op<'a>) -> bool {
        let is_uniform_load = op.is::<Load>() && self.shapes.get(op.result(0)) == UNIFORM;
        !(is_free(op) || is_position(op) || is_uniform_load)
    }

    /// Whether the ops get a copy, which the budget then pays for.
    pub(crate) fn grants_copy(&mut self, at: MaskedBuilder<'a>, ops: &[Op<'a>]) -> bool {
        if !self.may_have_all(at) || ops.len() > self.budget {
            return false;
        }
        let all = nested(ops);
        let pays = |_: &usize| {
            !all.iter().all(|&op| is_free(op) || op.is::<Exit>())
                && !is_long_arithmetic(&all)
                && early_exits(ops).is_none()
        };
        let left = self.budget.checked_sub(all.iter().copied().map(weight).sum()).filter(pays);
        self.budget = left.unwrap_or(self.budget);
        left.is_some()
    }

    /// Like `masked`, with a copy if the lanes may all be active at `at` and it pays.
    pub(crate) fn dispatch(
        &mut self,
        at: MaskedBuilder<'a>,
        mask: Value<'a>,
        ops: &[Op<'a>],
        ending: &Ending<'_, 'a>,
    ) -> Carried<'a> {
        if !self.grants_copy(at, ops) {
            return self.uncopied(at, mask, ops, ending);
        }
        let types = ending.all_types(mask.ty());
        self.choose(at.b, self.has_all(at, mask), &types, |gang, b, all| match all {
            true => gang.run(MaskedBuilder { b, mask: None }, ops, ending),
            false => gang.masked(b, mask, ops, ending),
        })
    }

    /// Like `masked`, but parts of long code may still get copies.
    pub(crate) fn uncopied(
        &mut self,
        at: MaskedBuilder<'a>,
        mask: Value<'a>,
        ops: &[Op<'a>],
        ending: &Ending<'_, 'a>,
    ) -> Carried<'a> {
        let is_untested = self.may_have_all(at)
            && early_exits(ops)
                .map_or_else(|| is_long_arithmetic(&nested(ops)), |count| count <= MAX_EXITS);
        self.with_untested(is_untested.then_some(mask), |gang| gang.masked(at.b, mask, ops, ending))
    }

    fn with_untested<T>(
        &mut self,
        mask: Option<Value<'a>>,
        write: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let outer = std::mem::replace(&mut self.untested, mask);
        let written = write(self);
        self.untested = outer;
        written
    }

    /// Whether one op under such a mask gets a copy. A divergent branch and an exit see to their own.
    pub(crate) fn copies_alone(&mut self, at: MaskedBuilder<'a>, op: Op<'a>) -> bool {
        at.mask.is_some_and(|mask| Some(mask) == self.untested)
            && !(op.is::<scf::If>() && self.shapes.diverges(op))
            && holds(op, |op| is_access(op) && self.needs_mask(op))
            && !may_exit(op)
            && self.grants_copy(at, &[op])
    }

    pub(crate) fn run_twice(&mut self, at: MaskedBuilder<'a>, op: Op<'a>) -> Result<(), Failed> {
        let results = op.results();
        let types = self.carried_types(&results);
        let values = |gang: &Self, at: MaskedBuilder<'a>| {
            gang.carry(at.b, &gang.all_parts(&results), &results)
        };
        let ending = Ending { types: &types, reports_exits: false, values: &values };
        let carried =
            self.choose(at.b, self.has_all(at, self.active(at)), &types, |gang, b, all| {
                let at = MaskedBuilder { b, mask: at.mask.filter(|_| !all) };
                gang.with_untested(None, |gang| gang.run(at, &[op], &ending))
            })?;
        self.bind(&results, &carried);
        Ok(())
    }

    /// Runs a kernel for the lanes that have a thread. If it is all under a guard such as `i < n`, that
    /// tests for all lanes anyway, so one masked copy serves both. Only a small kernel would
    /// notice the longer test.
    pub(crate) fn run_present(
        &mut self,
        at: MaskedBuilder<'a>,
        present: Value<'a>,
        ops: &[Op<'a>],
        ending: &Ending<'_, 'a>,
    ) -> Carried<'a> {
        let mut masked = ops.iter().copied().filter(|&op| holds(op, |op| self.needs_mask(op)));
        let is_guard = |op: Op<'a>| op.is::<scf::If>() && self.shapes.diverges(op);
        let is_guarded = masked.next().is_some_and(is_guard) && masked.next().is_none();
        if !is_guarded || self.is_small {
            return self.dispatch(at, present, ops, ending);
        }
        let at = MaskedBuilder { mask: Some(present), ..at };
        self.with_untested(at.mask, |gang| gang.run(at, ops, ending))
    }
}
