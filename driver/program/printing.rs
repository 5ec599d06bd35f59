//! The text of MLIR's runner libraries.

use std::ffi::CStr;
use std::io;

use oven_abi::layout::Element;
use oven_abi::{DType, View};
use oven_dialect::builder::Number;

unsafe extern "C" {
    static stdout: *mut libc::FILE;
}

/// Writes through C's buffer, which the program's own `printf` uses too. A whole line goes out at
/// once, so that a crash loses none.
pub(super) fn write(text: &[u8]) -> io::Result<()> {
    // SAFETY: the text has that many bytes, and the stream is the C library's own.
    if unsafe { libc::fwrite(text.as_ptr().cast(), 1, text.len(), stdout) } != text.len() {
        return Err(io::Error::last_os_error());
    }
    if text.contains(&b'\n') { flush() } else { Ok(()) }
}

pub(super) fn flush() -> io::Result<()> {
    // SAFETY: the stream is the C library's own.
    if unsafe { libc::fflush(stdout) } == 0 { Ok(()) } else { Err(io::Error::last_os_error()) }
}

/// A float in a format of C's that takes one.
pub(super) fn float(format: &CStr, value: f64) -> String {
    let mut text = [0_u8; 32];
    // SAFETY: the text has the room that is given, and the format reads one `double`.
    unsafe { libc::snprintf(text.as_mut_ptr().cast(), text.len(), format.as_ptr(), value) };
    CStr::from_bytes_until_nul(&text).unwrap_or_default().to_string_lossy().into()
}

pub(super) fn number(bits: u64, dtype: DType) -> String {
    match Number::from_bits(bits, dtype) {
        Number::Float(value) => float(c"%g", value),
        Number::Integer(value) => value.to_string(),
        Number::Bool(value) => u8::from(value).to_string(),
    }
}

pub(super) struct Memref {
    /// The aligned pointer.
    pub(super) base: u64,
    pub(super) view: View,
    pub(super) element: Element,
}

impl Memref {
    /// # Safety
    /// Its elements must be readable.
    pub(super) unsafe fn text(&self, is_ranked: bool, has_data: bool) -> Vec<u8> {
        let Self { base, view: View { offset, sizes, strides }, .. } = self;
        let (kind, rank) = (if is_ranked { "Memref" } else { "Unranked Memref" }, sizes.len());
        let base = if *base == 0 { "0".into() } else { format!("{base:#x}") };
        let heading = format!(
            "{kind} base@ = {base} rank = {rank} offset = {offset} sizes = {sizes:?} strides = {strides:?}"
        );
        let mut text = heading.into_bytes();
        if has_data {
            let [opening, closing] = if rank == 0 { ["[", "]"] } else { ["", ""] };
            text.extend(format!(" data = \n{opening}").bytes());
            // SAFETY: the caller makes the same promise.
            unsafe { self.write_part(&mut text, 0, *offset) };
            text.extend(closing.bytes());
        }
        text.push(b'\n');
        text
    }

    /// Writes the elements along this dimension and the later ones, from a position on.
    ///
    /// # Safety
    /// As for [`text`](Self::text).
    unsafe fn write_part(&self, text: &mut Vec<u8>, dimension: usize, position: i64) {
        let View { sizes, strides, .. } = &self.view;
        if dimension == sizes.len() {
            // SAFETY: the caller makes the same promise.
            return text.extend(unsafe { self.element_at(position) });
        }
        let line_break = if dimension + 1 < sizes.len() { "\n" } else { "" };
        let separator = format!(", {line_break}{}", " ".repeat(dimension + 1));
        text.push(b'[');
        for index in 0..sizes[dimension] {
            text.extend(separator.bytes().filter(|_| index > 0));
            // SAFETY: as above.
            unsafe { self.write_part(text, dimension + 1, position + index * strides[dimension]) };
        }
        text.push(b']');
    }

    /// # Safety
    /// The element must be readable.
    unsafe fn element_at(&self, position: i64) -> Vec<u8> {
        let (dtype, bytes) = (self.element.dtype(), self.element.bytes() as i64);
        let start = self.base.wrapping_add_signed(position * bytes) as *const u8;
        let bits = |part: usize| {
            let mut word = [0; 8];
            // SAFETY: the part is within the element, and no longer than the word.
            unsafe { start.add(part * dtype.bytes()).copy_to(word.as_mut_ptr(), dtype.bytes()) };
            u64::from_le_bytes(word)
        };
        match self.element {
            // C++ takes it for a character.
            Element::Scalar(DType::I8) => vec![bits(0) as u8],
            Element::Complex(_) => {
                format!("({},{})", number(bits(0), dtype), number(bits(1), dtype)).into()
            }
            _ => number(bits(0), dtype).into(),
        }
    }
}
