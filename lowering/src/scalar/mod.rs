//! The scalar table: what each operation means on each type, written once for all targets.
//!
//! An operation is either a primitive, which every target computes exactly, or an expansion into
//! primitives. `oven-math` holds the mathematics of the float expansions, and [`Hardware`] says how
//! a processor differs.

mod approximate;
mod emitter;
mod hardware;
mod integer;
pub(crate) mod narrow;
mod threefry;

use oven_bridge::ir::{Builder, FloatFormat, Op, Value};
use oven_dialect::ops::{self, ToInteger};
use oven_math::{Expr, Float, Function};
use oven_stock::arith::CmpFPredicate;
use oven_stock::{Stock, arith, llvm, math};

use emitter::Emitter;
pub(crate) use hardware::{Approximations, Fp8Conversions, Hardware};
pub(crate) use integer::{DIVISIONS, dot4_operands};

/// How an operation is computed.
#[derive(Clone, Copy)]
pub(crate) enum Meaning {
    /// It is exact, and is this LLVM intrinsic.
    Primitive(&'static str),
    /// It is the ops that this builds in the op's place.
    Inline(for<'a> fn(Builder<'a>, Hardware, Op<'a>) -> Value<'a>),
    /// It is a function of `f32` or `f64`, which is called for each lane.
    Expansion(Expansion),
    /// It is the same op on `f32` in place of 16-bit floats, rounded back once.
    Widened,
}

/// A float operation that is built from many primitives.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Expansion {
    Function(Function),
    Binary(Binary),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Binary {
    Fmod,
    FloorDivide,
    Modulo,
    Pow,
    Atan2,
    Hypot,
}

/// The meaning of an op, if the table has a row for it.
pub(crate) fn meaning(op: Op<'_>, hardware: Hardware) -> Option<Meaning> {
    narrow::meaning(op, hardware)
        .or_else(|| approximate::meaning(op, hardware))
        .or_else(|| meaning_everywhere(op))
}

fn meaning_everywhere(op: Op<'_>) -> Option<Meaning> {
    use Meaning::{Inline, Primitive};
    let function = |function| Meaning::Expansion(Expansion::Function(function));
    let binary = |binary| Meaning::Expansion(Expansion::Binary(binary));
    let on_floats = || format_of(op.operand(0)).is_some();
    Some(match op.name() {
        math::Exp => function(Function::Exp),
        math::Exp2 => function(Function::Exp2),
        math::ExpM1 => function(Function::Expm1),
        math::Log => function(Function::Log),
        math::Log2 => function(Function::Log2),
        math::Log10 => function(Function::Log10),
        math::Log1p => function(Function::Log1p),
        math::Sin => function(Function::Sin),
        math::Cos => function(Function::Cos),
        math::Tan => function(Function::Tan),
        math::Atan => function(Function::Atan),
        math::Tanh => function(Function::Tanh),
        math::Erf => function(Function::Erf),
        math::Asin => function(Function::Asin),
        math::Acos => function(Function::Acos),
        math::Sinh => function(Function::Sinh),
        math::Cosh => function(Function::Cosh),
        math::Asinh => function(Function::Asinh),
        math::Acosh => function(Function::Acosh),
        math::Atanh => function(Function::Atanh),
        math::Cbrt => function(Function::Cbrt),
        math::Erfc => function(Function::Erfc),
        math::Rsqrt => function(Function::Rsqrt),
        ops::Sigmoid => function(Function::Sigmoid),
        ops::Lgamma => function(Function::Lgamma),
        ops::Hypot => binary(Binary::Hypot),
        math::PowF => binary(Binary::Pow),
        math::Atan2 => binary(Binary::Atan2),
        // NVPTX's `frem` is inexact.
        arith::RemF => binary(Binary::Fmod),
        ops::FloorDivide if on_floats() => binary(Binary::FloorDivide),
        ops::Modulo if on_floats() => binary(Binary::Modulo),

        ops::FloorDivide => Inline(|b, _, op| integer::divide(b, op).0),
        ops::Modulo => Inline(|b, _, op| integer::divide(b, op).1),
        ops::Power | math::IPowI => Inline(|b, _, op| integer::power(b, op)),
        math::AbsI => Inline(|b, _, op| integer::absolute(b, op)),
        ops::Dot4 => Inline(integer::dot4),
        ops::Threefry => Inline(|b, _, op| threefry::threefry(b, op)),
        math::IsNaN => Inline(|b, _, op| classify(b, op, CmpFPredicate::UNO)),
        math::IsInf => Inline(|b, _, op| classify(b, op, CmpFPredicate::OEQ)),
        math::IsFinite => Inline(|b, _, op| classify(b, op, CmpFPredicate::OLT)),
        math::IsNormal => Inline(is_normal),
        math::Round => Inline(|b, _, op| round_half_away(b, op.operand(0))),
        math::ClampF => {
            Inline(|b, _, op| b.maximumf(b.minimumf(op.operand(0), op.operand(2)), op.operand(1)))
        }

        math::Sqrt => Primitive("llvm.sqrt"),
        math::Fma => Primitive("llvm.fma"),
        math::AbsF => Primitive("llvm.fabs"),
        math::CopySign => Primitive("llvm.copysign"),
        math::Floor => Primitive("llvm.floor"),
        math::Ceil => Primitive("llvm.ceil"),
        math::Trunc => Primitive(llvm::Trunc),
        math::RoundEven => Primitive("llvm.roundeven"),
        math::CtPop => Primitive("llvm.ctpop"),
        math::CountLeadingZeros => Primitive("llvm.ctlz"),
        math::CountTrailingZeros => Primitive("llvm.cttz"),
        arith::MinNumF => Primitive("llvm.minimumnum"),
        arith::MaxNumF => Primitive("llvm.maximumnum"),
        ops::ToInteger if op.cast::<ToInteger>()?.unsigned() => Primitive("llvm.fptoui.sat"),
        ops::ToInteger => Primitive("llvm.fptosi.sat"),
        _ => return None,
    })
}

/// The format of a float, or of the lanes of a vector with one dimension.
pub(crate) fn format_of(value: Value<'_>) -> Option<FloatFormat> {
    let ty = value.ty();
    ty.scalar().float_format().filter(|_| ty.lanes().is_some() || ty.scalar() == ty)
}

impl Expansion {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Function(function) => function.name(),
            Self::Binary(Binary::Fmod) => "fmod",
            Self::Binary(Binary::FloorDivide) => "floor_divide",
            Self::Binary(Binary::Modulo) => "modulo",
            Self::Binary(Binary::Pow) => "pow",
            Self::Binary(Binary::Atan2) => "atan2",
            Self::Binary(Binary::Hypot) => "hypot",
        }
    }

    /// Computes it on scalars of `f32` or `f64`.
    pub(crate) fn emit<'a>(
        self,
        b: Builder<'a>,
        hardware: Hardware,
        operands: &[Value<'a>],
    ) -> Value<'a> {
        let mut machine = Emitter::new(b, operands[0]);
        machine.has_maximum = hardware.has_maximum;
        match format_of(operands[0]) {
            Some(FloatFormat::F64) => self.emit_in::<f64>(&machine, operands),
            _ => self.emit_in::<f32>(&machine, operands),
        }
    }

    fn emit_in<'a, F: Float>(self, machine: &Emitter<'a>, operands: &[Value<'a>]) -> Value<'a> {
        let [x, y] = [0, operands.len() - 1].map(|i| Expr::<_, F>::new(machine, operands[i]));
        let result = match self {
            Self::Function(function) => function.expand(x),
            Self::Binary(Binary::Fmod) => oven_math::fmod(x, y),
            Self::Binary(Binary::FloorDivide) => oven_math::floor_divide(x, y),
            Self::Binary(Binary::Modulo) => oven_math::modulo(x, y),
            Self::Binary(Binary::Pow) => oven_math::pow(x, y),
            Self::Binary(Binary::Atan2) => oven_math::atan2(x, y),
            Self::Binary(Binary::Hypot) => oven_math::hypot(x, y),
        };
        result.value()
    }
}

