//! Answers from files: the value of a module-level name is found when it is first needed.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use ruff_python_ast::name::Name;
use ruff_text_size::Ranged;

use super::{Host, Query, no_member};
use crate::constant::Constant;
use crate::emit::entries::Role;
use crate::emit::top_level::Folded;
use crate::emit::{Frame, Session};
use crate::fault::{Fault, Result, Span};
use crate::modules::Modules;
use crate::modules::globals::{END_OF_FILE, Global, submodule};
use crate::names::vocabulary;
use crate::object::{FunctionId, Object};
use crate::precision::Origin;
use crate::record::Class;

#[derive(Default)]
pub(in crate::emit) struct Cache {
    assigned: HashMap<(usize, usize, Name, Origin), Result<Folded>>,
    classes: HashMap<(usize, usize), Result<Option<Rc<Class>>>>,
    /// The lookups under way, which a circular import would repeat.
    pending: HashSet<(usize, usize, Name)>,
}

fn unsettled(name: &Name, span: Span, why: &str) -> Fault {
    Fault::new(format!("`{name}` has no value that is known without running the file"))
        .note(span, why)
        .help("assign it once, at the top level of the file")
}

impl Host for Modules {
    fn resolve(&self, frame: &mut Frame<'_, '_>, query: Query<'_>) -> Result<Option<Object>> {
        let (file, visible) = (frame.file, frame.visible);
        let mut lookup = Lookup { modules: self, frame };
        match query {
            Query::Name(name) => lookup.global_of(file, visible, name),
            Query::Member(module, name) => {
                match (lookup.member(module, name)?, self.file_of(module)) {
                    (None, Some(file)) => {
                        Err(no_member(module, name, frame.session.files.get(file).globals.names()))
                    }
                    (object, _) => Ok(object),
                }
            }
            Query::Attribute(_) | Query::Default(_) | Query::Annotation(_) | Query::InClass(_) => {
                Ok(None)
            }
        }
    }

    fn names(&self, frame: &Frame<'_, '_>) -> Vec<String> {
        frame.session.files.get(frame.file).globals.names().map(String::from).collect()
    }

    fn decorators(&self, session: &mut Session<'_>, id: FunctionId) -> Vec<(Result<Object>, Span)> {
        let decorators = session.files.function(id).decorator_list.iter();
        session.during(id.file, session.files.scope_of_header(id), |frame| {
            decorators.map(|it| (frame.expression(&it.expression), frame.span(it))).collect()
        })
    }

    fn entries(&self, session: &mut Session<'_>) -> (Vec<(FunctionId, Role)>, bool) {
        session.find_entries(self)
    }

    fn is_silent(&self) -> bool {
        false
    }
}

struct Lookup<'l, 's, 'p> {
    modules: &'l Modules,
    frame: &'l mut Frame<'s, 'p>,
}

