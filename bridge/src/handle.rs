//! What the handles to MLIR objects have in common.
//!
//! A handle is a copyable pointer whose lifetime borrows the object's owner: a `Context` or an
//! `Ir`. Nothing is freed while an owner is borrowed (see `Ir::erase`), so every handle is live.

use std::ffi::c_void;
use std::slice;

use mlir_sys::{MlirStringCallback, MlirStringRef};

/// Calls a function of MLIR's C API whose only precondition is that its handles are live.
macro_rules! live {
    ($function:ident($($argument:expr),* $(,)?)) => {
        // SAFETY: handles are live, as this module explains, and the function asks nothing more.
        unsafe { mlir_sys::$function($($argument),*) }
    };
}

/// Declares a handle that has the layout of a struct of the C API, and crosses cxx as that struct.
macro_rules! handle {
    ($(#[$doc:meta])* $name:ident, $raw:ident, $cxx_name:tt) => {
        $(#[$doc])*
        #[derive(Clone, Copy)]
        #[repr(transparent)]
        pub struct $name<'a>(pub(crate) mlir_sys::$raw, std::marker::PhantomData<&'a ()>);

        #[allow(dead_code, reason = "not every kind of handle can be absent")]
        impl<'a> $name<'a> {
            pub(crate) fn new(raw: mlir_sys::$raw) -> Self {
                Self(raw, std::marker::PhantomData)
            }

            pub(crate) fn null() -> Self {
                Self::new(mlir_sys::$raw { ptr: std::ptr::null_mut() })
            }

            pub(crate) fn non_null(self) -> Option<Self> {
                (!self.0.ptr.is_null()).then_some(self)
            }

            /// A slice as the count and the pointer that the C API takes.
            pub(crate) fn list(handles: &[Self]) -> (isize, *const mlir_sys::$raw) {
                (handles.len() as isize, handles.as_ptr().cast())
            }
        }

        impl PartialEq for $name<'_> {
            fn eq(&self, other: &Self) -> bool {
                self.0.ptr == other.0.ptr
            }
        }

        impl Eq for $name<'_> {}

        impl std::hash::Hash for $name<'_> {
            fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
                self.0.ptr.hash(state);
            }
        }

        // SAFETY: the type is a transparent wrapper of the trivial C struct of that name.
        unsafe impl cxx::ExternType for $name<'_> {
            type Id = cxx::type_id!($cxx_name);
            type Kind = cxx::kind::Trivial;
        }
    };
}

/// Implements `Display` and `Debug` with one of the C API's print functions.
macro_rules! printed_by {
    ($name:ident, $print:ident) => {
        impl std::fmt::Display for $name<'_> {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.write_str(&$crate::handle::collect_text(|sink, data| {
                    live!($print(self.0, sink, data))
                }))
            }
        }

        impl std::fmt::Debug for $name<'_> {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                std::fmt::Display::fmt(self, f)
            }
        }
    };
}

pub(crate) fn string_ref(text: &(impl AsRef<[u8]> + ?Sized)) -> MlirStringRef {
    MlirStringRef { data: text.as_ref().as_ptr().cast(), length: text.as_ref().len() }
}

/// # Safety
/// The bytes must stay alive for `'a`.
pub(crate) unsafe fn bytes<'a>(text: MlirStringRef) -> &'a [u8] {
    if text.length == 0 {
        return &[];
    }
    // SAFETY: a non-empty MlirStringRef points at `length` bytes; the caller vouches for `'a`.
    unsafe { slice::from_raw_parts(text.data.cast(), text.length) }
}

/// Runs a C function that writes through a callback, and returns what it wrote.
pub(crate) fn collect_text(write: impl FnOnce(MlirStringCallback, *mut c_void)) -> String {
    unsafe extern "C" fn append(text: MlirStringRef, buffer: *mut c_void) {
        // SAFETY: `buffer` is the vector below, and `text` is alive during the callback.
        unsafe { (*buffer.cast::<Vec<u8>>()).extend_from_slice(bytes(text)) }
    }
    let mut buffer = Vec::<u8>::new();
    write(Some(append), (&raw mut buffer).cast());
    String::from_utf8_lossy(&buffer).into_owned()
}
