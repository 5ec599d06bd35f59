//! Code objects for AMD's GPUs.

use oven_bridge::ir;
use oven_dialect::Chip;
use oven_dialect::passes::PRINTF_FORMAT;
use oven_llvm::{Construct, Machine};

use super::backend::{Backend, is_among};
use super::llvm::{FileKind, LlvmModule};
use super::tools::lld;
use crate::Emit;

/// What Oven itself emits, after the starts of the names of the chips that have it.
const SUPPORTED: [(&[&str], &str); 5] = [
    (
        &["gfx90a", "gfx94", "gfx110", "gfx120"],
        "addrspace(4) addrspace(5) syncscope(agent) syncscope(workgroup)
        syncscope(wavefront) asm(~{memory})s_endpgm canonicalize amdgcn.workitem.id.*
        amdgcn.workgroup.id.* amdgcn.implicitarg.ptr amdgcn.dispatch.ptr amdgcn.s.barrier
        amdgcn.wave.barrier amdgcn.s.waitcnt amdgcn.mbcnt.* amdgcn.ds.bpermute amdgcn.readlane
        amdgcn.readfirstlane amdgcn.sdot4 amdgcn.udot4 amdgcn.exp2.f32 amdgcn.log.f32 amdgcn.rcp.f32
        amdgcn.sqrt.f32 amdgcn.rsq.f32 amdgcn.sin.f32 amdgcn.cos.f32",
    ),
    (
        &["gfx90a", "gfx94"],
        "amdgcn.ballot.i64 amdgcn.mfma.f32.16x16x4f32 amdgcn.mfma.f32.16x16x16f16
        amdgcn.mfma.f32.16x16x16bf16.1k",
    ),
    (&["gfx110", "gfx120"], "amdgcn.ballot.i32"),
    (
        &["gfx110"],
        "amdgcn.wmma.f32.16x16x16.f16.v8f32.v16f16 amdgcn.wmma.f32.16x16x16.bf16.v8f32.v16i16",
    ),
    (
        &["gfx120"],
        "amdgcn.wmma.f32.16x16x16.f16.v8f32.v8f16 amdgcn.wmma.f32.16x16x16.bf16.v8f32.v8i16",
    ),
];

pub(super) struct Amd(pub(super) Chip);

impl Backend for Amd {
    fn machine(&self) -> Machine {
        let (triple, cpu) = (self.0.triple().into(), self.0.name().into());
        Machine { triple, cpu, features: self.0.features(), level: 3 }
    }

    fn add_metadata(&self, module: &mut LlvmModule) {
        module.0.pin_mut().add_flag("amdhsa_code_object_version", Chip::CODE_OBJECT_VERSION);
        // HIP looks the formats of prints up here.
        module.0.pin_mut().list_strings(PRINTF_FORMAT, "llvm.printf.fmts");
    }

    fn supports(&self, construct: &Construct) -> bool {
        SUPPORTED.iter().any(|(chips, words)| {
            chips.iter().any(|start| self.0.name().starts_with(start)) && is_among(construct, words)
        })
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
