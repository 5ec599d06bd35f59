//! How the processors differ in what the scalar table may leave to them.

use oven_bridge::ir::FloatFormat::{self, BF16, F8E4M3, F8E5M2, F16};
use oven_bridge::ir::Type;

use crate::{Processor, Simd};

/// The instructions of a processor that give the specified bits, and its approximate ones.
#[derive(Clone, Copy)]
pub(crate) struct Hardware {
    /// The 16-bit formats that it adds, multiplies, fuses and compares in.
    pub(super) computes: &'static [FloatFormat],
    /// The narrow formats that it converts to and from `f32`.
    pub(super) converts: &'static [FloatFormat],
    /// The intrinsic for `oven.dot4`, by whether the left and the right vector are unsigned.
    pub(super) dot4: [[Option<&'static str>; 2]; 2],
    /// Whether the maximum and minimum of `f32` that keep NaN are instructions.
    pub(super) has_maximum: bool,
    pub(super) approximations: Option<&'static Approximations>,
}

/// Intrinsics on one `f32`.
pub(super) struct Approximations {
    pub(super) exp2: &'static str,
    pub(super) log2: &'static str,
    pub(super) reciprocal: &'static str,
    pub(super) sqrt: &'static str,
    pub(super) rsqrt: &'static str,
    pub(super) sin: &'static str,
    pub(super) cos: &'static str,
    /// Whether `sin` and `cos` take turns rather than radians.
    pub(super) angles_are_turns: bool,
    /// Whether `llvm.tanh` is an instruction when it may be approximate.
    pub(super) has_tanh: bool,
}

const NVIDIA: Hardware = Hardware {
    computes: &[F16],
    converts: &[F16],
    dot4: [
        [Some("llvm.nvvm.idp4a.s.s"), Some("llvm.nvvm.idp4a.s.u")],
        [Some("llvm.nvvm.idp4a.u.s"), Some("llvm.nvvm.idp4a.u.u")],
    ],
    has_maximum: false,
    approximations: Some(&Approximations {
        exp2: "llvm.nvvm.ex2.approx.ftz",
        log2: "llvm.nvvm.lg2.approx.ftz.f",
        reciprocal: "llvm.nvvm.rcp.approx.ftz.f",
        sqrt: "llvm.nvvm.sqrt.approx.ftz.f",
        rsqrt: "llvm.nvvm.rsqrt.approx.ftz.f",
        sin: "llvm.nvvm.sin.approx.ftz.f",
        cos: "llvm.nvvm.cos.approx.ftz.f",
        angles_are_turns: false,
        has_tanh: true,
    }),
};

const AMPERE: Hardware =
    Hardware { computes: &[F16, BF16], converts: &[F16, BF16], has_maximum: true, ..NVIDIA };

/// gfx942's own 8-bit floats are other formats, and gfx1201's conversions do not saturate.
const AMD: Hardware = Hardware {
    computes: &[F16],
    converts: &[F16],
    dot4: [[Some("llvm.amdgcn.sdot4"), None], [None, Some("llvm.amdgcn.udot4")]],
    has_maximum: false,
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

impl Hardware {
    /// What every processor has.
    pub(crate) const BASIC: Self = Self {
        computes: &[],
        converts: &[],
        dot4: [[None; 2]; 2],
        has_maximum: false,
        approximations: None,
    };

    /// Whether it has arithmetic on the scalar type.
    pub(crate) fn computes_in(self, ty: Type<'_>) -> bool {
        ty.float_format()
            .is_none_or(|format| format.bits() >= 32 || self.computes.contains(&format))
    }

    pub(crate) fn of(processor: Processor) -> Self {
        match processor {
            Processor::Gpu(chip) => match chip.capability() {
                Some(89..) => Self { converts: &[F16, BF16, F8E4M3, F8E5M2], ..AMPERE },
                Some(80..) => AMPERE,
                Some(_) => NVIDIA,
                None => AMD,
            },
            Processor::AnyGpu => Self { computes: &[F16], converts: &[F16], ..Self::BASIC },
            // AVX-512's conversion to `bf16` flushes subnormals.
            Processor::Cpu(Simd::Avx512 | Simd::Avx2) => Self { converts: &[F16], ..Self::BASIC },
            Processor::Cpu(Simd::Portable) => Self::BASIC,
        }
    }
}
