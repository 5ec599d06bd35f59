//! The floats of 16 and 8 bits. Every conversion rounds once.

use oven_bridge::ir::{Builder, FloatFormat, Op, Type, Value};
use oven_math::{Expr, Fp8};

use super::emitter::Emitter;
use super::{Hardware, Meaning, format_of};
use crate::stock::Stock;

/// What [`Hardware::computes`] stands for.
const COMPUTED: [&str; 12] = [
    "arith.addf",
    "arith.subf",
    "arith.mulf",
    "arith.negf",
    "arith.cmpf",
    "arith.minimumf",
    "arith.maximumf",
    "arith.minnumf",
    "arith.maxnumf",
    "math.fma",
    "math.absf",
    "math.copysign",
];

/// The row for an op that takes or gives a narrow float, unless the hardware does it as it stands.
pub(super) fn meaning(op: Op<'_>, hardware: Hardware) -> Option<Meaning> {
    let is_computation = matches!(op.dialect(), "arith" | "math" | "oven");
    if !is_computation || op.operand_count() == 0 || op.result_count() != 1 {
        return None;
    }
    let [from, to] = [op.operand(0), op.result(0)].map(format_of);
    let is_native = |narrow: FloatFormat, wide| {
        hardware.converts.contains(&narrow) && narrow.bits() == 16 && wide == Some(FloatFormat::F32)
    };
    let conversion = Meaning::Inline(|b, hardware, op| {
        let (x, ty) = (op.operand(0), op.result(0).ty());
        match op.name() {
            "arith.sitofp" | "arith.uitofp" => round(b, hardware, from_integer(b, op), ty),
            _ => round(b, hardware, widen(b, hardware, x), ty),
        }
    });
    match (op.name(), from.map(FloatFormat::bits), to.map(FloatFormat::bits)) {
        ("arith.extf", Some(..32), _) => (!is_native(from?, to)).then_some(conversion),
        ("arith.truncf", _, Some(16)) => {
            (!is_native(to?, from) && op.attribute("roundingmode").is_none()).then_some(conversion)
        }
        ("oven.saturate", ..) => Some(conversion),
        ("arith.sitofp" | "arith.uitofp", _, Some(16)) => op
            .operand(0)
            .ty()
            .scalar()
            .integer_bits()
            .filter(|&bits| bits <= 64)
            .map(|_| conversion),
        (name, Some(16), _) if COMPUTED.contains(&name) && hardware.computes.contains(&from?) => {
            None
        }
        ("math.fma", Some(16), _) => Some(Meaning::Inline(fused)),
        ("arith.bitcast" | "arith.truncf" | "oven.store" | "oven.shuffle", ..) => None,
        ("oven.reduce" | "oven.scan", ..) => None,
        (_, Some(16), _) => Some(Meaning::Widened),
        _ => None,
    }
}

fn floats<'a>(like: Value<'a>, format: FloatFormat) -> Type<'a> {
    like.ty().with_scalar(like.ty().context().float_type(format))
}

fn integers<'a>(like: Value<'a>, bits: u32) -> Type<'a> {
    like.ty().with_scalar(like.ty().context().integer_type(bits))
}

fn fp8(format: FloatFormat) -> (Fp8, &'static str) {
    if format == FloatFormat::F8E4M3 { (Fp8::E4M3, "e4m3") } else { (Fp8::E5M2, "e5m2") }
}

/// A narrow float as an `f32`. Anything else stays as it is.
pub(crate) fn widen<'a>(b: Builder<'a>, hardware: Hardware, x: Value<'a>) -> Value<'a> {
    let Some(format) = format_of(x).filter(|format| format.bits() < 32) else { return x };
    let (is_native, single) = (hardware.converts.contains(&format), floats(x, FloatFormat::F32));
    if is_native && format.bits() == 16 {
        return b.cast("arith.extf", x, single);
    }
    let bits = b.cast("arith.bitcast", x, integers(x, format.bits()));
    if is_native {
        let name = format!("llvm.nvvm.{}x2.to.f16x2.rn", fp8(format).1);
        let halves = in_pairs(b, bits, |pair| {
            let packed = b.cast("llvm.bitcast", b.vector_of(&pair), b.context().integer_type(16));
            let halves = b.context().float_type(FloatFormat::F16).vector(2);
            b.intrinsic(&name, &[packed], Some(halves)).result(0)
        });
        return b.cast("arith.extf", halves, single);
    }
    let machine = &Emitter::new(b, x);
    let bits = Expr::new(machine, b.cast("arith.extui", bits, integers(x, 32)));
    let wide = match format {
        FloatFormat::BF16 => oven_math::f32_from_bf16(bits),
        FloatFormat::F16 => oven_math::f32_from_f16(bits),
        _ => oven_math::f32_from_fp8(bits, fp8(format).0),
    };
    wide.value()
}

