//! `while` and `for`.

use oven_dialect::attributes::MAX_STAGES;
use oven_dialect::builder::{Label, MAX_HINTED_COPIES, Range, Value};
use ruff_python_ast::helpers::any_over_expr;
use ruff_python_ast::name::Name;
use ruff_python_ast::{self as ast, Expr, Stmt, StmtFor, StmtWhile};
use ruff_text_size::Ranged;

use super::arguments::{Argument, Arguments};
use super::fixpoint::Header;
use super::iterables::{Walk, as_count, check_unrolling, has_tuple};
use super::memory::given;
use super::paths::{Path, Unreadable};
use super::statements::CONTINUE;
use super::{Frame, LoopTargets};
use crate::fault::{Fault, Result, refuse};
use crate::names::locals::Uses;
use crate::names::vocabulary::Builtin;
use crate::object::Object;
use crate::typing::common_type;

/// What a `for` goes over.
enum Iterable {
    /// With its `unroll` hint, or 1, and what the range indexes, unless its values are the items.
    Range(Range, u32, Option<Object>),
    /// With the number of its items, for each of which the body is compiled.
    Unrolled(Argument, usize),
    /// An iterator that has no length.
    Stream(Object),
}

/// The same loop as `while True`, which starts with `if not test: break`. What a loop's own test
/// computes cannot be used after it.
fn with_test_inside(syntax: &StmtWhile) -> StmtWhile {
    let (range, node_index) = (syntax.test.range(), ast::AtomicNodeIndex::default);
    let leave = [ast::StmtBreak { node_index: node_index(), range }.into()].into_iter().collect();
    let otherwise =
        ast::ElifElseClause { node_index: node_index(), range, test: None, body: leave };
    let (test, body, elif_else_clauses) =
        (syntax.test.clone(), Default::default(), [otherwise].into_iter().collect());
    let mut looped = syntax.clone();
    looped.body.insert(
        0,
        ast::StmtIf { node_index: node_index(), range, test, body, elif_else_clauses }.into(),
    );
    *looped.test = ast::ExprBooleanLiteral { node_index: node_index(), range, value: true }.into();
    looped
}

impl Frame<'_, '_> {
    pub(super) fn while_statement(&mut self, statement: &Stmt, syntax: &StmtWhile) -> Result<bool> {
        if !syntax.test.is_boolean_literal_expr() && self.may_assign(&syntax.test) {
            if !syntax.orelse.is_empty() {
                refuse!("a `while` whose test may assign a variable cannot have an `else`");
            }
            return self.statement(&with_test_inside(syntax).into());
        }
        self.looping(statement, &syntax.orelse, |frame, names, exit| {
            frame.loop_to_fixpoint(&Header::While(&syntax.test), &syntax.body, names, exit)
        })
    }

    fn may_assign(&self, test: &Expr) -> bool {
        let is_shared =
            |name| !matches!(self.bindings.get(name), Some(Ok(it)) if it.as_memory().is_some());
        let has_shared = self.variables.sharing.rebound.iter().any(is_shared);
        self.charge_search(test);
        if self.may_change_record(test) {
            return true;
        }
        any_over_expr(test, |part: &Expr| {
            part.is_named_expr() || (has_shared && part.is_call_expr())
        })
    }

    pub(super) fn for_statement(&mut self, statement: &Stmt, syntax: &StmtFor) -> Result<bool> {
        let iterable = self.iterable(&syntax.iter);
        self.looping(statement, &syntax.orelse, |frame, names, exit| match iterable {
            Ok(Iterable::Range(range, copies, indexed)) => {
                let step = |frame: &mut Frame<'_, '_>, index: Value, _: &[Name], _| {
                    let object = match &indexed {
                        Some(it) => {
                            frame.located(&*syntax.iter, |frame| frame.nth(it, &index.into()))?
                        }
                        None => index.into(),
                    };
                    let span = frame.span(&*syntax.target);
                    frame.assign(&syntax.target, &Argument { object, span }).map(|()| Vec::new())
                };
                frame.hinted_copies *= copies;
                let outcome = frame.loop_to_fixpoint(
                    &Header::Counted(&range, &step),
                    &syntax.body,
                    names,
                    exit,
                );
                frame.hinted_copies /= copies;
                outcome
            }
            Ok(Iterable::Unrolled(items, count)) => {
                frame.unrolled(syntax, &items, count, names, exit)
            }
            Ok(Iterable::Stream(items)) => frame.streamed(syntax, &items, names, exit),
            Err(fault) => Err(frame.check_body_after(fault, &syntax.body, names, exit)),
        })
    }

