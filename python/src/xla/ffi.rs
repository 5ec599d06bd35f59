//! The part of XLA's `ffi/api/c_api.h` that the handler uses. XLA only adds fields at the ends.

use std::ffi::{CString, c_char, c_int, c_void};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::{ptr, slice};

/// That of these declarations. XLA takes any version from its oldest supported one up to its own.
const VERSION: [c_int; 2] = [0, 3];

const EXTENSION_METADATA: c_int = 1;
const STAGE_EXECUTE: c_int = 3;
const ATTRIBUTE_STRING: c_int = 4;
const ERROR_UNKNOWN: c_int = 2;
const TRAIT_COMMAND_BUFFER_COMPATIBLE: u32 = 1;

/// Only XLA looks behind it. Null means success.
pub(super) type Error = *mut c_void;

/// How most of the structures start.
#[repr(C)]
struct Header {
    size: usize,
    extension: *mut Extension,
}

impl Header {
    fn of<T>() -> Self {
        Self { size: size_of::<T>(), extension: ptr::null_mut() }
    }
}

#[repr(C)]
struct Extension {
    size: usize,
    kind: c_int,
    next: *mut Extension,
}

#[repr(C)]
struct MetadataExtension {
    base: Extension,
    metadata: *mut Metadata,
}

#[repr(C)]
struct Metadata {
    size: usize,
    version: Version,
    traits: u32,
}

#[repr(C)]
struct Version {
    header: Header,
    numbers: [c_int; 2],
}

#[repr(C)]
struct NewError {
    header: Header,
    message: *const c_char,
    code: c_int,
}

/// The arguments of a function that answers with a `T`.
#[repr(C)]
struct Query<T> {
    header: Header,
    context: *mut c_void,
    answer: T,
}

type Ask<T> = unsafe extern "C" fn(*mut Query<T>) -> Error;

#[repr(C)]
struct Api {
    header: Header,
    version: Version,
    internal: *const c_void,
    create_error: unsafe extern "C" fn(*mut NewError) -> Error,
    errors_and_registration: [*const c_void; 3],
    stream: Ask<usize>,
    state_memory_threads_futures_and_run: [*const c_void; 12],
    device_ordinal: Ask<i32>,
}

#[repr(C)]
struct RawBuffer {
    header: Header,
    dtype: c_int,
    address: usize,
    rank: i64,
    lengths: *const i64,
}

#[repr(C)]
struct Buffers {
    header: Header,
    count: i64,
    kinds: *const c_int,
    items: *const *const RawBuffer,
}

#[repr(C)]
struct Bytes {
    start: *const u8,
    length: usize,
}

#[repr(C)]
struct Attributes {
    header: Header,
    count: i64,
    kinds: *const c_int,
    names: *const *const Bytes,
    values: *const *const c_void,
}

/// One call of a handler. Only XLA makes one, so its pointers are valid while it is.
#[repr(C)]
pub(super) struct Frame {
    header: Header,
    api: *const Api,
    context: *mut c_void,
    stage: c_int,
    operands: Buffers,
    results: Buffers,
    attributes: Attributes,
}

#[derive(Clone, Copy)]
pub(super) struct Buffer {
    pub(super) address: u64,
    pub(super) elements: u64,
}

pub(super) enum Failure {
    Own(String),
    Xla(Error),
}

impl<T: std::fmt::Display> From<T> for Failure {
    fn from(fault: T) -> Self {
        Self::Own(fault.to_string())
    }
}

/// # Safety
/// Unless there are none, there must be so many items for `'a`.
unsafe fn list<'a, T>(start: *const T, count: i64) -> &'a [T] {
    // SAFETY: the caller vouches for the items.
    if count > 0 { unsafe { slice::from_raw_parts(start, count as usize) } } else { &[] }
}

