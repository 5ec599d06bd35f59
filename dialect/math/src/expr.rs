//! Statically typed machine values with operators, so that expansions read like formulas.

use std::cmp::Ordering;
use std::marker::PhantomData;
use std::ops::{Add, BitAnd, BitOr, BitXor, Div, Mul, Neg, Not, Shl, Shr, Sub};

use crate::machine::{Binary, Comparison, Conversion, Machine, Unary};
use crate::scalar::{Bitwise, Float, Integer, Number, Scalar};

/// A value of type `T` on the machine `M`. Each operator is one primitive, and integers wrap.
pub struct Expr<'m, M: Machine, T> {
    machine: &'m M,
    value: M::Value,
    ty: PhantomData<T>,
}

impl<M: Machine, T> Clone for Expr<'_, M, T> {
    #[inline(always)]
    fn clone(&self) -> Self {
        *self
    }
}

impl<M: Machine, T> Copy for Expr<'_, M, T> {}

/// An [`Expr`] of type `T`, or a `T` that becomes a constant.
pub trait Operand<'m, M: Machine, T>: Copy {
    /// The operand as a value on `machine`.
    fn on(self, machine: &'m M) -> M::Value;
}

impl<'m, M: Machine, T: Scalar> Operand<'m, M, T> for T {
    #[inline(always)]
    fn on(self, machine: &'m M) -> M::Value {
        machine.constant(T::TYPE, self.to_pattern())
    }
}

impl<'m, M: Machine, T> Operand<'m, M, T> for Expr<'m, M, T> {
    #[inline(always)]
    fn on(self, _: &'m M) -> M::Value {
        self.value
    }
}

impl<'m, M: Machine, T: Scalar> Expr<'m, M, T> {
    /// Wraps `value`, which must have the type that `T` stands for.
    #[inline(always)]
    pub fn new(machine: &'m M, value: M::Value) -> Self {
        Self { machine, value, ty: PhantomData }
    }

    /// A constant on `machine`.
    #[inline(always)]
    pub fn constant(machine: &'m M, constant: T) -> Self {
        Self::new(machine, constant.on(machine))
    }

    /// The machine's own value.
    #[inline(always)]
    pub fn value(self) -> M::Value {
        self.value
    }

    /// A constant on the same machine as `self`.
    #[inline(always)]
    pub fn lift<U: Scalar>(self, constant: U) -> Expr<'m, M, U> {
        Expr::constant(self.machine, constant)
    }

    #[inline(always)]
    fn sibling<U: Scalar>(self, value: M::Value) -> Expr<'m, M, U> {
        Expr::new(self.machine, value)
    }

    #[inline(always)]
    fn unary(self, op: Unary) -> Self {
        self.sibling(self.machine.unary(op, self.value))
    }

    #[inline(always)]
    fn binary(self, op: Binary, other: impl Operand<'m, M, T>) -> Self {
        self.sibling(self.machine.binary(op, self.value, other.on(self.machine)))
    }

    #[inline(always)]
    fn compare(self, op: Comparison, other: impl Operand<'m, M, T>) -> Expr<'m, M, bool> {
        self.sibling(self.machine.compare(op, self.value, other.on(self.machine)))
    }

    #[inline(always)]
    fn convert<U: Scalar>(self, op: Conversion) -> Expr<'m, M, U> {
        self.sibling(self.machine.convert(op, self.value, U::TYPE))
    }

    /// Replaces the pair `(self, other)` by `step` of it for as long as `condition` holds.
    #[inline(always)]
    pub fn repeat_with<U: Scalar>(
        self,
        other: Expr<'m, M, U>,
        condition: impl Fn(Self, Expr<'m, M, U>) -> Expr<'m, M, bool>,
        step: impl Fn(Self, Expr<'m, M, U>) -> (Self, Expr<'m, M, U>),
    ) -> (Self, Expr<'m, M, U>) {
        let [a, b] = self.machine.repeat(
            [self.value, other.value],
            |[a, b]| condition(self.sibling(a), self.sibling(b)).value,
            |[a, b]| {
                let (a, b) = step(self.sibling(a), self.sibling(b));
                [a.value, b.value]
            },
        );
        (self.sibling(a), self.sibling(b))
    }
}

