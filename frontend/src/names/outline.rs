//! What a function of a running program needs from around it.

use std::collections::BTreeSet;

use ruff_python_ast::name::{Name, UnqualifiedName};
use ruff_python_ast::visitor::{self, Visitor};
use ruff_python_ast::{Expr, Stmt, StmtFunctionDef};
use ruff_text_size::Ranged;

use super::locals::Uses;
use super::nested::Clauses;
use crate::files::{File, unquoted};

/// The objects to look up for a function.
#[derive(Debug)]
pub struct Outline {
    /// The name after `def`.
    pub name: String,
    /// The free names of its body, each with the attributes that follow it, as in `config.tile`.
    pub reads: Vec<String>,
    /// Its parameters' defaults.
    pub defaults: Vec<HeaderExpression>,
    /// Its parameters' annotations, and its result's.
    pub annotations: Vec<HeaderExpression>,
}

/// A default or an annotation.
#[derive(Debug)]
pub struct HeaderExpression {
    /// The parameter's name, or `return`.
    pub parameter: String,
    /// How it is written.
    pub text: String,
    /// All its names, with their attributes.
    pub reads: Vec<String>,
}

impl Outline {
    pub(crate) fn of(file: &File, function: &StmtFunctionDef) -> Self {
        let describe = |parameter: &str, expression: Option<&Expr>| {
            let mut reads = Reads::default();
            reads.visit_annotation(expression?);
            let text = file.text_at(expression?.range()).into();
            Some(HeaderExpression { parameter: parameter.into(), text, reads: reads.paths })
        };
        let parameters = || function.parameters.iter_non_variadic_params();
        let defaults = parameters().filter_map(|it| describe(it.name(), it.default())).collect();
        let annotations = parameters().filter_map(|it| describe(it.name(), it.annotation()));
        let annotations = annotations.chain(describe("return", function.returns.as_deref()));

        let mut body = Reads::default();
        body.visit_function(function);
        let name = function.name.to_string();
        Self { name, reads: body.paths, defaults, annotations: annotations.collect() }
    }
}

/// The names that the body of a function takes from around it.
pub(crate) fn free_names(function: &StmtFunctionDef) -> BTreeSet<Name> {
    let mut reads = Reads::default();
    reads.visit_function(function);
    reads.roots()
}

/// Likewise, apart from the first iterable, which is evaluated outside.
pub(super) fn free_in_comprehension(clauses: Clauses<'_>) -> BTreeSet<Name> {
    let mut reads = Reads::default();
    reads.visit_clauses(clauses);
    reads.roots()
}

#[derive(Default)]
struct Reads {
    paths: Vec<String>,
    /// The variables of each scope around the node.
    locals: Vec<BTreeSet<Name>>,
    is_in_annotation: bool,
}

impl Reads {
    fn roots(&self) -> BTreeSet<Name> {
        self.paths.iter().filter_map(|path| path.split('.').next()).map(Name::new).collect()
    }

    fn within(&mut self, locals: BTreeSet<Name>, visit: impl FnOnce(&mut Self)) {
        self.locals.push(locals);
        visit(self);
        self.locals.pop();
    }

    fn visit_function(&mut self, function: &StmtFunctionDef) {
        let uses = Uses::of_function(function);
        self.within(&uses.bound - &uses.declared_outer, |reads| reads.visit_body(&function.body));
    }

    fn visit_clauses(&mut self, clauses: Clauses<'_>) {
        let (iterables, tests) = (
            clauses.loops.iter().skip(1).map(|it| &it.iter),
            clauses.loops.iter().flat_map(|it| &it.ifs),
        );
        let parts = iterables.chain(tests).chain(clauses.key).chain([clauses.element]);
        let parts = parts.chain(clauses.loops.iter().map(|it| &it.target));
        self.within(clauses.targets(), |reads| parts.for_each(|part| reads.visit_expr(part)));
    }
}

impl Visitor<'_> for Reads {
    fn visit_stmt(&mut self, statement: &Stmt) {
        match statement {
            Stmt::FunctionDef(function) => {
                function.decorator_list.iter().for_each(|it| self.visit_decorator(it));
                self.visit_parameters(&function.parameters);
                function.returns.iter().for_each(|it| self.visit_annotation(it));
                self.visit_function(function);
            }
            Stmt::Nonlocal(declared) => {
                let is_free = |name: &&Name| !self.locals.iter().any(|it| it.contains(*name));
                let names = declared.names.iter().map(|name| &name.id).filter(is_free);
                self.paths.extend(names.map(Name::to_string).collect::<Vec<_>>());
            }
            _ => visitor::walk_stmt(self, statement),
        }
    }

    fn visit_annotation(&mut self, annotation: &Expr) {
        self.is_in_annotation = true;
        self.visit_expr(annotation);
        self.is_in_annotation = false;
    }

    fn visit_expr(&mut self, expression: &Expr) {
        match (UnqualifiedName::from_expr(expression), expression) {
            (Some(path), _) if self.locals.iter().any(|it| it.contains(path.segments()[0])) => {}
            (Some(path), _) => self.paths.push(path.to_string()),
            (_, Expr::StringLiteral(quoted)) if self.is_in_annotation => {
                unquoted(quoted).iter().for_each(|inner| self.visit_expr(inner));
            }
            (_, Expr::Lambda(lambda)) => {
                lambda.parameters.iter().for_each(|it| self.visit_parameters(it));
                let mut locals = Uses::of_expressions([&*lambda.body]).bound;
                let parameters = lambda.parameters.iter().flat_map(|all| all.iter());
                locals.extend(parameters.map(|it| it.name().id.clone()));
                self.within(locals, |reads| reads.visit_expr(&lambda.body));
            }
            _ if let Some(clauses) = Clauses::of(expression) => {
                self.visit_expr(&clauses.loops[0].iter);
                self.visit_clauses(clauses);
            }
            _ => visitor::walk_expr(self, expression),
        }
    }
}