impl Buffers {
    fn iter(&self) -> impl Iterator<Item = Buffer> {
        // SAFETY: a frame's operands and results are all buffers, each with `rank` lengths.
        unsafe { list(self.items, self.count) }.iter().map(|&buffer| unsafe {
            let RawBuffer { address, rank, lengths, .. } = *buffer;
            let elements = list(lengths, rank).iter().product::<i64>();
            Buffer { address: address as u64, elements: elements as u64 }
        })
    }
}

impl Frame {
    /// Does the work, unless XLA only asks about the handler. `may_be_captured` lets XLA record the
    /// work in a graph, and replay that.
    pub(super) fn answer(
        &self,
        may_be_captured: bool,
        work: impl FnOnce() -> Result<(), Failure>,
    ) -> Error {
        if let Some(metadata) = self.wanted_metadata() {
            let version = Version { header: Header::of::<Version>(), numbers: VERSION };
            let traits = u32::from(may_be_captured) * TRAIT_COMMAND_BUFFER_COMPATIBLE;
            // SAFETY: XLA has given it to be filled.
            unsafe { ((*metadata).version, (*metadata).traits) = (version, traits) };
            return ptr::null_mut();
        }
        let message = match catch_unwind(AssertUnwindSafe(work)) {
            Ok(Ok(())) => return ptr::null_mut(),
            Ok(Err(Failure::Xla(error))) => return error,
            Ok(Err(Failure::Own(message))) => message,
            Err(_) => "internal error in Oven's handler".into(),
        };
        let text = CString::new(message.replace('\0', " ")).unwrap_or_default();
        let (header, message) = (Header::of::<NewError>(), text.as_ptr());
        // SAFETY: the table is XLA's, and the function copies the text.
        unsafe {
            ((*self.api).create_error)(&mut NewError { header, message, code: ERROR_UNKNOWN })
        }
    }

    fn wanted_metadata(&self) -> Option<*mut Metadata> {
        let extension = self.header.extension;
        // SAFETY: an extension's kind says which structure it starts.
        unsafe {
            (extension.as_ref()?.kind == EXTENSION_METADATA)
                .then(|| (*extension.cast::<MetadataExtension>()).metadata)
        }
    }

    /// Otherwise XLA is preparing the executable on a device.
    pub(super) fn is_execution(&self) -> bool {
        self.stage == STAGE_EXECUTE
    }

    pub(super) fn operands(&self) -> impl Iterator<Item = Buffer> {
        self.operands.iter()
    }

    pub(super) fn results(&self) -> impl Iterator<Item = Buffer> {
        self.results.iter()
    }

    /// The attribute of this name, if it is a string.
    pub(super) fn bytes(&self, name: &str) -> Option<&[u8]> {
        let Attributes { count, kinds, names, values, .. } = self.attributes;
        // SAFETY: the three lists have that length, and each name and each string is a span.
        unsafe {
            let span = |bytes: *const Bytes| list((*bytes).start, (*bytes).length as i64);
            let at = list(names, count).iter().position(|&it| span(it) == name.as_bytes())?;
            (*kinds.add(at) == ATTRIBUTE_STRING).then(|| span((*values.add(at)).cast()))
        }
    }

    /// The driver's handle. Only a GPU has one.
    pub(super) fn stream(&self) -> Result<usize, Failure> {
        self.ask(|api| api.stream)
    }

    pub(super) fn device_ordinal(&self) -> Result<u32, Failure> {
        self.ask(|api| api.device_ordinal).map(i32::cast_unsigned)
    }

    fn ask<T: Default>(&self, function: fn(&Api) -> Ask<T>) -> Result<T, Failure> {
        let header = Header::of::<Query<T>>();
        let mut query = Query { header, context: self.context, answer: T::default() };
        // SAFETY: XLA has accepted our version, so its table has the function.
        let error = unsafe { function(&*self.api)(&mut query) };
        if error.is_null() { Ok(query.answer) } else { Err(Failure::Xla(error)) }
    }
}
