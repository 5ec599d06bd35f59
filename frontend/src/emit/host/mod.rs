//! What the names of device code mean in the Python around it.
//!
//! A [`Host`] knows that: `files` from a file that is never run, and `snapshot` from the objects of a
//! running program.

mod files;
mod kernels;
mod snapshot;

use ruff_python_ast::Expr;
use ruff_python_ast::name::Name;

use super::entries::Role;
use super::{Frame, Session, compat};
use crate::fault::{Fault, Result, Span};
use crate::modules::globals::submodule;
use crate::names::vocabulary::{self, LANGUAGE};
use crate::object::{FunctionId, Object};

pub(super) use files::Cache;
pub(crate) use snapshot::Live;

/// Something that a function takes from around it.
#[derive(Clone, Copy)]
pub(crate) enum Query<'a> {
    /// A name that is no local variable.
    Name(&'a Name),
    /// An expression such as `config.tile`, whose owner may be nothing that a kernel can use.
    Attribute(&'a Expr),
    /// A name in a module.
    Member(&'a str, &'a Name),
    /// The default of the parameter with this name.
    Default(&'a str),
    /// The annotation of the parameter with this name, or of `return`.
    Annotation(&'a str),
    /// The value with this position among those of a snapshot's classes.
    InClass(usize),
}

pub(crate) trait Host {
    /// What it stands for in the frame's function. With `None` the compiler finds that itself, among
    /// its own names or by evaluating the syntax.
    fn resolve(&self, frame: &mut Frame<'_, '_>, query: Query<'_>) -> Result<Option<Object>>;

    /// The names that the frame's function sees, one of which a misspelt name may mean.
    fn names(&self, frame: &Frame<'_, '_>) -> Vec<String>;

    /// What the decorators of a function stand for.
    fn decorators(&self, session: &mut Session<'_>, id: FunctionId) -> Vec<(Result<Object>, Span)>;

    /// The functions to compile, and whether the user has marked them.
    fn entries(&self, session: &mut Session<'_>) -> (Vec<(FunctionId, Role)>, bool);

    /// Whether calls of `print` are left out.
    fn is_silent(&self) -> bool;
}

fn no_member<'n>(module: &str, name: &str, known: impl Iterator<Item = &'n str>) -> Fault {
    let spelling = module.replacen(LANGUAGE, "ol", 1);
    let fault = Fault::new(format!("`{module}` has no `{name}` that a kernel can use"));
    fault.suggest(&format!("{spelling}."), name, known)
}

impl Frame<'_, '_> {
    pub(super) fn resolve(&mut self, query: Query<'_>) -> Result<Option<Object>> {
        self.session.host.resolve(self, query)
    }

    /// A name that is no local variable.
    pub(super) fn global(&mut self, name: &Name) -> Result<Object> {
        let implicit = || compat::implicit_import(name).map(|module| Object::Module(module.into()));
        let object = self.resolve(Query::Name(name))?;
        if let Some(object) = object.or_else(|| vocabulary::python(name)).or_else(implicit) {
            return Ok(object);
        }
        let fault = Fault::new(format!("`{name}` is not defined"));
        if vocabulary::language(name).is_some() {
            return Err(fault.help(format!("did you mean `ol.{name}`?")));
        }
        let globals = self.session.host.names(self);
        let own = self.locals.iter().map(Name::as_str).chain(globals.iter().map(String::as_str));
        Err(fault.suggest("", name, own.chain(vocabulary::python_names())))
    }

    pub(super) fn attribute_of_module(&mut self, module: &str, name: &Name) -> Result<Object> {
        let object = self.resolve(Query::Member(module, name))?;
        match (object.or_else(|| vocabulary::member(module, name)), vocabulary::members(module)) {
            (Some(object), _) => Ok(object),
            (None, []) => Ok(Object::foreign(&submodule(module, name))),
            (None, known) => Err(no_member(module, name, known.iter().map(|it| it.0.as_str()))),
        }
    }
}
