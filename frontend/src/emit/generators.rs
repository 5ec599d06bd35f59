//! Generator expressions and comprehensions. Their clauses are compiled where the items are used.

use std::mem::{replace, swap};

use ruff_python_ast::Expr;
use ruff_text_size::Ranged;

use super::Frame;
use super::arguments::Argument;
use super::closures::as_cell;
use super::iterables::{Sink, Walk};
use super::paths::Unreadable;
use super::variables::Renaming;
use crate::compound::{Form, by_name};
use crate::fault::{Result, refuse};
use crate::names::nested::{Clauses, Scope};
use crate::object::{FunctionId, Object};
use crate::sequence::{Kind, Sequence};

/// A generator that has been started.
struct Running<'p> {
    file: usize,
    clauses: Clauses<'p>,
    renamed: Renaming,
}

impl<'p> Frame<'_, 'p> {
    pub(super) fn comprehension(&mut self, expression: &Expr) -> Result<Object> {
        let Some(clauses) = Clauses::of(expression) else { refuse!("this is no comprehension") };
        if clauses.loops.iter().any(|clause| clause.is_async) {
            refuse!("device code cannot be `async`");
        }
        let first = self.argument(&clauses.loops[0].iter)?.apply(|it| self.as_iterable(it))?;
        let study = || Scope::of_comprehension(expression, clauses);
        let (id, captured) = self.capture(expression.range(), study)?;
        let generator = Form::Generator(id).of([captured, first])?;
        match expression {
            Expr::ListComp(_) => {
                Sequence::limited(Kind::List, self.listed(&generator)?).map(Into::into)
            }
            Expr::DictComp(_) => self.dictionary_of_pairs(&generator),
            _ => Ok(generator),
        }
    }

    fn clauses_of(&self, id: FunctionId) -> (&'p Scope, Clauses<'p>) {
        let scope = self.session.files.scope(id);
        scope.zip(scope.and_then(Scope::clauses)).expect("a generator has been studied")
    }

    /// Whether it gives one item for each of its first iterable's.
    pub(super) fn is_elementwise(&self, id: FunctionId) -> bool {
        matches!(self.clauses_of(id).1.loops, [only] if only.ifs.is_empty())
    }

    fn start(&mut self, id: FunctionId, captured: &Object) -> Running<'p> {
        let (scope, clauses) = self.clauses_of(id);
        self.charge_items(scope.free.len());
        let mut renamed: Renaming = scope.free.iter().map(|name| (name.clone(), None)).collect();
        for (name, object) in by_name(captured) {
            let variable = match as_cell(object) {
                Some(cell) => self.variable_in(&cell),
                None => self.temporary(&name, Ok(object.clone())),
            };
            renamed.insert(name, Some(variable));
        }
        for name in clauses.targets() {
            let variable = self.temporary(&name, Err(Unreadable::Unset));
            renamed.insert(name, Some(variable));
        }
        Running { file: id.file, clauses, renamed }
    }

    /// Compiles a part of a generator, which may be of another function and another file.
    fn inside<T>(
        &mut self,
        generator: &Running<'_>,
        part: &Expr,
        compile: impl FnOnce(&mut Self, &Expr) -> Result<T>,
    ) -> Result<T> {
        let (mut renamed, current, visible) =
            (generator.renamed.clone(), self.current, self.visible);
        self.charge_items(renamed.len());
        swap(&mut self.variables.renamed, &mut renamed);
        let file = replace(&mut self.file, generator.file);
        if file != self.file {
            self.visible = self.session.top_level.visible_in(self.file);
        }
        self.move_to(part.range());
        let outcome = compile(self, part).map_err(|fault| fault.at(self.span(part)));
        (self.file, self.visible, self.variables.renamed) = (file, visible, renamed);
        self.move_to(current);
        outcome
    }

    fn set_target(&mut self, generator: &Running<'_>, clause: usize, object: Object) -> Result<()> {
        self.inside(generator, &generator.clauses.loops[clause].target, |frame, target| {
            frame.assign(target, &Argument { object, span: frame.span(target) })
        })
    }

    fn element(&mut self, generator: &Running<'_>) -> Result<Object> {
        let Clauses { key, element, .. } = generator.clauses;
        let key = key.map(|key| self.inside(generator, key, Self::expression)).transpose()?;
        let element = self.inside(generator, element, Self::expression)?;
        key.map_or(Ok(element.clone()), |key| Object::tuple([key, element]))
    }

    /// What an elementwise generator makes of one item.
    pub(super) fn element_for(
        &mut self,
        id: FunctionId,
        captured: &Object,
        item: Object,
    ) -> Result<Object> {
        self.with_temporaries(|frame| {
            let generator = frame.start(id, captured);
            frame.set_target(&generator, 0, item)?;
            frame.element(&generator)
        })
    }

    pub(super) fn generate(
        &mut self,
        id: FunctionId,
        parts: &[Object],
        walk: &Walk,
        sink: &mut Sink<'_>,
    ) -> Result<()> {
        let generator = self.start(id, &parts[0]);
        self.for_clause(&generator, 0, &parts[1], walk, sink)
    }

    fn for_clause(
        &mut self,
        generator: &Running<'_>,
        clause: usize,
        iterable: &Object,
        walk: &Walk,
        sink: &mut Sink<'_>,
    ) -> Result<()> {
        self.each(iterable, walk, &mut |frame, item| {
            frame.set_target(generator, clause, item)?;
            frame.after_tests(generator, clause, &generator.clauses.loops[clause].ifs, walk, sink)
        })
    }

    /// Goes on with what follows a `for` clause, where its tests hold.
    fn after_tests(
        &mut self,
        generator: &Running<'_>,
        clause: usize,
        tests: &[Expr],
        walk: &Walk,
        sink: &mut Sink<'_>,
    ) -> Result<()> {
        if let [test, later @ ..] = tests {
            let holds =
                self.inside(generator, test, |frame, test| walk.check(frame.condition(test)?))?;
            return self.when(holds, &walk.state, |frame| {
                frame.after_tests(generator, clause, later, walk, sink)
            });
        }
        let Some(next) = generator.clauses.loops.get(clause + 1) else {
            let element = self.element(generator)?;
            return sink(self, element);
        };
        let iterable = self.inside(generator, &next.iter, |frame, iterable| {
            frame.expression(iterable).and_then(|it| frame.as_iterable(&it))
        })?;
        self.for_clause(generator, clause + 1, &iterable, walk, sink)
    }
}
