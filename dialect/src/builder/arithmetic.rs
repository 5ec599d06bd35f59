//! Operators and comparisons, on scalars and on each element of vectors and tiles.

use oven_bridge::ir;
use oven_stock::arith::{CmpFPredicate, CmpIPredicate};
use oven_stock::{Stock, arith, math};

use super::error::{refuse, require};
use super::statement::Role;
use super::{Builder, DType, Number, Operand, Result, Type, Value};
use crate::ops::{FloorDivide, Modulo, Power};

/// An operator with two operands of one type. Only a shift's count may have another.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum BinaryOp {
    /// `+`. Integers wrap, but a signed one that is used only as an offset must not.
    Add,
    /// `-`, likewise.
    Sub,
    /// `*`, likewise. It never fuses with a sum.
    Mul,
    /// `/`, on floats.
    Div,
    /// Python's `//`. An integer divided by 0 is 0.
    FloorDiv,
    /// Python's `%`. An integer modulo 0 is 0.
    Mod,
    /// Python's `**`. An integer to a negative power is 0 unless the base is 1 or -1.
    Pow,
    /// `<<`. A count that is negative or at least the width shifts everything out.
    Shl,
    /// `>>`, likewise. It copies the sign of a signed integer.
    Shr,
    /// `&`, on integers and bools.
    And,
    /// `|`, on integers and bools.
    Or,
    /// `^`, on integers and bools.
    Xor,
    /// The smaller operand. NaN propagates, and -0 is below +0.
    Min,
    /// The larger operand, likewise.
    Max,
}

/// A comparison. With a NaN, only `NotEqual` holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "the names say it")]
pub enum Comparison {
    Equal,
    NotEqual,
    Less,
    LessEqual,
    Greater,
    GreaterEqual,
}

macro_rules! shorthands {
    ($method:ident($kind:ident): $($name:ident = $variant:ident),+) => {$(
        #[doc = concat!("[`", stringify!($kind), "::", stringify!($variant), "`]")]
        pub fn $name(&self, a: impl Into<Operand>, b: impl Into<Operand>) -> Result<Value> {
            self.$method($kind::$variant, a, b)
        }
    )+};
}

impl Builder {
    shorthands!(binary(BinaryOp): add = Add, sub = Sub, mul = Mul, div = Div, floor_div = FloorDiv,
        modulo = Mod, pow = Pow, shl = Shl, shr = Shr, and = And, or = Or, xor = Xor, min = Min,
        max = Max);
    shorthands!(compare(Comparison): equal = Equal, not_equal = NotEqual, less = Less,
        less_equal = LessEqual, greater = Greater, greater_equal = GreaterEqual);

    /// `a / b` on floats, by the hardware's approximation if it has one.
    pub fn fast_div(&self, a: impl Into<Operand>, b: impl Into<Operand>) -> Result<Value> {
        let [a, b] = self.numbers([a.into(), b.into()])?;
        require!(a.dtype().is_float(), "a true division needs floats, not {}", a.ty);
        self.approximated(arith::DivF, &[a, b])
    }

    /// Applies an operator.
    pub fn binary(
        &self,
        op: BinaryOp,
        a: impl Into<Operand>,
        b: impl Into<Operand>,
    ) -> Result<Value> {
        use BinaryOp::*;
        if matches!(op, Shl | Shr) {
            return self.shift(op, self.alone(a)?, b.into());
        }
        let [a, b] = self.numbers([a.into(), b.into()])?;
        let (ty, dtype) = (a.ty, a.dtype());
        let (float, unsigned) = (dtype.is_float(), !dtype.is_signed() && !dtype.is_float());
        let role = if dtype.is_signed() { Role::Wrapping } else { Role::Pure };
        let pair = [&[a, b][..], &[]];
        let name = match op {
            And | Or | Xor if float => refuse!("a bit operation needs integers, not {ty}"),
            And => arith::AndI,
            Or => arith::OrI,
            Xor => arith::XOrI,
            Min if float => arith::MinimumF,
            Max if float => arith::MaximumF,
            Min if unsigned => arith::MinUI,
            Max if unsigned => arith::MaxUI,
            Min => arith::MinSI,
            Max => arith::MaxSI,
            _ if dtype == DType::Bool => refuse!("arithmetic needs numbers, not {ty}"),
            Add if float => arith::AddF,
            Sub if float => arith::SubF,
            Mul if float => arith::MulF,
            Div if float => arith::DivF,
            Pow if float => math::PowF,
            Div | Shl | Shr => refuse!("a true division needs floats, not {ty}"),
            Add => return self.integer_arithmetic(arith::AddI, role, a, b),
            Sub => return self.integer_arithmetic(arith::SubI, role, a, b),
            Mul => return self.integer_arithmetic(arith::MulI, role, a, b),
            FloorDiv | Mod | Pow => {
                return self.compute(Role::Pure, pair, ty, move |b, x, ty| match op {
                    FloorDiv => FloorDivide::build(b, x[0], x[1], unsigned, ty).quotient(),
                    Mod => Modulo::build(b, x[0], x[1], unsigned, ty).remainder(),
                    _ => Power::build(b, x[0], x[1], unsigned, ty).power(),
                });
            }
        };
        self.stock(name, &[a, b], ty)
    }

