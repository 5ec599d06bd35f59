//! Reads the tables that a caller passes.

use std::ffi::{CStr, c_char};
use std::ptr;

use oven_abi::table::{Kernel, Table, VERSION};

use crate::status::{Result, Status, is_null, report};

/// A table or a kernel, if it is of a version that we read.
///
/// # Safety
/// `item` must be null, or a `T` of any version, all of which start with their size and version.
pub unsafe fn checked<T>(item: *const T, name: &str) -> Result<&'static T> {
    // SAFETY: the caller vouches for the two words.
    let [size, version] =
        *unsafe { item.cast::<[u32; 2]>().as_ref() }.ok_or_else(|| is_null(name))?;
    if version != VERSION || (size as usize) < size_of::<T>() {
        return Err(Status::Version.because(format!(
            "the {name} has version {version} and size {size}, and this launcher reads {VERSION}"
        )));
    }
    // SAFETY: it has at least our fields.
    Ok(unsafe { &*item })
}

/// # Safety
/// `table` must be null or a library's, and `name` null or a string.
#[unsafe(no_mangle)]
unsafe extern "C" fn oven_find(table: *const Table, name: *const c_char) -> *const Kernel {
    let mut found = ptr::null();
    report(|| {
        if name.is_null() {
            return Err(is_null("name"));
        }
        // SAFETY: the caller vouches for both.
        let (table, name) = unsafe { (checked(table, "table")?, CStr::from_ptr(name)) };
        let missing = || {
            let (library, name) = (table.name.get(), name.to_string_lossy());
            Status::Argument.because(format!("the library {library} has no kernel '{name}'"))
        };
        let is_named = |kernel: &&&Kernel| kernel.name.get().as_bytes() == name.to_bytes();
        found = ptr::from_ref(*table.kernels().iter().find(is_named).ok_or_else(missing)?);
        Ok(())
    });
    found
}
