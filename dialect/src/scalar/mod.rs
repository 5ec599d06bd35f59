//! The scalar table: what each operation means on each type, written once for all targets.
//!
//! An operation is either a primitive, which every target computes exactly, or an expansion into
//! primitives. `oven-math` holds the mathematics of the float expansions, and [`Hardware`] says how
//! a processor differs.

pub(crate) mod approximate;
mod emitter;
mod hardware;
mod integer;
pub(crate) mod narrow;
mod threefry;

use oven_bridge::ir::{Builder, FloatFormat, Op, Value};
use oven_math::{Expr, Float, Function};

use crate::ops::ToInteger;
use crate::stock::{FloatPredicate, Stock};
use emitter::Emitter;
pub(crate) use hardware::Hardware;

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
        "math.exp" => function(Function::Exp),
        "math.exp2" => function(Function::Exp2),
        "math.expm1" => function(Function::Expm1),
        "math.log" => function(Function::Log),
        "math.log2" => function(Function::Log2),
        "math.log10" => function(Function::Log10),
        "math.log1p" => function(Function::Log1p),
        "math.sin" => function(Function::Sin),
        "math.cos" => function(Function::Cos),
        "math.tan" => function(Function::Tan),
        "math.atan" => function(Function::Atan),
        "math.tanh" => function(Function::Tanh),
        "math.erf" => function(Function::Erf),
        "math.rsqrt" => function(Function::Rsqrt),
        "oven.sigmoid" => function(Function::Sigmoid),
        "math.powf" => binary(Binary::Pow),
        "math.atan2" => binary(Binary::Atan2),
        // NVPTX's `frem` is inexact.
        "arith.remf" => binary(Binary::Fmod),
        "oven.floor_divide" if on_floats() => binary(Binary::FloorDivide),
        "oven.modulo" if on_floats() => binary(Binary::Modulo),

        "oven.floor_divide" => Inline(|b, _, op| integer::divide(b, op).0),
        "oven.modulo" => Inline(|b, _, op| integer::divide(b, op).1),
        "oven.power" => Inline(|b, _, op| integer::power(b, op)),
        "math.absi" => Inline(|b, _, op| integer::absolute(b, op)),
        "oven.dot4" => Inline(integer::dot4),
        "oven.threefry" => Inline(|b, _, op| threefry::threefry(b, op)),
        "math.isnan" => Inline(|b, _, op| classify(b, op, FloatPredicate::Uno)),
        "math.isinf" => Inline(|b, _, op| classify(b, op, FloatPredicate::Oeq)),
        "math.isfinite" => Inline(|b, _, op| classify(b, op, FloatPredicate::Olt)),

        "math.sqrt" => Primitive("llvm.sqrt"),
        "math.fma" => Primitive("llvm.fma"),
        "math.absf" => Primitive("llvm.fabs"),
        "math.copysign" => Primitive("llvm.copysign"),
        "math.floor" => Primitive("llvm.floor"),
        "math.ceil" => Primitive("llvm.ceil"),
        "math.trunc" => Primitive("llvm.trunc"),
        "math.roundeven" => Primitive("llvm.roundeven"),
        "math.ctpop" => Primitive("llvm.ctpop"),
        "math.ctlz" => Primitive("llvm.ctlz"),
        "math.cttz" => Primitive("llvm.cttz"),
        "arith.minnumf" => Primitive("llvm.minimumnum"),
        "arith.maxnumf" => Primitive("llvm.maximumnum"),
        "oven.to_integer" if op.cast::<ToInteger>()?.unsigned() => Primitive("llvm.fptoui.sat"),
        "oven.to_integer" => Primitive("llvm.fptosi.sat"),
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
        };
        result.value()
    }
}

/// Compares the operand's magnitude with infinity.
fn classify<'a>(b: Builder<'a>, op: Op<'a>, predicate: FloatPredicate) -> Value<'a> {
    let x = op.operand(0);
    b.compare_floats(predicate, b.apply("math.absf", &[x]), b.float(x.ty(), f64::INFINITY))
}
