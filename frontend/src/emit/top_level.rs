//! Evaluates code as importing its file would.

use std::collections::HashMap;

use oven_dialect::builder::{Builder, Number, Type, Value};
use ruff_text_size::Ranged;

use super::operators::Truth;
use super::precision::Conversions;
use super::{Frame, Session};
use crate::fault::{Result, Span, refuse};
use crate::modules::globals::END_OF_FILE;
use crate::object::Object;
use crate::record::Site;
use crate::typing::Pattern;

/// An object that belongs to no function. Its values, as from `ol.f32(1)`, are typed numbers.
#[derive(Clone)]
pub(super) struct Folded(Pattern, Vec<(Type, Number)>, Conversions);

/// A file, and the number of a top-level statement in it.
pub(super) type Statement = (usize, usize);

#[derive(Default)]
pub(super) struct State {
    /// The statement being evaluated. A function that it calls sees the globals as they are then.
    pub(super) statement: Option<Statement>,
    /// The outcome of each `if` test; `None` if it is never reached.
    tests: HashMap<Statement, std::result::Result<Option<bool>, Span>>,
}

impl State {
    /// How many top-level statements a function of this file sees if it is called now.
    pub(super) fn visible_in(&self, file: usize) -> usize {
        self.statement
            .filter(|statement| statement.0 == file)
            .map_or(END_OF_FILE, |statement| statement.1)
    }
}

impl Session<'_> {
    /// Works in the scope of the top-level statement with this number.
    pub(super) fn during<T>(
        &mut self,
        file: usize,
        statement: usize,
        work: impl FnOnce(&mut Frame<'_, '_>) -> T,
    ) -> T {
        let outer = self.top_level.statement.replace((file, statement));
        let outcome = work(&mut self.frame(&Builder::function("module"), file, statement));
        self.top_level.statement = outer;
        outcome
    }

    /// Evaluates a constant as the top-level statement with this number would.
    pub(super) fn at_top_level(
        &mut self,
        file: usize,
        statement: usize,
        evaluate: impl FnOnce(&mut Frame<'_, '_>) -> Result<Object>,
    ) -> Result<Folded> {
        self.during(file, statement, |frame| {
            let object = evaluate(frame)?;
            if object.holds_iterator() {
                refuse!("an iterator is not a constant"; "make it a tuple, with `tuple(...)`");
            }
            let pattern = Pattern::of(&object);
            let constant = |value: Value| Some((value.ty(), frame.b.as_constant(value)?));
            match frame.flatten(&object, &pattern)?.into_iter().map(constant).collect() {
                Some(numbers) => Ok(Folded(pattern, numbers, frame.conversions.get())),
                None => refuse!("this is not a constant"; "compute it inside the kernel, or write out its value"),
            }
        })
    }

    /// Whether importing the file runs a statement, or else the test that leaves it open.
    pub(super) fn runs(
        &mut self,
        file: usize,
        statement: usize,
    ) -> std::result::Result<bool, Span> {
        let statement = &self.files.get(file).body[statement];
        let Some(guard) = statement.guard else { return Ok(true) };
        if statement.is_script_only {
            return Ok(false);
        }
        if !self.top_level.tests.contains_key(&(file, guard.test)) {
            let outcome = self.outcome(file, guard.test);
            self.top_level.tests.insert((file, guard.test), outcome);
        }
        Ok(self.top_level.tests[&(file, guard.test)]? == Some(guard.outcome))
    }

    fn outcome(&mut self, file: usize, test: usize) -> std::result::Result<Option<bool>, Span> {
        if !self.runs(file, test)? {
            return Ok(None);
        }
        let syntax = &self.files.get(file).body[test].syntax;
        let condition = &syntax.as_expr_stmt().expect("a test is an expression").value;
        match self.quietly(|session| session.during(file, test, |frame| frame.condition(condition)))
        {
            Ok(Truth::Known(truth)) => Ok(Some(truth)),
            _ => Err(Span { file, range: syntax.range() }),
        }
    }
}

impl Frame<'_, '_> {
    pub(super) fn materialise(
        &self,
        Folded(pattern, numbers, conversions): Folded,
    ) -> Result<Object> {
        self.note_conversions(conversions);
        let values = numbers.into_iter().map(|(ty, number)| Ok(self.b.constant(ty, number)?));
        let object = pattern.fill(&mut values.collect::<Result<Vec<_>>>()?.into_iter());
        Ok(object.with_sites(&mut |_| [Site::Host].into()))
    }
}
