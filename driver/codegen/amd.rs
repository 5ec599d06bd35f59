//! The metadata of an AMD module that does not come from MLIR.

use std::{iter, slice};

use llvm_sys::LLVMModuleFlagBehavior::LLVMModuleFlagBehaviorError;
use llvm_sys::core::*;
use llvm_sys::prelude::LLVMModuleRef;
use oven_lowering::target::amd::{CODE_OBJECT_VERSION, PRINTF_FORMAT};

const VERSION_FLAG: &str = "amdhsa_code_object_version";

/// Sets the code object's version, and lists the formats of its prints for HIP.
///
/// # Safety
/// The module must be live.
pub(super) unsafe fn add_metadata(module: LLVMModuleRef) {
    // SAFETY: the module owns its context and its globals, and each string comes with its length.
    unsafe {
        let context = LLVMGetModuleContext(module);
        let version = CODE_OBJECT_VERSION.into();
        let version =
            LLVMValueAsMetadata(LLVMConstInt(LLVMInt32TypeInContext(context), version, 0));
        let (key, length) = (VERSION_FLAG.as_ptr().cast(), VERSION_FLAG.len());
        if LLVMGetModuleFlag(module, key, length).is_null() {
            LLVMAddModuleFlag(module, LLVMModuleFlagBehaviorError, key, length, version);
        }

        let first = LLVMGetFirstGlobal(module);
        let next = |&global: &_| Some(LLVMGetNextGlobal(global)).filter(|next| !next.is_null());
        for global in iter::successors(Some(first).filter(|first| !first.is_null()), next) {
            let mut length = 0;
            let (name, value) =
                (LLVMGetValueName2(global, &mut length), LLVMGetInitializer(global));
            let is_format = slice::from_raw_parts(name.cast::<u8>(), length)
                .starts_with(PRINTF_FORMAT.as_bytes());
            if !is_format
                || LLVMIsAConstantDataArray(value).is_null()
                || LLVMIsConstantString(value) == 0
            {
                continue;
            }
            let text = LLVMGetAsString(value, &mut length);
            let mut text = LLVMMDStringInContext2(context, text, length);
            let entry = LLVMMetadataAsValue(context, LLVMMDNodeInContext2(context, &mut text, 1));
            LLVMAddNamedMetadataOperand(module, c"llvm.printf.fmts".as_ptr(), entry);
        }
    }
}
