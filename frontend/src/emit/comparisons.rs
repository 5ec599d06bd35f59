//! Comparisons, `is` and `in`.

use std::cmp::Ordering;

use oven_dialect::builder::{BinaryOp, Comparison, DType, Value};
use ruff_python_ast::CmpOp;

use super::Frame;
use super::arguments::Argument;
use super::operators::{Truth, numbers};
use crate::constant::{self, Constant};
use crate::fault::{Result, refuse};
use crate::object::Object;
use crate::sequence::{Kind, Sequence};
use crate::typing::{common_form, common_type, in_arithmetic, literal, own_type};

impl Frame<'_, '_> {
    pub(super) fn compare(&self, op: CmpOp, left: &Argument, right: &Argument) -> Result<Object> {
        let (a, b) = (&left.object, &right.object);
        let comparison = match op {
            CmpOp::Eq | CmpOp::Is => Comparison::Equal,
            CmpOp::NotEq | CmpOp::IsNot => Comparison::NotEqual,
            CmpOp::Lt => Comparison::Less,
            CmpOp::LtE => Comparison::LessEqual,
            CmpOp::Gt => Comparison::Greater,
            CmpOp::GtE => Comparison::GreaterEqual,
            CmpOp::In => return self.contains(right, left).map(Object::from),
            CmpOp::NotIn => return self.negation(self.contains(right, left)?).map(Object::from),
        };
        let is_equality = matches!(comparison, Comparison::Equal | Comparison::NotEqual);
        let answer = |same: bool| Ok(Object::bool(same == (comparison == Comparison::Equal)));
        let is_singleton = |object: &Object| matches!(object, Object::Constant(Constant::Bool(_)));
        match (a, b) {
            (Object::Foreign(..), _) | (_, Object::Foreign(..)) => {}
            _ if is_equality && (*a == Object::NONE || *b == Object::NONE) => {
                return answer(a == b);
            }
            _ if is_equality && a.as_type().is_some() && b.as_type().is_some() => {
                return answer(a.as_type() == b.as_type());
            }
            (
                Object::Function(_) | Object::Builtin(_),
                Object::Function(_) | Object::Builtin(_),
            ) if is_equality => return answer(a == b),
            _ if is_equality && (a.is_element_type() || b.is_element_type()) => {
                return answer(a == b);
            }
            _ if matches!(op, CmpOp::Is | CmpOp::IsNot) => {
                if a.is_compile_time()
                    && b.is_compile_time()
                    && (is_singleton(a) || is_singleton(b))
                {
                    return answer(a == b);
                }
                refuse!("`is` compares only with None, a constant bool or a type"; "use `==`");
            }
            (Object::Tuple(a), Object::Tuple(b)) if is_equality => {
                let same = self.same_items(a, b, [left, right])?;
                return Ok(if op == CmpOp::Eq { same } else { self.negation(same)? }.into());
            }
            (Object::Tuple(a), Object::Tuple(b)) => {
                return self.order_tuples(op, a, b).map(Object::from);
            }
            (other, Object::Constant(_)) | (Object::Constant(_), other)
                if is_equality && (other.as_sequence().is_some() || other.as_type().is_some()) =>
            {
                return answer(false);
            }
            (Object::Constant(a), Object::Constant(b)) => {
                return a.compare(comparison, b).map(Object::bool);
            }
            _ => {}
        }
        self.compare_numbers(comparison, [left, right]).map(Object::from)
    }

    pub(super) fn negation(&self, truth: Truth) -> Result<Truth> {
        Ok(match truth {
            Truth::Known(truth) => Truth::Known(!truth),
            Truth::Runtime(truth) => Truth::Runtime(self.b.not(truth)?),
        })
    }

    fn contains(&self, container: &Argument, wanted: &Argument) -> Result<Truth> {
        let items = container.apply(|container| self.iterate(container))?;
        let tests =
            items.iter().map(|item| self.same_item([&wanted.object, item], [wanted, container]));
        self.decided_by(true, tests)
    }

    fn same_items(&self, a: &Sequence, b: &Sequence, sides: [&Argument; 2]) -> Result<Truth> {
        if a.kind() == Kind::Other || b.kind() == Kind::Other {
            refuse!("only tuples and lists can be compared, each of one kind on every path");
        }
        if a.kind().plain() != b.kind().plain() || a.len() != b.len() {
            return Ok(Truth::Known(false));
        }
        self.charge_items(a.len());
        self.decided_by(false, a.iter().zip(b.iter()).map(|(a, b)| self.same_item([a, b], sides)))
    }

    /// Python takes an item for equal to itself, even a NaN.
    pub(super) fn same_item(&self, items: [&Object; 2], sides: [&Argument; 2]) -> Result<Truth> {
        match items {
            [Object::Value(a), Object::Value(b)] if a == b => return Ok(Truth::Known(true)),
            [Object::Constant(a), Object::Constant(b)]
                if a == b && !a.compare(Comparison::Equal, b)? =>
            {
                refuse!("whether one NaN is found as another depends on their identity"; "use `math.isnan`")
            }
            _ => {}
        }
        let [a, b] = [0, 1].map(|i| Argument { object: items[i].clone(), span: sides[i].span });
        self.truth(&self.compare(CmpOp::Eq, &a, &b)?)
    }

    /// `any` of the tests if `deciding` is true, and else `all`.
    pub(super) fn decided_by(
        &self,
        deciding: bool,
        tests: impl Iterator<Item = Result<Truth>>,
    ) -> Result<Truth> {
        let (op, mut outcome) =
            (if deciding { BinaryOp::Or } else { BinaryOp::And }, Truth::Known(!deciding));
        for test in tests {
            outcome = match (outcome, test?) {
                (_, Truth::Known(truth)) if truth == deciding => return Ok(Truth::Known(truth)),
                (Truth::Runtime(a), Truth::Runtime(b)) => Truth::Runtime(self.b.binary(op, a, b)?),
                (Truth::Known(_), other) | (other, Truth::Known(_)) => other,
            };
        }
        Ok(outcome)
    }

    fn compare_numbers(&self, op: Comparison, arguments: [&Argument; 2]) -> Result<Value> {
        let pair = numbers(arguments)?;
        let dtypes = pair.map(|number| {
            literal(number).is_none().then(|| in_arithmetic(own_type(number).dtype()))
        });
        let signed = dtypes.iter().position(|dtype| dtype.is_some_and(DType::is_signed));
        let Some(signed) = signed.filter(|&signed| dtypes[1 - signed] == Some(DType::U64)) else {
            let ty = self.typed(&pair, common_type(&pair)?);
            let [a, b] = [0, 1].map(|i| arguments[i].apply(|_| self.coerce(pair[i], ty)));
            return self
                .keeping_integers(&arguments, &[a?, b?], |x| self.b.compare(op, x[0], x[1]));
        };
        // These have no common type, but a negative number is below every u64.
        let form = common_form(&pair)?;
        let [a, b] = pair.map(|number| self.coerce(number, form.with_dtype(DType::U64)));
        let is_negative =
            self.b.less(self.coerce(pair[signed], form.with_dtype(DType::I64))?, 0)?;
        let if_negative =
            constant::holds(op, Some(if signed == 0 { Ordering::Less } else { Ordering::Greater }));
        Ok(self.b.select(is_negative, if_negative, self.b.compare(op, a?, b?)?)?)
    }
}
