//! Nested functions and lambdas.
//!
//! A closure holds cells, which name variables, so it sees their values at each call. A call passes
//! every variable that its arguments' cells name, and takes back those that the callee assigns. When
//! a variable ends, its last value takes the place of the cell.

use std::collections::BTreeSet;

use ruff_python_ast::name::Name;
use ruff_python_ast::{ExprLambda, StmtFunctionDef, StmtNonlocal};
use ruff_text_size::TextRange;

use super::Frame;
use super::arguments::{Argument, Arguments};
use super::paths::{Binding, Unreadable};
use crate::compound::{Form, by_name, named};
use crate::fault::{Fault, Result, refuse};
use crate::names::nested::{Scope, definition_of};
use crate::names::vocabulary::Builtin;
use crate::object::{FunctionId, Object};
use crate::sequence::{Kind, Sequence};

/// The parts of a [`Form::Closure`].
#[derive(Clone, Copy)]
pub(super) struct Closure<'o>(pub(super) &'o [Object]);

impl Closure<'_> {
    pub(super) fn default(self, parameter: &str) -> Option<Object> {
        by_name(&self.0[1]).find(|it| it.0 == parameter).map(|it| it.1.clone())
    }

    pub(super) fn annotation(self, parameter: &str) -> Option<Object> {
        by_name(&self.0[2]).find(|it| it.0 == parameter).map(|it| it.1.clone())
    }
}

/// What a call gives a function besides the arguments of its parameters.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(super) struct Environment {
    /// The variables that the further arguments are for.
    pub(super) variables: Vec<Name>,
    /// The callers' variables that it may assign.
    pub(super) assignable: Vec<Name>,
    /// The cell of each name that it has captured.
    cells: Vec<(Name, Name)>,
    result_annotation: Option<Object>,
}

/// The callers' variables that a function has assigned, each with why it has no value, if so.
pub(super) type Assigned = Vec<(Name, Option<Unreadable>)>;

/// The name in a cell, if it is one.
pub(super) fn as_cell(object: &Object) -> Option<Name> {
    let Some((Form::Cell, [name])) = object.as_compound() else { return None };
    Some(Name::new(&*name.text("a name").ok()?))
}

fn find_cells(object: &Object, cells: &mut Vec<Name>) {
    cells.extend(as_cell(object));
    let parts = object.parts().filter(|parts| parts.has_cell());
    parts.iter().flat_map(|parts| parts.iter()).for_each(|part| find_cells(part, cells));
}

impl Frame<'_, '_> {
    pub(super) fn lambda(&mut self, lambda: &ExprLambda) -> Result<Object> {
        self.closure(lambda.range, || definition_of(lambda))
    }

    pub(super) fn define(&mut self, function: &StmtFunctionDef) -> Result<()> {
        let decorators = function.decorator_list.iter().map(|it| self.argument(&it.expression));
        let decorators = decorators.collect::<Result<Vec<_>>>()?;
        let mut object = self.closure(function.range, || function.clone())?;
        for decorator in decorators.iter().rev() {
            if decorator.object != Object::Builtin(Builtin::Device) {
                let arguments = Arguments::of([object], decorator.span);
                object = self.located(decorator.span.range, |frame| {
                    frame.call_object(decorator, arguments)
                })?;
            }
        }
        self.keep(&mut object, |_| false);
        self.bind(&function.name.id, object);
        Ok(())
    }

    pub(super) fn nonlocal(&self, statement: &StmtNonlocal) -> Result<()> {
        match statement.names.iter().find(|name| !self.variables.renamed.contains_key(&name.id)) {
            Some(name) => Err(Fault::new(format!("no running function around this has `{name}`"))
                .at(self.span(name))),
            None => Ok(()),
        }
    }

