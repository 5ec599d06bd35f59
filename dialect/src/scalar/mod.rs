//! The scalar table: what each operation means on each type, written once for all targets.
//!
//! An operation is either a primitive, which every target computes exactly, or an expansion into
//! primitives. `oven-math` holds the mathematics of the expansions.

mod emitter;

use oven_bridge::ir::{Builder, FloatFormat, Op, Value};
use oven_math::{Expr, Function, fmod};

use crate::stock::{FloatPredicate, Stock};
use emitter::Emitter;

/// How an operation is computed.
#[derive(Clone, Copy)]
pub(crate) enum Meaning {
    /// It is exact, and is this LLVM intrinsic.
    Primitive(&'static str),
    /// It compares its operand's magnitude with infinity.
    Classification(FloatPredicate),
    /// It is computed lane by lane. A 16-bit float is widened to `f32` and rounded back once.
    Expansion(Expansion),
}

/// An operation that is built from primitives.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Expansion {
    Function(Function),
    Remainder,
}

/// The meaning of an op, if the table has a row for it.
pub(crate) fn meaning(op: Op<'_>) -> Option<Meaning> {
    use Meaning::{Classification, Primitive};
    let function = |function| Meaning::Expansion(Expansion::Function(function));
    let is_narrow = || format_of(op.operand(0)).is_some_and(|format| format.bits() < 32);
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
        "math.sqrt" if is_narrow() => function(Function::Sqrt),
        // NVPTX's `frem` is inexact.
        "arith.remf" => Meaning::Expansion(Expansion::Remainder),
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
        "math.isnan" => Classification(FloatPredicate::Uno),
        "math.isinf" => Classification(FloatPredicate::Oeq),
        "math.isfinite" => Classification(FloatPredicate::Olt),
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
            Self::Remainder => "fmod",
        }
    }

    /// The format in which it is computed for operands of `format`, if it is defined for those.
    pub(crate) fn working_format(self, format: FloatFormat) -> Option<FloatFormat> {
        match (self, format) {
            (_, FloatFormat::F16 | FloatFormat::BF16 | FloatFormat::F32) => Some(FloatFormat::F32),
            (Self::Remainder, FloatFormat::F64) => Some(FloatFormat::F64),
            _ => None,
        }
    }

    /// Computes it on scalars of a working format.
    pub(crate) fn emit<'a>(self, b: Builder<'a>, operands: &[Value<'a>]) -> Value<'a> {
        let machine = &Emitter::new(b);
        match (self, operands) {
            (Self::Function(function), _) => function.expand(machine, operands[0]),
            (Self::Remainder, &[x, y]) if format_of(x) == Some(FloatFormat::F64) => {
                fmod(Expr::<_, f64>::new(machine, x), Expr::new(machine, y)).value()
            }
            (Self::Remainder, _) => {
                let [x, y] = [0, 1].map(|i| Expr::<_, f32>::new(machine, operands[i]));
                fmod(x, y).value()
            }
        }
    }
}

/// Computes a [`Meaning::Classification`].
pub(crate) fn classify<'a>(b: Builder<'a>, predicate: FloatPredicate, x: Value<'a>) -> Value<'a> {
    b.compare_floats(predicate, b.apply("math.absf", &[x]), b.float(x.ty(), f64::INFINITY))
}
