//! `if`, and the expressions that evaluate only some of their operands.

use oven_dialect::builder::Value;
use ruff_python_ast::{BoolOp, ElifElseClause, Expr, ExprCompare, ExprIf, Stmt, UnaryOp};

use super::Frame;
use super::arguments::Argument;
use super::operators::Truth;
use super::paths::Path;
use crate::fault::Result;
use crate::names::locals::Uses;
use crate::object::Object;

impl Frame<'_, '_> {
    /// Compiles the arm for true, then the arm for false.
    fn fork(
        &mut self,
        condition: Value,
        mut arm: impl FnMut(&mut Self, bool) -> Result<()>,
    ) -> Result<()> {
        let (b, mut outcome) = (self.b, Ok(()));
        let branch = b.if_then(condition, || {
            outcome = arm(self, true);
            Ok(())
        })?;
        branch.otherwise(|| {
            outcome = outcome.clone().and_then(|()| arm(self, false));
            Ok(())
        })?;
        outcome
    }

    pub(super) fn if_statement(
        &mut self,
        test: &Expr,
        body: &[Stmt],
        rest: &[ElifElseClause],
    ) -> Result<bool> {
        let arm = |frame: &mut Self, taken| match rest {
            _ if taken => Ok(frame.block(body)),
            [] => Ok(true),
            [ElifElseClause { test: None, body, .. }, ..] => Ok(frame.block(body)),
            [clause @ ElifElseClause { test: Some(test), body, .. }, rest @ ..] => {
                frame.located(clause, |frame| frame.if_statement(test, body, rest))
            }
        };
        let condition = match self.condition(test)? {
            Truth::Known(taken) => return arm(self, taken),
            Truth::Runtime(condition) => condition,
        };
        let names =
            Uses::of(body.iter().chain(rest.iter().flat_map(|clause| &clause.body))).changed();
        let (start, before, mut paths) = (self.b.place(), self.snapshot(&names), Vec::new());
        self.fork(condition, |frame, taken| {
            frame.restore(&names, before.clone());
            if arm(frame, taken)? {
                paths.push(frame.path(&names));
            }
            Ok(())
        })?;
        self.merge(start, &names, &paths)
    }

    pub(super) fn if_expression(&mut self, syntax: &ExprIf) -> Result<Object> {
        let arm = |frame: &mut Self, taken| {
            frame.expression(if taken { &syntax.body } else { &syntax.orelse })
        };
        let condition = match self.condition(&syntax.test)? {
            Truth::Known(taken) => return arm(self, taken),
            Truth::Runtime(condition) => condition,
        };
        let (start, mut paths) = (self.b.place(), Vec::new());
        self.fork(condition, |frame, taken| {
            arm(frame, taken).map(|result| paths.push(frame.path_giving(result)))
        })?;
        self.merge_results(start, &paths)
    }

    /// An expression of which only the truth matters, so that its operands need no common type.
    pub(super) fn condition(&mut self, expression: &Expr) -> Result<Truth> {
        self.located(expression, |frame| {
            let object = match expression {
                Expr::BoolOp(chain) => {
                    frame.short_circuit(chain.op, chain.values.len(), |frame, index| {
                        frame.condition(&chain.values[index]).map(Object::from)
                    })?
                }
                Expr::UnaryOp(not) if not.op == UnaryOp::Not => {
                    return Ok(match frame.condition(&not.operand)? {
                        Truth::Known(truth) => Truth::Known(!truth),
                        Truth::Runtime(truth) => Truth::Runtime(frame.b.not(truth)?),
                    });
                }
                _ => frame.expression(expression)?,
            };
            frame.truth(&object)
        })
    }

    /// `a < b < c` is `a < b and b < c`, with `b` evaluated once.
    pub(super) fn comparison_chain(&mut self, chain: &ExprCompare) -> Result<Object> {
        let mut left: Argument = self.argument(&chain.left)?;
        self.short_circuit(BoolOp::And, chain.ops.len(), |frame, index| {
            let right = frame.argument(&chain.comparators[index])?;
            frame.compare(chain.ops[index], &std::mem::replace(&mut left, right.clone()), &right)
        })
    }

    /// `and` or `or` of `count` operands: the first that decides, or else the last.
    pub(super) fn short_circuit(
        &mut self,
        op: BoolOp,
        count: usize,
        mut operand: impl FnMut(&mut Self, usize) -> Result<Object>,
    ) -> Result<Object> {
        if count == 1 {
            return operand(self, 0);
        }
        let (start, mut paths) = (self.b.place(), Vec::new());
        self.operands_from(0..count, op == BoolOp::Or, &mut operand, &mut paths)?;
        self.merge_results(start, &paths)
    }

    fn operands_from(
        &mut self,
        mut indices: std::ops::Range<usize>,
        deciding: bool,
        operand: &mut impl FnMut(&mut Self, usize) -> Result<Object>,
        paths: &mut Vec<Path>,
    ) -> Result<()> {
        while let Some(index) = indices.next() {
            let object = operand(self, index)?;
            match if indices.is_empty() { Truth::Known(deciding) } else { self.truth(&object)? } {
                Truth::Known(truth) if truth != deciding => continue,
                Truth::Known(_) => paths.push(self.path_giving(object)),
                Truth::Runtime(condition) => self.fork(condition, |frame, truth| {
                    if truth != deciding {
                        return frame.operands_from(indices.clone(), deciding, operand, paths);
                    }
                    paths.push(frame.path_giving(object.clone()));
                    Ok(())
                })?,
            }
            break;
        }
        Ok(())
    }
}