impl Lookup<'_, '_, '_> {
    fn global_of(&mut self, file: usize, visible: usize, name: &Name) -> Result<Option<Object>> {
        let key = (file, visible, name.clone());
        if !self.frame.session.globals.pending.insert(key.clone()) {
            return Ok(None);
        }
        let object = self.look_up(file, visible, name);
        self.frame.session.globals.pending.remove(&key);
        object
    }

    fn look_up(&mut self, file: usize, visible: usize, name: &Name) -> Result<Option<Object>> {
        let source = self.frame.session.files.get(file);
        if let Some(fault) = &source.fault {
            return Err(fault.clone());
        }
        if let Some(span) = self.modules.changes.rebinding(&source.module, name) {
            return Err(unsettled(name, span, "it may be changed here"));
        }
        for (statement, global) in source.globals.candidates(name, visible) {
            let Some(object) = self.bound_by(file, *statement, global, name)? else {
                continue;
            };
            if (object.holds_mutable() || matches!(object, Object::Class(_)))
                && let Some(span) =
                    self.modules.changes.attribute_change(file, name, object.holds_mutable())
            {
                return Err(unsettled(name, span, "it may be changed here"));
            }
            return match (&object, self.modules.changes.mutation(file, name)) {
                (Object::Compound(parts), Some((depth, span))) if parts.has_list_from(depth) => {
                    Err(unsettled(name, span, "it may be changed here"))
                }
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
            Span { file, range: self.frame.session.files.get(file).body[statement].syntax.range() };
        let runs = self.frame.session.runs(file, statement);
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
            (Global::Class, _) => match self.class(file, statement)? {
                Some(class) => Object::Class(class),
                None => {
                    return Err(Fault::new(format!("a kernel cannot use the class `{name}`"))
                        .note(span, "it is defined here")
                        .help("derive it from `typing.NamedTuple`, or make it a dataclass"));
                }
            },
            (Global::Module(module), _) => Object::Module(module.as_str().into()),
            (Global::Imported { module, name }, _) => {
                self.frame.attribute_of_module(module, name)?
            }
            (Global::Assigned, _) => self.assigned(file, statement, name)?,
        };
        Ok(Some(object))
    }

    /// What `from module import *` gives the name.
    fn exported_by(&mut self, module: &str, name: &Name, import: Span) -> Result<Option<Object>> {
        let (is_private, all) = (name.starts_with('_'), Name::new_static("__all__"));
        let Some(file) = self.modules.file_of(module) else {
            let member = self.member(module, name)?;
            return match member.or_else(|| vocabulary::member(module, name)) {
                _ if vocabulary::is_unlisted(module, name) => Ok(None),
                None if vocabulary::is_host_only(module, name) => {
                    Ok(Some(Object::foreign(&submodule(module, name))))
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

    /// A name in a module, unless the compiler supplies it.
    fn member(&mut self, module: &str, name: &Name) -> Result<Option<Object>> {
        let own = match (self.modules.file_of(module), self.modules.changes.rebinding(module, name))
        {
            (Some(file), _) => self.global_of(file, END_OF_FILE, name)?,
            (None, Some(span)) => return Err(unsettled(name, span, "it may be changed here")),
            (None, None) => None,
        };
        let inner = submodule(module, name);
        Ok(own.or_else(|| self.modules.file_of(&inner).map(|_| Object::Module(inner.into()))))
    }

    fn class(&mut self, file: usize, statement: usize) -> Result<Option<Rc<Class>>> {
        let session = &mut *self.frame.session;
        if !session.globals.classes.contains_key(&(file, statement)) {
            let syntax = session.files.get(file).body[statement].syntax.as_class_def_stmt();
            let read = |syntax| session.during(file, statement, |frame| frame.record_class(syntax));
            let class = syntax.map_or(Ok(None), read).map(|class| class.map(Rc::new));
            session.globals.classes.insert((file, statement), class);
        }
        session.globals.classes[&(file, statement)].clone()
    }

    fn assigned(&mut self, file: usize, statement: usize, name: &Name) -> Result<Object> {
        let (key, syntax) = (
            (file, statement, name.clone(), self.frame.session.widths.widest()),
            &self.frame.session.files.get(file).body[statement].syntax,
        );
        if !self.frame.session.globals.assigned.contains_key(&key) {
            let folded = self.frame.session.at_top_level(file, statement, |frame| {
                frame.located(syntax, |frame| frame.statement(syntax))?;
                frame.variable(name)
            });
            let folded = folded.map_err(|fault| fault.at(Span { file, range: syntax.range() }));
            // An error that was reported in a pass over a loop is withdrawn with that pass.
            if folded.as_ref().err() == Some(&Fault::REPORTED) {
                return Err(Fault::REPORTED);
            }
            self.frame.session.globals.assigned.insert(key.clone(), folded);
        }
        let folded = self.frame.session.globals.assigned[&key].clone();
        self.frame.materialise(folded.map_err(|fault| {
            fault.note(self.frame.span(self.frame.current), format!("`{name}` is needed here"))
        })?)
    }
}
