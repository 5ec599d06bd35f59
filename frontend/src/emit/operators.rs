//! Python's operators on objects: folding, promotion and fusing.

use std::cmp::Ordering;

use oven_dialect::builder::{BinaryOp, Comparison, DType, Math, Operand, Type, Value};
use ruff_python_ast::{CmpOp, Expr, Operator, UnaryOp};

use super::Frame;
use super::arguments::Argument;
use crate::constant::{self, Constant};
use crate::fault::{Result, Span, refuse};
use crate::object::Object;
use crate::typing::{common_lanes, common_type, in_arithmetic, literal, own_type, with_lanes};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Truth {
    Known(bool),
    Runtime(Value),
}

impl From<Truth> for Object {
    fn from(truth: Truth) -> Self {
        match truth {
            Truth::Known(truth) => Self::bool(truth),
            Truth::Runtime(truth) => truth.into(),
        }
    }
}

/// An operand, with its factors if it is written as a product.
pub(super) struct Term {
    pub(super) value: Argument,
    factors: Option<[Operand; 2]>,
}

impl Term {
    pub(super) fn plain(object: Object, span: Span) -> Self {
        Self { value: Argument { object, span }, factors: None }
    }
}

pub(super) fn numbers<const N: usize>(arguments: [&Argument; N]) -> Result<[Operand; N]> {
    let numbers = arguments.iter().map(|argument| argument.apply(Object::number));
    let numbers = numbers.collect::<Result<Vec<_>>>()?;
    Ok(std::array::from_fn(|index| numbers[index]))
}

impl Frame<'_, '_> {
    /// An implicit conversion: a literal must fit, and a scalar broadcasts.
    pub(super) fn coerce(&self, number: Operand, ty: Type) -> Result<Value> {
        let mut value = match number {
            Operand::Literal(number) => return Ok(self.b.constant(ty, number)?),
            Operand::Value(value) => value,
        };
        if value.dtype() != ty.dtype() {
            value = self.b.convert(value, ty.dtype())?;
        }
        match (value.ty().lanes(), ty.lanes()) {
            (None, Some(lanes)) => Ok(self.b.splat(value, lanes)?),
            (from, to) if from == to => Ok(value),
            _ => refuse!("expected {ty}, but this is {}", value.ty()),
        }
    }

    pub(super) fn alone(&self, number: Operand) -> Result<Value> {
        self.coerce(number, own_type(number))
    }

    pub(super) fn truth(&self, object: &Object) -> Result<Truth> {
        Ok(match object {
            Object::Constant(constant) => Truth::Known(constant.is_true()),
            Object::Tuple(items) => Truth::Known(!items.is_empty()),
            &Object::Value(value) => match value.ty() {
                Type::Scalar(DType::Bool) => Truth::Runtime(value),
                Type::Scalar(_) => Truth::Runtime(self.b.not_equal(value, 0)?),
                Type::Vector(..) => {
                    refuse!("a vector is neither true nor false"; "choose by lane with `ol.where`")
                }
                _ => return Err(object.is_not("a condition")),
            },
            _ => return Err(object.is_not("a condition")),
        })
    }

    pub(super) fn term(&mut self, expression: &Expr) -> Result<Term> {
        let span = self.span(expression);
        let Expr::BinOp(syntax) = expression else {
            return Ok(Term::plain(self.expression(expression)?, span));
        };
        self.located(expression, |frame| {
            let (left, right) = (frame.term(&syntax.left)?, frame.term(&syntax.right)?);
            let factors = left.value.object.as_number().zip(right.value.object.as_number());
            let factors = factors.filter(|_| syntax.op == Operator::Mult).map(<[_; 2]>::from);
            Ok(Term {
                value: Argument { object: frame.operator(syntax.op, left, right)?, span },
                factors,
            })
        })
    }

    pub(super) fn operator(&mut self, op: Operator, left: Term, right: Term) -> Result<Object> {
        let op = match op {
            Operator::Add => BinaryOp::Add,
            Operator::Sub => BinaryOp::Sub,
            Operator::Mult => BinaryOp::Mul,
            Operator::Div => BinaryOp::Div,
            Operator::FloorDiv => BinaryOp::FloorDiv,
            Operator::Mod => BinaryOp::Mod,
            Operator::Pow => BinaryOp::Pow,
            Operator::LShift => BinaryOp::Shl,
            Operator::RShift => BinaryOp::Shr,
            Operator::BitAnd => BinaryOp::And,
            Operator::BitOr => BinaryOp::Or,
            Operator::BitXor => BinaryOp::Xor,
            Operator::MatMult => refuse!("a kernel cannot use `@`"),
        };
        let unfused = self.binary(op, &left.value, &right.value)?;
        match unfused {
            Object::Value(sum)
                if matches!(op, BinaryOp::Add | BinaryOp::Sub) && !self.session.options.no_fma =>
            {
                Ok(self.fused(sum.ty(), op == BinaryOp::Sub, [left, right])?.unwrap_or(sum).into())
            }
            _ => Ok(unfused),
        }
    }

