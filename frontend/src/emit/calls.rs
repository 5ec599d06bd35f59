//! Calls of the user's functions: their arguments, bodies and results.

use std::ops::ControlFlow;

use oven_dialect::builder::{DType, Type};
use ruff_python_ast::{Expr, ExprCall, StmtFunctionDef};

use super::Frame;
use super::aliases::{aliased_in, mark_aliased, rename_tile, repeated, tiles_in};
use super::annotations::Constexprs;
use super::arguments::{Argument, Arguments, missing};
use super::closures::Closure;
use super::decorators::misplaced_mark;
use super::host::Query;
use super::indices::Negatives;
use super::mutation::as_given;
use super::overloads::NOT_IMPLEMENTED;
use super::paths::Path;
use super::specialisations::Specialisation;
use crate::compound::Form;
use crate::fault::{Fault, Result, Span, refuse};
use crate::names::locals::Uses;
use crate::names::vocabulary::Builtin;
use crate::object::{FunctionId, Object};
use crate::typing::{Pattern, own_type};

const MAX_CALL_DEPTH: usize = 1000;
const MAX_REENTRIES: usize = 64;

fn check_callable(callee: &Argument) -> Result<()> {
    match callee.object {
        Object::Function(_) | Object::Builtin(_) | Object::Type(_) | Object::FloatVector(_) => {
            Ok(())
        }
        _ if matches!(
            callee.object.form(),
            Some(Form::Closure(_) | Form::Method | Form::Bound)
        ) =>
        {
            Ok(())
        }
        Object::Class(_) => Ok(()),
        _ if callee.object.defines("__call__") => Ok(()),
        Object::KernelMark(_) => Err(misplaced_mark()),
        _ => callee.apply(|other| Err(other.is_not("a function"))),
    }
}

impl Frame<'_, '_> {
    pub(super) fn call(&mut self, call: &ExprCall) -> Result<Object> {
        let callee = match self.call_tile_method(call)? {
            ControlFlow::Break(result) => return Ok(result),
            ControlFlow::Continue(callee) => callee,
        };
        match callee.object {
            Object::Builtin(Builtin::Autotune) => return Ok(callee.object),
            Object::Builtin(Builtin::Print) if self.session.host.is_silent() => {
                return Ok(Object::NONE);
            }
            Object::Builtin(Builtin::Print) => {
                return self.print(&call.arguments).map(|()| Object::NONE);
            }
            _ => check_callable(&callee)?,
        }
        let arguments = self.arguments(&call.arguments)?;
        self.call_object(&callee, arguments)
    }

    pub(super) fn call_object(
        &mut self,
        callee: &Argument,
        arguments: Arguments,
    ) -> Result<Object> {
        check_callable(callee)?;
        match callee.object {
            Object::Function(id) => self.call_function(id, None, arguments),
            _ if let Some((Form::Closure(id), parts)) = callee.object.as_compound() => {
                self.call_function(id, Some(Closure(parts)), arguments)
            }
            Object::Class(ref class) => self.construct(class, arguments),
            _ if let Some((Form::Bound, [function, first])) = callee.object.as_compound() => {
                let [function, first] =
                    [function, first].map(|it| Argument { object: it.clone(), ..*callee });
                let positional = [first].into_iter().chain(arguments.positional).collect();
                self.call_object(&function, Arguments { positional, ..arguments })
            }
            _ if callee.object.defines("__call__") => {
                Ok(self.special(&callee.object, "__call__", arguments)?.unwrap_or(NOT_IMPLEMENTED))
            }
            Object::Builtin(builtin)
                if let Some(result) = self.builtin_on_records(builtin, &arguments)? =>
            {
                Ok(result)
            }
            Object::Compound(ref method) => self.call_method(method, arguments),
            Object::Builtin(Builtin::Mma) => self.mma(arguments).map(|()| Object::NONE),
            Object::Type(ty) => {
                arguments.exactly(["x"])?[0].apply(|object| self.convert(object, ty))
            }
            Object::FloatVector(lanes) => arguments.exactly(["x"])?[0]
                .apply(|object| self.convert_to_float(object, Type::Vector(DType::F32, lanes))),
            Object::Builtin(builtin) => self.builtin(builtin, arguments),
            _ => unreachable!("the callee was checked"),
        }
    }

