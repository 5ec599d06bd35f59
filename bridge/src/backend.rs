//! The way out of MLIR: LLVM IR, LLVM's fatal errors, and its linker.

use std::ffi::{OsStr, c_void};
use std::os::unix::ffi::OsStrExt;
use std::pin::Pin;
use std::ptr::NonNull;

use crate::Failed;
use crate::ffi::backend as ffi;
use crate::ir::Module;

/// Translates a module of the `llvm` dialect into a new `LLVMModuleRef`, which the caller owns.
///
/// # Safety
/// `context` must be a live `LLVMContextRef`.
pub unsafe fn translate(
    module: &Module<'_>,
    context: NonNull<c_void>,
) -> Result<NonNull<c_void>, Failed> {
    module.verify()?;
    let (root, context) = (module.root().0, context.as_ptr().cast());
    // SAFETY: the module is verified, and the caller vouches for the context.
    NonNull::new(unsafe { mlir_sys::mlirTranslateModuleToLLVMIR(root, context) }.cast())
        .ok_or(Failed)
}

/// Runs passes given in the syntax of `opt --passes`. Returns whether LLVM knows them.
///
/// Those of `cpp/llvm_passes.h` may be among them. A loop pass visits at most `max_loops` loops of a
/// function.
///
/// # Safety
/// `module` must be a verified `LLVMModuleRef` for `machine`, an `LLVMTargetMachineRef`. Nothing else
/// may use them meanwhile.
pub unsafe fn optimise(
    module: *mut c_void,
    machine: *mut c_void,
    passes: &str,
    max_loops: u32,
) -> bool {
    // SAFETY: the caller vouches for both.
    unsafe { ffi::optimise_module(pinned(module), pinned(machine), passes, max_loops) }
}

/// Generates an object or assembly into `code`, without the `skipped` passes, which are named as in
/// `llc -debug-pass=Arguments`. Returns whether the target has such an output.
///
/// # Safety
/// As for [`optimise`]. A skipped pass must be one that only optimises.
pub unsafe fn emit(
    module: *mut c_void,
    machine: *mut c_void,
    as_object: bool,
    skipped: &[&str],
    code: &mut Vec<u8>,
) -> bool {
    // SAFETY: the caller vouches for both.
    unsafe { ffi::emit_module(pinned(module), pinned(machine), as_object, skipped, code) }
}

/// # Safety
/// The C handle must be that of a live `T`, which nothing else uses.
unsafe fn pinned<'a, T>(handle: *mut c_void) -> Pin<&'a mut T> {
    // SAFETY: a handle is its object's address, and C++ objects are never moved from Rust.
    unsafe { Pin::new_unchecked(&mut *handle.cast()) }
}

pub(crate) struct Job<'a>(&'a mut dyn FnMut());

impl Job<'_> {
    pub(crate) fn run(&mut self) {
        (self.0)();
    }
}

/// Runs calls into LLVM, and returns a fatal error of theirs instead of ending the process.
///
/// # Safety
/// A fatal error abandons `calls` by `longjmp`. So it must hold nothing that has a destructor while
/// LLVM runs, must not panic or nest this function, and after an `Err` the LLVM objects that it used
/// must be leaked, not used or freed.
pub unsafe fn catch_fatal_error(mut calls: impl FnMut()) -> Result<(), String> {
    let mut reason = String::new();
    // SAFETY: the caller vouches that the frames may be skipped.
    let finished = unsafe { ffi::run_until_fatal_error(&mut Job(&mut calls), &mut reason) };
    if finished { Ok(()) } else { Err(reason) }
}

/// Runs `ld.lld` in this process. The error holds its messages.
pub fn link_elf(arguments: &[&OsStr]) -> Result<(), String> {
    let arguments: Vec<_> = arguments.iter().map(|argument| argument.as_bytes()).collect();
    let mut messages = String::new();
    if ffi::link_elf(&arguments, &mut messages) { Ok(()) } else { Err(messages) }
}

/// From now on, a crash ends the process with this message and status 1. For programs, not libraries.
pub fn exit_on_crash(message: &'static str) {
    ffi::exit_on_crash(message);
}