/// An `f32` or an `f64` as a float of another type. The 8-bit floats saturate.
pub(crate) fn round<'a>(
    b: Builder<'a>,
    hardware: Hardware,
    mut x: Value<'a>,
    to: Type<'a>,
) -> Value<'a> {
    let Some(format) = to.scalar().float_format().filter(|format| format.bits() < 32) else {
        return b.cast("arith.extf", x, to);
    };
    let machine = &Emitter::new(b, x);
    if format_of(x) == Some(FloatFormat::F64) {
        x = oven_math::odd_f32_from_f64(Expr::new(machine, x)).value();
    }
    let single = Expr::new(machine, x);
    let bits = match (format, hardware.converts.contains(&format)) {
        (FloatFormat::F16 | FloatFormat::BF16, true) => return b.cast("arith.truncf", x, to),
        (FloatFormat::F16, false) => oven_math::f16_from_f32(single).value(),
        (FloatFormat::BF16, false) => oven_math::bf16_from_f32(single).value(),
        (_, false) => oven_math::fp8_from_f32(single, fp8(format).0).value(),
        (_, true) => in_pairs(b, x, |[low, high]| {
            let (name, context) = (format!("llvm.nvvm.ff.to.{}x2.rn", fp8(format).1), b.context());
            let packed = b.intrinsic(&name, &[high, low], Some(context.integer_type(16)));
            b.cast("llvm.bitcast", packed.result(0), context.integer_type(8).vector(2))
        }),
    };
    b.cast("arith.bitcast", b.cast("arith.trunci", bits, integers(x, format.bits())), to)
}

/// Applies an instruction that takes two lanes and gives a vector of two.
fn in_pairs<'a>(
    b: Builder<'a>,
    x: Value<'a>,
    instruction: impl Fn([Value<'a>; 2]) -> Value<'a>,
) -> Value<'a> {
    let mut results = Vec::new();
    for pair in b.lanes_of(x).chunks(2) {
        let both = instruction([pair[0], pair[pair.len() - 1]]);
        results.extend((0..pair.len()).map(|lane| b.extract_lane(both, lane)));
    }
    b.shaped_like(x, &results)
}

/// The op's integer operand as an `f32` that rounds to the 16-bit result as the integer would.
fn from_integer<'a>(b: Builder<'a>, op: Op<'a>) -> Value<'a> {
    let (x, is_signed) = (op.operand(0), op.name() == "arith.sitofp");
    let bits = x.ty().scalar().integer_bits().unwrap_or_default();
    // An integer that `f32` cannot hold is far beyond `f16`.
    if bits <= 24 || format_of(op.result(0)) == Some(FloatFormat::F16) {
        return b.cast(op.name(), x, floats(x, FloatFormat::F32));
    }
    let extension = if is_signed { "arith.extsi" } else { "arith.extui" };
    let x = b.cast(extension, x, integers(x, bits.next_power_of_two()));
    let machine = &Emitter::new(b, x);
    let odd = match (is_signed, bits <= 32) {
        (true, true) => oven_math::odd_f32_from_signed(Expr::<_, i32>::new(machine, x)),
        (true, false) => oven_math::odd_f32_from_signed(Expr::<_, i64>::new(machine, x)),
        (false, true) => oven_math::odd_f32_from_unsigned(Expr::<_, i32>::new(machine, x)),
        (false, false) => oven_math::odd_f32_from_unsigned(Expr::<_, i64>::new(machine, x)),
    };
    odd.value()
}

/// The product of 16-bit floats is exact in `f64`.
fn fused<'a>(b: Builder<'a>, hardware: Hardware, op: Op<'a>) -> Value<'a> {
    let machine = &Emitter::new(b, op.result(0));
    let [x, y, z] = [0, 1, 2].map(|i| {
        let single = widen(b, hardware, op.operand(i));
        Expr::<_, f64>::new(machine, b.cast("arith.extf", single, floats(single, FloatFormat::F64)))
    });
    round(b, hardware, oven_math::odd_sum(x * y, z).value(), op.result(0).ty())
}
