//! The names that statements bind and read.

use std::collections::BTreeSet;

use ruff_python_ast::name::Name;
use ruff_python_ast::visitor::{self, Visitor};
use ruff_python_ast::{Expr, ExprContext, Stmt, StmtClassDef, StmtFunctionDef};
use ruff_text_size::{Ranged, TextRange};

/// What some statements do with names, leaving out the insides of nested definitions.
#[derive(Default)]
pub(crate) struct Uses {
    pub(crate) bound: BTreeSet<Name>,
    pub(crate) read: BTreeSet<Name>,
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

    /// With the parameters as bound names. These are the function's local variables.
    pub(crate) fn of_function(function: &StmtFunctionDef) -> Self {
        let mut uses = Self::of(&function.body);
        uses.bound.extend(function.parameters.iter().map(|parameter| parameter.name().id.clone()));
        uses
    }

    /// The names that may stand for something else afterwards. Assigning a lane rebinds a vector.
    pub(crate) fn changed(mut self) -> Vec<Name> {
        self.bound.append(&mut self.item_assigned);
        self.bound.into_iter().collect()
    }
}

/// The name at the root of `a[i][j]` or `a.b`.
pub(crate) fn root_name(mut expression: &Expr) -> Option<&Name> {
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
            Stmt::FunctionDef(StmtFunctionDef { name, .. })
            | Stmt::ClassDef(StmtClassDef { name, .. }) => {
                self.bound.insert(name.id.clone());
                return;
            }
            Stmt::Import(import) => &import.names[..],
            Stmt::ImportFrom(import) => &import.names[..],
            _ => &[],
        };
        for alias in aliases {
            let name = alias.asname.as_ref().unwrap_or(&alias.name);
            self.bound.extend(name.split('.').next().map(Name::new));
        }
        if let Stmt::Return(statement) = statement {
            self.returns_value |=
                statement.value.as_ref().is_some_and(|value| !value.is_none_literal_expr());
        }
        visitor::walk_stmt(self, statement);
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
            Expr::Yield(_) | Expr::YieldFrom(_) => {
                _ = self.yields.get_or_insert(expression.range())
            }
            // A comprehension's variables are its own.
            Expr::ListComp(_) | Expr::SetComp(_) | Expr::DictComp(_) | Expr::Generator(_) => return,
            _ => {}
        }
        visitor::walk_expr(self, expression);
    }
}