    fn call_function(
        &mut self,
        id: FunctionId,
        closure: Option<Closure<'_>>,
        arguments: Arguments,
    ) -> Result<Object> {
        let name = &self.session.files.function(id).name;
        if self.session.stack.len() > MAX_CALL_DEPTH {
            refuse!("calls are nested over the limit of {MAX_CALL_DEPTH} deep");
        }
        self.session.check_plain(id, false)?;
        let defined = Span { file: id.file, range: name.range };
        let (mut given, constexprs) = self
            .parameters(id, closure, arguments)
            .map_err(|fault| fault.note(defined, format!("`{name}` is defined here")))?;
        let environment = self.environment(closure, &mut given)?;

        let mut twice = repeated(&given);
        if given.iter().any(Object::holds_tile) {
            twice.extend(self.aliased());
        }
        given.iter_mut().for_each(|object| mark_aliased(object, |tile| twice.contains(&tile)));
        let patterns: Vec<_> = as_given(&given).iter().map(Pattern::of).collect();
        // With other functions or tuples it is another function, as `apply` is inside `apply(f, x)`.
        let may_differ = given.iter().any(|it| {
            it.parts().is_some() || matches!(it, Object::Function(_) | Object::Builtin(_))
        });
        let depth = self.session.stack.iter().filter(|&&(caller, _)| caller == id).count();
        if depth > if may_differ { MAX_REENTRIES } else { 0 }
            || self.session.is_specialising(id, &patterns)
        {
            refuse!("`{name}` is recursive, which device code cannot be"; "use a loop");
        }
        let values = given.iter().zip(&patterns).map(|(it, pattern)| self.flatten(it, pattern));
        let values = values.collect::<Result<Vec<_>>>()?.concat();
        let specialise = |frame: &mut Self, negatives: &Negatives| {
            frame.session.stack.push((id, Some(frame.span(frame.current))));
            let widths = frame.callee_widths();
            let own = std::mem::replace(&mut frame.session.widths, widths);
            let outcome =
                frame.session.specialisation(id, &patterns, negatives, &constexprs, &environment);
            frame.session.widths = own;
            frame.session.stack.pop();
            outcome
        };
        let mut specialisation = specialise(self, &Negatives::new())?;
        let negatives = self.negative_indices(&values, &specialisation.indices);
        if !negatives.is_empty() {
            specialisation = specialise(self, &negatives)?;
        }
        self.note_conversions(specialisation.conversions);
        let results = self.b.call(&specialisation.function, &values)?;
        self.trace_call(&specialisation.trace, &values, &results);
        let results = specialisation.results.fill(&mut results.into_iter());
        let results = self.take_back_records(&given, &specialisation.changed_records, results)?;
        self.take_back(&specialisation, &given, results)
    }

    /// Gives the call's result, once the variables here know what it has done with their tiles.
    fn take_back(
        &mut self,
        callee: &Specialisation,
        given: &[Object],
        mut results: Object,
    ) -> Result<Object> {
        let (lent, returned) =
            (given.iter().flat_map(tiles_in).collect::<Vec<_>>(), tiles_in(&results));
        let all = [&lent[..], &returned[..]].concat();
        for (&tile, &first) in returned.iter().zip(&callee.firsts) {
            rename_tile(&mut results, tile, all[first]);
        }
        let mut reachable = lent.clone();
        for (&position, new) in callee.changed.iter().zip(&results.items()[1..]) {
            // The callee may have stored the sum, in which case the tile that it got is needed.
            self.note_product(
                lent[position],
                &[&lent[position..=position], &tiles_in(new)].concat(),
            );
            self.change_tile(lent[position], new)?;
            reachable.extend(new.as_tile());
        }
        let aliased = aliased_in(&results);
        self.alias(|tile| {
            reachable.contains(&tile) && aliased.iter().any(|it| it.ty() == tile.ty())
        });
        self.take_assigned(&callee.assigned, &results.items()[1 + callee.changed.len()]);
        Ok(results.items()[0].clone())
    }