    fn closure(
        &mut self,
        range: TextRange,
        definition: impl FnOnce() -> StmtFunctionDef,
    ) -> Result<Object> {
        let (id, captured) = self.capture(range, || Scope::of_function(definition()))?;
        let function = self.session.files.function(id);
        let (mut defaults, mut annotations) = (Vec::new(), Vec::new());
        let parameters = || function.parameters.iter_non_variadic_params();
        for (name, default) in parameters().filter_map(|it| Some((it.name(), it.default()?))) {
            defaults.push((name.as_str(), self.expression(default)?));
        }
        let written = parameters().filter_map(|it| Some((it.name().as_str(), it.annotation()?)));
        for (name, annotation) in
            written.chain(function.returns.as_deref().map(|it| ("return", it)))
        {
            let kind = self.annotation(annotation)?;
            annotations.extend(kind.is_compile_time().then_some((name, kind)));
        }
        Form::Closure(id).of([captured, named(defaults)?, named(annotations)?])
    }

    /// The nested scope at this place, and a cell for each variable that it takes from here.
    pub(super) fn capture(
        &mut self,
        range: TextRange,
        study: impl FnOnce() -> Scope,
    ) -> Result<(FunctionId, Object)> {
        self.charge_search(range);
        let files = self.session.files;
        let Some((id, scope)) = files.scope_at(self.span(range), study) else {
            refuse!("this cannot stand in quotes")
        };
        let mut cells = Vec::new();
        for name in &scope.free {
            let is_assigned = scope.function().is_none() && scope.assigned.contains(name);
            if let Some(variable) = self.local(name).or(is_assigned.then(|| name.clone())) {
                let name_in_cell = match variable.contains('@') {
                    true => variable.to_string(),
                    false => format!("{variable}@{}", self.variables.depth),
                };
                cells.push((name.as_str(), Form::Cell.of([Object::string(&name_in_cell)])?));
            }
        }
        Ok((id, named(cells)?))
    }

    /// The variable of this frame that a cell names.
    pub(super) fn variable_in(&self, cell: &Name) -> Name {
        Name::new(cell.strip_suffix(&format!("@{}", self.variables.depth)).unwrap_or(cell))
    }

    /// The object with values in place of the cells whose variables end here.
    pub(super) fn closed(&self, object: &Object, ends: &dyn Fn(&Name) -> bool) -> Result<Object> {
        self.closed_within(object, ends, &mut Vec::new())
    }

    /// The same for a function's result.
    pub(super) fn returned(&self, object: &Object) -> Result<Object> {
        self.closed(object, &|variable| !variable.contains('@'))
    }

    fn closed_within(
        &self,
        object: &Object,
        ends: &dyn Fn(&Name) -> bool,
        around: &mut Vec<Name>,
    ) -> Result<Object> {
        let Some(parts) = object.parts().filter(|parts| parts.has_cell()) else {
            return Ok(object.clone());
        };
        let ending = |cell: &Object| Some(self.variable_in(&as_cell(cell)?)).filter(|it| ends(it));
        if let Some(variable) = ending(object) {
            let held = self.bindings.get(&variable).filter(|_| !around.contains(&variable));
            let Some(Ok(held)) = held else { return Form::Cell.of([Object::string("@")]) };
            around.push(variable);
            let closed = self.closed_within(held, ends, around);
            around.pop();
            return closed;
        }
        if let Some(Form::Closure(id) | Form::Generator(id)) = object.form()
            && let Some(scope) = self.session.files.scope(id)
            && let Some((name, _)) = by_name(&parts[0])
                .find(|(name, cell)| scope.assigned.contains(name) && ending(cell).is_some())
        {
            refuse!(
                "{object} that assigns `{name}` cannot outlive the function that has `{name}`";
                "take the old value as an argument, and return the new one"
            );
        }
        self.charge_items(parts.len());
        let closed = parts.iter().map(|part| self.closed_within(part, ends, around));
        Sequence::limited(parts.kind(), closed.collect::<Result<Vec<_>>>()?).map(Object::from)
    }

