//! Calls of the user's functions, each compiled once for each set of argument types.

use std::collections::HashMap;

use oven_bridge::Report;
use oven_dialect::builder::{Builder, Function};
use ruff_python_ast::{Expr, ExprCall, StmtFunctionDef};

use super::annotations::Constexprs;
use super::arguments::{Arguments, missing};
use super::decorators::misplaced_mark;
use super::top_level::Moment;
use super::{Frame, Session, distinct};
use crate::fault::{Fault, Result, Span, refuse};
use crate::names::locals::Uses;
use crate::names::vocabulary::Builtin;
use crate::object::{FunctionId, Object};
use crate::typing::Pattern;

const MAX_CALL_DEPTH: usize = 1000;

#[derive(Clone)]
struct Specialisation {
    function: Function,
    result: Pattern,
    launch_regions: Vec<Span>,
}

/// Each attempt, with its reports as seen from inside the function. They are given again at every
/// call, since those of the first may be withdrawn with a loop's draft.
#[derive(Default)]
pub(super) struct Cache(HashMap<Key, (Option<Specialisation>, Vec<Report>)>);

type Key = (FunctionId, Vec<Pattern>, Option<Moment>);

impl Frame<'_, '_> {
    pub(super) fn call(&mut self, call: &ExprCall) -> Result<Object> {
        let callee = self.argument(&call.func)?;
        match callee.object {
            Object::Builtin(Builtin::Unsupported(name)) => refuse!("`{name}` is not supported yet"),
            Object::Builtin(Builtin::Autotune) => return Ok(callee.object),
            Object::Builtin(Builtin::Print) => {
                return self.print(&call.arguments).map(|()| Object::NONE);
            }
            Object::Function(_) | Object::Builtin(_) | Object::Type(_) => {}
            Object::KernelMark(_) => return Err(misplaced_mark()),
            _ => return callee.apply(|other| Err(other.is_not("a function"))),
        }
        let arguments = self.arguments(&call.arguments)?;
        match callee.object {
            Object::Function(id) => self.call_function(id, arguments),
            Object::Type(ty) => {
                arguments.exactly(["x"])?[0].apply(|object| self.convert(object, ty))
            }
            Object::Builtin(builtin) => self.builtin(builtin, arguments),
            _ => unreachable!("the callee was checked"),
        }
    }

    fn call_function(&mut self, id: FunctionId, arguments: Arguments) -> Result<Object> {
        let name = &self.session.files.function(id).name;
        if self.session.stack.iter().any(|&(caller, _)| caller == id) {
            refuse!("`{name}` is recursive, which device code cannot be"; "use a loop");
        }
        if self.session.stack.len() > MAX_CALL_DEPTH {
            refuse!("calls are nested more than {MAX_CALL_DEPTH} deep");
        }
        self.session.check_plain(id)?;
        let defined = Span { file: id.file, range: name.range };
        let (objects, constexprs) = self
            .parameters(id, arguments)
            .map_err(|fault| fault.note(defined, format!("`{name}` is defined here")))?;

        let patterns: Vec<_> = objects.iter().map(Pattern::of).collect();
        self.session.stack.push((id, Some(self.span(self.current))));
        let specialisation = self.session.specialisation(id, &patterns, &constexprs);
        self.session.stack.pop();
        let Specialisation { function, result, launch_regions } = specialisation?;
        launch_regions.into_iter().for_each(|span| self.note_launch_region(span));
        let values = objects.iter().zip(&patterns).map(|(it, pattern)| self.flatten(it, pattern));
        let values = values.collect::<Result<Vec<_>>>()?.concat();
        Ok(result.fill(&mut self.b.call(&function, &values)?.into_iter()))
    }

    /// What each parameter holds: its argument or its default, converted as its annotation says.
    fn parameters(
        &mut self,
        id: FunctionId,
        arguments: Arguments,
    ) -> Result<(Vec<Object>, Constexprs)> {
        let syntax = &self.session.files.function(id).parameters;
        let names: Vec<_> = syntax.iter().map(|parameter| parameter.name().as_str()).collect();
        let unnamed = syntax.posonlyargs.len();
        let matched = arguments.matched(&names, unnamed, unnamed + syntax.args.len())?;

        let (mut objects, mut constexprs) = (Vec::new(), Constexprs::new());
        for (parameter, argument) in syntax.iter_non_variadic_params().zip(matched) {
            let (mut object, span) = match (argument, parameter.default()) {
                (Some(argument), _) => (argument.object, argument.span),
                (None, Some(default)) => {
                    (self.default_value(id, default)?, self.span(self.current))
                }
                (None, None) => return Err(missing(parameter.name())),
            };
            if let Some(annotation) = parameter.annotation() {
                let kind = self.session.signature_annotation(id, annotation, &constexprs)?;
                object = self.annotated(object, &kind).map_err(|fault| fault.at(span))?;
                if kind == Object::Builtin(Builtin::Constexpr) {
                    constexprs.push((parameter.name().id.clone(), Ok(object.clone())));
                }
            }
            objects.push(object);
        }
        Ok((objects, constexprs))
    }

