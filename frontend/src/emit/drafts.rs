//! The types at a loop's head depend on its body, so the body is drafted until they settle.

use std::cell::RefCell;
use std::collections::HashMap;

use oven_bridge::Report;
use oven_dialect::builder::{DType, Label, Range, Variable};
use ruff_python_ast::name::Name;
use ruff_python_ast::{Expr, Stmt};
use ruff_text_size::TextRange;

use super::arguments::Argument;
use super::operators::Truth;
use super::paths::{Binding, Path, Unreadable};
use super::statements::{BREAK, CONTINUE};
use super::{Frame, distinct};
use crate::fault::{Fault, Result, refuse};
use crate::object::Object;
use crate::precision::Origin;
use crate::typing::Pattern;

const MAX_DRAFTS: usize = 32;

pub(super) enum Driver<'a> {
    While(&'a Expr),
    Range(&'a Expr, &'a Range),
}

/// What each variable is assumed to be at the head of a loop.
type Head = Vec<std::result::Result<Pattern, Unreadable>>;

/// One compilation of a loop, for one assumed head.
struct Draft {
    variables: Vec<Vec<Variable>>,
    /// The paths that break, and those that go round again.
    paths: [Vec<Path>; 2],
    can_end: bool,
}

/// How each loop fared in the last draft of the loops around it, by its place and their turns.
///
/// Trying that first keeps the drafts of nested loops from multiplying.
#[derive(Default)]
pub(super) struct Memory(HashMap<(TextRange, Vec<usize>), Precedent>);

enum Precedent {
    /// What each variable was on entry and at the head, if that outlasts a draft.
    Settled(Vec<Option<[Pattern; 2]>>),
    Failed(Vec<Report>),
}

impl Precedent {
    fn settled(entry: &[Binding], head: &Head) -> Self {
        let pair = |(binding, pattern): (&Binding, &std::result::Result<Pattern, _>)| {
            let pattern = pattern.clone().ok().filter(Pattern::is_portable)?;
            Some([Pattern::of(binding.as_ref().ok()?), pattern])
        };
        Self::Settled(entry.iter().zip(head).map(pair).collect())
    }

    fn head(&self, entry: &[Binding], float: Origin) -> Head {
        let guess = |(index, binding): (usize, &Binding)| match (self, binding) {
            (Self::Failed(_), _) => first_guess(binding).map(|pattern| pattern.widened(float)),
            (Self::Settled(pairs), Ok(object))
                if let Some([before, settled]) = &pairs[index]
                    && *before == Pattern::of(object) =>
            {
                Ok(settled.clone())
            }
            _ => first_guess(binding),
        };
        entry.iter().enumerate().map(guess).collect()
    }
}

impl Frame<'_, '_> {
    pub(super) fn settle(
        &mut self,
        driver: &Driver<'_>,
        body: &[Stmt],
        names: &[Name],
        exit: Label,
    ) -> Result<(Vec<Path>, bool)> {
        let (b, entry, place) = (self.b, self.snapshot(names), self.b.place());
        let marks = (self.session.reports.len(), self.returns.len(), self.meetings.get());
        let (key, float) = ((self.current, self.turns.clone()), self.session.widths.widest());
        let traced = self.trace_length();
        let fresh: Head = entry.iter().map(first_guess).collect();
        let mut precedent =
            self.earlier_drafts.0.remove(&key).filter(|it| it.head(&entry, float) != fresh);
        let mut head =
            precedent.as_ref().map_or_else(|| fresh.clone(), |it| it.head(&entry, float));
        let mut first_errors: Option<Vec<Report>> = None;
        for _ in 0..MAX_DRAFTS {
            let draft = b.at(place, || Ok(self.draft(driver, body, names, exit, &entry, &head)))?;
            let draft =
                draft.map_err(|fault| self.session.report(fault.at(self.span(self.current))));
            // A precedent holds at once or not at all, so that it never shapes the outcome.
            head = match (
                draft.ok().filter(|_| !self.session.failed_since(marks.0)),
                precedent.take(),
            ) {
                (Some(_), Some(Precedent::Failed(_))) => fresh.clone(),
                (Some(draft), precedent) => {
                    let next = self.next_head(&entry, &draft);
                    if next
                        .iter()
                        .zip(&head)
                        .all(|(new, old)| new.as_ref().ok() == old.as_ref().ok())
                    {
                        self.earlier_drafts.0.insert(key, Precedent::settled(&entry, &next));
                        return self.close(draft, names, &next);
                    }
                    if precedent.is_some() { fresh.clone() } else { next }
                }
                (None, Some(Precedent::Failed(errors)))
                    if self.keep_persistent_errors(marks.0, &errors) =>
                {
                    self.earlier_drafts.0.insert(key, Precedent::Failed(errors));
                    return Err(Fault::REPORTED);
                }
                (None, Some(_)) => fresh.clone(),
                // The error may come of taking a variable's first value for a constant.
                (None, None) => {
                    let widened: Head = head
                        .iter()
                        .map(|pattern| pattern.clone().map(|p| p.widened(float)))
                        .collect();
                    if first_errors.is_some()
                        || widened == head
                        || self.session.budget.overrun.is_some()
                    {
                        self.keep_persistent_errors(marks.0, &first_errors.unwrap_or_default());
                        let errors = distinct(self.session.reports[marks.0..].to_vec());
                        self.earlier_drafts.0.insert(key, Precedent::Failed(errors));
                        return Err(Fault::REPORTED);
                    }
                    first_errors = Some(distinct(self.session.reports[marks.0..].to_vec()));
                    widened
                }
            };
            b.clear(place)?;
            self.session.reports.truncate(marks.0);
            self.returns.truncate(marks.1);
            self.meetings.set(marks.2);
            self.truncate_trace(traced);
        }
        refuse!("the types of this loop's variables do not settle within the limit of {MAX_DRAFTS} passes"; "annotate or convert their first values")
    }

