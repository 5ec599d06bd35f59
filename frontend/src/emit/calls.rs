//! Calls of the user's functions, each compiled once for each set of argument types.

use std::collections::HashMap;

use oven_bridge::Report;
use oven_dialect::builder::{Builder, Function};
use ruff_python_ast::{Expr, ExprCall, StmtFunctionDef};

use super::annotations::Constexprs;
use super::arguments::{Argument, Arguments, missing};
use super::decorators::misplaced_mark;
use super::paths::Path;
use super::top_level::Moment;
use super::{Frame, Session, distinct};
use crate::fault::{Fault, Result, Span, refuse};
use crate::names::locals::Uses;
use crate::names::vocabulary::Builtin;
use crate::object::{FunctionId, Object};
use crate::sequence::{Kind, Sequence};
use crate::typing::Pattern;

const MAX_CALL_DEPTH: usize = 1000;

#[derive(Clone)]
struct Specialisation {
    function: Function,
    /// Its result, and then what has become of each parameter in `changed`.
    results: Pattern,
    /// The positions of the parameters whose tiles it changes.
    changed: Vec<usize>,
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
            Object::Function(id) => self.call_function(id, call, arguments),
            Object::Builtin(Builtin::Mma) => {
                self.mma(&call.arguments, arguments).map(|()| Object::NONE)
            }
            Object::Type(ty) => {
                arguments.exactly(["x"])?[0].apply(|object| self.convert(object, ty))
            }
            Object::Builtin(builtin) => self.builtin(builtin, arguments),
            _ => unreachable!("the callee was checked"),
        }
    }

    fn call_function(
        &mut self,
        id: FunctionId,
        call: &ExprCall,
        arguments: Arguments,
    ) -> Result<Object> {
        let name = &self.session.files.function(id).name;
        if self.session.stack.iter().any(|&(caller, _)| caller == id) {
            refuse!("`{name}` is recursive, which device code cannot be"; "use a loop");
        }
        if self.session.stack.len() > MAX_CALL_DEPTH {
            refuse!("calls are nested more than {MAX_CALL_DEPTH} deep");
        }
        self.session.check_plain(id)?;
        let defined = Span { file: id.file, range: name.range };
        let (given, constexprs) = self
            .parameters(id, arguments)
            .map_err(|fault| fault.note(defined, format!("`{name}` is defined here")))?;

        let patterns: Vec<_> = given.iter().map(|it| Pattern::of(&it.object)).collect();
        self.session.stack.push((id, Some(self.span(self.current))));
        let specialisation = self.session.specialisation(id, &patterns, &constexprs);
        self.session.stack.pop();
        let Specialisation { function, results, changed, launch_regions } = specialisation?;
        launch_regions.into_iter().for_each(|span| self.note_launch_region(span));
        let values =
            given.iter().zip(&patterns).map(|(it, pattern)| self.flatten(&it.object, pattern));
        let values = values.collect::<Result<Vec<_>>>()?.concat();
        let results = results.fill(&mut self.b.call(&function, &values)?.into_iter());
        for (position, tile) in changed.into_iter().zip(&results.items()[1..]) {
            self.change_argument(&call.arguments, given[position].span, tile.clone())?;
        }
        Ok(results.items()[0].clone())
    }

    /// What each parameter holds: its argument or its default, converted as its annotation says.
    fn parameters(
        &mut self,
        id: FunctionId,
        arguments: Arguments,
    ) -> Result<(Vec<Argument>, Constexprs)> {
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
            objects.push(Argument { object, span });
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
        let kind = definition.returns.as_deref();
        let kind =
            kind.map(|kind| self.session.signature_annotation(id, kind, constexprs)).transpose()?;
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
        let returns = std::mem::take(&mut self.returns);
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
        // Once a parameter has been assigned, it is no longer the caller's tile.
        let assigned = Uses::of(&definition.body).bound;
        let names = definition.parameters.iter().map(|parameter| &parameter.name().id).enumerate();
        let lent: Vec<_> =
            names.filter(|(_, name)| frame.holds_tile(name) && !assigned.contains(*name)).collect();
        frame.lent = lent.iter().map(|&(_, name)| name.clone()).collect();
        let before = frame.snapshot(&frame.lent);

        let (mut objects, mut changed) = (vec![frame.function_body(id, constexprs)?], Vec::new());
        for ((position, name), before) in lent.into_iter().zip(before) {
            let after = frame.variable(name)?;
            if before.as_ref().ok() != Some(&after) {
                objects.push(after);
                changed.push(position);
            }
        }
        let object = Sequence::new(Kind::Tuple, objects).into();
        let results = Pattern::of(&object);
        let (values, launch_regions) = (frame.flatten(&object, &results)?, frame.launch_regions);
        Ok(Specialisation { function: b.finish(&values)?, results, changed, launch_regions })
    }
}
