//! Python's operators on objects: folding, promotion and fusing.

use oven_dialect::builder::{BinaryOp, DType, Math, Operand, Type, Value};
use ruff_python_ast::{Expr, Operator, UnaryOp};

use super::Frame;
use super::arguments::Argument;
use super::views::is_view;
use crate::constant::Constant;
use crate::fault::{Fault, Result, Span, refuse};
use crate::object::Object;
use crate::precision::{Origin, Typed};
use crate::sequence::{MAX_ITEMS, Sequence};
use crate::typing::{common_form, common_type, in_arithmetic, literal, own_type};
use crate::widths::Mark;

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
    pub(super) fn coerce(&self, number: Operand, to: impl Into<Typed>) -> Result<Value> {
        let to = to.into();
        self.note_conversion(number, to)?;
        let ty = to.held();
        let mut value = match number {
            Operand::Literal(literal) => self.b.constant(ty, literal)?,
            Operand::Value(value) => value,
        };
        if value.dtype() != ty.dtype() {
            value = self.b.convert(value, ty.dtype())?;
        }
        let value = self.traced(number, value, to)?;
        Ok(to.tag(match (value.ty(), ty) {
            (from, to) if from == to => value,
            (Type::Scalar(_), Type::Vector(_, lanes)) => self.b.splat(value, lanes)?,
            (Type::Scalar(_) | Type::Tile(..), Type::Tile(_, shape)) => {
                self.b.broadcast(value, shape)?
            }
            _ => refuse!("expected {ty}, but this is {}", value.ty()),
        }))
    }

    pub(super) fn alone(&self, number: Operand) -> Result<Value> {
        self.coerce(number, self.typed(&[number], own_type(number)))
    }

    pub(super) fn truth(&self, object: &Object) -> Result<Truth> {
        Ok(match object {
            Object::Constant(constant) => Truth::Known(constant.is_true()),
            Object::Tuple(items) => Truth::Known(!items.is_empty()),
            Object::Compound(_) => self.compound_truth(object)?,
            Object::Function(_) | Object::Builtin(_) => Truth::Known(true),
            &(Object::Value(value) | Object::Aliased(value)) => match value.ty() {
                Type::Scalar(DType::Bool) => Truth::Runtime(value),
                Type::Scalar(_) => Truth::Runtime(self.b.not_equal(value, 0)?),
                Type::Vector(..) => {
                    refuse!("a vector is neither true nor false"; "choose by lane with `ol.where`")
                }
                Type::Tile(..) => {
                    refuse!("a tile is neither true nor false"; "choose by element with `ol.where`")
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
            if let Some(sum) = frame.product_plus(syntax)? {
                return Ok(Term::plain(sum, span));
            }
            let left = frame.term(&syntax.left)?;
            if let Some(sum) = frame.plus_product(syntax.op, &left.value, &syntax.right)? {
                return Ok(Term::plain(sum, span));
            }
            let right = frame.term(&syntax.right)?;
            let factors = left.value.object.as_number().zip(right.value.object.as_number());
            let factors = factors.filter(|_| syntax.op == Operator::Mult).map(<[_; 2]>::from);
            Ok(Term {
                value: Argument { object: frame.operator(syntax.op, left, right)?, span },
                factors,
            })
        })
    }

    pub(super) fn operator(&mut self, op: Operator, left: Term, right: Term) -> Result<Object> {
        if let Some(result) = self.overloaded(op, &left.value, &right.value)? {
            return Ok(result);
        }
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
            Operator::BitOr => {
                match self.optional_type([&left.value.object, &right.value.object]) {
                    Some(optional) => return Ok(optional),
                    None => BinaryOp::Or,
                }
            }
            Operator::BitXor => BinaryOp::Xor,
            Operator::MatMult => return self.matrix_product([&left.value, &right.value]),
        };
        let unfused = self.binary(op, &left.value, &right.value)?;
        match unfused {
            Object::Value(sum)
                if matches!(op, BinaryOp::Add | BinaryOp::Sub) && !self.session.options.no_fma =>
            {
                Ok(self
                    .fused(Typed::of(sum), op == BinaryOp::Sub, [left, right])?
                    .unwrap_or(sum)
                    .into())
            }
            _ => Ok(unfused),
        }
    }

    /// A sum or difference as one fma, if a product of its own type stands in it: the left first. A
    /// product that nobody gave a width takes the sum's.
    fn fused(&self, to: Typed, subtracts: bool, [left, right]: [Term; 2]) -> Result<Option<Value>> {
        if !to.ty.is_numeric() || !matches!(to.ty.dtype(), DType::F32 | DType::F64) {
            return Ok(None);
        }
        let is_alike = |it: Typed| {
            it.ty.dtype() == to.ty.dtype() || matches!(it.origin, Origin::Python | Origin::Narrow)
        };
        let factors = |term: &Term| {
            term.factors.filter(|_| matches!(term.value.object, Object::Value(product) if is_alike(Typed::of(product))))
        };
        let (operands, negated, product) = match (factors(&left), factors(&right)) {
            (Some([a, b]), _) => ([a, b, right.value.object.number()?], 2, left.value.span),
            (None, Some([a, b])) => ([a, b, left.value.object.number()?], 0, right.value.span),
            (None, None) => return Ok(None),
        };
        let mut values =
            operands.iter().map(|&operand| self.coerce(operand, to)).collect::<Result<Vec<_>>>()?;
        // The product is not used, but its literals must fit its type.
        for &factor in &values[..2] {
            self.mark(factor, || Mark::Unspelled(self.point(product.range, None)));
        }
        if subtracts {
            values[negated] = self.b.neg(values[negated])?;
        }
        Ok(Some(self.b.math(Math::Fma, values)?))
    }

    pub(super) fn binary(&self, op: BinaryOp, left: &Argument, right: &Argument) -> Result<Object> {
        match (op, &left.object, &right.object) {
            (_, Object::Constant(a), Object::Constant(b)) => {
                let result = a.binary(op, b)?;
                self.charge_items([a, b, &result].map(Constant::words).iter().sum());
                return Ok(result.into());
            }
            (_, a, b) if a.is_complex() || b.is_complex() => {
                return self.complex_binary(op, [a, b]);
            }
            (BinaryOp::Add, Object::Tuple(a), Object::Tuple(b)) => {
                self.charge_items(a.len() + b.len());
                return Sequence::limited(
                    a.kind().with(b.kind()),
                    a.iter().chain(b.iter()).cloned(),
                )
                .map(Object::from);
            }
            (BinaryOp::Mul, Object::Tuple(items), count)
            | (BinaryOp::Mul, count, Object::Tuple(items)) => {
                let count = self.fixed::<i64>(count, "the count")?.max(0) as usize;
                let length = items.len().saturating_mul(count);
                self.charge_items(length.min(MAX_ITEMS));
                return Sequence::limited(
                    items.kind().plain(),
                    items.iter().cycle().take(length).cloned(),
                )
                .map(Object::from);
            }
            _ => {}
        }
        match (op, left.object.as_memory(), right.object.as_memory()) {
            (BinaryOp::Add | BinaryOp::Sub, Some(_), None) => {
                return self.moved(left, op, right);
            }
            (BinaryOp::Add, None, Some(_)) => return self.moved(right, op, left),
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
        let to = self.typed(&[a, b], ty);
        let (mut a, mut b) =
            (left.apply(|_| self.coerce(a, to))?, right.apply(|_| self.coerce(b, to))?);
        if op == BinaryOp::Div && !ty.dtype().is_float() {
            let to = self.typed(&[], ty.with_dtype(DType::F32));
            (a, b) = (self.coerce(a.into(), to)?, self.coerce(b.into(), to)?);
        }
        Ok(self
            .keeping_integers(&[left, right], &[a, b], |x| self.b.binary(op, x[0], x[1]))?
            .into())
    }

    fn moved(&self, memory: &Argument, op: BinaryOp, offset: &Argument) -> Result<Object> {
        if is_view(&memory.object) {
            let help =
                "use its elements, load a tile with `ol.load_tile`, or move the pointer `a.ptr`";
            return Err(Fault::new("an array takes no part in arithmetic")
                .help(help)
                .at(memory.span));
        }
        let memory = memory.apply(Object::memory)?;
        let mut offset = self.alone(offset.apply(|offset| self.integer(offset, "an offset"))?)?;
        if op == BinaryOp::Sub {
            offset = self.b.neg(self.b.convert(offset, DType::I64)?)?;
        }
        Ok(self.b.advance(memory, offset)?.into())
    }

    fn shift(&self, op: BinaryOp, value: Operand, count: Operand) -> Result<Value> {
        let form = common_form(&[value, count])?;
        let [own, counts] = [value, count].map(|operand| own_type(operand).dtype());
        if own.is_float() || counts.is_float() {
            refuse!("a shift needs integers, not floats"; "multiply or divide by a power of two");
        }
        let dtype = if literal(value).is_some() && counts.bits() >= 32 { counts } else { own };
        let [value, count] = [(value, dtype), (count, counts)]
            .map(|(operand, dtype)| self.coerce(operand, form.with_dtype(in_arithmetic(dtype))));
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
        let to = self.typed(&[number], ty.with_dtype(in_arithmetic(ty.dtype())));
        let counted = || self.coerce(number, to);
        Ok(Object::Value(match op {
            UnaryOp::USub => self.b.neg(counted()?)?,
            UnaryOp::Invert => self.b.not(self.alone(number)?)?,
            _ => counted()?,
        }))
    }
}
