//! The way out of MLIR, to LLVM IR.

use std::ffi::c_void;
use std::ptr::NonNull;

use crate::Failed;
use crate::ir::Module;

/// Translates a module of the `llvm` dialect into a new `LLVMModuleRef`, which the caller owns.
///
/// # Safety
/// `context` must be a live `LLVMContextRef`.
pub unsafe fn translate_to_llvm(
    module: &Module<'_>,
    context: NonNull<c_void>,
) -> Result<NonNull<c_void>, Failed> {
    module.verify()?;
    let (root, context) = (module.root().0, context.as_ptr().cast());
    // SAFETY: the module is verified, and the caller vouches for the context.
    NonNull::new(unsafe { mlir_sys::mlirTranslateModuleToLLVMIR(root, context) }.cast())
        .ok_or(Failed)
}
