//! The floats of 16 and 8 bits. Every conversion rounds once.

use oven_bridge::ir::{Builder, FloatFormat, Op, Type, Value};
use oven_dialect::ops;
use oven_math::{Expr, Fp8};
use oven_stock::{Stock, arith, math};

use super::emitter::Emitter;
use super::{Hardware, Meaning, format_of};

/// What [`Hardware::computes`] stands for.
const COMPUTED: [&str; 12] = [
    arith::AddF,
    arith::SubF,
    arith::MulF,
    arith::NegF,
    arith::CmpF,
    arith::MinimumF,
    arith::MaximumF,
    arith::MinNumF,
    arith::MaxNumF,
    math::Fma,
    math::AbsF,
    math::CopySign,
];

/// The row for an op that takes or gives a narrow float, unless the hardware does it as it stands.
pub(super) fn meaning(op: Op<'_>, hardware: Hardware) -> Option<Meaning> {
    let is_computation = matches!(op.dialect(), "arith" | "math" | "oven");
    if !is_computation || op.operand_count() == 0 || op.result_count() != 1 {
        return None;
    }
    let [from, to] = [op.operand(0), op.result(0)].map(format_of);
    let is_native = |narrow: FloatFormat, wide| {
        hardware.converts.contains(&narrow) && wide == Some(FloatFormat::F32)
    };
    let conversion = Meaning::Inline(|b, hardware, op| {
        let (x, ty) = (op.operand(0), op.result(0).ty());
        match op.name() {
            arith::SIToFP | arith::UIToFP => round(b, hardware, from_integer(b, op), ty),
            _ => round(b, hardware, widen(b, hardware, x), ty),
        }
    });
    match (op.name(), from.map(FloatFormat::bits), to.map(FloatFormat::bits)) {
        (arith::ExtF, Some(..32), _) => (!is_native(from?, to)).then_some(conversion),
        (arith::TruncF, _, Some(16)) => {
            (!is_native(to?, from) && op.attribute("roundingmode").is_none()).then_some(conversion)
        }
        (ops::Saturate, ..) => Some(conversion),
        (arith::SIToFP | arith::UIToFP, _, Some(16)) => op
            .operand(0)
            .ty()
            .scalar()
            .integer_bits()
            .filter(|&bits| bits <= 64)
            .map(|_| conversion),
        (name, Some(16), _) if COMPUTED.contains(&name) && hardware.computes.contains(&from?) => {
            None
        }
        (math::Fma, Some(16), _) => Some(Meaning::Inline(fused)),
        (arith::Bitcast | arith::TruncF | ops::Store | ops::Shuffle, ..) => None,
        (ops::Reduce | ops::ReduceBy | ops::Scan | math::IsNormal, ..) => None,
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

fn fp8(format: FloatFormat) -> Fp8 {
    if format == FloatFormat::F8E4M3 { Fp8::E4M3 } else { Fp8::E5M2 }
}

/// A narrow float as an `f32`. Anything else stays as it is.
pub(crate) fn widen<'a>(b: Builder<'a>, hardware: Hardware, x: Value<'a>) -> Value<'a> {
    let Some(format) = format_of(x).filter(|format| format.bits() < 32) else { return x };
    let single = floats(x, FloatFormat::F32);
    if hardware.converts.contains(&format) {
        return b.cast(arith::ExtF, x, single);
    }
    let bits = b.cast(arith::Bitcast, x, integers(x, format.bits()));
    if let Some(instructions) = hardware.fp8.filter(|_| format.bits() == 8) {
        return b.cast(arith::ExtF, instructions.widen(b, bits, format), single);
    }
    let machine = &Emitter::new(b, x);
    let bits = Expr::new(machine, b.cast(arith::ExtUI, bits, integers(x, 32)));
    let wide = match format {
        FloatFormat::BF16 => oven_math::f32_from_bf16(bits),
        FloatFormat::F16 => oven_math::f32_from_f16(bits),
        _ => oven_math::f32_from_fp8(bits, fp8(format)),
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
        return b.cast(arith::ExtF, x, to);
    };
    let machine = &Emitter::new(b, x);
    if format_of(x) == Some(FloatFormat::F64) {
        x = oven_math::odd_f32_from_f64(Expr::new(machine, x)).value();
    }
    let single = Expr::new(machine, x);
    let bits = match (format, hardware.fp8) {
        _ if hardware.converts.contains(&format) => return b.cast(arith::TruncF, x, to),
        (FloatFormat::F16, _) => oven_math::f16_from_f32(single).value(),
        (FloatFormat::BF16, _) => oven_math::bf16_from_f32(single).value(),
        (_, None) => oven_math::fp8_from_f32(single, fp8(format)).value(),
        (_, Some(instructions)) => instructions.round(b, x, format),
    };
    b.cast(arith::Bitcast, b.cast(arith::TruncI, bits, integers(x, format.bits())), to)
}

/// The op's integer operand as an `f32` that rounds to the 16-bit result as the integer would.
fn from_integer<'a>(b: Builder<'a>, op: Op<'a>) -> Value<'a> {
    let (x, is_signed) = (op.operand(0), op.is::<arith::SIToFP>());
    let bits = x.ty().scalar().integer_bits().unwrap_or_default();
    // An integer that `f32` cannot hold is far beyond `f16`.
    if bits <= 24 || format_of(op.result(0)) == Some(FloatFormat::F16) {
        return b.cast(op.name(), x, floats(x, FloatFormat::F32));
    }
    let extension = if is_signed { arith::ExtSI } else { arith::ExtUI };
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
        Expr::<_, f64>::new(machine, b.cast(arith::ExtF, single, floats(single, FloatFormat::F64)))
    });
    round(b, hardware, oven_math::odd_sum(x * y, z).value(), op.result(0).ty())
}

/// A sum of `f64` that rounds to a narrower float as the exact one would.
pub(crate) fn odd_sum<'a>(b: Builder<'a>, x: Value<'a>, y: Value<'a>) -> Value<'a> {
    let machine = &Emitter::new(b, x);
    oven_math::odd_sum(Expr::new(machine, x), Expr::new(machine, y)).value()
}
