//! `while` and `for`.
//!
//! The types at a loop's head depend on its body, so the body is drafted until they settle.

use std::cell::RefCell;

use oven_bridge::Report;
use oven_dialect::builder::{DType, Label, Range, Variable};
use ruff_python_ast::name::Name;
use ruff_python_ast::{Expr, Stmt, StmtFor, StmtWhile};

use super::arguments::{Argument, Arguments};
use super::operators::Truth;
use super::paths::{Binding, Path, Unreadable};
use super::statements::{BREAK, CONTINUE};
use super::{Frame, LoopTargets};
use crate::fault::{Fault, Result, refuse};
use crate::names::locals::Uses;
use crate::names::vocabulary::Builtin;
use crate::object::Object;
use crate::typing::{Pattern, common_type};

const MAX_DRAFTS: usize = 32;

enum Driver<'a> {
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

impl Frame<'_, '_> {
    pub(super) fn while_statement(&mut self, statement: &Stmt, syntax: &StmtWhile) -> Result<bool> {
        self.looping(statement, &syntax.orelse, |frame, names, exit| {
            frame.settle(&Driver::While(&syntax.test), &syntax.body, names, exit)
        })
    }

    pub(super) fn for_statement(&mut self, statement: &Stmt, syntax: &StmtFor) -> Result<bool> {
        if let Expr::Call(call) = &*syntax.iter
            && self.expression(&call.func)? == Object::Builtin(Builtin::Range)
        {
            let range = self.located(call, |frame| {
                let arguments = frame.arguments(&call.arguments)?;
                frame.range(arguments)
            })?;
            return self.looping(statement, &syntax.orelse, |frame, names, exit| {
                frame.settle(&Driver::Range(&syntax.target, &range), &syntax.body, names, exit)
            });
        }
        let sequence = self.argument(&syntax.iter)?;
        let items = sequence.apply(|sequence| self.iterate(sequence))?;
        self.looping(statement, &syntax.orelse, |frame, names, exit| {
            let mut breaks = Vec::new();
            for object in items {
                frame.assign(&syntax.target, &Argument { object, span: sequence.span })?;
                let start = frame.b.place();
                let [left, onward] = frame.iteration(&syntax.body, names, exit)?;
                breaks.extend(left);
                if !frame.merge(start, names, &onward)? {
                    return Ok((breaks, false));
                }
            }
            Ok((breaks, true))
        })
    }

    fn range(&mut self, mut arguments: Arguments) -> Result<Range> {
        let bounds = std::mem::take(&mut arguments.positional);
        let [unroll] = arguments.optional(["unroll"])?;
        let numbers = bounds
            .iter()
            .map(|bound| bound.apply(|bound| self.integer(bound, "a bound of `range`")));
        let numbers = numbers.collect::<Result<Vec<_>>>()?;
        let ty = common_type(&numbers)?;
        let values = numbers
            .iter()
            .zip(&bounds)
            .map(|(&number, bound)| bound.apply(|_| self.coerce(number, ty)));
        let range = match values.collect::<Result<Vec<_>>>()?[..] {
            [end] => Range::new(0, end),
            [start, end] => Range::new(start, end),
            [start, end, step] => Range::new(start, end).step(step),
            _ => refuse!("`range` takes 1 to 3 arguments"),
        };
        match unroll.filter(|unroll| unroll.object != Object::NONE) {
            Some(unroll) => Ok(range.unroll(unroll.apply(|times| times.fixed("`unroll`"))?)),
            None => Ok(range),
        }
    }

    /// What all loops share. `iterations` gives the paths that break, and whether the loop can end
    /// without one, in which case it leaves the variables as they are then.
    fn looping(
        &mut self,
        statement: &Stmt,
        orelse: &[Stmt],
        iterations: impl FnOnce(&mut Self, &[Name], Label) -> Result<(Vec<Path>, bool)>,
    ) -> Result<bool> {
        let (b, names) = (self.b, Uses::of([statement]).changed());
        let start = b.place();
        let paths: Result<_> = b.labelled(|exit| {
            Ok(iterations(self, &names, exit).map(|(mut paths, can_end)| {
                if can_end && self.block(orelse) {
                    paths.push(self.path(&names));
                }
                paths
            }))
        })?;
        self.merge(start, &names, &paths?)
    }