    /// What each variable has in common on entry and on the paths that go round.
    fn next_head(&self, entry: &[Binding], draft: &Draft) -> Head {
        let common = |(index, first)| {
            let rounds = draft.paths[CONTINUE].iter().map(|path| &path.bindings[index]);
            self.common(index, [first].into_iter().chain(rounds))
        };
        entry.iter().enumerate().map(common).collect()
    }

    /// An error that two drafts share is real, whatever either assumed. Returns whether there is one.
    fn keep_persistent_errors(&mut self, mark: usize, earlier: &[Report]) -> bool {
        let mut latest = self.session.reports.split_off(mark);
        let persists =
            |report: &Report| earlier.iter().any(|other| other.positions == report.positions);
        let is_real = latest.iter().any(persists);
        latest.retain(|report| !is_real || persists(report));
        self.session.reports.extend(latest);
        is_real
    }

    fn draft(
        &mut self,
        driver: &Driver<'_>,
        body: &[Stmt],
        names: &[Name],
        exit: Label,
        entry: &[Binding],
        head: &Head,
    ) -> Result<Draft> {
        let mut variables = Vec::new();
        for (pattern, binding) in head.iter().zip(entry) {
            let own = pattern.as_ref().map_or(Ok(Vec::new()), |pattern| self.declare(pattern))?;
            pattern.iter().try_for_each(|pattern| self.write(&own, binding, pattern))?;
            variables.push(own);
        }

        let (b, frame) = (self.b, RefCell::new(self));
        let (mut paths, mut test) = (Err(Fault::REPORTED), Ok(Truth::Known(false)));
        let mut iterate = |index: Option<(&Expr, Object)>| {
            let frame = &mut **frame.borrow_mut();
            paths = frame.enter(names, head, &variables).and_then(|()| {
                if let Some((target, object)) = index {
                    let span = frame.span(target);
                    let assigned = frame.assign(target, &Argument { object, span });
                    assigned.map_err(|fault| frame.check_body_after(fault, body, names, exit))?;
                }
                frame.iteration(body, names, exit)
            });
            Ok(())
        };
        match *driver {
            Driver::Range(target, &range) => {
                b.for_each(range, |index| iterate(Some((target, index.into()))))?
            }
            Driver::While(condition) => {
                let evaluate = || {
                    let frame = &mut **frame.borrow_mut();
                    test = frame
                        .enter(names, head, &variables)
                        .and_then(|()| frame.condition(condition));
                    if let Err(fault) = &mut test {
                        frame.session.report(std::mem::replace(fault, Fault::REPORTED));
                    }
                    match test {
                        Ok(Truth::Runtime(condition)) => Ok(condition),
                        _ => b.constant(DType::Bool, test == Ok(Truth::Known(true))),
                    }
                };
                b.while_loop(evaluate, || iterate(None))?;
            }
        }
        Ok(Draft { can_end: test? != Truth::Known(true), paths: paths?, variables })
    }

    /// Binds the names to what they are at the head.
    fn enter(&mut self, names: &[Name], head: &Head, variables: &[Vec<Variable>]) -> Result<()> {
        for (index, (name, pattern)) in names.iter().zip(head).enumerate() {
            let binding = match pattern {
                Ok(pattern) => Ok(self.read(index, &variables[index], pattern)?),
                Err(unreadable) => Err(unreadable.clone()),
            };
            self.bindings.insert(name.clone(), binding);
        }
        Ok(())
    }

    /// Leads the paths that go round back to the head, and leaves the loop from there.
    fn close(
        &mut self,
        mut draft: Draft,
        names: &[Name],
        head: &Head,
    ) -> Result<(Vec<Path>, bool)> {
        for path in &draft.paths[CONTINUE] {
            for ((pattern, variables), binding) in
                head.iter().zip(&draft.variables).zip(&path.bindings)
            {
                if let Ok(pattern) = pattern {
                    self.b.at(path.end, || Ok(self.write(variables, binding, pattern)))??;
                }
            }
        }
        self.enter(names, head, &draft.variables)?;
        Ok((std::mem::take(&mut draft.paths[BREAK]), draft.can_end))
    }
}

/// A number that the loop assigns almost always varies, a pointer that it stores through never, and
/// a tile that it uses may not.
fn first_guess(binding: &Binding) -> std::result::Result<Pattern, Unreadable> {
    let object = binding.clone()?;
    Ok(if object.as_memory().is_some() || object.holds_tile() {
        Pattern::Fixed(object)
    } else {
        Pattern::of(&object)
    })
}
