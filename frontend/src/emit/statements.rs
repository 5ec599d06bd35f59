use ruff_python_ast::{Expr, Stmt, StmtReturn};

use super::Frame;
use crate::compound::Form;
use crate::fault::{Result, refuse};
use crate::names::locals::Uses;
use crate::object::Object;
use crate::sequence::Kind;

/// Where a loop's jump goes: an index into the arrays of `LoopTargets`.
pub(super) const BREAK: usize = 0;
pub(super) const CONTINUE: usize = 1;

impl Frame<'_, '_> {
    /// Returns whether control may reach the end. What follows a jump is not compiled.
    pub(super) fn block(&mut self, statements: &[Stmt]) -> bool {
        statements.iter().all(|statement| {
            self.located(statement, |frame| {
                frame.holding_results(|frame| frame.statement(statement))
            })
            .unwrap_or_else(|fault| {
                self.charge_search(statement);
                let (poisoned, names) = (self.poison(fault), Uses::of([statement]).bound);
                self.bindings.extend(names.into_iter().map(|name| (name, Err(poisoned.clone()))));
                self.session.budget.overrun.is_none()
            })
        })
    }

    /// Returns whether control may go on after it.
    pub(super) fn statement(&mut self, statement: &Stmt) -> Result<bool> {
        match statement {
            Stmt::If(branch) => return self.if_statement(branch),
            Stmt::Match(choice) => return self.match_statement(statement, choice),
            Stmt::While(looped) => return self.while_statement(statement, looped),
            Stmt::For(looped) if !looped.is_async => return self.for_statement(statement, looped),
            Stmt::Return(statement) => return self.return_statement(statement).map(|()| false),
            Stmt::Break(_) => return self.jump(BREAK).map(|()| false),
            Stmt::Continue(_) => return self.jump(CONTINUE).map(|()| false),
            Stmt::Pass(_) => {}
            Stmt::Expr(statement) => self.expression_statement(&statement.value)?,
            Stmt::Assign(assign) => {
                let value = self.assigned_value(statement, &assign.value, assign.targets.len())?;
                assign.targets.iter().try_for_each(|target| self.assign(target, &value))?;
            }
            Stmt::AugAssign(assign) => self.augmented_assignment(assign)?,
            Stmt::AnnAssign(assign) => self.annotated_assignment(statement, assign)?,
            Stmt::Assert(assert) => self.assertion(assert)?,
            Stmt::FunctionDef(function) => self.define(function)?,
            Stmt::Nonlocal(declared) => self.nonlocal(declared)?,
            Stmt::Import(_) | Stmt::ImportFrom(_) => {
                refuse!("a kernel cannot import"; "move this to the top level")
            }
            other => refuse!("a kernel cannot use {}", keyword(other)),
        }
        Ok(true)
    }

    fn expression_statement(&mut self, expression: &Expr) -> Result<()> {
        if expression.is_ellipsis_literal_expr() {
            return Ok(());
        }
        match self.whole_value(expression)? {
            Object::Builtin(_) | Object::Function(_) => {
                refuse!("this function is never called"; "add `()`")
            }
            Object::Compound(parts)
                if matches!(parts.kind(), Kind::Compound(Form::Closure(_)))
                    && !expression.is_call_expr() =>
            {
                refuse!("this function is never called"; "add `()`")
            }
            _ => Ok(()),
        }
    }

    fn return_statement(&mut self, statement: &StmtReturn) -> Result<()> {
        let result =
            statement.value.as_deref().map_or(Ok(Object::NONE), |value| self.whole_value(value))?;
        let Some(label) = self.return_label else {
            if result != Object::NONE {
                refuse!("a kernel cannot return a value"; "store it through a pointer");
            }
            self.b.exit();
            return Ok(());
        };
        self.returns.push(self.returning(self.returned(&result)?));
        Ok(self.b.leave(label)?)
    }

    fn jump(&mut self, kind: usize) -> Result<()> {
        let Some(mut targets) = self.loops.pop() else { refuse!("this is not in a loop") };
        targets.paths[kind].push(self.path(&targets.names));
        let left = self.b.leave(targets.labels[kind]);
        self.loops.push(targets);
        Ok(left?)
    }
}

fn keyword(statement: &Stmt) -> &'static str {
    match statement {
        Stmt::ClassDef(_) => "`class`",
        Stmt::Delete(_) => "`del`",
        Stmt::With(_) => "`with`",
        Stmt::Raise(_) => "`raise`",
        Stmt::Try(_) => "`try`",
        Stmt::Global(_) => "`global`",
        _ => "this kind of statement",
    }
}