    /// One pass through a body: the paths that break, and those that go on.
    fn iteration(&mut self, body: &[Stmt], names: &[Name], exit: Label) -> Result<[Vec<Path>; 2]> {
        let b = self.b;
        Ok(b.labelled(|next| {
            self.loops.push(LoopTargets {
                names: names.to_vec(),
                labels: [exit, next],
                paths: Default::default(),
            });
            let end = self.block(body).then(|| self.path(names));
            let mut paths = self.loops.pop().expect("it was pushed above").paths;
            paths[CONTINUE].extend(end);
            Ok(paths)
        })?)
    }

    fn settle(
        &mut self,
        driver: &Driver<'_>,
        body: &[Stmt],
        names: &[Name],
        exit: Label,
    ) -> Result<(Vec<Path>, bool)> {
        let (b, entry, place) = (self.b, self.snapshot(names), self.b.place());
        let marks = (self.session.reports.len(), self.returns.len(), self.launch_regions.len());
        let (mut head, mut first_errors): (Head, Option<Vec<Report>>) =
            (entry.iter().map(first_guess).collect(), None);
        for _ in 0..MAX_DRAFTS {
            let draft = b.at(place, || Ok(self.draft(driver, body, names, exit, &entry, &head)))?;
            let draft =
                draft.map_err(|fault| self.session.report(fault.at(self.span(self.current))));
            let next: Head = match draft {
                Ok(draft) if !self.session.failed_since(marks.0) => {
                    let common = |i| {
                        self.common(
                            [&entry[i]]
                                .into_iter()
                                .chain(draft.paths[CONTINUE].iter().map(|path| &path.bindings[i])),
                        )
                    };
                    let next: Head = (0..names.len()).map(common).collect();
                    if next
                        .iter()
                        .zip(&head)
                        .all(|(new, old)| new.as_ref().ok() == old.as_ref().ok())
                    {
                        return self.close(draft, names, &next);
                    }
                    next
                }
                // The error may come of taking a variable's first value for a constant.
                _ => {
                    let widened: Head =
                        head.iter().map(|pattern| pattern.clone().map(|p| p.widened())).collect();
                    if first_errors.is_some() || widened == head || self.session.gave_up.is_some() {
                        self.keep_persistent_errors(marks.0, &first_errors.unwrap_or_default());
                        return Err(Fault::REPORTED);
                    }
                    first_errors = Some(self.session.reports[marks.0..].to_vec());
                    widened
                }
            };
            head = next;
            b.clear(place)?;
            self.session.reports.truncate(marks.0);
            self.returns.truncate(marks.1);
            self.launch_regions.truncate(marks.2);
        }
        refuse!("the types of this loop's variables do not settle"; "annotate or convert their first values")
    }

    /// An error that two drafts share is real, whatever either assumed.
    fn keep_persistent_errors(&mut self, mark: usize, earlier: &[Report]) {
        let mut latest = self.session.reports.split_off(mark);
        let persists =
            |report: &Report| earlier.iter().any(|other| other.positions == report.positions);
        if latest.iter().any(persists) {
            latest.retain(persists);
        }
        self.session.reports.extend(latest);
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
                    frame.assign(target, &Argument { object, span })?;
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
        for ((name, pattern), variables) in names.iter().zip(head).zip(variables) {
            let binding = match pattern {
                Ok(pattern) => Ok(self.read(variables, pattern)?),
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

/// A number that the loop assigns almost always varies, and a pointer that it stores through never.
fn first_guess(binding: &Binding) -> std::result::Result<Pattern, Unreadable> {
    let object = binding.clone()?;
    Ok(if object.as_memory().is_some() { Pattern::Fixed(object) } else { Pattern::of(&object) })
}
