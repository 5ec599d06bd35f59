//! The kernel table of a library from `oven build`. `oven_launcher.h` declares it for C, and documents
//! each field. A library is never unloaded, so all that its table refers to is static.
//!
//! A structure may gain fields at its end. Such a field must be read only where `size` covers it.

#![allow(missing_docs, reason = "the C header documents them")]

use std::borrow::Cow;
use std::ffi::{CStr, c_char};
use std::slice;

use crate::DType;

pub const VERSION: u32 = 1;

// The kinds of device.
pub const CPU: u32 = 1;
pub const CUDA: u32 = 2;
pub const HIP: u32 = 3;

// The flags.
pub const PARAMETER_POINTER: u32 = 1;
pub const PARAMETER_WRITTEN: u32 = 2;
pub const PARAMETER_MEMREF: u32 = 4;
pub const PARAMETER_SHAPE: u32 = 8;
pub const KERNEL_LAUNCH_SHARED: u32 = 1;
pub const KERNEL_OVER: u32 = 2;

/// A string in a table. Rust cannot make one, so it cannot make a structure that holds one either.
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
    pub size: u32,
    pub r#type: u32,
    pub flags: u32,
    pub bytes: u32,
    pub name: Text,
    pub type_name: Text,
}

impl Parameter {
    pub fn is_bool(&self) -> bool {
        self.r#type == DType::Bool as u32 && !self.is_pointer()
    }

    pub fn is_pointer(&self) -> bool {
        self.flags & PARAMETER_POINTER != 0
    }
}

#[repr(C)]
pub struct Code {
    pub size: u32,
    pub device_kind: u32,
    pub target: Text,
    pub symbol: Text,
    pub image: *const u8,
    pub image_bytes: u64,
    pub static_shared_bytes: u64,
    pub extra_shared_bytes: u64,
}

impl Code {
    pub fn image(&self) -> &[u8] {
        // SAFETY: a table gives each list with its length.
        unsafe { list(self.image, self.image_bytes) }
    }
}

#[repr(C)]
pub struct Kernel {
    pub size: u32,
    pub version: u32,
    pub name: Text,
    pub source_name: Text,
    pub launcher: Text,
    pub flags: u32,
    pub block: [u32; 3],
    pub parameter_count: u32,
    pub code_count: u32,
    pub parameters: *const &'static Parameter,
    pub codes: *const &'static Code,
}

impl Kernel {
    pub fn fixed_block(&self) -> Option<[u32; 3]> {
        (self.block != [0; 3]).then_some(self.block)
    }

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
pub struct Table {
    pub size: u32,
    pub version: u32,
    pub name: Text,
    pub compiler: Text,
    pub kernels: *const &'static Kernel,
    pub kernel_count: u64,
}

impl Table {
    pub fn kernels(&self) -> &[&Kernel] {
        // SAFETY: as for `image`.
        unsafe { list(self.kernels, self.kernel_count) }
    }
}
