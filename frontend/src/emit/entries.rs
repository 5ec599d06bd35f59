//! Compiles the kernels and the exported functions.

use oven_dialect::builder::{Builder, Function, Program, Value};
use oven_report::Report;
use ruff_python_ast::{Expr, Stmt};
use ruff_text_size::Ranged;

use super::annotations::Constexprs;
use super::parameters::Declared;
use super::precision::Version;
use super::{Frame, Session};
use crate::fault::{Fault, Result, Span};
use crate::modules::globals::END_OF_FILE;
use crate::names::vocabulary::Builtin;
use crate::object::{FunctionId, KernelOptions, Object};
use crate::precision::Origin;
use crate::typing::Pattern;
use crate::{Declaration, Refusal};

const CONSTEXPR: Object = Object::Builtin(Builtin::Constexpr);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    Kernel,
    Export,
}

impl Session<'_> {
    pub(super) fn entries(&mut self) -> std::result::Result<Program, Refusal> {
        let (mut entries, has_marks) = self.host.entries(self);
        if self.failed_since(0) {
            return Err(Refusal::Source);
        }
        self.apply_options(&mut entries).map_err(Refusal::Options)?;
        let mut program = Program::new();
        for (id, role) in entries {
            let mark = self.reports.len();
            self.stack.push((id, None));
            let added = self.entry(id, role).and_then(|function| Ok(program.add(function)?));
            if let Err(fault) = added {
                self.report(
                    fault.at(Span { file: id.file, range: self.files.function(id).name.range }),
                );
            }
            self.stack.pop();
            if !has_marks && self.failed_since(mark) {
                self.suggest_marks(id, mark);
            }
        }
        if let Some(message) = self.refused_argument.take() {
            return Err(Refusal::Argument(message));
        }
        if self.failed_since(0) { Err(Refusal::Source) } else { Ok(program) }
    }

    pub(super) fn declarations(&mut self) -> Option<Vec<Declaration>> {
        let (entries, _) = self.host.entries(self);
        if self.failed_since(0) {
            return None;
        }
        let files = self.files;
        let declare = |(id, _)| {
            let definition = files.function(id);
            let (mut constexprs, mut parameters) = (Vec::new(), Vec::new());
            for parameter in definition.parameters.iter_non_variadic_params() {
                let name = parameter.name().to_string();
                match self.is_constexpr(id, &name) {
                    true => constexprs.push(name),
                    false => parameters
                        .push((name, parameter.default().is_some_and(Expr::is_none_literal_expr))),
                }
            }
            Declaration { name: definition.name.to_string(), constexprs, parameters }
        };
        Some(entries.into_iter().filter(|(_, role)| *role == Role::Kernel).map(declare).collect())
    }

    fn is_constexpr(&mut self, id: FunctionId, name: &str) -> bool {
        let parameter = self.files.function(id).parameters.find(name);
        parameter.and_then(|parameter| parameter.annotation()).is_some_and(|annotation| {
            self.signature_annotation(id, name, annotation, &Constexprs::new()) == Ok(CONSTEXPR)
        })
    }

    /// A function without annotations has no pointer to write through, so it is likely host code.
    fn suggest_marks(&mut self, id: FunctionId, mark: usize) {
        let definition = self.files.function(id);
        let is_annotated = definition.parameters.iter().any(|it| it.annotation().is_some());
        if let Some(report) = self.reports.get_mut(mark).filter(|_| !is_annotated) {
            let name = &definition.name;
            report.notes.push(Report {
                positions: vec![self.files.position(Span { file: id.file, range: name.range })],
                ..Report::error(format!(
                    "if `{name}` is host code, mark the kernels with `@ol.kernel` to leave it out"
                ))
            });
        }
    }

    fn apply_options(
        &mut self,
        entries: &mut Vec<(FunctionId, Role)>,
    ) -> std::result::Result<(), String> {
        let files = self.files;
        for define in &self.options.defines {
            if !entries.iter().any(|&(id, _)| self.is_constexpr(id, &define.name)) {
                return Err(format!("no kernel has a constexpr parameter '{}'", define.name));
            }
        }
        for name in self.options.argument_types.keys() {
            if !entries.iter().any(|&(id, _)| files.function(id).parameters.includes(name)) {
                return Err(format!("no kernel has a parameter '{name}'"));
            }
        }
        let Some(wanted) = &self.options.kernel else { return Ok(()) };
        let kernels = entries.iter().filter(|(_, role)| *role == Role::Kernel);
        let names: Vec<_> = kernels.map(|&(id, _)| files.function(id).name.as_str()).collect();
        if !names.contains(&wanted.as_str()) {
            return Err(crate::no_such_kernel(wanted, names));
        }
        entries.retain(|&(id, _)| files.function(id).name.as_str() == wanted);
        Ok(())
    }

    fn entry(&mut self, id: FunctionId, role: Role) -> Result<Function> {
        if let Err(test) = self.runs(id.file, id.statement) {
            let fault =
                Fault::new("whether this function exists is not known without running the file");
            return Err(fault.note(test, "this condition is not a constant"));
        }
        let promises = self.check_plain(id, true)?;
        self.budget.allow_for(self.files.function(id));
        self.in_needed_width(|session| session.entry_body(id, role, &promises))
    }

    fn entry_body(
        &mut self,
        id: FunctionId,
        role: Role,
        promises: &[(KernelOptions, Span)],
    ) -> Result<Version> {
        let (definition, mark) = (self.files.function(id), self.reports.len());
        let start = if role == Role::Kernel { Builder::kernel } else { Builder::function };
        let b = self.positioned(start(&definition.name), id);
        for &(options, span) in promises {
            let fixed = options.block.map_or(Ok(()), |shape| b.fix_block(shape));
            let kept = fixed.and_then(|()| if options.restrict { b.restrict() } else { Ok(()) });
            kept.map_err(|error| Fault::from(error).at(span))?;
        }

        let (mut frame, mut constexprs) = (self.frame(&b, id.file, END_OF_FILE), Constexprs::new());
        for parameter in definition.parameters.iter_non_variadic_params() {
            let declared = frame.session.declared(id, parameter, &constexprs);
            let is_constexpr = declared == Ok(Declared::CONSTEXPR);
            let object = frame.located(&parameter.parameter, |frame| {
                frame.entry_parameter(id, parameter, &declared?)
            });
            let binding =
                (parameter.name().id.clone(), object.map_err(|fault| frame.poison(fault)));
            frame.lacks_constexpr |= is_constexpr && binding.1.is_err();
            constexprs.extend(is_constexpr.then(|| binding.clone()));
            frame.bindings.extend([binding]);
        }
        let results = match role {
            Role::Kernel => frame.kernel_body(id).map(|()| Vec::new()),
            Role::Export => {
                frame.function_body(id, &constexprs).and_then(|result| frame.exported(&result))
            }
        };
        let (conversions, trace) = (frame.conversions.get(), frame.trace.take());
        if self.failed_since(mark) && results.is_ok() {
            return Err(Fault::REPORTED);
        }
        let function = b.finish(&results?)?;
        Ok(Version { trace: self.finish_trace(trace, &function), function, conversions })
    }

    pub(super) fn positioned(&self, b: Builder, id: FunctionId) -> Builder {
        let file = self.files.get(id.file);
        let (line, column) = file.line_and_column(self.files.function(id).name.start());
        b.defined_at(&file.name, line, column)
    }
}

impl Frame<'_, '_> {
    fn kernel_body(&mut self, id: FunctionId) -> Result<()> {
        let definition = self.session.files.function(id);
        self.find_locals(definition)?;
        self.cover_shape()?;
        let is_bare_return = |last: &Stmt| {
            last.as_return_stmt()
                .is_some_and(|last| last.value.as_deref().is_none_or(Expr::is_none_literal_expr))
        };
        let body = definition.body.split_last().filter(|(last, _)| is_bare_return(last));
        self.block(body.map_or(&definition.body, |(_, before)| before));
        Ok(())
    }

    /// What an exported function returns: even its literals are values, and a `float` has 32 bits.
    fn exported(&mut self, result: &Object) -> Result<Vec<Value>> {
        let values = self.flatten(result, &Pattern::of(result).widened(Origin::Spelled))?;
        let narrowed = |value: Value| match value.ty().is_numeric() {
            true => self.spelled(value.into()),
            false => Ok(value),
        };
        values.into_iter().map(narrowed).collect()
    }
}
