//! The scalar table: what each operation means on each type, written once for all targets.
//!
//! An operation is either a primitive, which every target computes exactly, or an expansion into
//! primitives. `oven-math` holds the mathematics of the float expansions.

mod emitter;
mod integer;

use oven_bridge::ir::{Builder, FloatFormat, Op, Value};
use oven_math::{Expr, Float, Function};

use crate::ops::ToInteger;
use crate::stock::{FloatPredicate, Stock};
use emitter::Emitter;

/// How an operation is computed.
#[derive(Clone, Copy)]
pub(crate) enum Meaning {
    /// It is exact, and is this LLVM intrinsic.
    Primitive(&'static str),
    /// It is the few ops that this builds in the op's place.
    Inline(for<'a> fn(Builder<'a>, Op<'a>) -> Value<'a>),
    /// It is computed lane by lane. A 16-bit float is widened to `f32` and rounded back once.
    Expansion(Expansion),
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
}

/// The meaning of an op, if the table has a row for it.
pub(crate) fn meaning(op: Op<'_>) -> Option<Meaning> {
    use Meaning::{Inline, Primitive};
    let function = |function| Meaning::Expansion(Expansion::Function(function));
    let binary = |binary| Meaning::Expansion(Expansion::Binary(binary));
    let format = || format_of(op.operand(0));
    Some(match op.name() {
        "math.exp" => function(Function::Exp),
        "math.exp2" => function(Function::Exp2),
        "math.log" => function(Function::Log),
        "math.log2" => function(Function::Log2),
        "math.sin" => function(Function::Sin),
        "math.cos" => function(Function::Cos),
        "math.tan" => function(Function::Tan),
        "math.rsqrt" => function(Function::Rsqrt),
        "oven.sigmoid" => function(Function::Sigmoid),
        // The hardware's 16-bit square roots are approximate.
        "math.sqrt" if format()?.bits() < 32 => function(Function::Sqrt),
        "math.powf" => binary(Binary::Pow),
        // NVPTX's `frem` is inexact.
        "arith.remf" => binary(Binary::Fmod),
        "oven.floor_divide" if format().is_some() => binary(Binary::FloorDivide),
        "oven.modulo" if format().is_some() => binary(Binary::Modulo),

        "oven.floor_divide" => Inline(|b, op| integer::divide(b, op).0),
        "oven.modulo" => Inline(|b, op| integer::divide(b, op).1),
        "oven.power" => Inline(integer::power),
        "math.absi" => Inline(integer::absolute),
        "math.isnan" => Inline(|b, op| classify(b, op, FloatPredicate::Uno)),
        "math.isinf" => Inline(|b, op| classify(b, op, FloatPredicate::Oeq)),
        "math.isfinite" => Inline(|b, op| classify(b, op, FloatPredicate::Olt)),

        "math.sqrt" => Primitive("llvm.sqrt"),
        "math.fma" => Primitive("llvm.fma"),
        "math.absf" => Primitive("llvm.fabs"),
        "math.copysign" => Primitive("llvm.copysign"),
        "math.floor" => Primitive("llvm.floor"),
        "math.ceil" => Primitive("llvm.ceil"),
        "math.trunc" => Primitive("llvm.trunc"),
        "math.roundeven" => Primitive("llvm.roundeven"),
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
        }
    }

    /// The format in which it is computed for operands of `format`, if it is defined for those.
    pub(crate) fn working_format(self, format: FloatFormat) -> Option<FloatFormat> {
        match (self, format) {
            (_, FloatFormat::F16 | FloatFormat::BF16 | FloatFormat::F32) => Some(FloatFormat::F32),
            (Self::Binary(_), FloatFormat::F64) => Some(FloatFormat::F64),
            _ => None,
        }
    }

    /// Computes it on scalars of a working format.
    pub(crate) fn emit<'a>(self, b: Builder<'a>, operands: &[Value<'a>]) -> Value<'a> {
        let machine = &Emitter::new(b);
        match self {
            Self::Function(function) => {
                function.expand(Expr::<_, f32>::new(machine, operands[0])).value()
            }
            Self::Binary(binary) if format_of(operands[0]) == Some(FloatFormat::F64) => {
                binary.emit::<f64>(machine, operands)
            }
            Self::Binary(binary) => binary.emit::<f32>(machine, operands),
        }
    }
}

impl Binary {
    fn emit<'a, F: Float>(self, machine: &Emitter<'a>, operands: &[Value<'a>]) -> Value<'a> {
        let [x, y] = [0, 1].map(|i| Expr::<_, F>::new(machine, operands[i]));
        let result = match self {
            Self::Fmod => oven_math::fmod(x, y),
            Self::FloorDivide => oven_math::floor_divide(x, y),
            Self::Modulo => oven_math::modulo(x, y),
            Self::Pow => oven_math::pow(x, y),
        };
        result.value()
    }
}

/// Compares the operand's magnitude with infinity.
fn classify<'a>(b: Builder<'a>, op: Op<'a>, predicate: FloatPredicate) -> Value<'a> {
    let x = op.operand(0);
    b.compare_floats(predicate, b.apply("math.absf", &[x]), b.float(x.ty(), f64::INFINITY))
}
