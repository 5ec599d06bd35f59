//! What host code does with objects, in any order and on any path: which variables take which
//! values, what is called, and what is changed.

use std::collections::{BTreeSet, HashMap};

use ruff_python_ast::name::Name;
use ruff_python_ast::visitor::{self, Visitor};
use ruff_python_ast::{
    Comprehension, Decorator, Expr, ExprCall, ExprContext, ExprList, ExprTuple, Stmt,
    StmtFunctionDef,
};
use ruff_text_size::{Ranged, TextRange};

use super::globals::{Global, imported_names};
use crate::files::File;
use crate::names::locals::Uses;

/// Methods that change a list or a dictionary in place.
const MUTATORS: &str = "append clear extend insert pop remove reverse sort \
    popitem setdefault update __ior__ __setitem__ __delitem__ __iadd__ __imul__ __init__";

/// A name in a scope. A file's own scope has the file's number.
pub(super) type Variable = (usize, Name);

/// The variable that stands for a function's results.
pub(super) fn result_of(function: usize) -> Variable {
    (function, Name::new_static("return"))
}

pub(super) struct Scope<'a> {
    pub(super) file: usize,
    pub(super) parent: Option<usize>,
    pub(super) function: Option<&'a StmtFunctionDef>,
    pub(super) is_script_only: bool,
    /// The names and attributes that it reads.
    pub(super) mentions: BTreeSet<&'a str>,
    locals: BTreeSet<Name>,
}

/// Some syntax, with the scope that it stands in.
pub(super) type Scoped<'a, T = Expr> = (usize, &'a T);

/// Where a variable may get its object from.
#[derive(Clone)]
pub(super) enum Source<'a> {
    /// The value, after this many subscripts.
    Value(Scoped<'a>, usize),
    Import(Global),
    /// The function with this scope.
    Function(usize),
}

pub(super) enum Action {
    /// Changes the list in place.
    Mutate,
    /// May change any list that this many subscripts or more give.
    Expose(usize),
    /// Sets or deletes an attribute.
    Rebind(Name),
}

