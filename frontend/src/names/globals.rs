//! What a file binds at its top level.
//!
//! The file is never run, so a name that only running it could settle is marked as such.

use std::collections::HashMap;

use ruff_python_ast::name::Name;
use ruff_python_ast::{Stmt, StmtImportFrom};

use super::locals::Uses;

/// Inside a function, every top-level statement has run.
pub(crate) const END_OF_FILE: usize = usize::MAX;

#[derive(Debug, Clone)]
pub(crate) enum Global {
    Function,
    /// The statement is an assignment that gives it its value.
    Assigned,
    Module(String),
    Imported {
        module: String,
        name: Name,
    },
    /// The statement is a class, a loop, a branch or the like.
    Computed,
}

impl Global {
    pub(crate) fn is_definition(&self) -> bool {
        matches!(self, Self::Function)
    }
}

#[derive(Default)]
pub(crate) struct Globals {
    /// Each binding of a name, with the number of its statement.
    bindings: HashMap<Name, Vec<(usize, Global)>>,
    /// The modules of `from module import *`, likewise.
    pub(crate) stars: Vec<(usize, String)>,
    imports: Vec<String>,
}

impl Globals {
    /// `module` is the file's own dotted name, which relative imports start from.
    pub(crate) fn of(body: &[Stmt], module: &str) -> Self {
        let mut globals = Self::default();
        for (index, statement) in body.iter().enumerate() {
            globals.add(index, statement, module);
        }
        globals
    }

    fn add(&mut self, index: usize, statement: &Stmt, own_module: &str) {
        let mut bind = |name: &str, global| {
            self.bindings.entry(Name::new(name)).or_default().push((index, global));
        };
        match statement {
            Stmt::Import(import) => {
                for alias in &import.names {
                    let package = alias.name.split('.').next().unwrap_or_default();
                    match &alias.asname {
                        Some(name) => bind(name, Global::Module(alias.name.to_string())),
                        None => bind(package, Global::Module(package.into())),
                    }
                    self.imports.extend([package.into(), alias.name.to_string()]);
                }
            }
            Stmt::ImportFrom(import) => {
                let module = absolute_module(import, own_module);
                for alias in &import.names {
                    if &*alias.name == "*" {
                        self.stars.push((index, module.clone()));
                        continue;
                    }
                    let global =
                        Global::Imported { module: module.clone(), name: alias.name.id.clone() };
                    bind(alias.asname.as_ref().unwrap_or(&alias.name), global);
                    self.imports.push(submodule(&module, &alias.name));
                }
                self.imports.push(module);
            }
            Stmt::AnnAssign(declaration) if declaration.value.is_none() => {}
            _ => {
                let global = match statement {
                    Stmt::FunctionDef(_) => Global::Function,
                    Stmt::Assign(_) | Stmt::AnnAssign(_) | Stmt::AugAssign(_) => Global::Assigned,
                    _ => Global::Computed,
                };
                Uses::of([statement]).bound.iter().for_each(|name| bind(name, global.clone()));
            }
        }
    }

    /// The last binding of a name before the statement with this number.
    pub(crate) fn latest(&self, name: &str, before: usize) -> Option<(usize, &Global)> {
        let mut bindings = self.bindings.get(name)?.iter().rev();
        bindings.find(|(index, _)| *index < before).map(|(index, global)| (*index, global))
    }

    pub(crate) fn names(&self) -> impl Iterator<Item = &str> {
        self.bindings.keys().map(Name::as_str)
    }

    /// Every dotted name that may be a module which the file imports.
    pub(crate) fn imported_modules(&self) -> Vec<String> {
        self.imports.iter().filter(|module| !module.is_empty()).cloned().collect()
    }
}

pub(crate) fn submodule(module: &str, name: &str) -> String {
    if module.is_empty() { name.into() } else { format!("{module}.{name}") }
}

fn absolute_module(import: &StmtImportFrom, own_module: &str) -> String {
    let mut parts: Vec<_> =
        if import.level == 0 { Vec::new() } else { own_module.split('.').collect() };
    let Some(kept) = parts.len().checked_sub(import.level as usize) else { return "..".into() };
    parts.truncate(kept);
    parts.extend(import.module.as_deref());
    parts.join(".")
}
