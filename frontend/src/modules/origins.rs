//! Which functions and modules an expression of host code may stand for.

use std::collections::{BTreeSet, HashMap, HashSet};

use ruff_python_ast::name::Name;
use ruff_python_ast::{Expr, ExprCall, ExprList, ExprTuple};

use super::FileNumbers;
use super::flows::{Flows, Scoped, Source, Variable, result_of};
use super::globals::{Global, submodule};
use crate::emit::compat;
use crate::files::File;
use crate::names::vocabulary;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Origin {
    /// The user's function with this scope.
    Function(usize),
    /// A module, or something in one that is not the user's.
    Dotted(String),
    Builtin(Name),
    Undefined,
    Unknown,
}

impl Origin {
    pub(super) fn is_of_oven(&self) -> bool {
        matches!(self, Self::Dotted(path) if path.starts_with("oven."))
    }
}

pub(super) struct Origins<'a> {
    pub(super) flows: Flows<'a>,
    pub(super) files: &'a [File],
    modules: &'a FileNumbers,
    known: HashMap<Variable, BTreeSet<Origin>>,
    /// The calls whose arguments are sources of the parameters, each with the callee's scope.
    followed: HashSet<(*const ExprCall, usize)>,
}

impl<'a> Origins<'a> {
    pub(super) fn new(files: &'a [File], modules: &'a FileNumbers) -> Self {
        let (known, followed) = Default::default();
        let mut origins = Self { flows: Flows::of(files), files, modules, known, followed };
        for (scope, call) in origins.flows.calls.clone() {
            for origin in origins.of((scope, &call.func)) {
                if let Origin::Function(function) = origin
                    && !origins.flows.scopes[scope].is_script_only
                {
                    origins.pass_arguments((scope, call), function);
                }
            }
        }
        // Parameters have sources only now.
        origins.known.clear();
        origins
    }

    /// Gives up on `*` and `**`, in the call or in the definition.
    fn pass_arguments(&mut self, (scope, call): Scoped<'a, ExprCall>, function: usize) {
        let Some(definition) = self.flows.scopes[function].function else { return };
        let (parameters, arguments) = (&definition.parameters, &call.arguments);
        let mut in_order = parameters.posonlyargs.iter().chain(&parameters.args);
        let positional = arguments.args.iter();
        let positional =
            positional.map(|it| Some((in_order.next().filter(|_| !it.is_starred_expr())?, it)));
        let named = arguments.keywords.iter();
        let named = named.map(|it| Some((parameters.find(it.arg.as_ref()?)?, &it.value)));
        let Some(pairs) = positional.chain(named).collect::<Option<Vec<_>>>() else { return };
        for (parameter, value) in pairs {
            let source = Source::Value((scope, value), 0);
            self.flows.add_source((function, parameter.name().id.clone()), source);
        }
        self.followed.insert((call, function));
    }

    pub(super) fn follows(&self, call: &ExprCall, function: usize) -> bool {
        self.followed.contains(&(call, function))
    }

    pub(super) fn file_of(&self, module: &str) -> Option<usize> {
        *self.modules.get(module)?
    }

    /// With what a star import may give a global.
    pub(super) fn sources(&self, variable: &Variable) -> Vec<Source<'a>> {
        let mut sources = self.flows.sources.get(variable).cloned().unwrap_or_default();
        for (_, star) in self.files.get(variable.0).map_or(&[][..], |file| file.globals.stars()) {
            if let Global::Star { module, .. } = star
                && (!vocabulary::is_built_in(module)
                    || vocabulary::member(module, &variable.1).is_some())
            {
                let (module, name) = (module.clone(), variable.1.clone());
                sources.push(Source::Import(Global::Imported { module, name }));
            }
        }
        sources
    }

    pub(super) fn of(&mut self, (scope, expression): Scoped<'a>) -> BTreeSet<Origin> {
        let parts: Vec<&Expr> = match expression {
            Expr::Name(name) => return self.of_variable(self.flows.variable(scope, &name.id)),
            Expr::Attribute(member) => {
                let owners = self.of((scope, &member.value)).into_iter();
                let members = owners.flat_map(|owner| match owner {
                    Origin::Dotted(module) => self.of_member(&module, &member.attr.id),
                    Origin::Undefined => [owner].into(),
                    _ => [Origin::Unknown].into(),
                });
                return members.collect();
            }
            Expr::Call(call) => {
                let callees = self.of((scope, &call.func)).into_iter();
                let results = callees.flat_map(|callee| match callee {
                    Origin::Function(function) => self.of_variable(result_of(function)),
                    Origin::Undefined => [callee].into(),
                    // `ol.kernel(block=32)` is still a mark.
                    _ if callee.is_of_oven() && call.arguments.args.is_empty() => [callee].into(),
                    _ => [Origin::Unknown].into(),
                });
                return results.collect();
            }
            Expr::If(choice) => vec![&choice.body, &choice.orelse],
            Expr::BoolOp(chain) => chain.values.iter().collect(),
            Expr::Named(named) => vec![&named.value],
            Expr::Starred(starred) => vec![&starred.value],
            // A container stands for its items.
            Expr::Subscript(item) => vec![&item.value],
            Expr::Dict(dictionary) => dictionary.iter_values().collect(),
            Expr::Tuple(ExprTuple { elts, .. }) | Expr::List(ExprList { elts, .. }) => {
                elts.iter().collect()
            }
            _ => return [Origin::Unknown].into(),
        };
        parts.into_iter().flat_map(|part| self.of((scope, part))).collect()
    }

    fn of_member(&mut self, module: &str, name: &Name) -> BTreeSet<Origin> {
        let inner = submodule(module, name);
        match self.file_of(module) {
            Some(file) if self.file_of(&inner).is_none() => self.of_variable((file, name.clone())),
            _ => [Origin::Dotted(inner)].into(),
        }
    }

    fn of_variable(&mut self, variable: Variable) -> BTreeSet<Origin> {
        if let Some(origins) = self.known.get(&variable) {
            return origins.clone();
        }
        // This ends a cycle.
        self.known.insert(variable.clone(), BTreeSet::new());
        let mut origins = BTreeSet::new();
        for source in self.sources(&variable) {
            origins.extend(match source {
                Source::Value(scoped, _) => self.of(scoped),
                Source::Function(scope) => [Origin::Function(scope)].into(),
                Source::Import(Global::Module(module)) => [Origin::Dotted(module)].into(),
                Source::Import(Global::Imported { module, name }) => self.of_member(&module, &name),
                Source::Import(_) => BTreeSet::new(),
            });
        }
        if origins.is_empty() {
            let (file, name) = (self.files.get(variable.0), &variable.1);
            origins.insert(match file.map(|file| file.globals.bindings(name)) {
                Some([]) if let Some(module) = compat::implicit_import(name) => {
                    Origin::Dotted(module.into())
                }
                Some([]) if vocabulary::python(name).is_some() => Origin::Builtin(name.clone()),
                Some([]) => Origin::Undefined,
                _ => Origin::Unknown,
            });
        }
        self.known.insert(variable, origins.clone());
        origins
    }
}
