//! Which functions of the file are kernels, and their compilation.

use std::collections::BTreeSet;

use oven_bridge::Severity;
use oven_dialect::builder::{Builder, DType, Function, Program, Value};
use ruff_python_ast::{Decorator, Expr, ParameterWithDefault, Stmt};
use ruff_text_size::{Ranged, TextRange};

use super::arguments::Arguments;
use super::{Frame, Session};
use crate::Refusal;
use crate::fault::{Fault, Result, Span, refuse};
use crate::files::Files;
use crate::names::globals::END_OF_FILE;
use crate::names::locals::Uses;
use crate::names::vocabulary::Builtin;
use crate::object::{FunctionId, Object};
use crate::typing::Pattern;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    Kernel,
    Export,
}

impl Session<'_> {
    pub(super) fn entries(&mut self) -> std::result::Result<Program, Refusal> {
        let mut entries = self.find_entries();
        if self.failed_since(0) {
            return Err(Refusal::Source);
        }
        self.apply_options(&mut entries).map_err(Refusal::Options)?;
        let mut program = Program::new();
        for (id, role) in entries {
            self.stack.push((id, None));
            let added = self.entry(id, role).and_then(|function| Ok(program.add(function)?));
            if let Err(fault) = added {
                self.report(
                    fault.at(Span { file: id.file, range: self.files.function(id).name.range }),
                );
            }
            self.stack.pop();
        }
        if self.failed_since(0) { Err(Refusal::Source) } else { Ok(program) }
    }

    fn find_entries(&mut self) -> Vec<(FunctionId, Role)> {
        let (files, file) = (self.files, Files::MAIN);
        let main = files.get(file);
        if let Some(fault) = &main.fault {
            self.report(fault.clone());
            return Vec::new();
        }
        let is_final = |statement: &usize| {
            let definition = main.body[*statement].as_function_def_stmt();
            let latest =
                definition.and_then(|function| main.globals.latest(&function.name, END_OF_FILE));
            latest.is_some_and(|(index, global)| index == *statement || !global.is_definition())
        };
        let ids =
            (0..main.body.len()).filter(is_final).map(|statement| FunctionId { file, statement });
        let functions: Vec<_> = ids.map(|id| (id, self.mark(id))).collect();

        let marked = functions.iter().filter(|(_, mark)| *mark == Some(Builtin::Kernel));
        let mut entries: Vec<_> = marked.map(|&(id, _)| (id, Role::Kernel)).collect();
        if entries.is_empty() {
            entries = self.uncalled(&functions);
        }
        if entries.is_empty() {
            let range = functions
                .first()
                .map_or(TextRange::default(), |&(id, _)| files.function(id).name.range);
            let fault = Fault::new("the file has no kernel").at(Span { file, range });
            self.report(fault.help("a kernel is a top-level function that is marked `@ol.kernel`, or that no other calls"));
        }
        entries
    }

    fn uncalled(&self, functions: &[(FunctionId, Option<Builtin>)]) -> Vec<(FunctionId, Role)> {
        let (mut called, mut roles) = (BTreeSet::new(), Vec::new());
        for &(id, mark) in functions {
            let (definition, uses) =
                (self.files.function(id), Uses::of_function(self.files.function(id)));
            called.extend(
                uses.read
                    .difference(&uses.bound)
                    .filter(|&name| *name != definition.name.id)
                    .cloned(),
            );
            roles.push((
                id,
                if uses.returns_value || mark.is_some() { Role::Export } else { Role::Kernel },
            ));
        }
        roles.retain(|&(id, _)| !called.contains(&self.files.function(id).name.id));
        roles
    }

    /// `Builtin::Kernel` or `Builtin::Device`, if one of them decorates the function.
    fn mark(&mut self, id: FunctionId) -> Option<Builtin> {
        let decorators = &self.files.function(id).decorator_list;
        decorators.iter().find_map(|decorator| match self.decorator(id, decorator) {
            Ok(Object::Builtin(mark @ (Builtin::Kernel | Builtin::Device))) => Some(mark),
            // A misspelt `@ol.kernel` must not quietly leave a kernel out.
            Err(fault)
                if fault
                    .0
                    .as_ref()
                    .is_some_and(|details| details.message.starts_with("`oven.")) =>
            {
                self.report(fault);
                Some(Builtin::Kernel)
            }
            _ => None,
        })
    }

    /// What a decorator names, leaving aside its arguments.
    fn decorator(&mut self, id: FunctionId, decorator: &Decorator) -> Result<Object> {
        let expression = &decorator.expression;
        let name = expression.as_call_expr().map_or(expression, |call| &call.func);
        self.frame(&Builder::function("module"), id.file, id.statement).expression(name)
    }

    /// Refuses a function whose meaning is more than its body.
    pub(super) fn check_plain(&mut self, id: FunctionId) -> Result<()> {
        let definition = self.files.function(id);
        let refusal =
            |range, message: &str| Err(Fault::new(message).at(Span { file: id.file, range }));
        for decorator in &definition.decorator_list {
            if !matches!(
                self.decorator(id, decorator)?,
                Object::Builtin(Builtin::Kernel | Builtin::Device)
            ) {
                return refusal(
                    decorator.range,
                    "device code takes only `@ol.kernel` and `@ol.device`",
                );
            }
        }
        let (parameters, mut seen) = (&definition.parameters, BTreeSet::new());
        if let Some(name) = parameters.iter().map(|p| p.name()).find(|name| !seen.insert(&name.id))
        {
            return refusal(name.range, &format!("two parameters are named `{name}`"));
        }
        match parameters.vararg.as_ref().or(parameters.kwarg.as_ref()) {
            Some(starred) => {
                refusal(starred.range, "device code cannot take `*` or `**` parameters")
            }
            None if definition.is_async => {
                refusal(definition.name.range, "device code cannot be `async`")
            }
            None => Ok(()),
        }
    }

    fn apply_options(
        &mut self,
        entries: &mut Vec<(FunctionId, Role)>,
    ) -> std::result::Result<(), String> {
        let files = self.files;
        for define in &self.options.defines {
            let is_constexpr = |&(id, _): &(FunctionId, Role)| {
                let annotation =
                    files.function(id).parameters.find(&define.name).and_then(|p| p.annotation());
                let b = Builder::function("module");
                let kind = annotation
                    .map(|annotation| self.frame(&b, id.file, END_OF_FILE).annotation(annotation));
                kind == Some(Ok(Object::Builtin(Builtin::Constexpr)))
            };
            if !entries.iter().any(is_constexpr) {
                return Err(format!("no kernel has a constexpr parameter '{}'", define.name));
            }
        }
        let Some(wanted) = &self.options.kernel else { return Ok(()) };
        let kernels = entries.iter().filter(|(_, role)| *role == Role::Kernel);
        let names: Vec<_> = kernels.map(|&(id, _)| files.function(id).name.as_str()).collect();
        if !names.contains(&wanted.as_str()) {
            let names = if names.is_empty() { "none".into() } else { names.join(", ") };
            return Err(format!("there is no kernel '{wanted}'; the file has {names}"));
        }
        entries.retain(|&(id, _)| files.function(id).name.as_str() == wanted);
        Ok(())
    }

    fn entry(&mut self, id: FunctionId, role: Role) -> Result<Function> {
        self.check_plain(id)?;
        let (definition, mark) = (self.files.function(id), self.reports.len());
        let start = if role == Role::Kernel { Builder::kernel } else { Builder::function };
        let b = self.positioned(start(&definition.name), id);
        let mut frame = self.frame(&b, id.file, id.statement);
        for call in definition.decorator_list.iter().filter_map(|d| d.expression.as_call_expr()) {
            frame.located(call, |frame| {
                let arguments = frame.arguments(&call.arguments)?;
                frame.kernel_options(arguments)
            })?;
        }

        frame.horizon = END_OF_FILE;
        for parameter in definition.parameters.iter_non_variadic_params() {
            let object =
                frame.located(&parameter.parameter, |frame| frame.entry_parameter(id, parameter));
            let binding = object.map_err(|fault| frame.poison(fault));
            frame.bindings.insert(parameter.name().id.clone(), binding);
        }
        let results = match role {
            Role::Kernel => frame.kernel_body(id).map(|()| Vec::new()),
            Role::Export => frame.function_body(id).and_then(|result| frame.exported(&result)),
        };
        if self.failed_since(mark) && results.is_ok() {
            return Err(Fault::REPORTED);
        }
        Ok(b.finish(&results?)?)
    }

    pub(super) fn positioned(&self, b: Builder, id: FunctionId) -> Builder {
        let file = self.files.get(id.file);
        let (line, column) = file.line_and_column(self.files.function(id).name.start());
        b.defined_at(&file.name, line, column)
    }
}