    /// What each parameter holds: its argument or its default, converted as its annotation says.
    fn parameters(
        &mut self,
        id: FunctionId,
        closure: Option<Closure<'_>>,
        mut arguments: Arguments,
    ) -> Result<(Vec<Object>, Constexprs)> {
        let syntax = &self.session.files.function(id).parameters;
        let [rest, others] = self.variadic(syntax, &mut arguments)?;
        let names: Vec<_> =
            syntax.iter_non_variadic_params().map(|parameter| parameter.name().as_str()).collect();
        let unnamed = syntax.posonlyargs.len();
        let matched = arguments.matched(&names, unnamed, unnamed + syntax.args.len())?;

        let (mut objects, mut constexprs) = (Vec::new(), Constexprs::new());
        for (parameter, argument) in syntax.iter_non_variadic_params().zip(matched) {
            let (mut object, span) = match (argument, parameter.default()) {
                (Some(argument), _) => (argument.object, argument.span),
                _ if let Some(default) = closure.and_then(|it| it.default(parameter.name())) => {
                    (default, self.span(self.current))
                }
                (None, Some(default)) => {
                    (self.default_value(id, parameter.name(), default)?, self.span(self.current))
                }
                (None, None) => return Err(missing(parameter.name())),
            };
            let kind = match (closure, parameter.annotation()) {
                (None, Some(annotation)) => Some(self.session.signature_annotation(
                    id,
                    parameter.name(),
                    annotation,
                    &constexprs,
                )?),
                _ => closure.and_then(|closure| closure.annotation(parameter.name())),
            };
            if let Some(kind) = kind {
                // A tile of the right type stays itself, for `ol.mma` to change.
                let tile = object.as_tile().map(|tile| own_type(tile.into()).dtype());
                if tile.is_none() || tile != kind.as_dtype() {
                    object = self.annotated(object, &kind).map_err(|fault| fault.at(span))?;
                }
                if kind == Object::Builtin(Builtin::Constexpr) {
                    constexprs.push((parameter.name().id.clone(), Ok(object.clone())));
                }
            }
            objects.push(object);
        }
        let place = unnamed + syntax.args.len();
        objects.splice(place..place, rest);
        objects.extend(others);
        Ok((objects, constexprs))
    }

    pub(super) fn default_value(
        &mut self,
        id: FunctionId,
        parameter: &str,
        default: &Expr,
    ) -> Result<Object> {
        let folded = self.session.at_top_level(
            id.file,
            self.session.files.scope_of_header(id),
            |frame| {
                frame
                    .resolve(Query::Default(parameter))?
                    .map_or_else(|| frame.expression(default), Ok)
            },
        )?;
        self.materialise(folded)
    }

    /// Finds the function's variables, unless it is a generator.
    pub(super) fn find_locals(&mut self, definition: &StmtFunctionDef) -> Result<()> {
        self.session.budget.charge_function();
        self.charge_search(definition);
        let uses = Uses::of_function(definition);
        if let Some(range) = uses.yields {
            return Err(Fault::new("device code cannot use `yield`").at(self.span(range)));
        }
        self.locals = uses.bound;
        self.find_sharing(definition);
        Ok(())
    }

    /// The path that returns here: with this result, and then the lent tiles.
    pub(super) fn returning(&self, result: Object) -> Path {
        let mut path = self.path_giving(result);
        path.bindings.extend(self.snapshot(&self.lent));
        path
    }

    /// Compiles the body of a device function whose parameters are bound, and gives its result.
    pub(super) fn function_body(
        &mut self,
        id: FunctionId,
        constexprs: &Constexprs,
    ) -> Result<Object> {
        let (definition, b, mark) =
            (self.session.files.function(id), self.b, self.session.reports.len());
        let kind =
            definition.returns.as_deref().filter(|_| self.session.files.statement_of(id).is_some());
        let kind = kind
            .map(|kind| self.session.signature_annotation(id, "return", kind, constexprs))
            .transpose()?
            .or(self.variables.result_annotation.take());
        self.find_locals(definition)?;
        let start = b.place();
        b.labelled(|label| {
            self.return_label = Some(label);
            if self.block(&definition.body) {
                self.returns.push(self.returning(Object::NONE));
            }
            Ok(())
        })?;
        if self.session.failed_since(mark) {
            return Err(Fault::REPORTED);
        }
        let mut returns = std::mem::take(&mut self.returns);
        if returns.len() > 1 {
            // The join will hide which of them are the same.
            for path in &mut returns {
                let twice = repeated(path.bindings.iter().flatten());
                path.bindings
                    .iter_mut()
                    .flatten()
                    .for_each(|it| mark_aliased(it, |tile| twice.contains(&tile)));
            }
        }
        if !returns.is_empty() {
            for (index, name) in self.lent.clone().into_iter().enumerate() {
                let binding = self.merge_one(start, 1 + index, &returns)?;
                self.bindings.insert(name, binding);
            }
        }
        let result = self.merge_results(start, &returns).map_err(|fault| {
            let fault = fault.at(self.span(&definition.name));
            returns
                .iter()
                .take(4)
                .filter(|path| path.range != Default::default())
                .fold(fault, |fault, path| fault.note(self.span(path.range), "it returns here"))
        })?;
        kind.filter(|_| result != NOT_IMPLEMENTED)
            .map_or(Ok(result.clone()), |kind| self.annotated(result, &kind))
    }
}