    /// Adds to a call's arguments the variables that they and the callee have captured.
    pub(super) fn environment(
        &mut self,
        closure: Option<Closure<'_>>,
        given: &mut Vec<Object>,
    ) -> Result<Environment> {
        let result_annotation = closure.and_then(|closure| closure.annotation("return"));
        let mut environment = Environment { result_annotation, ..Environment::default() };
        for (name, captured) in closure.iter().flat_map(|closure| by_name(&closure.0[0])) {
            match as_cell(captured) {
                Some(cell) => environment.cells.push((name, cell)),
                None => {
                    environment.variables.push(name);
                    given.push(captured.clone());
                }
            }
        }
        let mut pending: Vec<_> = environment.cells.iter().map(|it| it.1.clone()).collect();
        given.iter().for_each(|object| find_cells(object, &mut pending));
        let mut seen = BTreeSet::new();
        while let Some(cell) = pending.pop() {
            if !seen.insert(cell.clone()) {
                continue;
            }
            let variable = self.variable_in(&cell);
            if self.variables.sharing.rebound.contains(&variable) {
                environment.assignable.push(cell.clone());
            }
            match self.take(&variable) {
                Ok(object) => {
                    find_cells(&object, &mut pending);
                    environment.variables.push(cell);
                    given.push(object);
                }
                Err(Unreadable::Poisoned) => return Err(Fault::REPORTED),
                Err(_) => {}
            }
        }
        Ok(environment)
    }

    /// In the callee, once its arguments are bound. Gives what its callers' variables hold.
    pub(super) fn enter_environment(&mut self, environment: &Environment) -> Vec<Binding> {
        let (variables, assignable) = (&mut self.variables, &environment.assignable);
        let cells = environment.cells.iter().cloned();
        variables.renamed.extend(cells.map(|(name, cell)| (name, Some(cell))));
        variables.sharing.captured.extend(environment.variables.iter().cloned());
        variables.sharing.rebound.extend(assignable.iter().cloned());
        variables.result_annotation = environment.result_annotation.clone();
        self.lent.retain(|name| !assignable.contains(name));
        self.lent.extend(assignable.iter().cloned());
        self.snapshot(assignable)
    }

    /// At the callee's end: the callers' variables that it has assigned, and a tuple of their values.
    pub(super) fn leave_environment(
        &mut self,
        environment: &Environment,
        before: &[Binding],
    ) -> Result<(Assigned, Object)> {
        let (names, mut assigned, mut values) = (&environment.assignable, Vec::new(), Vec::new());
        self.lent.retain(|name| !names.contains(name));
        for ((name, old), new) in names.iter().zip(before).zip(self.snapshot(names)) {
            if new == *old {
                continue;
            }
            if new.as_ref().is_ok_and(|new| self.returned(new).as_ref() != Ok(new)) {
                refuse!("a closure can leave the function that makes it only by `return`");
            }
            assigned.push((name.clone(), new.as_ref().err().cloned()));
            values.extend(new);
        }
        Ok((assigned, Sequence::new(Kind::Tuple, values).into()))
    }

    /// In the caller, after the call.
    pub(super) fn take_assigned(&mut self, assigned: &Assigned, values: &Object) {
        let mut values = values.items().iter().cloned();
        for (cell, unreadable) in assigned {
            let variable = self.variable_in(cell);
            if let Some(unreadable) = unreadable {
                self.bindings.insert(variable, Err(unreadable.clone()));
            } else if let Some(mut value) = values.next() {
                self.keep(&mut value, |name| *name == variable);
                self.bindings.insert(variable, Ok(value));
            }
        }
    }

    /// Calls a function that the current node has been given.
    pub(super) fn call_with(
        &mut self,
        function: &Object,
        arguments: impl IntoIterator<Item = Object>,
    ) -> Result<Object> {
        let span = self.span(self.current);
        let callee = Argument { object: function.clone(), span };
        let result = self.call_object(&callee, Arguments::of(arguments, span))?;
        self.unstored(result)
    }
}
