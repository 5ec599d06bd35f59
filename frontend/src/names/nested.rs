//! The scopes inside a file's statements: nested functions, lambdas and comprehensions.

use std::cell::OnceCell;
use std::collections::BTreeSet;

use ruff_python_ast::name::Name;
use ruff_python_ast::visitor::{self, Visitor};
use ruff_python_ast::{
    self as ast, Comprehension, Expr, ExprContext, ExprLambda, Pattern, Stmt, StmtFunctionDef,
};
use ruff_text_size::{Ranged, TextRange};

use super::locals::{Uses, root_name};
use super::outline::{free_in_comprehension, free_names};

/// The parts of a comprehension or a generator expression.
#[derive(Clone, Copy)]
pub(crate) struct Clauses<'a> {
    /// That of a dictionary.
    pub(crate) key: Option<&'a Expr>,
    pub(crate) element: &'a Expr,
    pub(crate) loops: &'a [Comprehension],
}

impl<'a> Clauses<'a> {
    pub(crate) fn of(expression: &'a Expr) -> Option<Self> {
        match expression {
            Expr::Generator(ast::ExprGenerator { elt, generators, .. })
            | Expr::ListComp(ast::ExprListComp { elt, generators, .. })
            | Expr::SetComp(ast::ExprSetComp { elt, generators, .. }) => {
                Some(Self { key: None, element: elt, loops: generators })
            }
            Expr::DictComp(ast::ExprDictComp { key, value, generators, .. }) => {
                Some(Self { key: key.as_deref(), element: value, loops: generators })
            }
            _ => None,
        }
    }

    /// Its own variables.
    pub(crate) fn targets(self) -> BTreeSet<Name> {
        Uses::of_expressions(self.loops.iter().map(|clause| &clause.target)).bound
    }
}

/// The `def` that means the same.
pub(crate) fn definition_of(lambda: &ExprLambda) -> StmtFunctionDef {
    let (range, value) = (lambda.body.range(), Some(lambda.body.clone()));
    let result = ast::StmtReturn { node_index: Default::default(), range, value };
    StmtFunctionDef {
        node_index: Default::default(),
        range: lambda.range,
        is_async: false,
        decorator_list: Default::default(),
        name: ast::Identifier::new("lambda", TextRange::at(lambda.start(), 6.into())),
        type_params: None,
        parameters: lambda.parameters.clone().unwrap_or_default(),
        returns: None,
        body: [result.into()].into_iter().collect(),
    }
}

enum Syntax {
    Function(StmtFunctionDef),
    Comprehension(Expr),
}

pub(crate) struct Scope {
    syntax: Syntax,
    /// The names that it takes from around it.
    pub(crate) free: BTreeSet<Name>,
    /// Those of them that it, or a scope in it, may assign.
    pub(crate) assigned: BTreeSet<Name>,
    /// For a method, the number of its class's top-level statement.
    pub(crate) class_statement: Option<usize>,
}

impl Scope {
    /// Its decorators are for the `def` statement to apply.
    pub(crate) fn of_function(mut function: StmtFunctionDef) -> Self {
        function.decorator_list.clear();
        let (free, assigned) = (free_names(&function), Sharing::of(&function.body).nonlocal);
        Self {
            assigned: &assigned & &free,
            free,
            syntax: Syntax::Function(function),
            class_statement: None,
        }
    }

    pub(crate) fn of_method(function: &StmtFunctionDef, statement: usize) -> Self {
        let (free, assigned) = Default::default();
        Self {
            free,
            assigned,
            syntax: Syntax::Function(function.clone()),
            class_statement: Some(statement),
        }
    }

    pub(crate) fn of_comprehension(expression: &Expr, clauses: Clauses<'_>) -> Self {
        let (free, assigned) =
            (free_in_comprehension(clauses), Uses::of_expressions([expression]).bound);
        Self {
            free,
            assigned,
            syntax: Syntax::Comprehension(expression.clone()),
            class_statement: None,
        }
    }

    pub(crate) fn function(&self) -> Option<&StmtFunctionDef> {
        if let Syntax::Function(function) = &self.syntax { Some(function) } else { None }
    }

