//! Complex arithmetic by CPython's formulas, on constants and on run-time values alike.

use std::f64::consts::{FRAC_1_SQRT_2, LN_10};
use std::ops::{Add, Div, Mul, Neg, Sub};

use oven_dialect::builder::{
    self, BinaryOp, Builder, Comparison, DType, Math, Number, Operand, Value,
};

use crate::constant::holds;

/// CPython multiplies out a power up to this one.
const MAX_WHOLE_EXPONENT: u8 = 100;

/// A float or a bool of a formula. What is made of literals alone is computed in `f64` at once.
#[derive(Clone, Copy)]
pub(crate) struct Real<'b> {
    b: &'b Builder,
    /// That of the formula's run-time floats.
    dtype: DType,
    /// `None` once the builder has refused a step.
    pub(crate) operand: Option<Operand>,
}

impl<'b> Real<'b> {
    pub(crate) fn new(b: &'b Builder, dtype: DType, operand: Operand) -> Self {
        Self { b, dtype, operand: Some(operand) }
    }

    fn literal(self, number: impl Into<Operand>) -> Self {
        Self { operand: Some(number.into()), ..self }
    }

    pub(crate) fn known(self) -> Option<f64> {
        match self.operand? {
            Operand::Literal(Number::Float(x)) => Some(x),
            Operand::Literal(Number::Integer(n)) => Some(n as f64),
            Operand::Literal(Number::Bool(truth)) => Some(u8::from(truth).into()),
            Operand::Value(_) => None,
        }
    }

    fn value(self) -> Option<Value> {
        match self.operand? {
            Operand::Value(value) => Some(value),
            Operand::Literal(truth @ Number::Bool(_)) => self.b.convert(truth, DType::Bool).ok(),
            literal => self.b.convert(literal, self.dtype).ok(),
        }
    }

    fn apply<const N: usize, T: Into<Operand>>(
        operands: [Self; N],
        fold: impl FnOnce(&[f64]) -> T,
        record: impl FnOnce(&Builder, &[Value]) -> builder::Result<Value>,
    ) -> Self {
        let first = operands[0];
        if let Some(known) = operands.map(Self::known).into_iter().collect::<Option<Vec<_>>>() {
            return first.literal(fold(&known));
        }
        let values: Option<Vec<_>> = operands.map(Self::value).into_iter().collect();
        Self { operand: values.and_then(|it| Some(record(first.b, &it).ok()?.into())), ..first }
    }

    fn math(self, function: Math, fold: fn(f64) -> f64) -> Self {
        Self::apply([self], |x| fold(x[0]), |b, x| b.math(function, x.to_vec()))
    }

    fn math_with(self, other: Self, function: Math, fold: fn(f64, f64) -> f64) -> Self {
        Self::apply([self, other], |x| fold(x[0], x[1]), |b, x| b.math(function, x.to_vec()))
    }

    pub(crate) fn is(self, test: Math) -> Self {
        let fold = |x: &[f64]| match test {
            Math::IsNan => Number::Bool(x[0].is_nan()),
            Math::IsInf => Number::Bool(x[0].is_infinite()),
            _ => Number::Bool(x[0].is_finite()),
        };
        Self::apply([self], fold, |b, x| b.math(test, x.to_vec()))
    }

    fn compare(self, op: Comparison, other: Self) -> Self {
        let fold = |x: &[f64]| Number::Bool(holds(op, x[0].partial_cmp(&x[1])));
        Self::apply([self, other], fold, |b, x| b.compare(op, x[0], x[1]))
    }

    fn is_zero(self) -> Self {
        self.compare(Comparison::Equal, self.literal(0.0))
    }

    fn is_below(self, limit: f64) -> Self {
        self.compare(Comparison::Less, self.literal(limit))
    }

    pub(crate) fn and(self, other: Self) -> Self {
        self.select(other, self.literal(Number::Bool(false)))
    }

    pub(crate) fn or(self, other: Self) -> Self {
        self.select(self.literal(Number::Bool(true)), other)
    }

    fn select(self, a: Self, b: Self) -> Self {
        match self.known() {
            Some(truth) => [b, a][usize::from(truth != 0.0)],
            None => Self::apply([self, a, b], |_| 0.0, |b, x| b.select(x[0], x[1], x[2])),
        }
    }

    fn abs(self) -> Self {
        Self::apply([self], |x| x[0].abs(), |b, x| b.abs(x[0]))
    }

