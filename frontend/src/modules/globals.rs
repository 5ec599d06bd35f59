//! What a file binds at its top level.
//!
//! The file is never run, so a name that only running it could settle is marked as such.

use std::collections::HashMap;

use ruff_python_ast::name::Name;
use ruff_python_ast::statement_visitor::{self, StatementVisitor};
use ruff_python_ast::{Stmt, StmtImportFrom};

use super::top_level::TopLevel;
use crate::names::locals::Uses;

/// Inside a function, every top-level statement has run.
pub(crate) const END_OF_FILE: usize = usize::MAX;

#[derive(Debug, Clone)]
pub(crate) enum Global {
    Function,
    Class,
    /// The statement is an assignment that gives it its value.
    Assigned,
    Module(String),
    Imported {
        module: String,
        name: Name,
    },
    /// `from module import *`, which binds the name only if the module exports it.
    Star {
        module: String,
        /// It is inside a `try`, a loop or the like, and so may not run.
        is_nested: bool,
    },
    /// The statement is a loop, a `try` or the like.
    Computed,
}

#[derive(Default)]
pub(crate) struct Globals {
    /// Each binding of a name, with the number of its statement. Star imports are under `*`.
    bindings: HashMap<Name, Vec<(usize, Global)>>,
    /// Every dotted name that may be a module which the file imports.
    pub(crate) imports: Vec<String>,
    /// It has `from __future__ import annotations`.
    pub(crate) postpones_annotations: bool,
}

impl Globals {
    /// `path` is the file's own dotted name, which relative imports start from.
    pub(crate) fn of(body: &[TopLevel], path: &str) -> Self {
        let mut globals = Self::default();
        for (index, statement) in body.iter().enumerate() {
            globals.add(index, &statement.syntax, path);
        }
        globals.imports.retain(|module| !module.is_empty());
        globals
    }

    fn add(&mut self, index: usize, statement: &Stmt, path: &str) {
        let mut imports = Imports::default();
        imports.visit_stmt(statement);
        let mut bound = imported_names(statement, path);
        for import in imports.0 {
            self.note_modules(import, path);
            for (name, global) in imported_names(import, path) {
                if let Global::Star { module, .. } = global
                    && !statement.is_import_from_stmt()
                {
                    bound.push((name, Global::Star { module, is_nested: true }));
                }
            }
        }
        let is_declaration = statement.as_ann_assign_stmt().is_some_and(|it| it.value.is_none());
        if !(statement.is_import_stmt() || statement.is_import_from_stmt() || is_declaration) {
            bound.extend(Uses::of([statement]).bound.into_iter().map(|name| {
                let global = match statement {
                    Stmt::FunctionDef(function) if function.name.id == name => Global::Function,
                    Stmt::ClassDef(class) if class.name.id == name => Global::Class,
                    Stmt::Assign(_) | Stmt::AnnAssign(_) | Stmt::AugAssign(_) => Global::Assigned,
                    _ => Global::Computed,
                };
                (name, global)
            }));
        }
        for (name, global) in bound {
            self.bindings.entry(name).or_default().push((index, global));
        }
    }

    fn note_modules(&mut self, statement: &Stmt, path: &str) {
        let mut modules = Vec::new();
        if let Stmt::Import(import) = statement {
            modules.extend(import.names.iter().map(|alias| alias.name.to_string()));
        } else if let Stmt::ImportFrom(import) = statement {
            let module = absolute_module(import, path);
            modules.extend(import.names.iter().map(|alias| submodule(&module, &alias.name)));
        }
        self.postpones_annotations |= modules.iter().any(|it| it == "__future__.annotations");
        for module in modules {
            // Importing `a.b` runs `a` first.
            self.imports.extend(module.match_indices('.').map(|(end, _)| module[..end].into()));
            self.imports.extend((!module.ends_with('*')).then_some(module));
        }
    }

    /// The statements that bind a name by spelling it out, in order.
    pub(crate) fn bindings(&self, name: &str) -> &[(usize, Global)] {
        self.bindings.get(name).map_or(&[], Vec::as_slice)
    }

    pub(crate) fn stars(&self) -> &[(usize, Global)] {
        self.bindings("*")
    }

    /// The statements before the one with this number that may bind a name, latest first.
    pub(crate) fn candidates(
        &self,
        name: &str,
        before: usize,
    ) -> impl Iterator<Item = &(usize, Global)> + use<'_> {
        let [mut own, mut stars] = [self.bindings(name), self.stars()]
            .map(|all| all[..all.partition_point(|it| it.0 < before)].iter().rev().peekable());
        std::iter::from_fn(move || {
            let star_is_later = stars.peek().map(|it| it.0) > own.peek().map(|it| it.0);
            if star_is_later { stars.next() } else { own.next() }
        })
    }

    pub(crate) fn names(&self) -> impl Iterator<Item = &str> {
        self.bindings.keys().map(Name::as_str).filter(|&name| name != "*")
    }
}

/// The import statements at any depth.
#[derive(Default)]
struct Imports<'a>(Vec<&'a Stmt>);

impl<'a> StatementVisitor<'a> for Imports<'a> {
    fn visit_stmt(&mut self, statement: &'a Stmt) {
        match statement {
            Stmt::Import(_) | Stmt::ImportFrom(_) => self.0.push(statement),
            _ => statement_visitor::walk_stmt(self, statement),
        }
    }
}

/// What the statement binds if it is an import.
pub(crate) fn imported_names(statement: &Stmt, path: &str) -> Vec<(Name, Global)> {
    let mut bound = Vec::new();
    if let Stmt::Import(import) = statement {
        bound.extend(import.names.iter().map(|alias| {
            let package = alias.name.split('.').next().unwrap_or_default();
            match &alias.asname {
                Some(name) => (name.id.clone(), Global::Module(alias.name.to_string())),
                None => (Name::new(package), Global::Module(package.into())),
            }
        }));
    } else if let Stmt::ImportFrom(import) = statement {
        bound.extend(import.names.iter().map(|alias| {
            let module = absolute_module(import, path);
            let global = match alias.name.as_str() {
                "*" => Global::Star { module, is_nested: false },
                _ => Global::Imported { module, name: alias.name.id.clone() },
            };
            (alias.asname.as_ref().unwrap_or(&alias.name).id.clone(), global)
        }));
    }
    bound
}

pub(crate) fn submodule(module: &str, name: &str) -> String {
    if module.is_empty() { name.into() } else { format!("{module}.{name}") }
}

fn absolute_module(import: &StmtImportFrom, path: &str) -> String {
    let mut parts: Vec<_> = if import.level == 0 { Vec::new() } else { path.split('.').collect() };
    let Some(kept) = parts.len().checked_sub(import.level as usize) else { return "..".into() };
    parts.truncate(kept);
    parts.extend(import.module.as_deref());
    parts.join(".")
}
