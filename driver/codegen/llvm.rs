//! A module on its way through LLVM.

use std::fmt;
use std::ptr::NonNull;

use cxx::{Exception, UniquePtr};
use llvm_sys::prelude::LLVMModuleRef;
use oven_bridge::{Failed, ir, translate_to_llvm};
use oven_llvm::{Construct, Machine};

use super::backend::{Backend, PORTABLE, is_among};
use super::cpu::{Cpu, triple};
use crate::InstructionSet;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum FileKind {
    Assembly,
    Object,
}

/// An optimised LLVM module for one target, with a context of its own. `Display` gives its IR.
pub struct LlvmModule(pub(super) UniquePtr<oven_llvm::Module>);

impl LlvmModule {
    /// MLIR reports its own failure, and `report` is for LLVM's.
    pub(super) fn optimised(
        source: &ir::Module<'_>,
        backend: &dyn Backend,
        report: impl Fn(String) -> Failed,
    ) -> Result<Self, Failed> {
        let report = |error| report(message(error));
        let mut this = Self(oven_llvm::new_module(&backend.machine()).map_err(report)?);
        let context = NonNull::new(this.0.raw_context().cast()).ok_or(Failed)?;
        // SAFETY: the context is live, and the translation is a new module in it.
        unsafe {
            let contents = translate_to_llvm(source, context)?;
            this.0.pin_mut().adopt(contents.as_ptr().cast()).map_err(report)?;
        }
        backend.add_metadata(&mut this);
        oven_llvm::optimise(this.0, &backend.passes()).map(Self).map_err(report)
    }

    /// Compiles LLVM's text as it stands, to an object for any processor of the architecture.
    pub(crate) fn portable_object(text: &str, architecture: &str) -> Result<Vec<u8>, String> {
        let backend = Cpu(InstructionSet::Portable);
        let machine = Machine { triple: triple(architecture), ..backend.machine() };
        let mut module = oven_llvm::new_module(&machine).map_err(message)?;
        module.pin_mut().parse(text).map_err(message)?;
        oven_llvm::emit(module, &backend.passes(), true).map_err(message)
    }

    /// The module, for `llvm-sys` and libraries built on it. It lives as long as `self`.
    pub fn as_raw(&self) -> LLVMModuleRef {
        self.0.raw().cast()
    }

    /// Its constructs that the target is not known to have.
    pub(super) fn unknowns(&self, backend: &dyn Backend) -> Vec<Construct> {
        let is_unknown = |it: &Construct| !is_among(it, PORTABLE) && !backend.supports(it);
        self.0.constructs().into_iter().filter(is_unknown).collect()
    }

    pub(super) fn emit(self, backend: &dyn Backend, kind: FileKind) -> Result<Vec<u8>, String> {
        match self.unknowns(backend).is_empty() {
            true => oven_llvm::emit(self.0, &backend.passes(), kind == FileKind::Object)
                .map_err(message),
            false => self.emit_in_child(backend, kind),
        }
    }

    pub(super) fn emit_in_child(
        &self,
        backend: &dyn Backend,
        kind: FileKind,
    ) -> Result<Vec<u8>, String> {
        let code = oven_llvm::emit_in_child(&self.0, &backend.passes(), kind == FileKind::Object);
        code.map_err(message).map_err(|reason| {
            // LLVM's words often name nothing that the source has.
            let mut suspects =
                Vec::from_iter(self.unknowns(backend).into_iter().map(|it| it.family));
            suspects.dedup();
            match suspects.iter().any(|name| reason.contains(name)) {
                true => reason,
                false => format!("{reason}\nThe likely cause is {}", suspects.join(" or ")),
            }
        })
    }
}

pub(super) fn message(error: Exception) -> String {
    error.what().trim_start_matches("<unknown>:0:0: ").into()
}

impl fmt::Display for LlvmModule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.print())
    }
}

pub(crate) fn llvm_version() -> [u32; 3] {
    let [mut major, mut minor, mut patch] = [0; 3];
    // SAFETY: the three are writable.
    unsafe { llvm_sys::core::LLVMGetVersion(&mut major, &mut minor, &mut patch) };
    [major, minor, patch]
}