    pub(super) fn default_value(&mut self, id: FunctionId, default: &Expr) -> Result<Object> {
        let portable =
            self.session.at_top_level(id.file, id.statement, |frame| frame.expression(default))?;
        self.adopt(portable)
    }

    /// Finds the function's variables, unless it is a generator.
    pub(super) fn find_locals(&mut self, definition: &StmtFunctionDef) -> Result<()> {
        let uses = Uses::of_function(definition);
        if let Some(range) = uses.yields {
            return Err(Fault::new("device code cannot use `yield`").at(self.span(range)));
        }
        self.locals = uses.bound;
        Ok(())
    }

    /// Compiles the body of a device function whose parameters are bound, and gives its result.
    pub(super) fn function_body(
        &mut self,
        id: FunctionId,
        constexprs: &Constexprs,
    ) -> Result<Object> {
        let (definition, b, mark) =
            (self.session.files.function(id), self.b, self.session.reports.len());
        let kind = definition.returns.as_deref();
        let kind =
            kind.map(|kind| self.session.signature_annotation(id, kind, constexprs)).transpose()?;
        self.find_locals(definition)?;
        let start = b.place();
        b.labelled(|label| {
            self.return_label = Some(label);
            if self.block(&definition.body) {
                self.returns.push(self.path_giving(Object::NONE));
            }
            Ok(())
        })?;
        if self.session.failed_since(mark) {
            return Err(Fault::REPORTED);
        }
        let returns = std::mem::take(&mut self.returns);
        let result = self.merge_results(start, &returns).map_err(|fault| {
            let fault = fault.at(self.span(&definition.name));
            returns
                .iter()
                .take(4)
                .filter(|path| path.range != Default::default())
                .fold(fault, |fault, path| fault.note(self.span(path.range), "it returns here"))
        })?;
        kind.map_or(Ok(result.clone()), |kind| self.annotated(result, &kind))
    }
}

impl Session<'_> {
    fn specialisation(
        &mut self,
        id: FunctionId,
        patterns: &[Pattern],
        constexprs: &Constexprs,
    ) -> Result<Specialisation> {
        let key = (id, patterns.to_vec(), self.top_level.moment);
        if !self.specialisations.0.contains_key(&key) {
            let (mark, range) = (self.reports.len(), self.files.function(id).name.range);
            let outcome = self.specialise(id, patterns, constexprs);
            let outcome =
                outcome.map_err(|fault| self.report(fault.at(Span { file: id.file, range })));
            let mut reports = distinct(self.reports.split_off(mark));
            for report in &mut reports {
                report.positions.truncate(report.positions.len() - self.callers().count());
            }
            self.specialisations.0.insert(key.clone(), (outcome.ok(), reports));
        }
        let (specialisation, reports) = self.specialisations.0[&key].clone();
        for mut report in reports {
            report.positions.extend(self.callers());
            self.reports.push(report);
        }
        specialisation.ok_or(Fault::REPORTED)
    }

    fn specialise(
        &mut self,
        id: FunctionId,
        patterns: &[Pattern],
        constexprs: &Constexprs,
    ) -> Result<Specialisation> {
        let definition = self.files.function(id);
        let b = self.positioned(Builder::function(&definition.name), id);
        let horizon = self.top_level.horizon_in(id.file);
        let mut frame = self.frame(&b, id.file, horizon);
        for (parameter, pattern) in definition.parameters.iter().zip(patterns) {
            let name = &parameter.name().id;
            let parts = pattern.types().into_iter().enumerate();
            let values = parts.map(|(part, ty)| Ok(b.parameter(&format!("{name}.{part}"), ty)?));
            frame.bind(name, pattern.fill(&mut values.collect::<Result<Vec<_>>>()?.into_iter()));
        }
        let object = frame.function_body(id, constexprs)?;
        let result = Pattern::of(&object);
        let (values, launch_regions) = (frame.flatten(&object, &result)?, frame.launch_regions);
        Ok(Specialisation { function: b.finish(&values)?, result, launch_regions })
    }
}
