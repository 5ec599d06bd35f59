//! Calls of the user's functions, each compiled once for each set of argument types.

use oven_dialect::builder::{Builder, Function, Type};
use ruff_python_ast::{Expr, ExprCall, StmtFunctionDef};

use super::arguments::{Arguments, missing};
use super::{Frame, Session};
use crate::fault::{Fault, Result, Span, refuse};
use crate::names::globals::END_OF_FILE;
use crate::names::locals::Uses;
use crate::names::vocabulary::Builtin;
use crate::object::{FunctionId, Object};
use crate::typing::{Pattern, own_type};

const MAX_CALL_DEPTH: usize = 1000;

#[derive(Clone)]
pub(super) struct Specialisation {
    function: Function,
    result: Pattern,
    launch_regions: Vec<Span>,
}

impl Frame<'_, '_> {
    pub(super) fn call(&mut self, call: &ExprCall) -> Result<Object> {
        let callee = self.argument(&call.func)?;
        match callee.object {
            Object::Builtin(Builtin::Unsupported(name)) => refuse!("`{name}` is not supported yet"),
            Object::Function(_) | Object::Builtin(_) | Object::Type(_) => {}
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
        let objects = self
            .parameters(id, arguments)
            .map_err(|fault| fault.note(defined, format!("`{name}` is defined here")))?;

        let key = (id, objects.iter().map(Pattern::of).collect::<Vec<_>>());
        if !self.session.specialisations.contains_key(&key) {
            self.session.stack.push((id, Some(self.span(self.current))));
            let specialisation = self
                .session
                .specialise(id, &key.1)
                .map_err(|fault| self.session.report(fault.at(defined)));
            self.session.stack.pop();
            self.session
                .specialisations
                .insert(key.clone(), specialisation.map_err(|()| Fault::REPORTED)?);
        }
        let Specialisation { function, result, launch_regions } =
            self.session.specialisations[&key].clone();
        launch_regions.into_iter().for_each(|span| self.note_launch_region(span));
        let values = self.flatten(&Object::Tuple(objects.into()), &Pattern::Tuple(key.1))?;
        Ok(result.fill(&mut self.b.call(&function, &values)?.into_iter()))
    }

    /// What each parameter holds: its argument or its default, converted as its annotation says.
    fn parameters(&mut self, id: FunctionId, arguments: Arguments) -> Result<Vec<Object>> {
        let syntax = &self.session.files.function(id).parameters;
        let names: Vec<_> = syntax.iter().map(|parameter| parameter.name().as_str()).collect();
        let unnamed = syntax.posonlyargs.len();
        let matched = arguments.matched(&names, unnamed, unnamed + syntax.args.len())?;

        let (mut objects, mut constants) = (Vec::new(), Vec::new());
        for (parameter, argument) in syntax.iter_non_variadic_params().zip(matched) {
            let (mut object, span) = match (argument, parameter.default()) {
                (Some(argument), _) => (argument.object, argument.span),
                (None, Some(default)) => {
                    (self.default_value(id, default)?, self.span(self.current))
                }
                (None, None) => return Err(missing(parameter.name())),
            };
            if let Some(annotation) = parameter.annotation() {
                let b = Builder::function("annotation");
                let mut scope = self.session.frame(&b, id.file, END_OF_FILE);
                scope.bindings.extend(constants.iter().cloned());
                let kind = scope.annotation(annotation)?;
                object = self.annotated(object, &kind).map_err(|fault| fault.at(span))?;
                if kind == Object::Builtin(Builtin::Constexpr) {
                    constants.push((parameter.name().id.clone(), Ok(object.clone())));
                }
            }
            objects.push(object);
        }
        Ok(objects)
    }

    pub(super) fn default_value(&mut self, id: FunctionId, default: &Expr) -> Result<Object> {
        let portable =
            self.session.at_top_level(id.file, id.statement, |frame| frame.expression(default))?;
        self.adopt(portable)
    }

    /// What an annotation names. One that only a type checker understands is foreign.
    pub(super) fn annotation(&mut self, annotation: &Expr) -> Result<Object> {
        match annotation {
            Expr::StringLiteral(quoted) => {
                let span = self.span(quoted);
                let parsed = ruff_python_parser::parse_expression(quoted.value.to_str().trim());
                let parsed =
                    parsed.map_err(|error| Fault::new(format!("invalid syntax: {}", error.error)));
                parsed
                    .and_then(|parsed| self.annotation(parsed.expr()))
                    .map_err(|fault| fault.moved_to(span))
            }
            Expr::BinOp(_) => Ok(Object::Foreign("a union of types".into())),
            _ => self.expression(annotation),
        }
    }

    /// The object as a name with this annotation holds it.
    pub(super) fn annotated(&mut self, object: Object, kind: &Object) -> Result<Object> {
        match (kind, kind.as_dtype()) {
            (_, Some(dtype)) => {
                let number = object.number()?;
                Ok(self.coerce(number, own_type(number).with_dtype(dtype))?.into())
            }
            (&Object::Type(ty @ Type::Vector(..)), _) => self.convert(&object, ty),
            (&Object::Type(ty), _)
                if object.as_memory().is_none_or(|memory| memory.dtype() != ty.dtype()) =>
            {
                Err(object.is_not(&format!("a {ty}")))
            }
            (Object::Builtin(Builtin::Constexpr), _) if !object.is_compile_time() => {
                refuse!("an `ol.constexpr` needs a value that is known at compile time")
            }
            _ => Ok(object),
        }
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
    pub(super) fn function_body(&mut self, id: FunctionId) -> Result<Object> {
        let (definition, b, mark) =
            (self.session.files.function(id), self.b, self.session.reports.len());
        let kind = definition.returns.as_deref().map(|kind| self.annotation(kind)).transpose()?;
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
    fn specialise(&mut self, id: FunctionId, patterns: &[Pattern]) -> Result<Specialisation> {
        let definition = self.files.function(id);
        let b = self.positioned(Builder::function(&definition.name), id);
        let mut frame = self.frame(&b, id.file, END_OF_FILE);
        for (parameter, pattern) in definition.parameters.iter().zip(patterns) {
            let name = &parameter.name().id;
            let parts = pattern.types().into_iter().enumerate();
            let values = parts.map(|(part, ty)| Ok(b.parameter(&format!("{name}.{part}"), ty)?));
            frame.bind(name, pattern.fill(&mut values.collect::<Result<Vec<_>>>()?.into_iter()));
        }
        let object = frame.function_body(id)?;
        let result = Pattern::of(&object);
        let (values, launch_regions) = (frame.flatten(&object, &result)?, frame.launch_regions);
        Ok(Specialisation { function: b.finish(&values)?, result, launch_regions })
    }
}