    fn copysign(self, sign: Self) -> Self {
        self.math_with(sign, Math::Copysign, f64::copysign)
    }

    fn pow(self, exponent: Self) -> Self {
        Self::apply([self, exponent], |x| x[0].powf(x[1]), |b, x| b.pow(x[0], x[1]))
    }
}

macro_rules! real_functions {
    ($($name:ident = $function:ident),+) => {
        impl Real<'_> {$(
            fn $name(self) -> Self {
                self.math(Math::$function, f64::$name)
            }
        )+}
    };
}

real_functions!(
    exp = Exp,
    ln = Log,
    ln_1p = Log1p,
    sqrt = Sqrt,
    sin = Sin,
    cos = Cos,
    tan = Tan,
    sinh = Sinh,
    cosh = Cosh,
    tanh = Tanh,
    floor = Floor
);

macro_rules! real_operators {
    ($($operator:ident::$method:ident),+) => {$(
        impl $operator for Real<'_> {
            type Output = Self;

            fn $method(self, other: Self) -> Self {
                let record = |b: &Builder, x: &[Value]| b.binary(BinaryOp::$operator, x[0], x[1]);
                Self::apply([self, other], |x| x[0].$method(x[1]), record)
            }
        }

        impl $operator<f64> for Real<'_> {
            type Output = Self;

            fn $method(self, other: f64) -> Self {
                self.$method(self.literal(other))
            }
        }
    )+};
}

real_operators!(Add::add, Sub::sub, Mul::mul, Div::div);

impl Neg for Real<'_> {
    type Output = Self;

    fn neg(self) -> Self {
        Self::apply([self], |x| -x[0], |b, x| b.neg(x[0]))
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Complex<'b> {
    pub(crate) re: Real<'b>,
    pub(crate) im: Real<'b>,
}

impl<'b> Complex<'b> {
    fn of_real(self, x: f64) -> Self {
        Self { re: self.re.literal(x), im: self.re.literal(0.0) }
    }

    /// `self`, or `other` where the condition holds.
    fn unless(self, condition: Real<'b>, other: Self) -> Self {
        Self { re: condition.select(other.re, self.re), im: condition.select(other.im, self.im) }
    }

