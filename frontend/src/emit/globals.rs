//! The values of module-level names, each found when it is first needed.

use std::collections::{HashMap, HashSet};

use oven_dialect::builder::{Builder, Number, Type, Value};
use ruff_python_ast::name::Name;
use ruff_python_ast::{Expr, Stmt};
use ruff_text_size::Ranged;

use super::{Frame, Session};
use crate::fault::{Fault, Result, Span, refuse};
use crate::names::globals::{END_OF_FILE, Global, submodule};
use crate::names::vocabulary::{self, LANGUAGE};
use crate::object::{FunctionId, Object};
use crate::typing::Pattern;

/// An object that belongs to no function. Its values, as from `ol.f32(1)`, are typed numbers.
#[derive(Clone)]
pub(super) struct Portable(Pattern, Vec<(Type, Number)>);

#[derive(Default)]
pub(super) struct Cache {
    assigned: HashMap<(usize, usize, Name), Result<Portable>>,
    /// The lookups under way, which a circular import would repeat.
    pending: HashSet<(usize, usize, Name)>,
}

impl Session<'_> {
    /// Evaluates something as the top-level statement with this number would.
    pub(super) fn at_top_level(
        &mut self,
        file: usize,
        statement: usize,
        evaluate: impl FnOnce(&mut Frame<'_, '_>) -> Result<Object>,
    ) -> Result<Portable> {
        let b = Builder::function("module");
        let mut frame = self.frame(&b, file, statement);
        let object = evaluate(&mut frame)?;
        let pattern = Pattern::of(&object);
        let constant = |value: Value| Some((value.ty(), b.as_constant(value)?));
        let Some(numbers) = frame.flatten(&object, &pattern)?.into_iter().map(constant).collect()
        else {
            refuse!("this is not a constant"; "compute it inside the kernel, or write out its value");
        };
        Ok(Portable(pattern, numbers))
    }
}

impl Frame<'_, '_> {
    pub(super) fn adopt(&self, Portable(pattern, numbers): Portable) -> Result<Object> {
        let values = numbers.into_iter().map(|(ty, number)| Ok(self.b.constant(ty, number)?));
        Ok(pattern.fill(&mut values.collect::<Result<Vec<_>>>()?.into_iter()))
    }

    /// A name that is no local variable.
    pub(super) fn global(&mut self, name: &Name) -> Result<Object> {
        if let Some(object) =
            self.global_of(self.file, self.horizon, name)?.or_else(|| vocabulary::python(name))
        {
            return Ok(object);
        }
        let fault = Fault::new(format!("`{name}` is not defined"));
        if vocabulary::language(name).is_some() {
            return Err(fault.help(format!("did you mean `ol.{name}`?")));
        }
        let known = self
            .locals
            .iter()
            .map(Name::as_str)
            .chain(self.session.files.get(self.file).globals.names());
        Err(fault.suggest(
            "",
            name,
            known.chain(vocabulary::python_names().map(|name| -> &str { name })),
        ))
    }

    fn global_of(&mut self, file: usize, horizon: usize, name: &Name) -> Result<Option<Object>> {
        let key = (file, horizon, name.clone());
        if !self.session.globals.pending.insert(key.clone()) {
            return Ok(None);
        }
        let object = self.look_up(file, horizon, name);
        self.session.globals.pending.remove(&key);
        object
    }

