//! Unrolling and specialising multiply a file, so all that grows with them is counted in steps.

use std::cell::Cell;

use oven_report::Report;
use ruff_text_size::Ranged;

use super::Frame;
use crate::fault::{Fault, Result};

/// What a kernel may take, which is under a second's work. A long file gets more as it is reached.
const FIRST_STEPS: usize = 1_000_000;
const STEPS_FOR_A_BYTE: usize = 4;
const MAX_STEPS: usize = 4_000_000;
/// Of expressions and statements, through the calls and the constants that they need.
const MAX_DEPTH: usize = 30_000;

/// So many of each take about as long as a step.
const ITEMS_IN_A_STEP: usize = 2;
const BYTES_IN_A_STEP: usize = 64;
const STEPS_IN_A_REPORT: usize = 200;
const STEPS_IN_A_FUNCTION: usize = 20;

#[derive(Default)]
pub(super) struct Budget {
    steps: Cell<usize>,
    /// The length of the kernels that have been started.
    bytes: usize,
    /// The steps before the current kernel.
    earlier_steps: usize,
    depth: usize,
    /// Set when a limit is reached, after which nothing more is compiled.
    pub(super) overrun: Option<Report>,
}

impl Budget {
    pub(super) fn charge(&self, steps: usize) {
        self.steps.set(self.steps.get().saturating_add(steps));
    }

    pub(super) fn allow_for(&mut self, kernel: impl Ranged) {
        self.bytes += usize::from(kernel.range().len());
        self.earlier_steps = self.steps.get();
    }

    /// Takes back the current kernel's steps, so that it can be compiled again.
    pub(super) fn refund(&self) -> usize {
        self.steps.replace(self.earlier_steps) - self.earlier_steps
    }

    pub(super) fn charge_function(&self) {
        self.charge(STEPS_IN_A_FUNCTION);
    }

    pub(super) fn charge_report(&self) {
        self.charge(STEPS_IN_A_REPORT);
    }
}

impl Frame<'_, '_> {
    /// For making or walking a tuple.
    pub(super) fn charge_items(&self, count: usize) {
        self.session.budget.charge(count / ITEMS_IN_A_STEP);
    }

    /// For making or walking a text or a long integer.
    pub(super) fn charge_bytes(&self, count: usize) {
        self.session.budget.charge(count / BYTES_IN_A_STEP);
    }

    /// For searching a statement for its names, which takes in the parts that are not compiled.
    pub(super) fn charge_search(&self, statement: impl Ranged) {
        self.charge_bytes(statement.range().len().into());
    }

    /// Records what is no part of the program, and so is not charged.
    pub(super) fn uncharged<T>(&self, record: impl FnOnce() -> T) -> T {
        let (size, outcome) = (self.b.size(), record());
        self.charged_size.update(|charged| charged + self.b.size() - size);
        outcome
    }

    /// Compiles the current node, unless that or what the builder has recorded passes a limit.
    pub(super) fn within_budget<T>(
        &mut self,
        compile: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        self.check_budget(1)?;
        self.session.budget.depth += 1;
        let outcome = compile(self);
        self.session.budget.depth -= 1;
        self.check_budget(0).and(outcome)
    }

    fn check_budget(&mut self, steps: usize) -> Result<()> {
        let (budget, size) = (&self.session.budget, self.b.size());
        let recorded = size - self.charged_size.replace(size);
        budget.charge((steps + recorded) * self.hinted_copies as usize);
        let allowed = MAX_STEPS.min(FIRST_STEPS + STEPS_FOR_A_BYTE * budget.bytes);
        let over =
            |limit| format!("unrolling and specialising take over the limit of {limit} steps");
        let message = match budget.overrun {
            Some(_) => return Err(Fault::REPORTED),
            None if budget.steps.get() - budget.earlier_steps > FIRST_STEPS => over(FIRST_STEPS),
            None if budget.steps.get() > allowed => over(allowed),
            None if budget.depth > MAX_DEPTH => {
                format!(
                    "this is nested over the limit of {MAX_DEPTH} deep in expressions, calls and constants"
                )
            }
            None => return Ok(()),
        };
        let fault = Fault::new(message).at(self.span(self.current));
        self.session.budget.overrun = self.session.describe(fault);
        Err(Fault::REPORTED)
    }
}
