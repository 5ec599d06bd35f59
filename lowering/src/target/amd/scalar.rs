//! The instructions that the scalar table may use.

use oven_bridge::ir::FloatFormat::F16;
use oven_bridge::ir::{Builder, Value};
use oven_dialect::ops::Dot4;
use oven_stock::Stock;

use crate::scalar::{Approximations, Hardware, dot4_operands};

pub(super) const HARDWARE: Hardware = Hardware {
    computes: &[F16],
    converts: &[F16],
    // gfx942's own 8-bit floats are other formats, and gfx1201's conversions do not saturate.
    fp8: None,
    dot4,
    has_maximum: false,
    // Turning off the feature for mixed-precision fma breaks RDNA, whose generation implies it.
    fuses_roundings: true,
    approximations: Some(&Approximations {
        exp2: "llvm.amdgcn.exp2",
        log2: "llvm.amdgcn.log",
        reciprocal: "llvm.amdgcn.rcp",
        sqrt: "llvm.amdgcn.sqrt",
        rsqrt: "llvm.amdgcn.rsq",
        sin: "llvm.amdgcn.sin",
        cos: "llvm.amdgcn.cos",
        angles_are_turns: true,
        has_tanh: false,
    }),
};

fn dot4<'a>(b: Builder<'a>, op: Dot4<'a>) -> Option<Value<'a>> {
    let name = match (op.left_unsigned(), op.right_unsigned()) {
        (false, false) => "llvm.amdgcn.sdot4",
        (true, true) => "llvm.amdgcn.udot4",
        _ => return None,
    };
    let ([x, y, addend], saturates) = (dot4_operands(b, op), b.zero(b.context().integer_type(1)));
    Some(b.intrinsic_value(name, &[x, y, addend, saturates], addend.ty()))
}
