//! What a function of a running program needs from around it.

use ruff_python_ast::name::UnqualifiedName;
use ruff_python_ast::visitor::{self, Visitor};
use ruff_python_ast::{Expr, StmtFunctionDef};
use ruff_text_size::Ranged;

use super::locals::Uses;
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

        let mut body = Reads { locals: Uses::of_function(function), ..Reads::default() };
        body.visit_body(&function.body);
        let name = function.name.to_string();
        Self { name, reads: body.paths, defaults, annotations: annotations.collect() }
    }
}

#[derive(Default)]
struct Reads {
    paths: Vec<String>,
    locals: Uses,
    is_in_annotation: bool,
}

impl Visitor<'_> for Reads {
    fn visit_annotation(&mut self, annotation: &Expr) {
        self.is_in_annotation = true;
        self.visit_expr(annotation);
        self.is_in_annotation = false;
    }

    fn visit_expr(&mut self, expression: &Expr) {
        match (UnqualifiedName::from_expr(expression), expression) {
            (Some(path), _) if self.locals.bound.contains(path.segments()[0]) => {}
            (Some(path), _) => self.paths.push(path.to_string()),
            (_, Expr::StringLiteral(quoted)) if self.is_in_annotation => {
                unquoted(quoted).iter().for_each(|inner| self.visit_expr(inner));
            }
            _ => visitor::walk_expr(self, expression),
        }
    }
}