    /// A sum or difference as one fma, if a product of its own type stands in it: the left first.
    fn fused(&self, ty: Type, subtracts: bool, [left, right]: [Term; 2]) -> Result<Option<Value>> {
        let factors = |term: &Term| {
            let is_alike = matches!(term.value.object, Object::Value(product) if product.dtype() == ty.dtype());
            term.factors.filter(|_| {
                is_alike && ty.is_numeric() && matches!(ty.dtype(), DType::F32 | DType::F64)
            })
        };
        let (operands, negated) = match (factors(&left), factors(&right)) {
            (Some([a, b]), _) => ([a, b, right.value.object.number()?], 2),
            (None, Some([a, b])) => ([a, b, left.value.object.number()?], 0),
            (None, None) => return Ok(None),
        };
        let mut values =
            operands.iter().map(|&operand| self.coerce(operand, ty)).collect::<Result<Vec<_>>>()?;
        if subtracts {
            values[negated] = self.b.neg(values[negated])?;
        }
        Ok(Some(self.b.math(Math::Fma, values)?))
    }

    pub(super) fn binary(&self, op: BinaryOp, left: &Argument, right: &Argument) -> Result<Object> {
        match (op, &left.object, &right.object) {
            (_, Object::Constant(a), Object::Constant(b)) => {
                return a.binary(op, b).map(Object::from);
            }
            (BinaryOp::Add, Object::Tuple(a), Object::Tuple(b)) => {
                return Object::tuple(a.iter().chain(b.iter()).cloned());
            }
            (BinaryOp::Mul, Object::Tuple(items), count)
            | (BinaryOp::Mul, count, Object::Tuple(items)) => {
                let count = count.fixed::<i64>("the count")?.max(0) as usize;
                let length = items.len().saturating_mul(count);
                return Object::tuple(items.iter().cycle().take(length).cloned());
            }
            _ => {}
        }
        match (op, left.object.as_memory(), right.object.as_memory()) {
            (BinaryOp::Add | BinaryOp::Sub, Some(memory), None) => {
                return self.moved(memory, op, right);
            }
            (BinaryOp::Add, None, Some(memory)) => return self.moved(memory, op, left),
            _ => {}
        }
        let [a, b] = numbers([left, right])?;
        if matches!(op, BinaryOp::Shl | BinaryOp::Shr) {
            return self.shift(op, a, b).map(Object::from);
        }
        let mut ty = common_type(&[a, b])?;
        if !matches!(
            op,
            BinaryOp::And | BinaryOp::Or | BinaryOp::Xor | BinaryOp::Min | BinaryOp::Max
        ) {
            ty = ty.with_dtype(in_arithmetic(ty.dtype()));
        }
        let (mut a, mut b) =
            (left.apply(|_| self.coerce(a, ty))?, right.apply(|_| self.coerce(b, ty))?);
        if op == BinaryOp::Div && !ty.dtype().is_float() {
            (a, b) = (self.b.convert(a, DType::F32)?, self.b.convert(b, DType::F32)?);
        }
        Ok(self.b.binary(op, a, b)?.into())
    }

    fn moved(&self, memory: Value, op: BinaryOp, offset: &Argument) -> Result<Object> {
        let mut offset = self.alone(offset.apply(|offset| self.integer(offset, "an offset"))?)?;
        if op == BinaryOp::Sub {
            offset = self.b.neg(self.b.convert(offset, DType::I64)?)?;
        }
        Ok(self.b.advance(memory, offset)?.into())
    }

    fn shift(&self, op: BinaryOp, value: Operand, count: Operand) -> Result<Value> {
        let lanes = common_lanes(&[value, count])?;
        let [own, counts] = [value, count].map(|operand| own_type(operand).dtype());
        if own.is_float() || counts.is_float() {
            refuse!("a shift needs integers, not floats"; "multiply or divide by a power of two");
        }
        let dtype = if literal(value).is_some() && counts.bits() >= 32 { counts } else { own };
        let [value, count] = [(value, dtype), (count, counts)]
            .map(|(operand, dtype)| self.coerce(operand, with_lanes(in_arithmetic(dtype), lanes)));
        Ok(self.b.binary(op, value?, count?)?)
    }

