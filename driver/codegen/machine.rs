//! The targets, as LLVM knows them.

use std::env::consts::ARCH;
use std::sync::Once;

use llvm_sys::target::*;
use llvm_sys::target_machine::{LLVMGetHostCPUFeatures, LLVMGetHostCPUName};

use super::llvm::take_message;
use super::passes::Passes;
use crate::{InstructionSet, Target};

pub(crate) struct Machine {
    pub(super) triple: String,
    pub(super) cpu: String,
    pub(super) features: String,
    pub(super) passes: Passes,
}

impl Machine {
    pub(super) fn of(target: Target) -> Self {
        let set = match target {
            Target::Cpu(set) => set,
            Target::Gpu(chip) => {
                return Self {
                    triple: chip.triple().into(),
                    cpu: chip.name().into(),
                    features: match chip {
                        crate::Chip::Nvidia(it) => format!("+ptx{}", it.ptx_version),
                        crate::Chip::Amd(it) => it.features().into(),
                    },
                    passes: if chip.is_nvidia() { Passes::PTX } else { Passes::STOCK },
                };
            }
        };
        let (architecture, cpu, features) = match set {
            // SAFETY: each call returns a string that is ours.
            InstructionSet::Host => unsafe {
                (ARCH, take_message(LLVMGetHostCPUName()), take_message(LLVMGetHostCPUFeatures()))
            },
            InstructionSet::Avx512 => ("x86_64", "x86-64-v4".into(), String::new()),
            InstructionSet::Avx2 => ("x86_64", "x86-64-v3".into(), String::new()),
            InstructionSet::Portable => (ARCH, "generic".into(), String::new()),
        };
        Self {
            triple: format!("{architecture}-unknown-linux-gnu"),
            cpu,
            features,
            passes: Passes::STOCK,
        }
    }
}

pub(crate) fn llvm_version() -> [u32; 3] {
    let [mut major, mut minor, mut patch] = [0; 3];
    // SAFETY: the three are writable.
    unsafe { llvm_sys::core::LLVMGetVersion(&mut major, &mut minor, &mut patch) };
    [major, minor, patch]
}

pub(super) fn register_targets() {
    static REGISTERED: Once = Once::new();
    // SAFETY: these only fill LLVM's registry, and one thread runs them.
    REGISTERED.call_once(|| unsafe {
        LLVMInitializeNVPTXTargetInfo();
        LLVMInitializeNVPTXTarget();
        LLVMInitializeNVPTXTargetMC();
        LLVMInitializeNVPTXAsmPrinter();
        LLVMInitializeAMDGPUTargetInfo();
        LLVMInitializeAMDGPUTarget();
        LLVMInitializeAMDGPUTargetMC();
        LLVMInitializeAMDGPUAsmPrinter();
        LLVMInitializeAMDGPUAsmParser();
        #[cfg(target_arch = "x86_64")]
        {
            LLVMInitializeX86TargetInfo();
            LLVMInitializeX86Target();
            LLVMInitializeX86TargetMC();
            LLVMInitializeX86AsmPrinter();
            LLVMInitializeX86AsmParser();
        }
        #[cfg(target_arch = "aarch64")]
        {
            LLVMInitializeAArch64TargetInfo();
            LLVMInitializeAArch64Target();
            LLVMInitializeAArch64TargetMC();
            LLVMInitializeAArch64AsmPrinter();
            LLVMInitializeAArch64AsmParser();
        }
    });
}