impl<'m, M: Machine> Expr<'m, M, bool> {
    /// `a` if `self` holds, else `b`.
    #[inline(always)]
    pub fn select<T: Scalar>(
        self,
        a: impl Operand<'m, M, T>,
        b: impl Operand<'m, M, T>,
    ) -> Expr<'m, M, T> {
        let (a, b) = (a.on(self.machine), b.on(self.machine));
        self.sibling(self.machine.select(self.value, a, b))
    }

    /// `rare()` if `self` holds, else `usual`, by a branch that is seldom taken.
    #[inline(always)]
    pub fn branch<T: Scalar>(
        self,
        rare: impl FnOnce() -> Expr<'m, M, T>,
        usual: Expr<'m, M, T>,
    ) -> Expr<'m, M, T> {
        let [result] = self.machine.branch(self.value, || [rare().value], [usual.value]);
        self.sibling(result)
    }

    /// [`branch`](Self::branch) for two values.
    #[inline(always)]
    pub fn branch_pair<T: Scalar, U: Scalar>(
        self,
        rare: impl FnOnce() -> (Expr<'m, M, T>, Expr<'m, M, U>),
        usual: (Expr<'m, M, T>, Expr<'m, M, U>),
    ) -> (Expr<'m, M, T>, Expr<'m, M, U>) {
        let rare = || {
            let (a, b) = rare();
            [a.value, b.value]
        };
        let usual = [usual.0.value, usual.1.value];
        let [a, b] = self.machine.branch(self.value, rare, usual);
        (self.sibling(a), self.sibling(b))
    }
}

impl<'m, M: Machine, T: Number> Expr<'m, M, T> {
    /// `self == other`.
    #[inline(always)]
    pub fn equals(self, other: impl Operand<'m, M, T>) -> Expr<'m, M, bool> {
        self.compare(T::EQUAL, other)
    }

    /// `self < other`.
    #[inline(always)]
    pub fn less_than(self, other: impl Operand<'m, M, T>) -> Expr<'m, M, bool> {
        self.compare(T::LESS, other)
    }

    /// `self > other`.
    #[inline(always)]
    pub fn greater_than(self, other: impl Operand<'m, M, T>) -> Expr<'m, M, bool> {
        self.sibling::<T>(other.on(self.machine)).less_than(self)
    }

    /// `self`, raised to `floor` if it is less. NaN stays NaN.
    #[inline(always)]
    pub fn at_least(self, floor: impl Operand<'m, M, T>) -> Self {
        self.less_than(floor).select(floor, self)
    }

    /// `self`, lowered to `ceiling` if it is greater. NaN stays NaN.
    #[inline(always)]
    pub fn at_most(self, ceiling: impl Operand<'m, M, T>) -> Self {
        self.greater_than(ceiling).select(ceiling, self)
    }
}

impl<'m, M: Machine, F: Float> Expr<'m, M, F> {
    /// `self * factor + addend`, rounded once.
    #[inline(always)]
    pub fn fma(self, factor: impl Operand<'m, M, F>, addend: impl Operand<'m, M, F>) -> Self {
        let (factor, addend) = (factor.on(self.machine), addend.on(self.machine));
        self.sibling(self.machine.fma(self.value, factor, addend))
    }

    /// [`at_least`](Self::at_least), for a `floor` that is not zero. NaN may become another NaN.
    #[inline(always)]
    pub fn raised_to(self, floor: F) -> Self {
        self.sibling(self.machine.raise(self.value, floor.on(self.machine)))
    }

    /// Likewise [`at_most`](Self::at_most).
    #[inline(always)]
    pub fn lowered_to(self, ceiling: F) -> Self {
        self.sibling(self.machine.lower(self.value, ceiling.on(self.machine)))
    }

    /// The polynomial in `self` with these coefficients, lowest power first, by Horner's rule.
    #[inline(always)]
    pub fn polynomial(self, coefficients: impl AsRef<[F]>) -> Self {
        let (&highest, lower) = coefficients.as_ref().split_last().expect("a coefficient");
        let mut sum = self.lift(highest);
        for &coefficient in lower.iter().rev() {
            sum = sum.fma(self, coefficient);
        }
        sum
    }

    /// x + x³ · P(x²), given x² as `square`, for a P that is negative at 0.
    #[inline(always)]
    pub(crate) fn odd_polynomial(self, square: Self, coefficients: &[F]) -> Self {
        // Adding +0 makes either zero's cube +0. The correction is then -0, so x keeps its sign.
        let cube = self.fma(square, F::from(0.0));
        cube.fma(square.polynomial(coefficients), self)
    }

    /// The magnitude.
    #[inline(always)]
    pub fn abs(self) -> Self {
        self.unary(Unary::Abs)
    }

    /// The correctly rounded square root.
    #[inline(always)]
    pub fn sqrt(self) -> Self {
        self.unary(Unary::Sqrt)
    }

    /// The nearest whole number, with ties to even.
    #[inline(always)]
    pub fn round_even(self) -> Self {
        self.unary(Unary::RoundEven)
    }

    /// `self` with the sign of `sign`.
    #[inline(always)]
    pub fn copysign(self, sign: Self) -> Self {
        self.binary(Binary::CopySign, sign)
    }

    /// The bit pattern.
    #[inline(always)]
    pub fn to_bits(self) -> Expr<'m, M, F::Bits> {
        self.convert(Conversion::Bitcast)
    }

    /// Truncates to an integer, which must be able to hold the result.
    #[inline(always)]
    pub fn to_integer<I: Integer>(self) -> Expr<'m, M, I> {
        self.convert(Conversion::FloatToSigned)
    }
}

impl<'m, M: Machine, I: Integer> Expr<'m, M, I> {
    /// Whether `self` is in `start..end`, by one unsigned comparison.
    #[inline(always)]
    pub fn is_within(self, start: I, end: I) -> Expr<'m, M, bool> {
        let length = I::from_pattern(end.to_pattern().wrapping_sub(start.to_pattern()));
        (self - start).compare(Comparison::LessUnsigned, length)
    }

