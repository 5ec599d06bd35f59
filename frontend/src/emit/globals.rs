//! The values of module-level names, each found when it is first needed.

use std::collections::{HashMap, HashSet};

use ruff_python_ast::name::Name;
use ruff_text_size::Ranged;

use super::Frame;
use super::top_level::Portable;
use crate::constant::Constant;
use crate::fault::{Fault, Result, Span};
use crate::names::globals::{END_OF_FILE, Global, submodule};
use crate::names::vocabulary::{self, FAST, LANGUAGE};
use crate::object::{FunctionId, Object};
use crate::precision::Origin;

#[derive(Default)]
pub(super) struct Cache {
    assigned: HashMap<(usize, usize, Name, Origin), Result<Portable>>,
    /// The lookups under way, which a circular import would repeat.
    pending: HashSet<(usize, usize, Name)>,
}

fn unsettled(name: &Name, span: Span, why: &str) -> Fault {
    Fault::new(format!("`{name}` has no value that is known without running the file"))
        .note(span, why)
        .help("assign it once, at the top level of the file")
}

impl Frame<'_, '_> {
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
        let changes = &self.session.files.changes;
        if let Some(span) = changes.rebinding(&source.module, name) {
            return Err(unsettled(name, span, "it may be changed here"));
        }
        for (statement, global) in source.globals.candidates(name, horizon) {
            let Some(object) = self.bound_by(file, *statement, global, name)? else { continue };
            return match (&object, changes.mutation(file, name)) {
                (Object::Tuple(items), Some((depth, span))) if items.has_list_from(depth) => {
                    Err(unsettled(name, span, "it may be changed here")
                        .help("write its final items as a tuple, which nothing can change"))
                }
                _ => Ok(Some(object)),
            };
        }
        Ok((name == "__name__").then(|| Constant::Str(source.module.as_str().into()).into()))
    }

    /// What one top-level statement gives the name, if it runs and binds it.
    fn bound_by(
        &mut self,
        file: usize,
        statement: usize,
        global: &Global,
        name: &Name,
    ) -> Result<Option<Object>> {
        let span =
            Span { file, range: self.session.files.get(file).body[statement].syntax.range() };
        let runs = self.session.runs(file, statement);
        if runs == Ok(false) {
            return Ok(None);
        }
        let object = match (global, runs) {
            (Global::Star { module, is_nested }, runs) => {
                let object = self.exported_by(module, name, span)?;
                if object.is_some() && (*is_nested || runs.is_err()) {
                    return Err(unsettled(name, span, "a star import here may set it").help(
                        "import it at the top level of the file, outside any other statement",
                    ));
                }
                return Ok(object);
            }
            (_, Err(test)) => {
                return Err(unsettled(name, span, "it is set here")
                    .note(test, "this condition is not a constant"));
            }
            (Global::Computed, _) => return Err(unsettled(name, span, "it is set here")),
            (Global::Function, _) => Object::Function(FunctionId { file, statement }),
            (Global::Module(module), _) => Object::Module(module.as_str().into()),
            (Global::Imported { module, name }, _) => self.attribute_of_module(module, name)?,
            (Global::Assigned, _) => self.assigned(file, statement, name)?,
        };
        Ok(Some(object))
    }

    /// What `from module import *` gives the name.
    fn exported_by(&mut self, module: &str, name: &Name, import: Span) -> Result<Option<Object>> {
        let (is_private, all) = (name.starts_with('_'), Name::new_static("__all__"));
        let Some(file) = self.session.files.module(module) else {
            return match self.member(module, name)? {
                None if vocabulary::is_host_only(module, name) => {
                    Ok(Some(Object::Foreign(submodule(module, name).into())))
                }
                None if !is_private && !vocabulary::is_built_in(module) => {
                    Err(unsettled(name, import, &format!("`{module}` may define it"))
                        .help(format!("name what the file needs from `{module}` in place of `*`")))
                }
                object => Ok(object),
            };
        };
        let is_exported = match self.global_of(file, END_OF_FILE, &all)? {
            Some(listed) => listed.items().contains(&Constant::Str(name.as_str().into()).into()),
            None => !is_private,
        };
        if is_exported { self.member(module, name) } else { Ok(None) }
    }

    fn assigned(&mut self, file: usize, statement: usize, name: &Name) -> Result<Object> {
        let (key, syntax) = (
            (file, statement, name.clone(), self.session.widths.widest()),
            &self.session.files.get(file).body[statement].syntax,
        );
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
            None => match files.changes.rebinding(module, name) {
                Some(span) => return Err(unsettled(name, span, "it may be changed here")),
                None => vocabulary::member(module, name),
            },
        };
        let is_module = inner == LANGUAGE || inner == FAST || files.module(&inner).is_some();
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
        let spelling = module.replacen(LANGUAGE, "ol", 1);
        let fault = Fault::new(format!("`{module}` has no `{name}` that a kernel can use"));
        Err(fault.suggest(&format!("{spelling}."), name, known))
    }
}
