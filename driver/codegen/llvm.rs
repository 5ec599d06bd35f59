//! LLVM's C API, as far as optimising and generating code need it.

use std::cell::RefCell;
use std::ffi::{CStr, CString, c_char, c_void};
use std::ptr::{self, NonNull};
use std::{fmt, mem};

use llvm_sys::LLVMDiagnosticSeverity;
use llvm_sys::analysis::{LLVMVerifierFailureAction, LLVMVerifyModule};
use llvm_sys::core::*;
use llvm_sys::ir_reader::LLVMParseIRInContext2;
use llvm_sys::prelude::*;
use llvm_sys::target::*;
use llvm_sys::target_machine::*;
use oven_bridge::ir::Module;
use oven_bridge::{Failed, backend};

use super::amd;
use super::machine::{Machine, register_targets};
use super::passes::Passes;
use crate::{InstructionSet, Target};

pub(crate) enum Failure {
    /// MLIR has reported it.
    Reported,
    /// What LLVM or a tool said.
    Message(String),
}

impl From<String> for Failure {
    fn from(message: String) -> Self {
        Self::Message(message)
    }
}

#[derive(Clone, Copy)]
pub(crate) enum FileKind {
    Assembly,
    Object,
}

/// An optimised LLVM module for one target, with a context of its own. `Display` gives its IR.
pub struct LlvmModule {
    context: LLVMContextRef,
    module: LLVMModuleRef,
    machine: LLVMTargetMachineRef,
    passes: Passes,
    errors: Box<RefCell<Vec<String>>>,
}

impl LlvmModule {
    pub(crate) fn optimised(source: &Module<'_>, machine: &Machine) -> Result<Self, Failure> {
        let mut this = Self::empty(machine)?;
        let context = NonNull::new(this.context.cast()).ok_or(Failure::Reported)?;
        // SAFETY: the context is live.
        let module = unsafe { backend::translate(source, context) };
        this.module = module.map_err(|Failed| Failure::Reported)?.as_ptr().cast();
        this.adopt_machine();
        if machine.triple.starts_with("amdgcn") {
            // SAFETY: the module is live.
            unsafe { amd::add_metadata(this.module) };
        }
        this.verify()?;
        if !this.passes.widens_to_i64 {
            this.hide_native_i64();
        }

        let (module, raw_machine) = (this.module.cast(), this.machine.cast());
        let (Passes { optimiser: passes, max_loops, .. }, mut is_known) = (this.passes, false);
        let mut this = this.guarded(|| {
            // SAFETY: the module is verified, and the machine is live.
            is_known = unsafe { backend::optimise(module, raw_machine, passes, max_loops) }
        })?;
        this.adopt_machine();
        if is_known {
            Ok(this)
        } else {
            Err(format!("LLVM does not know the passes {passes}").into())
        }
    }

    /// Compiles LLVM's text as it stands, to an object for any processor of this architecture.
    pub(crate) fn portable_object(text: &str) -> Result<Vec<u8>, String> {
        let mut this = Self::empty(&Machine::of(Target::Cpu(InstructionSet::Portable)))?;
        let mut message = ptr::null_mut();
        // SAFETY: the context is live, and the buffer is a copy that the parser only borrows.
        unsafe {
            let (start, name) = (text.as_ptr().cast(), c"table".as_ptr());
            let buffer = LLVMCreateMemoryBufferWithMemoryRangeCopy(start, text.len(), name);
            let failed =
                LLVMParseIRInContext2(this.context, buffer, &mut this.module, &mut message);
            LLVMDisposeMemoryBuffer(buffer);
            if failed != 0 {
                return Err(take_message(message));
            }
        }
        this.adopt_machine();
        this.verify()?;
        this.emit(FileKind::Object).map_err(|failure| match failure {
            Failure::Message(message) => message,
            Failure::Reported => String::new(),
        })
    }

    /// The module, for `llvm-sys` and libraries built on it. It lives as long as `self`.
    pub fn as_raw(&self) -> LLVMModuleRef {
        self.module
    }

    /// A context and a machine, without a module.
    fn empty(machine: &Machine) -> Result<Self, String> {
        register_targets();
        let [triple, cpu, features] = [&machine.triple, &machine.cpu, &machine.features]
            .map(String::as_str)
            .map(|text| CString::new(text).unwrap_or_default());
        let (passes, errors) = (machine.passes, Box::<RefCell<Vec<String>>>::default());
        let (mut target, mut message) = (ptr::null_mut(), ptr::null_mut());
        // SAFETY: the strings outlive the calls. The handler gets the list that it expects, which
        // outlives the context.
        unsafe {
            if LLVMGetTargetFromTriple(triple.as_ptr(), &mut target, &mut message) != 0 {
                return Err(take_message(message));
            }
            let machine = LLVMCreateTargetMachine(
                target,
                triple.as_ptr(),
                cpu.as_ptr(),
                features.as_ptr(),
                passes.level,
                LLVMRelocMode::LLVMRelocPIC,
                LLVMCodeModel::LLVMCodeModelDefault,
            );
            let context = LLVMContextCreate();
            let sink = (&raw const *errors).cast_mut().cast();
            LLVMContextSetDiagnosticHandler(context, Some(collect_error), sink);
            Ok(Self { context, module: ptr::null_mut(), machine, passes, errors })
        }
    }