    pub(crate) fn clauses(&self) -> Option<Clauses<'_>> {
        if let Syntax::Comprehension(whole) = &self.syntax { Clauses::of(whole) } else { None }
    }
}

/// A file's nested scopes in order. Each is studied when it is first compiled.
#[derive(Default)]
pub(crate) struct Scopes(Vec<(TextRange, OnceCell<Scope>)>);

impl Scopes {
    pub(crate) fn of<'s>(statements: impl IntoIterator<Item = &'s Stmt>) -> Self {
        let mut scopes = Self::default();
        statements.into_iter().for_each(|statement| scopes.visit_stmt(statement));
        scopes.0.sort_by_key(|(range, _)| (range.start(), range.end()));
        scopes
    }

    /// The number of the scope at this place, which [`get`](Self::get) takes from then on.
    pub(crate) fn find(&self, range: TextRange, study: impl FnOnce() -> Scope) -> Option<usize> {
        let ends = |range: &TextRange| (range.start(), range.end());
        let number = self.0.binary_search_by_key(&ends(&range), |it| ends(&it.0)).ok()?;
        self.0[number].1.get_or_init(study);
        Some(number)
    }

    pub(crate) fn get(&self, number: usize) -> Option<&Scope> {
        self.0.get(number)?.1.get()
    }
}

impl Visitor<'_> for Scopes {
    fn visit_stmt(&mut self, statement: &Stmt) {
        if statement.is_function_def_stmt() {
            self.0.push((statement.range(), OnceCell::new()));
        }
        visitor::walk_stmt(self, statement);
    }

    fn visit_expr(&mut self, expression: &Expr) {
        if expression.is_lambda_expr() || Clauses::of(expression).is_some() {
            self.0.push((expression.range(), OnceCell::new()));
        }
        visitor::walk_expr(self, expression);
    }
}

/// The variables of a function that may change where no statement names them. It goes by their
/// spelling alone, and so may have too many.
#[derive(Default)]
pub(crate) struct Sharing {
    /// Those that a nested scope reads.
    pub(crate) captured: BTreeSet<Name>,
    /// Those that a nested scope assigns, or assigns an item of.
    pub(crate) rebound: BTreeSet<Name>,
    /// Those that `:=` or a pattern assigns.
    pub(crate) inline: BTreeSet<Name>,
    nonlocal: BTreeSet<Name>,
    depth: usize,
}

impl Sharing {
    pub(crate) fn of(body: &[Stmt]) -> Self {
        let mut sharing = Self::default();
        sharing.visit_body(body);
        sharing.rebound.extend(sharing.nonlocal.iter().cloned());
        sharing
    }
}

impl Visitor<'_> for Sharing {
    fn visit_stmt(&mut self, statement: &Stmt) {
        if let Stmt::Nonlocal(declared) = statement {
            self.nonlocal.extend(declared.names.iter().map(|name| name.id.clone()));
        }
        let is_scope = usize::from(statement.is_function_def_stmt());
        self.depth += is_scope;
        visitor::walk_stmt(self, statement);
        self.depth -= is_scope;
    }

    fn visit_pattern(&mut self, pattern: &Pattern) {
        if let Pattern::MatchAs(ast::PatternMatchAs { name, .. })
        | Pattern::MatchStar(ast::PatternMatchStar { name, .. }) = pattern
        {
            self.inline.extend(name.as_ref().map(|name| name.id.clone()));
        }
        visitor::walk_pattern(self, pattern);
    }

    fn visit_expr(&mut self, expression: &Expr) {
        match expression {
            Expr::Named(named) => {
                let names = if self.depth == 0 { &mut self.inline } else { &mut self.rebound };
                names.extend(root_name(&named.target).cloned());
            }
            Expr::Name(name) if self.depth > 0 => _ = self.captured.insert(name.id.clone()),
            Expr::Subscript(item) if self.depth > 0 && item.ctx == ExprContext::Store => {
                self.rebound.extend(root_name(&item.value).cloned());
            }
            _ => {}
        }
        let is_scope = usize::from(matches!(expression, Expr::Lambda(_) | Expr::Generator(_)));
        self.depth += is_scope;
        visitor::walk_expr(self, expression);
        self.depth -= is_scope;
    }
}