#[derive(Default)]
pub(super) struct Flows<'a> {
    pub(super) scopes: Vec<Scope<'a>>,
    pub(super) sources: HashMap<Variable, Vec<Source<'a>>>,
    pub(super) actions: Vec<(Scoped<'a>, Action, TextRange)>,
    /// The names of `global` statements.
    pub(super) declared_global: Vec<(usize, &'a Name, TextRange)>,
    pub(super) calls: Vec<Scoped<'a, ExprCall>>,
    /// Each with whether it is on a function that importing the file may define.
    pub(super) decorators: Vec<(Scoped<'a, Decorator>, bool)>,
}

impl<'a> Flows<'a> {
    pub(super) fn of(files: &'a [File]) -> Self {
        let mut flows = Self::default();
        (0..files.len()).for_each(|file| _ = flows.add_scope(file, None));
        for (index, file) in files.iter().enumerate() {
            let script = flows.add_scope(index, Some(index));
            flows.scopes[script].is_script_only = true;
            for statement in &file.body {
                let scope = if statement.is_script_only { script } else { index };
                let top = &statement.syntax;
                Collector { flows: &mut flows, file, scope, top, keeps_results: false }
                    .visit_stmt(top);
            }
        }
        flows
    }

    fn add_scope(&mut self, file: usize, parent: Option<usize>) -> usize {
        let is_script_only = parent.is_some_and(|parent| self.scopes[parent].is_script_only);
        let (mentions, locals) = Default::default();
        self.scopes.push(Scope { file, parent, function: None, is_script_only, mentions, locals });
        self.scopes.len() - 1
    }

    /// The variable that a name means in a scope.
    pub(super) fn variable(&self, mut scope: usize, name: &Name) -> Variable {
        while let Some(parent) = self.scopes[scope].parent
            && !self.scopes[scope].locals.contains(name)
        {
            scope = parent;
        }
        (scope, name.clone())
    }

    pub(super) fn add_source(&mut self, variable: Variable, source: Source<'a>) {
        self.sources.entry(variable).or_default().push(source);
    }
}

struct Collector<'f, 'a> {
    flows: &'f mut Flows<'a>,
    file: &'a File,
    scope: usize,
    /// The top-level statement being visited.
    top: &'a Stmt,
    /// Whether calls of the function being visited can be found, and so its results followed.
    keeps_results: bool,
}

impl<'a> Collector<'_, 'a> {
    fn act(&mut self, object: &'a Expr, action: Action, at: impl Ranged) {
        self.flows.actions.push(((self.scope, object), action, at.range()));
    }

    fn expose(&mut self, object: &'a Expr) {
        self.act(object, Action::Expose(0), object);
    }

    fn bind(&mut self, name: &Name, source: Source<'a>) {
        self.flows.add_source(self.flows.variable(self.scope, name), source);
    }

    fn is_in_class(&self) -> bool {
        let scope = &self.flows.scopes[self.scope];
        scope.parent.is_some() && scope.function.is_none() && !scope.is_script_only
    }

    fn assign(&mut self, target: &'a Expr, value: &'a Expr, depth: usize) {
        match target {
            Expr::Name(name) if !self.is_in_class() => {
                self.bind(&name.id, Source::Value((self.scope, value), depth));
            }
            Expr::Tuple(ExprTuple { elts, .. }) | Expr::List(ExprList { elts, .. }) => {
                elts.iter().for_each(|item| self.assign(item, value, depth + 1));
            }
            Expr::Starred(rest) => self.assign(&rest.value, value, depth.saturating_sub(1)),
            _ => self.act(value, Action::Expose(depth), target),
        }
    }

    fn decorate(&mut self, decorators: &'a [Decorator], is_top_level_function: bool) {
        for decorator in decorators {
            self.flows.decorators.push(((self.scope, decorator), is_top_level_function));
            self.visit_decorator(decorator);
        }
    }

    fn enter(&mut self, locals: Uses) -> usize {
        let scope = self.flows.add_scope(self.flows.scopes[self.scope].file, Some(self.scope));
        self.flows.scopes[scope].locals = &locals.bound - &locals.declared_outer;
        scope
    }

    fn visit_inside(&mut self, scope: usize, body: &'a [Stmt], keeps_results: bool) {
        Collector { flows: self.flows, scope, keeps_results, ..*self }.visit_body(body);
    }

    fn function(&mut self, function: &'a StmtFunctionDef, is_top: bool) {
        let is_global = self.flows.scopes[self.scope].parent.is_none();
        self.decorate(&function.decorator_list, is_top && is_global);
        self.visit_parameters(&function.parameters);
        let scope = self.enter(Uses::of_function(function));
        self.flows.scopes[scope].function = Some(function);
        for parameter in function.parameters.iter_non_variadic_params() {
            if let Some(default) = parameter.default() {
                let source = Source::Value((self.scope, default), 0);
                self.flows.add_source((scope, parameter.name().id.clone()), source);
            }
        }
        if !self.is_in_class() {
            self.bind(&function.name.id, Source::Function(scope));
        }
        self.visit_inside(scope, &function.body, is_global);
    }
}

impl<'a> Visitor<'a> for Collector<'_, 'a> {
    fn visit_stmt(&mut self, statement: &'a Stmt) {
        match statement {
            Stmt::FunctionDef(function) => {
                return self.function(function, std::ptr::eq(statement, self.top));
            }
            Stmt::ClassDef(class) => {
                self.decorate(&class.decorator_list, false);
                // With no locals, since its methods do not see its names.
                let scope = self.enter(Uses::default());
                return self.visit_inside(scope, &class.body, false);
            }
            Stmt::Global(global) => {
                let names = global.names.iter().map(|name| (self.scope, &name.id, global.range));
                self.flows.declared_global.extend(names);
            }
            Stmt::Import(_) | Stmt::ImportFrom(_) => {
                for (name, global) in imported_names(statement, &self.file.path) {
                    self.bind(&name, Source::Import(global));
                }
            }
            Stmt::Assign(assign) => {
                assign.targets.iter().for_each(|target| self.assign(target, &assign.value, 0));
                // `a = b = []` makes one list.
                for pair in assign.targets.windows(2) {
                    self.assign(&pair[0], &pair[1], 0);
                    self.assign(&pair[1], &pair[0], 0);
                }
            }
            Stmt::AnnAssign(assign) => {
                assign.value.iter().for_each(|value| self.assign(&assign.target, value, 0));
            }
            Stmt::AugAssign(assign) => {
                self.act(&assign.target, Action::Expose(0), assign);
                self.act(&assign.value, Action::Expose(1), assign);
            }
            Stmt::For(looped) => self.assign(&looped.target, &looped.iter, 1),
            Stmt::Match(choice) => self.expose(&choice.subject),
            Stmt::Return(result) => match result.value.as_deref() {
                Some(value) if self.keeps_results => {
                    let source = Source::Value((self.scope, value), 0);
                    self.flows.add_source(result_of(self.scope), source);
                }
                value => value.into_iter().for_each(|value| self.expose(value)),
            },
            _ => {}
        }
        visitor::walk_stmt(self, statement);
    }

    fn visit_comprehension(&mut self, clause: &'a Comprehension) {
        self.assign(&clause.target, &clause.iter, 1);
        visitor::walk_comprehension(self, clause);
    }

    fn visit_expr(&mut self, expression: &'a Expr) {
        match expression {
            Expr::Name(name) => _ = self.flows.scopes[self.scope].mentions.insert(&name.id),
            Expr::Subscript(item) if item.ctx != ExprContext::Load => {
                self.act(&item.value, Action::Mutate, expression);
            }
            Expr::Attribute(member) => {
                self.flows.scopes[self.scope].mentions.insert(&member.attr.id);
                if member.ctx != ExprContext::Load {
                    self.act(&member.value, Action::Rebind(member.attr.id.clone()), expression);
                } else if MUTATORS.split(' ').any(|method| member.attr.id == method) {
                    self.act(&member.value, Action::Mutate, expression);
                }
            }
            Expr::Call(call) => self.flows.calls.push((self.scope, call)),
            Expr::Named(named) => self.assign(&named.target, &named.value, 0),
            Expr::Lambda(lambda) => {
                let parameters = lambda.parameters.iter().flat_map(|all| all.iter());
                parameters.filter_map(|it| it.default()).for_each(|it| self.expose(it));
                self.expose(&lambda.body);
            }
            Expr::Yield(given) => given.value.iter().for_each(|value| self.expose(value)),
            Expr::YieldFrom(given) => self.expose(&given.value),
            _ => {}
        }
        visitor::walk_expr(self, expression);
    }
}
