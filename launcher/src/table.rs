//! The table of a library, as the header declares it. A library is never unloaded, so all that the
//! table refers to is static. A field that is added here must be read only where `size` covers it.

use std::borrow::Cow;
use std::ffi::{CStr, c_char};
use std::{ptr, slice};

use crate::status::{Result, Status, is_null, report};

const VERSION: u32 = 1;
const BOOL: u32 = 1;
const POINTER: u32 = 1;

/// A string in a table.
#[repr(transparent)]
pub struct Text(*const c_char);

impl Text {
    pub fn get(&self) -> Cow<'_, str> {
        if self.0.is_null() {
            return "".into();
        }
        // SAFETY: a `Text` exists only in a table, where it ends in a zero.
        unsafe { CStr::from_ptr(self.0) }.to_string_lossy()
    }
}

/// C writes an empty list as null.
///
/// # Safety
/// `items` must be null, or a list in a table with `count` as its length.
unsafe fn list<T>(items: *const T, count: u64) -> &'static [T] {
    // SAFETY: the caller vouches for the list, and a table is static.
    if items.is_null() { &[] } else { unsafe { slice::from_raw_parts(items, count as usize) } }
}

#[repr(C)]
pub struct Parameter {
    size: u32,
    ty: u32,
    flags: u32,
    pub bytes: u32,
    name: Text,
    type_name: Text,
}

impl Parameter {
    pub fn is_bool(&self) -> bool {
        self.ty == BOOL && !self.is_pointer()
    }

    pub fn is_pointer(&self) -> bool {
        self.flags & POINTER != 0
    }
}

#[repr(C)]
pub struct Code {
    size: u32,
    pub device_kind: u32,
    pub target: Text,
    pub symbol: Text,
    image: *const u8,
    image_bytes: u64,
    static_shared_bytes: u64,
    extra_shared_bytes: u64,
}

impl Code {
    pub fn image(&self) -> &[u8] {
        // SAFETY: a table gives each list with its length.
        unsafe { list(self.image, self.image_bytes) }
    }
}

#[repr(C)]
pub struct Kernel {
    size: u32,
    version: u32,
    pub name: Text,
    source_name: Text,
    launcher: Text,
    flags: u32,
    pub block: [u32; 3],
    parameter_count: u32,
    code_count: u32,
    parameters: *const &'static Parameter,
    codes: *const &'static Code,
}

impl Kernel {
    pub fn parameters(&self) -> &[&Parameter] {
        // SAFETY: as for `image`.
        unsafe { list(self.parameters, self.parameter_count.into()) }
    }

    pub fn codes(&self) -> &[&Code] {
        // SAFETY: as for `image`.
        unsafe { list(self.codes, self.code_count.into()) }
    }
}

#[repr(C)]
struct Table {
    size: u32,
    version: u32,
    name: Text,
    compiler: Text,
    kernels: *const &'static Kernel,
    kernel_count: u64,
}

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
        // SAFETY: as for `image`.
        let kernels = unsafe { list(table.kernels, table.kernel_count) };
        let missing = || {
            let (library, name) = (table.name.get(), name.to_string_lossy());
            Status::Argument.because(format!("the library {library} has no kernel '{name}'"))
        };
        let is_named = |kernel: &&&Kernel| kernel.name.get().as_bytes() == name.to_bytes();
        found = ptr::from_ref(*kernels.iter().find(is_named).ok_or_else(missing)?);
        Ok(())
    });
    found
}
