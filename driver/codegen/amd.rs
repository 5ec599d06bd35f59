//! Code objects for AMD's GPUs.

use oven_bridge::ir;
use oven_llvm::{Construct, Machine};
use oven_lowering::target::amd::{CODE_OBJECT_VERSION, Chip, MatrixCores, PRINTF_FORMAT, TRIPLE};

use super::backend::{Backend, is_among};
use super::llvm::{FileKind, LlvmModule};
use super::tools::lld;
use crate::Emit;

/// What Oven itself emits for every chip.
const SUPPORTED: &str = "addrspace(4) addrspace(5) syncscope(agent) syncscope(workgroup)
    syncscope(wavefront) asm(~{memory})s_endpgm canonicalize amdgcn.workitem.id.*
    amdgcn.workgroup.id.* amdgcn.implicitarg.ptr amdgcn.dispatch.ptr amdgcn.s.barrier
    amdgcn.wave.barrier amdgcn.s.waitcnt amdgcn.mbcnt.* amdgcn.ds.bpermute amdgcn.readlane
    amdgcn.readfirstlane amdgcn.sdot4 amdgcn.udot4 amdgcn.exp2.f32 amdgcn.log.f32 amdgcn.rcp.f32
    amdgcn.sqrt.f32 amdgcn.rsq.f32 amdgcn.sin.f32 amdgcn.cos.f32";

pub(super) struct Amd(pub(super) &'static Chip);

impl Backend for Amd {
    fn machine(&self) -> Machine {
        let (cpu, features) = (self.0.name.into(), self.0.features().into());
        Machine { triple: TRIPLE.into(), cpu, features, level: 3 }
    }

    fn add_metadata(&self, module: &mut LlvmModule) {
        module.0.pin_mut().add_flag("amdhsa_code_object_version", CODE_OBJECT_VERSION);
        // HIP looks the formats of prints up here.
        module.0.pin_mut().list_strings(PRINTF_FORMAT, "llvm.printf.fmts");
    }

    fn supports(&self, construct: &Construct) -> bool {
        let products = match self.0.matrix {
            MatrixCores::Mfma { .. } => {
                "amdgcn.mfma.f32.16x16x4f32 amdgcn.mfma.f32.16x16x16f16 amdgcn.mfma.f32.16x16x16bf16.1k"
            }
            MatrixCores::Wmma11 => {
                "amdgcn.wmma.f32.16x16x16.f16.v8f32.v16f16 amdgcn.wmma.f32.16x16x16.bf16.v8f32.v16i16"
            }
            MatrixCores::Wmma12 => {
                "amdgcn.wmma.f32.16x16x16.f16.v8f32.v8f16 amdgcn.wmma.f32.16x16x16.bf16.v8f32.v8i16"
            }
        };
        let ballot = format!("amdgcn.ballot.i{}", self.0.wave_lanes);
        [SUPPORTED, products, &ballot].into_iter().any(|words| is_among(construct, words))
    }

    fn generate(
        &self,
        code: LlvmModule,
        _: &ir::Module<'_>,
        emit: Emit,
    ) -> Result<Vec<u8>, String> {
        if emit == Emit::Amdgcn {
            return code.emit(self, FileKind::Assembly);
        }
        lld(&["-shared", "--no-undefined", "--no-demangle"], &[&code.emit(self, FileKind::Object)?])
    }
}
