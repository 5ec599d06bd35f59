//! The statements of a file in one line, with each `if` taken apart into its tests and bodies.

use ruff_python_ast::{CmpOp, Expr, Stmt, StmtExpr};
use ruff_text_size::Ranged;

pub(crate) struct TopLevel {
    /// A test is an expression statement.
    pub(crate) syntax: Stmt,
    pub(crate) guard: Option<Guard>,
    /// It is under `if __name__ == "__main__"`, and a file is compiled as if it were imported.
    pub(crate) is_script_only: bool,
}

/// A statement runs if the test with this number runs and has this outcome.
#[derive(Clone, Copy)]
pub(crate) struct Guard {
    pub(crate) test: usize,
    pub(crate) outcome: bool,
}

pub(crate) fn flatten(body: impl IntoIterator<Item = Stmt>) -> Vec<TopLevel> {
    let mut line = Vec::new();
    body.into_iter().for_each(|statement| add(&mut line, statement, None, false));
    line
}

fn add(line: &mut Vec<TopLevel>, syntax: Stmt, mut guard: Option<Guard>, is_script_only: bool) {
    let Stmt::If(branch) = syntax else {
        return line.push(TopLevel { syntax, guard, is_script_only });
    };
    let later = branch.elif_else_clauses.into_iter().map(|clause| (clause.test, clause.body));
    for (test, body) in [(Some(*branch.test), branch.body)].into_iter().chain(later) {
        let body_is_script_only = is_script_only || test.as_ref().is_some_and(is_script_test);
        let mut body_guard = guard;
        if let Some(test) = test {
            let (range, node_index) = (test.range(), Default::default());
            let syntax = Stmt::Expr(StmtExpr { node_index, range, value: Box::new(test) });
            line.push(TopLevel { syntax, guard, is_script_only });
            [body_guard, guard] =
                [true, false].map(|outcome| Some(Guard { test: line.len() - 1, outcome }));
        }
        body.into_iter().for_each(|inner| add(line, inner, body_guard, body_is_script_only));
    }
}

fn is_script_test(test: &Expr) -> bool {
    let is_pair = |name: &Expr, text: &Expr| {
        name.as_name_expr().is_some_and(|name| name.id == "__name__")
            && text.as_string_literal_expr().is_some_and(|text| text.value.to_str() == "__main__")
    };
    test.as_compare_expr().is_some_and(|test| {
        let (left, right) = (&*test.left, &test.comparators[0]);
        *test.ops == [CmpOp::Eq] && (is_pair(left, right) || is_pair(right, left))
    })
}