    /// Shifts right, filling with zeros where `>>` copies the sign.
    #[inline(always)]
    pub fn shr_unsigned(self, count: impl Operand<'m, M, I>) -> Self {
        self.binary(Binary::ShrUnsigned, count)
    }

    /// The number of leading zero bits.
    #[inline(always)]
    pub fn leading_zeros(self) -> Self {
        self.unary(Unary::LeadingZeros)
    }

    /// The nearest float.
    #[inline(always)]
    pub fn to_float<F: Float>(self) -> Expr<'m, M, F> {
        self.convert(Conversion::SignedToFloat)
    }

    /// The float with this bit pattern.
    #[inline(always)]
    pub fn reinterpret<F: Float<Bits = I>>(self) -> Expr<'m, M, F> {
        self.convert(Conversion::Bitcast)
    }

    /// The same bits in another width: widened with zeros, or cut to the low ones.
    #[inline(always)]
    pub fn resize<J: Integer>(self) -> Expr<'m, M, J> {
        match J::WIDTH.cmp(&I::WIDTH) {
            Ordering::Greater => self.convert(Conversion::ZeroExtend),
            Ordering::Equal => self.sibling(self.value),
            Ordering::Less => self.convert(Conversion::Truncate),
        }
    }
}

macro_rules! operator {
    ($operator:ident, $method:ident, $bound:ident, $op:expr) => {
        impl<'m, M: Machine, T: $bound, R: Operand<'m, M, T>> $operator<R> for Expr<'m, M, T> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: R) -> Self {
                self.binary($op, other)
            }
        }
    };
}

operator!(Add, add, Number, T::ADD);
operator!(Sub, sub, Number, T::SUB);
operator!(Mul, mul, Number, T::MUL);
operator!(Div, div, Float, Binary::DivF);
operator!(BitAnd, bitand, Bitwise, Binary::And);
operator!(BitOr, bitor, Bitwise, Binary::Or);
operator!(BitXor, bitxor, Bitwise, Binary::Xor);
operator!(Shl, shl, Integer, Binary::Shl);
operator!(Shr, shr, Integer, Binary::ShrSigned);

impl<M: Machine, F: Float> Neg for Expr<'_, M, F> {
    type Output = Self;

    #[inline(always)]
    fn neg(self) -> Self {
        self.unary(Unary::Neg)
    }
}

impl<M: Machine> Not for Expr<'_, M, bool> {
    type Output = Self;

    #[inline(always)]
    fn not(self) -> Self {
        self ^ true
    }
}
