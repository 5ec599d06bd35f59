//! `if`, `match`, and the expressions that evaluate only some of their operands.

use oven_dialect::builder::{self, DType, Place, Value, Variable};
use ruff_python_ast::name::Name;
use ruff_python_ast::{
    BoolOp, CmpOp, Expr, ExprCompare, ExprIf, MatchCase, Stmt, StmtIf, StmtMatch, UnaryOp,
};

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
type Clause<'a> = (Option<Test<'a>>, &'a [Stmt]);

#[derive(Clone, Copy)]
enum Test<'a> {
    Condition(&'a Expr),
    /// With the subject.
    Case(&'a MatchCase, &'a Object),
}

/// What the operands of `and` or `or` have assigned where all were evaluated, as `y` is set in the
/// body of `if c and (y := f()) > 0`.
pub(super) struct Refinement {
    /// The result, and the truth that it has only then.
    condition: (Value, bool),
    /// Each variable, with what it holds on any path and what it holds then.
    variables: Vec<(Name, Binding, Binding)>,
}

/// The paths through an expression. Each has its result, and then these variables.
struct Outcomes {
    start: Place,
    names: Vec<Name>,
    paths: Vec<Path>,
}

/// An `if` statement whose clauses are being compiled.
struct Chain<'a> {
    clauses: std::vec::IntoIter<Clause<'a>>,
    names: Vec<Name>,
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
        let (b, mut outcome, refinement) = (self.b, Ok(()), self.variables.refinement.take());
        let mut arm = |frame: &mut Self, taken| {
            let holding = refinement.iter().filter(|it| it.condition == (condition, taken));
            for (name, anywhere, here) in holding.flat_map(|it| &it.variables) {
                if frame.bindings.get(name) == Some(anywhere) {
                    frame.bindings.insert(name.clone(), here.clone());
                }
            }
            arm(frame, taken)
        };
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
        let clauses = [(Some(&*syntax.test), &syntax.body[..])].into_iter().chain(later);
        self.first_that_holds(
            clauses.map(|(test, body)| (test.map(Test::Condition), body)).collect(),
        )
    }

    pub(super) fn match_statement(&mut self, statement: &Stmt, syntax: &StmtMatch) -> Result<bool> {
        self.charge_search(statement);
        let subject = self.expression(&syntax.subject)?;
        let cases =
            syntax.cases.iter().map(|case| (Some(Test::Case(case, &subject)), &case.body[..]));
        self.first_that_holds(cases.collect())
    }

    fn first_that_holds(&mut self, clauses: Vec<Clause<'_>>) -> Result<bool> {
        let names = self.assignable(Uses::of(clauses.iter().flat_map(|clause| clause.1)));
        let (b, start) = (self.b, self.b.place());
        let (clauses, paths) = (clauses.into_iter(), Vec::new());
        let mut chain = Chain { clauses, names, paths, has_forked: false, has_failed_test: false };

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
        let (condition, body) = loop {
            let (test, body) = chain.clauses.next().unwrap_or_default();
            let truth = match test {
                Some(Test::Condition(test)) => self.condition(test),
                Some(Test::Case(case, subject)) => self.case_test(case, subject),
                None => Ok(Truth::Known(true)),
            };
            match truth {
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
        let before = self.snapshot(&chain.names);
        chain.has_forked = true;
        self.fork(condition, |frame, taken| {
            if taken {
                frame.arm(chain, body);
                frame.restore(&chain.names, before.clone());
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
        let truth = self.condition(&syntax.test)?;
        self.either(truth, &[], |frame, taken| {
            frame.expression(if taken { &syntax.body } else { &syntax.orelse })
        })
    }

    /// The result of the arm that the truth selects. The arms may assign the temporaries in `state`.
    pub(super) fn either(
        &mut self,
        truth: Truth,
        state: &[Name],
        mut arm: impl FnMut(&mut Self, bool) -> Result<Object>,
    ) -> Result<Object> {
        let condition = match truth {
            Truth::Known(taken) => return self.within_budget(|frame| arm(frame, taken)),
            Truth::Runtime(condition) => condition,
        };
        let mut outcomes = self.outcomes(state);
        let before = self.snapshot(&outcomes.names);
        self.fork(condition, |frame, taken| {
            let mut result = arm(frame, taken)?;
            frame.keep(&mut result, |_| false);
            frame.add_outcome(&mut outcomes, result);
            frame.restore(&outcomes.names, before.clone());
            Ok(())
        })?;
        self.merge_outcomes(&outcomes)
    }

    pub(super) fn when(
        &mut self,
        truth: Truth,
        state: &[Name],
        mut body: impl FnMut(&mut Self) -> Result<()>,
    ) -> Result<()> {
        let arm = |frame: &mut Self, taken| {
            if taken { body(frame) } else { Ok(()) }.map(|()| Object::NONE)
        };
        self.either(truth, state, arm).map(drop)
    }

    fn outcomes(&self, state: &[Name]) -> Outcomes {
        Outcomes {
            start: self.b.place(),
            names: self.assignable(Uses::binding(state)),
            paths: Vec::new(),
        }
    }

    fn add_outcome(&self, outcomes: &mut Outcomes, result: Object) {
        let mut path = self.path_giving(result);
        path.bindings.extend(self.snapshot(&outcomes.names));
        outcomes.paths.push(path);
    }

    fn merge_outcomes(&mut self, Outcomes { start, names, paths }: &Outcomes) -> Result<Object> {
        for (index, name) in (1..).zip(names) {
            let binding = self.merge_one(*start, index, paths)?;
            self.bindings.insert(name.clone(), binding);
        }
        self.merge_results(*start, paths)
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
                _ => frame.holding_results(|frame| frame.expression(expression))?,
            };
            frame.holding_results(|frame| frame.truth_of(&object))
        })
    }

    /// `a < b < c` is `a < b and b < c`, with `b` evaluated once.
    pub(super) fn comparison_chain(&mut self, chain: &ExprCompare) -> Result<Object> {
        let mut left: Argument = self.argument(&chain.left)?;
        self.short_circuit(BoolOp::And, chain.ops.len(), |frame, index| {
            let is_search = matches!(chain.ops[index..], [CmpOp::In | CmpOp::NotIn]);
            let right = match &chain.comparators[index] {
                Expr::Set(set) if is_search => {
                    let items = set.iter().map(|item| frame.unpack_starred(item));
                    let items = items.collect::<Result<Vec<_>>>()?.concat();
                    Argument { object: Object::tuple(items)?, span: frame.span(set) }
                }
                other => frame.argument(other)?,
            };
            frame.compare_or_search(
                chain.ops[index],
                &std::mem::replace(&mut left, right.clone()),
                &right,
            )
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
        let (mut outcomes, deciding, mut last) = (self.outcomes(&[]), op == BoolOp::Or, None);
        self.operands_from(0..count, deciding, &mut operand, &mut outcomes, &mut last)?;
        let result = self.merge_outcomes(&outcomes)?;
        if let (&Object::Value(condition), Some(last)) = (&result, last) {
            let mut variables = Vec::new();
            for (index, name) in (1..).zip(&outcomes.names) {
                let anywhere = self.bindings[name].clone();
                if anywhere != outcomes.paths[last].bindings[index] {
                    let here =
                        self.merge_one(outcomes.start, index, &outcomes.paths[last..=last])?;
                    variables.push((name.clone(), anywhere, here));
                }
            }
            self.variables.refinement =
                Some(Refinement { condition: (condition, !deciding), variables });
        }
        Ok(result)
    }

    /// `last` becomes the number of the path through all the operands, if there is one.
    fn operands_from(
        &mut self,
        mut indices: std::ops::Range<usize>,
        deciding: bool,
        operand: &mut impl FnMut(&mut Self, usize) -> Result<Object>,
        outcomes: &mut Outcomes,
        last: &mut Option<usize>,
    ) -> Result<()> {
        while let Some(index) = indices.next() {
            let mut object = operand(self, index)?;
            self.keep(&mut object, |_| false);
            match if indices.is_empty() { Truth::Known(deciding) } else { self.truth_of(&object)? }
            {
                Truth::Known(truth) if truth != deciding => continue,
                Truth::Known(_) => {
                    *last = indices.is_empty().then_some(outcomes.paths.len());
                    self.add_outcome(outcomes, object);
                }
                Truth::Runtime(condition) => {
                    let before = self.snapshot(&outcomes.names);
                    self.fork(condition, |frame, truth| {
                        match truth == deciding {
                            true => frame.add_outcome(outcomes, object.clone()),
                            false => frame.operands_from(
                                indices.clone(),
                                deciding,
                                operand,
                                outcomes,
                                last,
                            )?,
                        }
                        frame.restore(&outcomes.names, before.clone());
                        Ok(())
                    })?;
                }
            }
            break;
        }
        Ok(())
    }
}