    fn iterable(&mut self, expression: &Expr) -> Result<Iterable> {
        if let Expr::Call(call) = expression
            && !call.func.is_call_expr()
            && self.expression(&call.func)? == Object::Builtin(Builtin::Range)
        {
            return self.located(call, |frame| {
                let arguments = frame.arguments(&call.arguments)?;
                frame.range(arguments)
            });
        }
        let mut sequence = self.argument(expression)?;
        self.keep(&mut sequence.object, |_| false);
        self.located(expression, |frame| {
            let object = frame.as_iterable(&sequence.object)?;
            if !frame.is_indexed(&object) {
                return Ok(Iterable::Stream(object));
            }
            let length = frame.count(&object)?;
            match as_count(&length).filter(|_| has_tuple(&object)) {
                Some(count) => check_unrolling(count)
                    .map(|()| Iterable::Unrolled(Argument { object, ..sequence }, count)),
                None => Ok(Iterable::Range(frame.indices_below(&length)?, 1, Some(object))),
            }
        })
    }

    /// Reports an error in a loop's header, and then those of its body.
    pub(super) fn check_body_after(
        &mut self,
        fault: Fault,
        body: &[Stmt],
        names: &[Name],
        exit: Label,
    ) -> Fault {
        self.session.report(fault);
        for name in names {
            // A pointer that the body only stores through is as it was.
            if !matches!(self.bindings.get(name), Some(Ok(object)) if object.as_memory().is_some())
            {
                self.bindings.insert(name.clone(), Err(Unreadable::Poisoned));
            }
        }
        self.iteration(body, names, exit).err().unwrap_or(Fault::REPORTED)
    }

    /// `break` and `return` end their iteration, and set a flag that the later ones test. Were they
    /// to leave the loop, each iteration would nest inside the one before.
    fn unrolled(
        &mut self,
        syntax: &StmtFor,
        items: &Argument,
        count: usize,
        names: &[Name],
        exit: Label,
    ) -> Result<(Vec<Path>, bool)> {
        let (b, return_label) = (self.b, self.return_label);
        let [has_left, has_returned] = [b.variable(false)?, b.variable(false)?];
        let leave_if = |flag, label| b.if_then(b.get(flag)?, || b.leave(label)).map(drop);
        let (mut breaks, mut may_return, mut can_end) = (Vec::new(), false, true);
        for iteration in 0..count {
            let (start, earlier_returns) = (b.place(), self.returns.len());
            self.iterations.push(iteration);
            let paths = b.labelled(|end| {
                if may_return || !breaks.is_empty() {
                    leave_if(has_left, end)?;
                }
                self.return_label = return_label.map(|_| end);
                let item = items.apply(|items| self.nth(items, &Object::integer(iteration)));
                let item = item.map(|object| Argument { object, span: items.span });
                Ok(match item.and_then(|item| self.assign(&syntax.target, &item)) {
                    Ok(()) => self.iteration(&syntax.body, names, end),
                    Err(fault) => Err(self.check_body_after(fault, &syntax.body, names, end)),
                })
            });
            self.return_label = return_label;
            self.iterations.pop();

            let [left, onward] = paths??;
            let returns = &self.returns[earlier_returns..];
            for (paths, flag) in
                [(&left[..], has_left), (returns, has_left), (returns, has_returned)]
            {
                paths.iter().try_for_each(|path| b.at(path.end, || b.set(flag, true)))?;
            }
            may_return |= !returns.is_empty();
            breaks.extend(left);
            can_end = self.merge(start, names, &onward)?;
            if !can_end {
                break;
            }
        }
        if let Some(label) = return_label.filter(|_| may_return) {
            leave_if(has_returned, label)?;
        }
        if !breaks.is_empty() {
            leave_if(has_left, exit)?;
        }
        Ok((breaks, can_end))
    }