    fn adopt_machine(&mut self) {
        // SAFETY: the machine and the module are live, and the module copies what it is given.
        unsafe {
            let layout = LLVMCreateTargetDataLayout(self.machine);
            LLVMSetModuleDataLayout(self.module, layout);
            LLVMDisposeTargetData(layout);
            let triple = LLVMGetTargetMachineTriple(self.machine);
            LLVMSetTarget(self.module, triple);
            LLVMDisposeMessage(triple);
        }
    }

    /// Until the next `adopt_machine`. The native widths guide the optimiser, and lay nothing out.
    fn hide_native_i64(&mut self) {
        // SAFETY: the module is live. Its string is copied before it is replaced, by a copy of ours.
        unsafe {
            let layout = CStr::from_ptr(LLVMGetDataLayoutStr(self.module)).to_string_lossy();
            let layout = CString::new(layout.replace("-n16:32:64", "-n16:32")).unwrap_or_default();
            LLVMSetDataLayout(self.module, layout.as_ptr());
        }
    }

    fn verify(&self) -> Result<(), String> {
        let (action, mut message) =
            (LLVMVerifierFailureAction::LLVMReturnStatusAction, ptr::null_mut());
        // SAFETY: the module is live, and the verifier always leaves a message for us to free.
        let (broken, message) =
            unsafe { (LLVMVerifyModule(self.module, action, &mut message), take_message(message)) };
        if broken == 0 { Ok(()) } else { Err(message) }
    }

    pub(crate) fn emit(self, kind: FileKind) -> Result<Vec<u8>, Failure> {
        let (module, machine) = (self.module.cast(), self.machine.cast());
        let (as_object, skipped) = (matches!(kind, FileKind::Object), self.passes.skipped);
        let (mut code, mut is_possible) = (Vec::new(), false);
        // SAFETY: the module and the machine are live, and no skipped pass is needed.
        self.guarded(|| unsafe {
            is_possible = backend::emit(module, machine, as_object, skipped, &mut code);
        })?;
        if is_possible { Ok(code) } else { Err(String::from("LLVM has no such output").into()) }
    }

    /// Runs plain calls into LLVM, and fails on any error that it reports meanwhile.
    fn guarded(self, calls: impl FnMut()) -> Result<Self, String> {
        // SAFETY: this file's closures hold only pointers, and all of `self` is leaked on failure.
        if let Err(reason) = unsafe { backend::catch_fatal_error(calls) } {
            mem::forget(self);
            return Err(reason);
        }
        let first_error = self.errors.take().into_iter().next();
        first_error.map_or(Ok(self), Err)
    }
}

extern "C" fn collect_error(info: LLVMDiagnosticInfoRef, errors: *mut c_void) {
    // SAFETY: `info` is live during the call, and `errors` is the list that `empty` passed.
    unsafe {
        if LLVMGetDiagInfoSeverity(info) == LLVMDiagnosticSeverity::LLVMDSError
            && let Ok(mut errors) = (*errors.cast::<RefCell<Vec<String>>>()).try_borrow_mut()
        {
            let message = take_message(LLVMGetDiagInfoDescription(info));
            errors.push(message.trim_start_matches("<unknown>:0:0: ").into());
        }
    }
}

/// # Safety
/// `message` must be null, or a string from LLVM that the caller owns.
pub(super) unsafe fn take_message(message: *mut c_char) -> String {
    if message.is_null() {
        return String::new();
    }
    // SAFETY: the caller vouches for the string, which is not used after it is freed.
    unsafe {
        let text = CStr::from_ptr(message).to_string_lossy().into_owned();
        LLVMDisposeMessage(message);
        text
    }
}

impl fmt::Display for LlvmModule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // SAFETY: the module is live, and its text is ours.
        f.write_str(&unsafe { take_message(LLVMPrintModuleToString(self.module)) })
    }
}

impl Drop for LlvmModule {
    fn drop(&mut self) {
        // SAFETY: both are ours, and a context frees its modules.
        unsafe {
            LLVMDisposeTargetMachine(self.machine);
            LLVMContextDispose(self.context);
        }
    }
}