/// Compares the operand's magnitude with infinity.
fn classify<'a>(b: Builder<'a>, op: Op<'a>, predicate: CmpFPredicate) -> Value<'a> {
    let x = op.operand(0);
    b.cmpf(predicate, b.absf(x), b.float(x.ty(), f64::INFINITY))
}

/// A narrow float's subnormals are normal in `f32`, so the limit is that of its own format.
fn is_normal<'a>(b: Builder<'a>, hardware: Hardware, op: Op<'a>) -> Value<'a> {
    let least_exponent = match format_of(op.operand(0)) {
        Some(FloatFormat::F8E4M3) => -6,
        Some(FloatFormat::F8E5M2 | FloatFormat::F16) => -14,
        Some(FloatFormat::BF16 | FloatFormat::F32) => -126,
        _ => -1022,
    };
    let x = b.absf(narrow::widen(b, hardware, op.operand(0)));
    let [least, infinity] =
        [f64::power_of_two(least_exponent), f64::INFINITY].map(|it| b.float(x.ty(), it));
    b.andi(b.cmpf(CmpFPredicate::OGE, x, least), b.cmpf(CmpFPredicate::OLT, x, infinity))
}

/// The fraction is exact, where adding ½ first would round.
fn round_half_away<'a>(b: Builder<'a>, x: Value<'a>) -> Value<'a> {
    let whole = b.trunc(x);
    let goes_on = b.cmpf(CmpFPredicate::OGE, b.absf(b.subf(x, whole)), b.float(x.ty(), 0.5));
    b.select(goes_on, b.addf(whole, b.copysign(b.float(x.ty(), 1.0), x)), whole)
}