    /// The body goes inside the iterator's own loops and tests, and `break` sets a flag for them.
    fn streamed(
        &mut self,
        syntax: &StmtFor,
        items: &Object,
        names: &[Name],
        exit: Label,
    ) -> Result<(Vec<Path>, bool)> {
        let (b, mut breaks) = (self.b, Vec::new());
        self.with_temporaries(|frame| {
            let has_left = frame.temporary("left", Ok(Object::bool(false)));
            let state = [names, std::slice::from_ref(&has_left)].concat();
            let walk = Walk { state, stop: Some(has_left), is_fixed: false };
            frame.each(items, &walk, &mut |frame, item| {
                let (start, before) = (b.place(), frame.snapshot(&walk.state));
                let object = frame.closed(&item, &|name| name.contains('#'))?;
                frame.assign(
                    &syntax.target,
                    &Argument { object, span: frame.span(&*syntax.iter) },
                )?;
                let [mut left, mut paths] =
                    b.labelled(|end| Ok(frame.iteration(&syntax.body, &walk.state, end)))??;
                left.iter_mut()
                    .for_each(|path| path.bindings[names.len()] = Ok(Object::bool(true)));
                paths.extend(left);
                frame.restore(&walk.state, before);
                frame.merge(start, &walk.state, &paths).map(drop)
            })?;
            breaks = frame.break_if_stopped(&walk, names, exit)?;
            Ok(Object::NONE)
        })?;
        Ok((breaks, true))
    }

    fn range(&mut self, mut arguments: Arguments) -> Result<Iterable> {
        let bounds = std::mem::take(&mut arguments.positional);
        let [unroll, stages] = arguments.optional(["unroll", "stages"])?;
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
        let staged = |count: &Object| match self.fixed::<u32>(count, "`stages`")? {
            count @ 1..=MAX_STAGES => Ok(range.stages(count)),
            _ => refuse!("`stages` must be from 1 to {MAX_STAGES}"),
        };
        let range = given(stages).map_or(Ok(range), |count| count.apply(staged))?;
        let Some(unroll) = given(unroll) else {
            return Ok(Iterable::Range(range, 1, None));
        };
        unroll.apply(|times| match self.fixed::<u32>(times, "`unroll`")? {
            0 => refuse!("a loop cannot be unrolled 0 times"),
            times if times > MAX_HINTED_COPIES / self.hinted_copies => refuse!(
                "`unroll` asks for over the limit of {MAX_HINTED_COPIES} copies";
                "the hints of nested loops multiply"
            ),
            times => Ok(Iterable::Range(range.unroll(times), times, None)),
        })
    }

    /// What all loops share. `iterations` gives the paths that break, and whether the loop can end
    /// without one, in which case it leaves the variables as they are then.
    fn looping(
        &mut self,
        statement: &Stmt,
        orelse: &[Stmt],
        iterations: impl FnOnce(&mut Self, &[Name], Label) -> Result<(Vec<Path>, bool)>,
    ) -> Result<bool> {
        self.charge_search(statement);
        self.loop_changing(&self.changed(Uses::of([statement])), orelse, iterations)
    }

    /// The same, given the variables that the loop may change.
    pub(super) fn loop_changing(
        &mut self,
        names: &[Name],
        orelse: &[Stmt],
        iterations: impl FnOnce(&mut Self, &[Name], Label) -> Result<(Vec<Path>, bool)>,
    ) -> Result<bool> {
        let (b, start) = (self.b, self.b.place());
        let paths: Result<_> = b.labelled(|exit| {
            Ok(iterations(self, names, exit).map(|(mut paths, can_end)| {
                if can_end && self.block(orelse) {
                    paths.push(self.path(names));
                }
                paths
            }))
        })?;
        if paths.is_err() {
            // They may hold values of a pass that was discarded.
            let tiles =
                names.iter().filter(|name| self.holds_tile(name)).cloned().collect::<Vec<_>>();
            self.restore(&tiles, std::iter::repeat(Err(Unreadable::Poisoned)));
        }
        self.merge(start, names, &paths?)
    }

    /// One pass through a body: the paths that break, and those that go on.
    pub(super) fn iteration(
        &mut self,
        body: &[Stmt],
        names: &[Name],
        exit: Label,
    ) -> Result<[Vec<Path>; 2]> {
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
}
