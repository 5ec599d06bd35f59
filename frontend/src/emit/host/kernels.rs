//! Which functions of the file are kernels, and which are exported.

use std::collections::BTreeSet;

use ruff_python_ast::name::Name;
use ruff_text_size::TextRange;

use crate::emit::Session;
use crate::emit::decorators::misplaced_mark;
use crate::emit::entries::Role;
use crate::fault::{Fault, Span};
use crate::files::Files;
use crate::modules::Modules;
use crate::modules::globals::Global;
use crate::names::locals::Uses;
use crate::names::outline::free_names;
use crate::names::vocabulary::Builtin;
use crate::object::{FunctionId, Object};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Mark {
    Device,
    Kernel,
}

impl Session<'_> {
    /// With whether the file marks its kernels.
    pub(super) fn find_entries(&mut self, modules: &Modules) -> (Vec<(FunctionId, Role)>, bool) {
        let (files, file) = (self.files, Files::MAIN);
        if let Some(fault) = &files.get(file).fault {
            self.report(fault.clone());
            return (Vec::new(), false);
        }
        let mut functions = Vec::new();
        for statement in 0..files.get(file).body.len() {
            let id = FunctionId { file, statement };
            functions.extend(self.is_lasting_definition(id).then(|| (id, self.mark(id, modules))));
        }

        let marked = functions.iter().filter(|(_, mark)| *mark == Some(Mark::Kernel));
        let marked: Vec<_> = marked.map(|&(id, _)| (id, Role::Kernel)).collect();
        let wanted = self.options.kernel.as_deref();
        if !marked.iter().any(|&(id, _)| wanted == Some(files.function(id).name.as_str())) {
            for &range in &modules.marks.misplaced {
                self.report(misplaced_mark().at(Span { file, range }));
            }
        }
        if !marked.is_empty() || self.failed_since(0) {
            return (marked, true);
        }
        let entries = self.uncalled(&functions);
        if entries.is_empty() {
            let range = functions
                .first()
                .map_or(TextRange::default(), |&(id, _)| files.function(id).name.range);
            let fault = Fault::new("the file has no kernel").at(Span { file, range });
            self.report(fault.help("a kernel is a top-level function that is marked `@ol.kernel`, or that no other calls"));
        }
        (entries, false)
    }

    /// A mark with an error counts as `@ol.kernel`, so that compiling the function reports it.
    fn mark(&mut self, id: FunctionId, modules: &Modules) -> Option<Mark> {
        let decorators = self.quietly(|session| session.host.decorators(session, id));
        let marks = decorators.into_iter().filter_map(|(decorator, span)| match decorator {
            Ok(Object::Builtin(Builtin::Kernel) | Object::KernelMark(_)) => Some(Mark::Kernel),
            Ok(Object::Builtin(Builtin::Device)) => Some(Mark::Device),
            Ok(Object::Function(_) | Object::Builtin(Builtin::Autotune)) => None,
            _ => modules.marks.possible.contains(&span.range).then_some(Mark::Kernel),
        });
        marks.max()
    }

    /// Whether the statement is a `def` that may run, and that no later one is sure to replace.
    fn is_lasting_definition(&mut self, FunctionId { file, statement }: FunctionId) -> bool {
        let source = self.files.get(file);
        let Some(function) = source.body[statement].syntax.as_function_def_stmt() else {
            return false;
        };
        let mut later =
            source.globals.bindings(&function.name).iter().filter(|it| it.0 > statement);
        self.runs(file, statement) != Ok(false)
            && !later.any(|(later, global)| {
                matches!(global, Global::Function) && self.runs(file, *later) == Ok(true)
            })
    }

    fn uncalled(&self, functions: &[(FunctionId, Option<Mark>)]) -> Vec<(FunctionId, Role)> {
        let (main, mut pending, mut roles) = (self.files.get(Files::MAIN), Vec::new(), Vec::new());
        for &(id, mark) in functions {
            let definition = self.files.function(id);
            let (body, header) =
                (Uses::of_function(definition), Uses::of([&main.body[id.statement].syntax]));
            let free = free_names(definition);
            let reads = free.iter().chain(&header.read);
            pending.extend(reads.filter(|&name| *name != definition.name.id).cloned());
            let is_export = body.returns_value || mark.is_some();
            roles.push((id, if is_export { Role::Export } else { Role::Kernel }));
        }
        // A function is also reached through the globals that are made from it.
        let mut reached: BTreeSet<Name> = BTreeSet::new();
        while let Some(name) = pending.pop() {
            if !reached.insert(name.clone()) {
                continue;
            }
            for (statement, global) in main.globals.bindings(&name) {
                let statement = &main.body[*statement];
                let methods =
                    statement.syntax.as_class_def_stmt().into_iter().flat_map(|class| &class.body);
                pending.extend(
                    methods.filter_map(|it| it.as_function_def_stmt()).flat_map(free_names),
                );
                if matches!(global, Global::Assigned) && !statement.is_script_only {
                    pending.extend(Uses::of([&statement.syntax]).read);
                }
            }
        }
        roles.retain(|&(id, _)| !reached.contains(&self.files.function(id).name.id));
        roles
    }
}
