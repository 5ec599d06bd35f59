//! Shared libraries for the CPU.

use std::ffi::{CStr, c_char};

use llvm_sys::core::LLVMDisposeMessage;
use llvm_sys::target_machine::{LLVMGetHostCPUFeatures, LLVMGetHostCPUName};
use oven_bridge::ir;
use oven_llvm::{Construct, Machine, Passes};

use super::backend::{Backend, is_among};
use super::llvm::{FileKind, LlvmModule};
use super::tools::lld;
use crate::{Emit, InstructionSet};

const SUPPORTED: &str = "addrspace(* relocation(0) prefetch masked.load masked.store masked.gather
    masked.scatter smul.fix.sat";

/// The passes of `O3` that change kernels, with three rounds of `instcombine` in place of eight. A
/// program's host code may also recurse, and so needs `tailcallelim`.
/// `driver/llvm/cpp/pipeline.cpp` defines `unroll-fully`.
const PASSES: Passes = Passes {
    optimiser: "function(lower-expect,simplifycfg,sroa,early-cse),\
        cgscc(inline,\
          function(sroa,early-cse<memssa>,instcombine<no-verify-fixpoint>,\
            jump-threading,correlated-propagation,tailcallelim,simplifycfg,reassociate,\
            loop-mssa(loop-simplifycfg,licm<no-allowspeculation>,\
              loop-rotate,licm,simple-loop-unswitch<nontrivial>),\
            simplifycfg,loop(loop-idiom,indvars,loop-deletion),unroll-fully<3>,\
            sroa,vector-combine,gvn,instcombine<no-verify-fixpoint>,adce,dse,simplifycfg),\
          function-attrs),\
        deadargelim,globaldce,\
        function(loop-vectorize,loop-unroll<O3>,sroa,instcombine<no-verify-fixpoint>,\
          loop-mssa(licm),loop-sink,div-rem-pairs,simplifycfg)",
    max_loops: u32::MAX,
    widens_to_i64: true,
    // A processor that runs out of order gains nothing from a second schedule.
    skipped: "post-RA-sched",
};

pub(super) struct Cpu(pub(super) InstructionSet);

pub(super) fn triple(architecture: &str) -> String {
    format!("{architecture}-unknown-linux-gnu")
}

impl Backend for Cpu {
    fn machine(&self) -> Machine {
        // SAFETY: both functions return a string that is ours to free.
        let ask = |query: unsafe extern "C" fn() -> *mut c_char| unsafe {
            let answer = query();
            let text = CStr::from_ptr(answer).to_string_lossy().into_owned();
            LLVMDisposeMessage(answer);
            text
        };
        let (cpu, features) = match self.0 {
            // Only `cpu-neon` has been tried on AArch64, and SVE has not.
            InstructionSet::Host if InstructionSet::Neon.is_available() => {
                return Self(InstructionSet::Neon).machine();
            }
            InstructionSet::Host => (ask(LLVMGetHostCPUName), ask(LLVMGetHostCPUFeatures)),
            InstructionSet::Avx512 => ("x86-64-v4".into(), String::new()),
            InstructionSet::Avx2 => ("x86-64-v3".into(), String::new()),
            InstructionSet::Neon => ("generic".into(), "+neon,+lse".into()),
            InstructionSet::Portable => ("generic".into(), String::new()),
        };
        Machine { triple: triple(self.0.architecture()), cpu, features, level: 3 }
    }

    fn passes(&self) -> Passes {
        PASSES
    }

    fn supports(&self, construct: &Construct) -> bool {
        is_among(construct, SUPPORTED)
    }

    fn generate(&self, module: LlvmModule, _: &ir::Module<'_>, _: Emit) -> Result<Vec<u8>, String> {
        // The loader finds the symbols that are undefined.
        lld(&["-shared", "-Bsymbolic", "--no-demangle"], &[&module.emit(self, FileKind::Object)?])
    }
}