    fn look_up(&mut self, file: usize, horizon: usize, name: &Name) -> Result<Option<Object>> {
        let source = self.session.files.get(file);
        if let Some(fault) = &source.fault {
            return Err(fault.clone());
        }
        let (globals, latest) = (&source.globals, source.globals.latest(name, horizon));
        let shadows =
            |star: usize| star < horizon && latest.is_none_or(|(statement, _)| statement < star);
        for (_, module) in
            globals.stars.iter().rev().filter(|(star, _)| shadows(*star) && !name.starts_with('_'))
        {
            if let Some(object) = self.member(module, name)? {
                return Ok(Some(object));
            }
        }
        let Some((statement, global)) = latest else { return Ok(None) };
        let unsettled = |span, why: &str| {
            Fault::new(format!("`{name}` has no value that is known without running the file"))
                .note(span, why)
                .help("assign it once, at the top level of the file")
        };
        let changes = &self.session.files.changes;
        if let Some(span) = changes.rebinding(file, name) {
            return Err(unsettled(span, "it may be changed here"));
        }
        let object = match global {
            Global::Function => Object::Function(FunctionId { file, statement }),
            Global::Module(module) => Object::Module(module.as_str().into()),
            Global::Imported { module, name } => self.attribute_of_module(module, name)?,
            Global::Assigned => self.assigned(file, statement, name)?,
            Global::Computed => {
                let range = source.body[statement].range();
                return Err(unsettled(Span { file, range }, "it is set here"));
            }
        };
        match (&object, changes.mutation(file, name)) {
            (Object::Tuple(_), Some(span)) if !is_tuple_display(&source.body[statement]) => {
                Err(unsettled(span, "it may be changed here")
                    .help("write its final items as a tuple, which nothing can change"))
            }
            _ => Ok(Some(object)),
        }
    }

    fn assigned(&mut self, file: usize, statement: usize, name: &Name) -> Result<Object> {
        let (key, syntax) =
            ((file, statement, name.clone()), &self.session.files.get(file).body[statement]);
        if !self.session.globals.assigned.contains_key(&key) {
            let portable = self.session.at_top_level(file, statement, |frame| {
                frame.located(syntax, |frame| frame.statement(syntax))?;
                frame.variable(name)
            });
            let portable = portable.map_err(|fault| fault.at(Span { file, range: syntax.range() }));
            // An error that was reported in a draft of a loop is withdrawn with that draft.
            if portable.as_ref().err() == Some(&Fault::REPORTED) {
                return Err(Fault::REPORTED);
            }
            self.session.globals.assigned.insert(key.clone(), portable);
        }
        let portable = self.session.globals.assigned[&key].clone();
        self.adopt(portable.map_err(|fault| {
            fault.note(self.span(self.current), format!("`{name}` is needed here"))
        })?)
    }

    /// A name in a module that the compiler supplies or has read.
    fn member(&mut self, module: &str, name: &Name) -> Result<Option<Object>> {
        let (files, inner) = (self.session.files, submodule(module, name));
        let own = match files.module(module) {
            Some(file) => self.global_of(file, END_OF_FILE, name)?,
            None => vocabulary::member(module, name),
        };
        let is_module = inner == LANGUAGE || files.module(&inner).is_some();
        Ok(own.or_else(|| is_module.then(|| Object::Module(inner.into()))))
    }

    pub(super) fn attribute_of_module(&mut self, module: &str, name: &Name) -> Result<Object> {
        if let Some(object) = self.member(module, name)? {
            return Ok(object);
        }
        let known: Vec<_> = match self.session.files.module(module) {
            Some(file) => self.session.files.get(file).globals.names().collect(),
            None => vocabulary::members(module).iter().map(|(name, _)| name.as_str()).collect(),
        };
        if known.is_empty() && self.session.files.module(module).is_none() {
            return Ok(Object::Foreign(submodule(module, name).into()));
        }
        let spelling = if module == LANGUAGE { "ol" } else { module };
        let fault = Fault::new(format!("`{module}` has no `{name}` that a kernel can use"));
        Err(fault.suggest(&format!("{spelling}."), name, known))
    }
}

/// Whether the statement assigns something that nothing can change in place.
fn is_tuple_display(statement: &Stmt) -> bool {
    let is_flat = |value: &Expr| {
        value
            .as_tuple_expr()
            .is_some_and(|t| !t.elts.iter().any(|e| e.is_list_expr() || e.is_name_expr()))
    };
    statement.as_assign_stmt().is_some_and(|assign| is_flat(&assign.value))
}