impl Frame<'_, '_> {
    fn kernel_options(&mut self, arguments: Arguments) -> Result<()> {
        // `specialize` matters only to a launch from Python.
        let [block, restrict, _] = arguments.optional(["block", "restrict", "specialize"])?;
        if let Some(block) = block.filter(|block| block.object != Object::NONE) {
            block.apply(|block| {
                let mut shape = [1; 3];
                if !(1..=3).contains(&block.items().len()) {
                    refuse!("a block has 1 to 3 dimensions");
                }
                for (length, item) in shape.iter_mut().zip(block.items()) {
                    *length = item.fixed("a block's size")?;
                }
                Ok(self.b.fix_block(shape)?)
            })?;
        }
        let is_true = |flag: &Object| {
            flag.as_constant().map(|c| c.is_true()).ok_or_else(|| flag.is_not("a bool"))
        };
        if restrict.map_or(Ok(false), |restrict| restrict.apply(is_true))? {
            self.b.restrict()?;
        }
        Ok(())
    }

    fn entry_parameter(
        &mut self,
        id: FunctionId,
        parameter: &ParameterWithDefault,
    ) -> Result<Object> {
        let name = parameter.name();
        let kind =
            parameter.annotation().map(|annotation| self.annotation(annotation)).transpose()?;
        let ty = match kind {
            None => DType::I32.into(),
            Some(Object::Type(ty)) => ty,
            Some(Object::Builtin(Builtin::Convert(dtype))) => dtype.into(),
            Some(Object::Builtin(Builtin::Constexpr)) => {
                let define = self
                    .session
                    .options
                    .defines
                    .iter()
                    .rfind(|define| define.name == name.as_str());
                return match (define.and_then(|define| define.object()), parameter.default()) {
                    (Some(object), _) => Ok(object),
                    (None, Some(default)) => self.default_value(id, default),
                    (None, None) => {
                        refuse!("`{name}` needs a value at compile time"; "give it with `-D {name}=VALUE`")
                    }
                };
            }
            Some(other) => return Err(other.is_not("a type such as `ol.ptr` or `int`")),
        };
        Ok(self.b.parameter(name, ty)?.into())
    }

    fn kernel_body(&mut self, id: FunctionId) -> Result<()> {
        let definition = self.session.files.function(id);
        self.find_locals(definition)?;
        let is_bare_return = |last: &Stmt| {
            last.as_return_stmt()
                .is_some_and(|last| last.value.as_deref().is_none_or(Expr::is_none_literal_expr))
        };
        let body = definition.body.split_last().filter(|(last, _)| is_bare_return(last));
        self.block(body.map_or(&definition.body, |(_, before)| before));

        if let [first, second, ..] = self.launch_regions[..] {
            let fault = Fault::new("this is the same memory as another `ol.smem()`").at(second);
            let fault = fault.note(first, "a kernel has one region that the launch sizes");
            let fault = fault.help("give each array a shape, or add offsets to one pointer");
            let warning = self.session.describe(Severity::Warning, fault);
            self.session.reports.extend(warning);
        }
        Ok(())
    }

    /// What an exported function returns: even its literals are values.
    fn exported(&mut self, result: &Object) -> Result<Vec<Value>> {
        self.flatten(result, &Pattern::of(result).widened())
    }
}
