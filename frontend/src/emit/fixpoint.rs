//! Type inference over a loop. The types at its head depend on its body, so the body is compiled in
//! passes until they reach a fixed point.

use std::cell::RefCell;
use std::collections::HashMap;

use oven_dialect::builder::{DType, Label, Range, Value, Variable};
use oven_report::Report;
use ruff_python_ast::name::Name;
use ruff_python_ast::{Expr, Stmt};
use ruff_text_size::TextRange;

use super::operators::Truth;
use super::paths::{Binding, Path, Unreadable};
use super::statements::{BREAK, CONTINUE};
use super::{Frame, distinct};
use crate::fault::{Fault, Result, refuse};
use crate::precision::Origin;
use crate::typing::Pattern;

const MAX_PASSES: usize = 32;

pub(super) enum Header<'a> {
    While(&'a Expr),
    Counted(&'a Range, &'a Step<'a>),
}

/// Starts an iteration of a counted loop, given its index, its variables and its exit. It gives the
/// paths that break.
pub(super) type Step<'a> =
    dyn Fn(&mut Frame<'_, '_>, Value, &[Name], Label) -> Result<Vec<Path>> + 'a;

/// What each variable is assumed to be at the head of a loop.
type Head = Vec<std::result::Result<Pattern, Unreadable>>;

/// One compilation of a loop, for one assumed head.
struct Pass {
    variables: Vec<Vec<Variable>>,
    /// The paths that break, and those that go round again.
    paths: [Vec<Path>; 2],
    can_end: bool,
}

/// How each loop fared in the last pass of the loops around it, by its place and their iterations.
///
/// Trying that first keeps the passes of nested loops from multiplying.
#[derive(Default)]
pub(super) struct Solutions(HashMap<(TextRange, Vec<usize>), Solution>);

enum Solution {
    /// What each variable was on entry and at the head, if that outlasts a pass.
    Converged(Vec<Option<[Pattern; 2]>>),
    Failed(Vec<Report>),
}

impl Solution {
    fn converged(entry: &[Binding], head: &Head) -> Self {
        let pair = |(binding, pattern): (&Binding, &std::result::Result<Pattern, _>)| {
            let pattern = pattern.clone().ok().filter(Pattern::outlives_pass)?;
            Some([Pattern::of(binding.as_ref().ok()?), pattern])
        };
        Self::Converged(entry.iter().zip(head).map(pair).collect())
    }

    fn head(&self, entry: &[Binding], float: Origin) -> Head {
        let guess = |(index, binding): (usize, &Binding)| match (self, binding) {
            (Self::Failed(_), _) => first_guess(binding).map(|pattern| pattern.widened(float)),
            (Self::Converged(pairs), Ok(object))
                if let Some(Some([before, settled])) = pairs.get(index)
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
    pub(super) fn loop_to_fixpoint(
        &mut self,
        header: &Header<'_>,
        body: &[Stmt],
        names: &[Name],
        exit: Label,
    ) -> Result<(Vec<Path>, bool)> {
        let (b, entry, place) = (self.b, self.snapshot(names), self.b.place());
        let marks = (self.session.reports.len(), self.returns.len(), self.conversions.get());
        let (key, float) = ((self.current, self.iterations.clone()), self.session.widths.widest());
        let traced = self.trace_length();
        let fresh: Head = entry.iter().map(first_guess).collect();
        let mut previous =
            self.loop_solutions.0.remove(&key).filter(|it| it.head(&entry, float) != fresh);
        let mut head = previous.as_ref().map_or_else(|| fresh.clone(), |it| it.head(&entry, float));
        let mut first_errors: Option<Vec<Report>> = None;
        for _ in 0..MAX_PASSES {
            let pass = b.at(place, || Ok(self.pass(header, body, names, exit, &entry, &head)))?;
            let pass = pass.map_err(|fault| self.session.report(fault.at(self.span(self.current))));
            // A previous solution holds at once or not at all, so that it never shapes the outcome.
            head = match (
                pass.ok().filter(|_| !self.session.failed_since(marks.0)),
                previous.take(),
            ) {
                (Some(_), Some(Solution::Failed(_))) => fresh.clone(),
                (Some(pass), previous) => {
                    let next = self.next_head(&entry, &pass);
                    if next
                        .iter()
                        .zip(&head)
                        .all(|(new, old)| new.as_ref().ok() == old.as_ref().ok())
                    {
                        self.loop_solutions.0.insert(key, Solution::converged(&entry, &next));
                        return self.close(pass, names, &next);
                    }
                    if previous.is_some() { fresh.clone() } else { next }
                }
                (None, Some(Solution::Failed(errors)))
                    if self.keep_persistent_errors(marks.0, &errors) =>
                {
                    self.loop_solutions.0.insert(key, Solution::Failed(errors));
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
                        self.loop_solutions.0.insert(key, Solution::Failed(errors));
                        return Err(Fault::REPORTED);
                    }
                    first_errors = Some(distinct(self.session.reports[marks.0..].to_vec()));
                    widened
                }
            };
            b.clear(place)?;
            self.session.reports.truncate(marks.0);
            self.returns.truncate(marks.1);
            self.conversions.set(marks.2);
            self.truncate_trace(traced);
        }
        refuse!("the types of this loop's variables do not settle within the limit of {MAX_PASSES} passes"; "annotate or convert their first values")
    }

    /// What each variable has in common on entry and on the paths that go round.
    fn next_head(&self, entry: &[Binding], pass: &Pass) -> Head {
        let common = |(index, first)| {
            let rounds = pass.paths[CONTINUE].iter().map(|path| &path.bindings[index]);
            self.common(index, [first].into_iter().chain(rounds))
        };
        entry.iter().enumerate().map(common).collect()
    }

    /// An error that two passes share is real, whatever either assumed. Returns whether there is one.
    fn keep_persistent_errors(&mut self, mark: usize, earlier: &[Report]) -> bool {
        let mut latest = self.session.reports.split_off(mark);
        let persists =
            |report: &Report| earlier.iter().any(|other| other.positions == report.positions);
        let is_real = latest.iter().any(persists);
        latest.retain(|report| !is_real || persists(report));
        self.session.reports.extend(latest);
        is_real
    }

    fn pass(
        &mut self,
        header: &Header<'_>,
        body: &[Stmt],
        names: &[Name],
        exit: Label,
        entry: &[Binding],
        head: &Head,
    ) -> Result<Pass> {
        let mut variables = Vec::new();
        for (pattern, binding) in head.iter().zip(entry) {
            let own = pattern.as_ref().map_or(Ok(Vec::new()), |pattern| self.declare(pattern))?;
            pattern.iter().try_for_each(|pattern| self.write(&own, binding, pattern))?;
            variables.push(own);
        }

        let (b, frame) = (self.b, RefCell::new(self));
        let (mut paths, mut test) = (Err(Fault::REPORTED), Ok(Truth::Known(false)));
        let mut iterate = |index: Option<(&Step<'_>, Value)>| {
            let frame = &mut **frame.borrow_mut();
            paths = frame.enter(names, head, &variables).and_then(|()| {
                let breaks =
                    index.map_or(Ok(Vec::new()), |(step, index)| step(frame, index, names, exit));
                let breaks = breaks.map_err(|fault| {
                    frame.check_body_after(fault.at(frame.span(frame.current)), body, names, exit)
                })?;
                let mut paths = frame.iteration(body, names, exit)?;
                paths[BREAK].extend(breaks);
                Ok(paths)
            });
            Ok(())
        };
        match *header {
            Header::Counted(&range, step) => {
                b.for_each(range, |index| iterate(Some((step, index))))?
            }
            Header::While(condition) => {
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
        Ok(Pass { can_end: test? != Truth::Known(true), paths: paths?, variables })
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
    fn close(&mut self, mut pass: Pass, names: &[Name], head: &Head) -> Result<(Vec<Path>, bool)> {
        for path in &pass.paths[CONTINUE] {
            for ((pattern, variables), binding) in
                head.iter().zip(&pass.variables).zip(&path.bindings)
            {
                if let Ok(pattern) = pattern {
                    self.b.at(path.end, || Ok(self.write(variables, binding, pattern)))??;
                }
            }
        }
        self.enter(names, head, &pass.variables)?;
        Ok((std::mem::take(&mut pass.paths[BREAK]), pass.can_end))
    }
}

/// A number that the loop assigns almost always varies, a pointer that it stores through never, and
/// a tile that it uses or a dataclass may not.
fn first_guess(binding: &Binding) -> std::result::Result<Pattern, Unreadable> {
    let object = binding.clone()?;
    Ok(if object.as_memory().is_some() || object.holds_tile() || object.holds_mutable() {
        Pattern::Fixed(object)
    } else {
        Pattern::of(&object)
    })
}
