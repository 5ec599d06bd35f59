//! MLIR's own tools, with an extension.

use std::ffi::{CStr, CString, OsString, c_char, c_int};
use std::io::{self, Write};
use std::os::unix::ffi::OsStringExt;
use std::{ptr, slice};

use crate::Extension;
use crate::extent::{self, Excess};
use crate::ffi::contain_panic;
use crate::ir::{Op, Registry};

/// Runs `mlir-opt`, with all of MLIR and the extension, on a command line whose first word is its name.
// Inlined so that only the program that calls it refers to all of MLIR.
#[inline]
pub fn opt_main(
    overview: &CStr,
    extension: &Extension,
    arguments: impl IntoIterator<Item = OsString>,
) -> u8 {
    unsafe extern "C" {
        fn bridge_opt_main(
            count: c_int,
            arguments: *mut *mut c_char,
            overview: *const c_char,
            registry: Registry<'_>,
            limits: Limits,
        ) -> c_int;
    }

    extension.register_passes();
    let limits = Limits { accepts_text, accepts_module };
    run_tool(extension, arguments, |count, arguments, registry| {
        // SAFETY: `run_tool` gives the arguments as `main` would receive them.
        unsafe { bridge_opt_main(count, arguments, overview.as_ptr(), registry, limits) }
    })
}

/// Likewise runs `mlir-lsp-server`, which serves an editor on standard input and output.
#[inline]
pub fn lsp_main(extension: &Extension, arguments: impl IntoIterator<Item = OsString>) -> u8 {
    unsafe extern "C" {
        fn bridge_lsp_main(
            count: c_int,
            arguments: *mut *mut c_char,
            registry: Registry<'_>,
        ) -> c_int;
    }

    run_tool(extension, arguments, |count, arguments, registry| {
        // SAFETY: `run_tool` gives the arguments as `main` would receive them.
        unsafe { bridge_lsp_main(count, arguments, registry) }
    })
}

/// Calls `main` with `argc`, `argv` and the extension's dialects.
fn run_tool(
    extension: &Extension,
    arguments: impl IntoIterator<Item = OsString>,
    main: impl FnOnce(c_int, *mut *mut c_char, Registry<'_>) -> c_int,
) -> u8 {
    // MLIR keeps pointers to the arguments until the process ends.
    let mut arguments: Vec<_> = arguments
        .into_iter()
        .filter_map(|argument| CString::new(argument.into_vec()).ok())
        .map(CString::into_raw)
        .collect();
    let count = arguments.len() as c_int;
    arguments.push(ptr::null_mut());

    Registry::with_new(|registry| {
        extension.register_dialects(registry);
        main(count, arguments.leak().as_mut_ptr(), registry) as u8
    })
}

/// Whether the input of `opt_main` is within the limits. If not, each says why.
#[repr(C)]
struct Limits {
    accepts_text: unsafe extern "C" fn(*const c_char, *const u8, usize) -> bool,
    accepts_module: unsafe extern "C" fn(*const c_char, Op<'_>) -> bool,
}

/// # Safety
/// `name` must be a C string, and `text` must be `length` bytes.
unsafe extern "C" fn accepts_text(name: *const c_char, text: *const u8, length: usize) -> bool {
    // SAFETY: the caller vouches for both.
    let (name, text) = unsafe { (CStr::from_ptr(name), slice::from_raw_parts(text, length)) };
    let tell = |Excess { message, line, column }| {
        writeln!(io::stderr(), "{}:{line}:{column}: error: {message}", name.to_string_lossy())
    };
    extent::check_text(text).map_err(tell).is_ok()
}

/// # Safety
/// `name` must be a C string.
unsafe extern "C" fn accepts_module(name: *const c_char, root: Op<'_>) -> bool {
    // SAFETY: the caller vouches for it.
    let name = unsafe { CStr::from_ptr(name) }.to_string_lossy();
    contain_panic(|| extent::check_module(root, &name).is_ok()).unwrap_or(false)
}
