//! The names that statements bind and read.

use std::collections::BTreeSet;

use ruff_python_ast::name::Name;
use ruff_python_ast::visitor::{self, Visitor};
use ruff_python_ast::{
    self as ast, Comprehension, ExceptHandler, Expr, ExprContext, Pattern, Stmt, StmtFunctionDef,
};
use ruff_text_size::{Ranged, TextRange};

/// What some statements do with names, leaving out the insides of nested definitions.
#[derive(Default)]
pub(crate) struct Uses {
    pub(crate) bound: BTreeSet<Name>,
    pub(crate) read: BTreeSet<Name>,
    /// Those of `global` and `nonlocal` statements.
    pub(crate) declared_outer: BTreeSet<Name>,
    /// Those with an item assigned, as in `v[0] = x`.
    pub(crate) item_assigned: BTreeSet<Name>,
    pub(crate) returns_value: bool,
    /// The first `yield`, which makes a function a generator even if it is never reached.
    pub(crate) yields: Option<TextRange>,
}

impl Uses {
    pub(crate) fn of<'s>(statements: impl IntoIterator<Item = &'s Stmt>) -> Self {
        let mut uses = Self::default();
        statements.into_iter().for_each(|statement| uses.visit_stmt(statement));
        uses
    }

    pub(crate) fn of_expressions<'e>(expressions: impl IntoIterator<Item = &'e Expr>) -> Self {
        let mut uses = Self::default();
        expressions.into_iter().for_each(|expression| uses.visit_expr(expression));
        uses
    }

    pub(crate) fn binding(names: &[Name]) -> Self {
        Self { bound: names.iter().cloned().collect(), ..Self::default() }
    }

    /// With the parameters as bound names. These are the function's local variables.
    pub(crate) fn of_function(function: &StmtFunctionDef) -> Self {
        let mut uses = Self::of(&function.body);
        uses.bound.extend(function.parameters.iter().map(|parameter| parameter.name().id.clone()));
        uses
    }

    /// The names that may stand for something else afterwards. Assigning a lane rebinds a vector,
    /// and any use of a tile may change it.
    pub(crate) fn changed(mut self, holds_tile: impl Fn(&Name) -> bool) -> Vec<Name> {
        self.bound.extend(self.read.into_iter().filter(holds_tile));
        self.bound.append(&mut self.item_assigned);
        self.bound.into_iter().collect()
    }
}

/// The name at the root of `a[i][j]` or `a.b`.
pub(super) fn root_name(mut expression: &Expr) -> Option<&Name> {
    loop {
        expression = match expression {
            Expr::Name(name) => return Some(&name.id),
            Expr::Subscript(subscript) => &subscript.value,
            Expr::Attribute(attribute) => &attribute.value,
            _ => return None,
        };
    }
}

impl Visitor<'_> for Uses {
    fn visit_stmt(&mut self, statement: &Stmt) {
        let aliases = match statement {
            Stmt::FunctionDef(function) => {
                function.decorator_list.iter().for_each(|it| self.visit_decorator(it));
                self.visit_parameters(&function.parameters);
                function.returns.iter().for_each(|it| self.visit_annotation(it));
                self.bound.insert(function.name.id.clone());
                return;
            }
            Stmt::ClassDef(class) => {
                class.decorator_list.iter().for_each(|it| self.visit_decorator(it));
                class.arguments.iter().for_each(|it| self.visit_arguments(it));
                self.bound.insert(class.name.id.clone());
                return;
            }
            Stmt::Global(ast::StmtGlobal { names, .. })
            | Stmt::Nonlocal(ast::StmtNonlocal { names, .. }) => {
                return self.declared_outer.extend(names.iter().map(|name| name.id.clone()));
            }
            Stmt::Import(import) => &import.names[..],
            Stmt::ImportFrom(import) => &import.names[..],
            _ => &[],
        };
        for alias in aliases.iter().filter(|alias| alias.name.id != "*") {
            let name = alias.asname.as_ref().unwrap_or(&alias.name);
            self.bound.extend(name.split('.').next().map(Name::new));
        }
        if let Stmt::Return(statement) = statement {
            self.returns_value |=
                statement.value.as_ref().is_some_and(|value| !value.is_none_literal_expr());
        }
        visitor::walk_stmt(self, statement);
    }

    /// Its variables are its own, but `:=` in it binds outside.
    fn visit_comprehension(&mut self, clause: &Comprehension) {
        self.visit_expr(&clause.iter);
        clause.ifs.iter().for_each(|test| self.visit_expr(test));
    }

    fn visit_except_handler(&mut self, handler: &ExceptHandler) {
        let ExceptHandler::ExceptHandler(clause) = handler;
        self.bound.extend(clause.name.as_ref().map(|name| name.id.clone()));
        visitor::walk_except_handler(self, handler);
    }

    fn visit_pattern(&mut self, pattern: &Pattern) {
        if let Pattern::MatchAs(ast::PatternMatchAs { name, .. })
        | Pattern::MatchStar(ast::PatternMatchStar { name, .. })
        | Pattern::MatchMapping(ast::PatternMatchMapping { rest: name, .. }) = pattern
        {
            self.bound.extend(name.as_ref().map(|name| name.id.clone()));
        }
        visitor::walk_pattern(self, pattern);
    }

    fn visit_expr(&mut self, expression: &Expr) {
        match expression {
            Expr::Name(name) if name.ctx == ExprContext::Load => {
                _ = self.read.insert(name.id.clone())
            }
            Expr::Name(name) => _ = self.bound.insert(name.id.clone()),
            Expr::Subscript(subscript) if subscript.ctx != ExprContext::Load => {
                self.item_assigned.extend(root_name(&subscript.value).cloned());
            }
            // What `:=` binds in its body is its own.
            Expr::Lambda(lambda) => {
                lambda.parameters.iter().for_each(|it| self.visit_parameters(it));
                let outer = std::mem::take(&mut self.bound);
                self.visit_expr(&lambda.body);
                self.bound = outer;
                return;
            }
            Expr::Yield(_) | Expr::YieldFrom(_) => {
                _ = self.yields.get_or_insert(expression.range())
            }
            _ => {}
        }
        visitor::walk_expr(self, expression);
    }
}
