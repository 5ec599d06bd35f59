//! `if`, and the expressions that evaluate only some of their operands.

use oven_dialect::builder::{self, DType, Value, Variable};
use ruff_python_ast::name::Name;
use ruff_python_ast::{BoolOp, Expr, ExprCompare, ExprIf, Stmt, StmtIf, UnaryOp};

use super::Frame;
use super::arguments::Argument;
use super::operators::Truth;
use super::paths::{Binding, Path};
use crate::fault::{Fault, Result};
use crate::names::locals::Uses;
use crate::object::Object;

/// Every later stage takes time in the square of the nesting, so a longer chain of `elif` goes on
/// after the outermost branch, under a flag.
const MAX_NESTED_CLAUSES: usize = 32;

/// A test, unless it is the `else`, and a body.
type Clause<'a> = (Option<&'a Expr>, &'a [Stmt]);

/// An `if` statement whose clauses are being compiled.
struct Chain<'a> {
    clauses: std::vec::IntoIter<Clause<'a>>,
    names: Vec<Name>,
    before: Vec<Binding>,
    paths: Vec<Path>,
    has_forked: bool,
    has_failed_test: bool,
}

impl Frame<'_, '_> {
    /// Compiles the arm for true, then the arm for false.
    fn fork(
        &mut self,
        condition: Value,
        mut arm: impl FnMut(&mut Self, bool) -> Result<()>,
    ) -> Result<()> {
        let (b, mut outcome) = (self.b, Ok(()));
        let branch = b.if_then(condition, || {
            outcome = self.within_budget(|frame| arm(frame, true));
            Ok(())
        })?;
        branch.otherwise(|| {
            outcome = outcome.clone().and_then(|()| self.within_budget(|frame| arm(frame, false)));
            Ok(())
        })?;
        outcome
    }

    pub(super) fn if_statement(&mut self, syntax: &StmtIf) -> Result<bool> {
        self.charge_search(syntax);
        let later = syntax.elif_else_clauses.iter().map(|it| (it.test.as_ref(), &it.body[..]));
        let clauses: Vec<Clause<'_>> =
            [(Some(&*syntax.test), &syntax.body[..])].into_iter().chain(later).collect();
        let names = Uses::of(clauses.iter().flat_map(|clause| clause.1))
            .changed(|name| self.holds_tile(name));
        let (b, start, before) = (self.b, self.b.place(), self.snapshot(&names));
        let (clauses, paths) = (clauses.into_iter(), Vec::new());
        let mut chain =
            Chain { clauses, names, before, paths, has_forked: false, has_failed_test: false };

        let declare_flag = || b.at(start, || b.variable(false));
        let mut flag = self.clauses(&mut chain, 0, &declare_flag)?;
        while let Some(goes_on) = flag {
            self.fork(b.get(goes_on)?, |frame, taken| {
                if taken {
                    flag = frame.clauses(&mut chain, 0, &declare_flag)?;
                }
                Ok(())
            })?;
        }
        if chain.has_failed_test {
            return Err(Fault::REPORTED);
        }
        if !chain.has_forked {
            return Ok(!chain.paths.is_empty());
        }
        self.merge(start, &chain.names, &chain.paths)
    }

    /// Compiles the next clauses. If some are left, it gives a flag that says when to try them.
    fn clauses(
        &mut self,
        chain: &mut Chain<'_>,
        depth: usize,
        declare_flag: &impl Fn() -> builder::Result<Variable>,
    ) -> Result<Option<Variable>> {
        if depth == MAX_NESTED_CLAUSES {
            let flag = declare_flag()?;
            self.b.set(flag, true)?;
            return Ok(Some(flag));
        }
        self.restore(&chain.names, chain.before.clone());
        let (condition, body) = loop {
            let (test, body) = chain.clauses.next().unwrap_or_default();
            match test.map_or(Ok(Truth::Known(true)), |test| self.condition(test)) {
                Ok(Truth::Known(false)) => {}
                Ok(Truth::Known(true)) => {
                    self.arm(chain, body);
                    return Ok(None);
                }
                Ok(Truth::Runtime(condition)) => break (condition, body),
                Err(fault) if self.lacks_constexpr => return Err(fault),
                // The bodies may have errors of their own.
                Err(fault) => {
                    self.session.report(fault);
                    chain.has_failed_test = true;
                    break (self.b.constant(DType::Bool, false)?, body);
                }
            }
        };
        let mut flag = None;
        chain.has_forked = true;
        self.fork(condition, |frame, taken| {
            if taken {
                frame.arm(chain, body);
            } else {
                flag = frame.clauses(chain, depth + 1, declare_flag)?;
            }
            Ok(())
        })?;
        Ok(flag)
    }

    fn arm(&mut self, chain: &mut Chain<'_>, body: &[Stmt]) {
        if self.block(body) {
            chain.paths.push(self.path(&chain.names));
        }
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
            let mut result = arm(frame, taken)?;
            frame.keep(&mut result, |_| false);
            paths.push(frame.path_giving(result));
            Ok(())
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
                    let truth = frame.condition(&not.operand)?;
                    return frame.negation(truth);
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
            let mut object = operand(self, index)?;
            self.keep(&mut object, |_| false);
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