    pub(super) fn integer_arithmetic(
        &self,
        name: &'static str,
        role: Role,
        a: Value,
        b: Value,
    ) -> Result<Value> {
        self.compute(role, [&[a, b], &[]], a.ty, move |b, x, _| b.apply(name, x))
    }

    /// Operands of one scalar, vector or tile type.
    pub(super) fn numbers<const N: usize>(&self, operands: [Operand; N]) -> Result<[Value; N]> {
        let values = self.alike(&operands)?;
        require!(values[0].ty.is_numeric(), "expected a number, not a {}", values[0].ty);
        let dtype = values[0].dtype();
        require!(!dtype.is_storage_only(), "{dtype} is only for storage; convert it first");
        Ok(std::array::from_fn(|index| values[index]))
    }

    fn shift(&self, op: BinaryOp, value: Value, count: Operand) -> Result<Value> {
        let (ty, dtype) = (value.ty, value.dtype());
        let count = match count {
            Operand::Literal(number) => {
                self.constant(ty.with_dtype(number.default_dtype()), number)?
            }
            Operand::Value(count) => count,
        };
        for operand in [value, count] {
            let is_integer = operand.ty.is_numeric() && operand.dtype().is_integer();
            require!(is_integer, "a shift needs integers, not {}", operand.ty);
        }
        require!(count.ty.with_dtype(dtype) == ty, "{ty} cannot be shifted by {}", count.ty);
        let name = match op {
            BinaryOp::Shl => arith::ShLI,
            _ if dtype.is_signed() => arith::ShRSI,
            _ => arith::ShRUI,
        };
        let last = dtype.bits() - 1;
        if let Some(Number::Integer(count)) = self.as_constant(count)
            && (0..=last.into()).contains(&count)
        {
            return self.stock(name, &[value, self.constant(ty, count)?], ty);
        }

        // As an unsigned number, a negative count is too large too.
        let unsigned =
            DType::integer(count.dtype().bits(), false).expect("the count is an integer");
        let count = self.convert(count, unsigned)?;
        let clamped = self.convert(self.min(count, last)?, dtype)?;
        let shifted = self.stock(name, &[value, clamped], ty)?;
        if name == arith::ShRSI {
            Ok(shifted)
        } else {
            self.select(self.greater(count, last)?, 0, shifted)
        }
    }

    /// Compares two operands of one type, and gives a bool for each lane.
    pub fn compare(
        &self,
        op: Comparison,
        a: impl Into<Operand>,
        b: impl Into<Operand>,
    ) -> Result<Value> {
        use {CmpFPredicate as F, CmpIPredicate as I};
        let [a, b] = self.numbers([a.into(), b.into()])?;
        let (float, signed, unsigned) = match op {
            Comparison::Equal => (F::OEQ, I::Eq, I::Eq),
            Comparison::NotEqual => (F::UNE, I::Ne, I::Ne),
            Comparison::Less => (F::OLT, I::Slt, I::Ult),
            Comparison::LessEqual => (F::OLE, I::Sle, I::Ule),
            Comparison::Greater => (F::OGT, I::Sgt, I::Ugt),
            Comparison::GreaterEqual => (F::OGE, I::Sge, I::Uge),
        };
        let dtype = a.dtype();
        self.compute(Role::Pure, [&[a, b], &[]], a.ty.with_dtype(DType::Bool), move |b, x, _| {
            match dtype {
                _ if dtype.is_float() => b.cmpf(float, x[0], x[1]),
                _ => b.cmpi(if dtype.is_signed() { signed } else { unsigned }, x[0], x[1]),
            }
        })
    }

    /// `-x`
    pub fn neg(&self, x: Value) -> Result<Value> {
        let [x] = self.numbers([x.into()])?;
        if x.dtype().is_float() { self.stock(arith::NegF, &[x], x.ty) } else { self.sub(0, x) }
    }

    /// Flips each bit of an integer, or negates a bool.
    pub fn not(&self, x: Value) -> Result<Value> {
        self.xor(x, Number::Integer(-1).converted(x.dtype()))
    }

    /// The magnitude. That of the most negative integer is itself.
    pub fn abs(&self, x: Value) -> Result<Value> {
        let [x] = self.numbers([x.into()])?;
        match x.dtype() {
            dtype if dtype.is_float() => self.stock(math::AbsF, &[x], x.ty),
            dtype if dtype.is_signed() => self.stock(math::AbsI, &[x], x.ty),
            _ => self.slot(x).map(|_| x),
        }
    }

    /// `a` where the condition holds, else `b`. A vector of bools chooses lane by lane.
    pub fn select(
        &self,
        condition: Value,
        a: impl Into<Operand>,
        b: impl Into<Operand>,
    ) -> Result<Value> {
        let values = self.alike(&[a.into(), b.into()])?;
        let (ty, bool) = (values[0].ty, Type::Scalar(DType::Bool));
        let per_lane = ty.is_numeric() && condition.ty == ty.with_dtype(DType::Bool);
        require!(condition.ty == bool || per_lane, "a {} cannot choose a {ty}", condition.ty);
        self.stock(arith::Select, &[condition, values[0], values[1]], ty)
    }
}

/// Tells LLVM that the op which made the value does not overflow as a signed integer.
pub(super) fn assume_no_overflow(value: ir::Value<'_>) {
    if let Some(op) = value.defining_op() {
        op.set_attribute("overflowFlags", op.context().parse_attribute("#arith.overflow<nsw>"));
    }
}