    pub(super) fn unary(&self, op: UnaryOp, operand: &Argument) -> Result<Object> {
        if let Object::Constant(constant) = &operand.object {
            return Ok(Object::Constant(match op {
                UnaryOp::USub => constant.negated()?,
                UnaryOp::Invert => constant.inverted()?,
                _ => constant.negated()?.negated()?,
            }));
        }
        let [number] = numbers([operand])?;
        let ty = own_type(number);
        let counted = || self.coerce(number, ty.with_dtype(in_arithmetic(ty.dtype())));
        Ok(Object::Value(match op {
            UnaryOp::USub => self.b.neg(counted()?)?,
            UnaryOp::Invert => self.b.not(self.alone(number)?)?,
            _ => counted()?,
        }))
    }

    pub(super) fn compare(&self, op: CmpOp, left: &Argument, right: &Argument) -> Result<Object> {
        let (a, b) = (&left.object, &right.object);
        let comparison = match op {
            CmpOp::Eq | CmpOp::Is => Comparison::Equal,
            CmpOp::NotEq | CmpOp::IsNot => Comparison::NotEqual,
            CmpOp::Lt => Comparison::Less,
            CmpOp::LtE => Comparison::LessEqual,
            CmpOp::Gt => Comparison::Greater,
            CmpOp::GtE => Comparison::GreaterEqual,
            CmpOp::In | CmpOp::NotIn => {
                refuse!("a kernel cannot use `in`"; "join comparisons with `or`")
            }
        };
        let is_equality = matches!(comparison, Comparison::Equal | Comparison::NotEqual);
        let answer = |same: bool| Ok(Object::bool(same == (comparison == Comparison::Equal)));
        let is_singleton = |object: &Object| matches!(object, Object::Constant(Constant::Bool(_)));
        match (a, b) {
            (Object::Foreign(_), _) | (_, Object::Foreign(_)) => {}
            _ if is_equality && (*a == Object::NONE || *b == Object::NONE) => {
                return answer(a == b);
            }
            _ if is_equality && a.as_dtype().is_some() && b.as_dtype().is_some() => {
                return answer(a.as_dtype() == b.as_dtype());
            }
            (Object::Type(_), Object::Type(_)) if is_equality => return answer(a == b),
            _ if matches!(op, CmpOp::Is | CmpOp::IsNot) => {
                if a.is_compile_time()
                    && b.is_compile_time()
                    && (is_singleton(a) || is_singleton(b))
                {
                    return answer(a == b);
                }
                refuse!("`is` compares only with None, a constant bool or a type"; "use `==`");
            }
            (Object::Constant(a), Object::Constant(b)) => {
                return a.compare(comparison, b).map(Object::bool);
            }
            _ => {}
        }
        self.compare_numbers(comparison, [left, right]).map(Object::from)
    }

    fn compare_numbers(&self, op: Comparison, arguments: [&Argument; 2]) -> Result<Value> {
        let pair = numbers(arguments)?;
        let dtypes = pair.map(|number| {
            literal(number).is_none().then(|| in_arithmetic(own_type(number).dtype()))
        });
        let signed = dtypes.iter().position(|dtype| dtype.is_some_and(DType::is_signed));
        let Some(signed) = signed.filter(|&signed| dtypes[1 - signed] == Some(DType::U64)) else {
            let ty = common_type(&pair)?;
            let [a, b] = [0, 1].map(|i| arguments[i].apply(|_| self.coerce(pair[i], ty)));
            return Ok(self.b.compare(op, a?, b?)?);
        };
        // These have no common type, but a negative number is below every u64.
        let lanes = common_lanes(&pair)?;
        let [a, b] = pair.map(|number| self.coerce(number, with_lanes(DType::U64, lanes)));
        let is_negative =
            self.b.less(self.coerce(pair[signed], with_lanes(DType::I64, lanes))?, 0)?;
        let if_negative =
            constant::holds(op, Some(if signed == 0 { Ordering::Less } else { Ordering::Greater }));
        Ok(self.b.select(is_negative, if_negative, self.b.compare(op, a?, b?)?)?)
    }
}