    pub(crate) fn is_zero(self) -> Real<'b> {
        self.re.is_zero().and(self.im.is_zero())
    }

    pub(crate) fn equals(self, other: Self) -> Real<'b> {
        let same = |a: Real<'b>, b| a.compare(Comparison::Equal, b);
        same(self.re, other.re).and(same(self.im, other.im))
    }

    pub(crate) fn conjugate(self) -> Self {
        Self { im: -self.im, ..self }
    }

    pub(crate) fn abs(self) -> Real<'b> {
        self.re.math_with(self.im, Math::Hypot, f64::hypot)
    }

    pub(crate) fn phase(self) -> Real<'b> {
        self.im.math_with(self.re, Math::Atan2, f64::atan2)
    }

    /// An infinite length at an angle of 0 stays on the axis.
    pub(crate) fn rect(length: Real<'b>, angle: Real<'b>) -> Self {
        let on_axis = angle * length.literal(1.0).copysign(length);
        Self { re: length * angle.cos(), im: angle.is_zero().select(on_axis, length * angle.sin()) }
    }

    pub(crate) fn exp(self) -> Self {
        Self::rect(self.re.exp(), self.im)
    }

    /// Near the unit circle, the logarithm of the rounded length would have no correct digit.
    pub(crate) fn log(self) -> Self {
        let (length, (a, b)) = (self.abs(), (self.re.abs(), self.im.abs()));
        let is_swapped = a.compare(Comparison::Less, b);
        let (larger, smaller) = (is_swapped.select(b, a), is_swapped.select(a, b));
        let near = ((larger - 1.0) * (larger + 1.0) + smaller * smaller).ln_1p() / 2.0;
        let is_near = (-length).is_below(-FRAC_1_SQRT_2).and(length.is_below(1.73));
        Self { re: is_near.select(near, length.ln()), im: self.phase() }
    }

    pub(crate) fn log10(self) -> Self {
        let Self { re, im } = self.log();
        Self { re: re / LN_10, im: im / LN_10 }
    }

    /// Powers of two keep the sum under the root from overflowing, and from being subnormal.
    pub(crate) fn sqrt(self) -> Self {
        let (a, b, two) = (self.re.abs(), self.im.abs(), |n| self.re.literal(2_f64.powi(n)));
        let is_tiny = (a + b).is_below(2_f64.powi(-100));
        let (up, down) = (is_tiny.select(two(53), two(-3)), is_tiny.select(two(-27), two(1)));
        let larger = (a * up + Self { re: a * up, im: b * up }.abs()).sqrt() * down;
        let smaller = larger.is_zero().or(b.is(Math::IsInf)).select(b, b / (larger * 2.0));
        let is_left = self.re.is_below(0.0);
        Self {
            re: is_left.select(smaller, larger),
            im: is_left.select(larger, smaller).copysign(self.im),
        }
    }

    pub(crate) fn sinh(self) -> Self {
        Self { re: self.im.cos() * self.re.sinh(), im: self.im.sin() * self.re.cosh() }
    }

    pub(crate) fn cosh(self) -> Self {
        Self { re: self.im.cos() * self.re.cosh(), im: self.im.sin() * self.re.sinh() }
    }

    /// Kahan's form, which does not overflow.
    pub(crate) fn tanh(self) -> Self {
        let (tanh, tan, sech) =
            (self.re.tanh(), self.im.tan(), self.re.literal(1.0) / self.re.cosh());
        let divisor = (tanh * tan) * (tanh * tan) + 1.0;
        Self { re: tanh * (tan * tan + 1.0) / divisor, im: tan / divisor * sech * sech }
    }

    pub(crate) fn times_i(self) -> Self {
        Self { re: -self.im, im: self.re }
    }

    pub(crate) fn over_i(self) -> Self {
        Self { re: self.im, im: -self.re }
    }

    pub(crate) fn pow(self, exponent: Self) -> Self {
        let (n, one) = (exponent.re, self.of_real(1.0));
        let is_small = n.abs().is_below(f64::from(MAX_WHOLE_EXPONENT) + 1.0);
        let is_whole =
            exponent.im.is_zero().and(n.floor().compare(Comparison::Equal, n)).and(is_small);
        if is_whole.known() == Some(0.0) {
            return self.polar_power(exponent);
        }
        let (mut product, mut square, mut rest) = (one, self, n.abs());
        for _ in 0..=MAX_WHOLE_EXPONENT.ilog2() {
            let half = (rest / 2.0).floor();
            product = (product * square).unless((rest - half * 2.0).is_zero(), product);
            (square, rest) = (square * square, half);
        }
        let whole = product.unless(n.is_below(0.0), one / product);
        if is_whole.known().is_some() {
            whole
        } else {
            self.polar_power(exponent).unless(is_whole, whole)
        }
    }

    fn polar_power(self, exponent: Self) -> Self {
        let (radius, angle, is_real) = (self.abs(), self.phase(), exponent.im.is_zero());
        let (length, turned) = (radius.pow(exponent.re), angle * exponent.re);
        let length = is_real.select(length, length / (angle * exponent.im).exp());
        let turned = is_real.select(turned, turned + exponent.im * radius.ln());
        let power = Self { re: length * turned.cos(), im: length * turned.sin() };
        let vanishes = self.is_zero().and(is_real).and((-exponent.re).is_below(0.0));
        power.unless(vanishes, self.of_real(0.0))
    }
}

impl Neg for Complex<'_> {
    type Output = Self;

    fn neg(self) -> Self {
        Self { re: -self.re, im: -self.im }
    }
}

impl Add for Complex<'_> {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { re: self.re + other.re, im: self.im + other.im }
    }
}

impl Sub for Complex<'_> {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self { re: self.re - other.re, im: self.im - other.im }
    }
}

impl Mul for Complex<'_> {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        Self {
            re: self.re * other.re - self.im * other.im,
            im: self.re * other.im + self.im * other.re,
        }
    }
}

impl Div for Complex<'_> {
    type Output = Self;

    /// Smith's method, which divides through by the divisor's larger part.
    fn div(self, other: Self) -> Self {
        let is_swapped = other.re.abs().compare(Comparison::Less, other.im.abs());
        let swapped = |z: Self| z.unless(is_swapped, Self { re: z.im, im: z.re });
        let (a, b) = (swapped(self), swapped(other));
        let ratio = b.im / b.re;
        let (divisor, cross) = (b.re + b.im * ratio, a.re * ratio);
        let im = is_swapped.select(cross - a.im, a.im - cross);
        Self { re: (a.re + a.im * ratio) / divisor, im: im / divisor }
    }
}
