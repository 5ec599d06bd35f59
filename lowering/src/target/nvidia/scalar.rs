//! The instructions that the scalar table may use.

use oven_bridge::ir::FloatFormat::{self, BF16, F8E4M3, F16};
use oven_bridge::ir::{Builder, Op, Value};
use oven_dialect::ops::Dot4;
use oven_stock::{Stock, llvm};

use crate::scalar::{Approximations, Fp8Conversions, Hardware, dot4_operands};

const APPROXIMATIONS: Approximations = Approximations {
    exp2: "llvm.nvvm.ex2.approx.ftz",
    log2: "llvm.nvvm.lg2.approx.ftz.f",
    reciprocal: "llvm.nvvm.rcp.approx.ftz.f",
    sqrt: "llvm.nvvm.sqrt.approx.ftz.f",
    rsqrt: "llvm.nvvm.rsqrt.approx.ftz.f",
    sin: "llvm.nvvm.sin.approx.ftz.f",
    cos: "llvm.nvvm.cos.approx.ftz.f",
    angles_are_turns: false,
    has_tanh: true,
};

pub(super) fn hardware(capability: u32) -> Hardware {
    let halves: &[_] = if capability >= 80 { &[F16, BF16] } else { &[F16] };
    Hardware {
        computes: halves,
        converts: halves,
        fp8: (capability >= 89).then_some(&Pairs),
        dot4,
        has_maximum: capability >= 80,
        fuses_roundings: false,
        approximations: Some(&APPROXIMATIONS),
    }
}

/// The PTX version that these instructions need, where a chip has them later than its first.
pub(super) fn needed_ptx(module: Op<'_>) -> u32 {
    let version = |op: Op<'_>| match op.cast().and_then(llvm::CallIntrinsic::intrin) {
        Some(name) if name.contains("e4m3x2") || name.contains("e5m2x2") => 81,
        Some("llvm.tanh") => 70,
        Some(name) if name.starts_with("llvm.nvvm.mma.") => 65,
        _ => 0,
    };
    module.descendants().into_iter().map(version).max().unwrap_or(0)
}

fn dot4<'a>(b: Builder<'a>, op: Dot4<'a>) -> Option<Value<'a>> {
    let [left, right] =
        [op.left_unsigned(), op.right_unsigned()].map(|it| if it { "u" } else { "s" });
    let name = format!("llvm.nvvm.idp4a.{left}.{right}");
    Some(b.intrinsic_value(&name, &dot4_operands(b, op), op.sum().ty()))
}

/// Each instruction converts two lanes.
struct Pairs;

impl Fp8Conversions for Pairs {
    fn widen<'a>(&self, b: Builder<'a>, bits: Value<'a>, format: FloatFormat) -> Value<'a> {
        let (name, context) = (format!("llvm.nvvm.{}x2.to.f16x2.rn", name(format)), b.context());
        in_pairs(b, bits, |pair| {
            let packed = b.cast(llvm::Bitcast, b.vector_of(&pair), context.integer_type(16));
            b.intrinsic_value(&name, &[packed], context.float_type(F16).vector(2))
        })
    }

    fn round<'a>(&self, b: Builder<'a>, singles: Value<'a>, format: FloatFormat) -> Value<'a> {
        let (name, context) = (format!("llvm.nvvm.ff.to.{}x2.rn", name(format)), b.context());
        in_pairs(b, singles, |[low, high]| {
            let packed = b.intrinsic_value(&name, &[high, low], context.integer_type(16));
            b.cast(llvm::Bitcast, packed, context.integer_type(8).vector(2))
        })
    }
}

fn name(format: FloatFormat) -> &'static str {
    if format == F8E4M3 { "e4m3" } else { "e5m2" }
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
