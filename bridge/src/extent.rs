//! The limits on MLIR input. MLIR has none, and recurses on whatever is nested.

use crate::Failed;
use crate::ffi::ir::{Extent, first_op_past};
use crate::ir::Op;

/// The most bytes of text or bytecode that a module is read from.
pub const MAX_SOURCE_BYTES: usize = 64 << 20;

const MAX_DEPTH: usize = 20_000;
const MAX_PARTS: usize = 100_000;
/// The parser takes time in the square of a number's digits.
const MAX_DIGITS: usize = 2000;
/// Of a constant, and of any vector: the parsers of some `vector` ops make room for each lane.
const MAX_ELEMENTS: usize = 4_000_000;
/// The most copies that the unroll hints of nested loops may ask for. The optimiser makes them all,
/// however long that takes.
pub const MAX_HINTED_COPIES: u32 = 1024;

/// A limit that a text is over, and where.
pub(crate) struct Excess {
    pub(crate) message: String,
    pub(crate) line: u32,
    pub(crate) column: u32,
}

fn too_deep() -> String {
    format!("this is nested over the limit of {MAX_DEPTH} deep")
}

/// What must hold before the parser runs.
pub(crate) fn check_text(source: &[u8]) -> Result<(), Excess> {
    let (message, before) = if source.len() > MAX_SOURCE_BYTES {
        (format!("the file is over the limit of {} MiB", MAX_SOURCE_BYTES >> 20), &[][..])
    } else if !source.starts_with(b"ML\xefR")
        && let Some((message, offset)) = first_excess(source)
    {
        (message, &source[..offset])
    } else {
        return Ok(());
    };
    let mut lines = before.rsplit(|&byte| byte == b'\n');
    let column = lines.next().unwrap_or_default().len() as u32 + 1;
    Err(Excess { message, line: lines.count() as u32 + 1, column })
}

fn first_excess(text: &[u8]) -> Option<(String, usize)> {
    let length_while = |start: usize, goes_on: fn(&u8) -> bool| {
        text[start..].iter().take_while(|byte| goes_on(byte)).count()
    };
    // The open brackets, and the operators of an affine expression, which nest as they do.
    let (mut open, mut offset) = (Vec::new(), 0);
    while let Some(&byte) = text.get(offset) {
        let mut length = 1;
        match (byte, text.get(offset + 1)) {
            (b'/', Some(b'/')) => length = length_while(offset, |&byte| byte != b'\n'),
            (b'"', _) => length = string_length(&text[offset..]),
            (b'-', Some(b'>')) | (b'<' | b'>', Some(b'=')) => length = 2,
            (b'<', _)
                if text[..offset].ends_with(b"vector")
                    && lanes(&text[offset + 1..]) > MAX_ELEMENTS =>
            {
                return Some((
                    format!("this vector is over the limit of {MAX_ELEMENTS} elements"),
                    offset,
                ));
            }
            (b'(' | b'[' | b'{' | b'<', _) => open.push(byte),
            (b'-' | b'+' | b'*', _) => open.push(b'-'),
            (b')' | b']' | b'}' | b'>' | b',' | b'=' | b':', _) => {
                while open.pop_if(|last| *last == b'-').is_some() {}
                open.pop_if(|_| b")]}>".contains(&byte));
            }
            (b'0'..=b'9', _) => {
                length = length_while(offset, u8::is_ascii_alphanumeric);
                if length > MAX_DIGITS {
                    let message = format!("this number is over the limit of {MAX_DIGITS} digits");
                    return Some((message, offset));
                }
            }
            // The parser makes room for so many results as `%x#N` names.
            (b'#', Some(b'0'..=b'9')) if length_while(offset + 1, u8::is_ascii_digit) > 5 => {
                return Some(("this result's number is over the limit of 99999".into(), offset));
            }
            _ => {}
        }
        if open.len() > MAX_DEPTH {
            return Some((too_deep(), offset));
        }
        offset += length;
    }
    None
}

/// Of the shape at the start of the text.
fn lanes(text: &[u8]) -> usize {
    let length = text.iter().take_while(|byte| b"0123456789x[] ".contains(byte)).count();
    let numbers = text[..length].split(|byte| !byte.is_ascii_digit());
    let lengths = numbers.filter_map(|digits| str::from_utf8(digits).ok()?.parse().ok());
    lengths.fold(1, usize::saturating_mul)
}

/// With its quotes. One that is not closed ends with its line.
fn string_length(text: &[u8]) -> usize {
    let mut length = 1;
    while let Some(&byte) = text.get(length) {
        length += if byte == b'\\' { 2 } else { 1 };
        if byte == b'"' || byte == b'\n' {
            break;
        }
    }
    length
}

/// What must hold before the verifiers run. `name` is the file's.
pub(crate) fn check_module(root: Op<'_>, name: &str) -> Result<(), Failed> {
    let most = Extent {
        depth: MAX_DEPTH,
        parts: MAX_PARTS,
        elements: MAX_ELEMENTS,
        copies: MAX_HINTED_COPIES as usize,
    };
    let mut reached = Extent::default();
    let Some(op) = first_op_past(root, most, &mut reached).non_null() else { return Ok(()) };
    let has_place = !op.location().positions().is_empty();
    let location = if has_place { op.location() } else { op.context().location(name, 0, 0) };
    Err(location.error(if reached.parts > MAX_PARTS {
        format!("a type, an attribute or a location is over the limit of {MAX_PARTS} parts")
    } else if reached.elements > MAX_ELEMENTS {
        format!("this constant is over the limit of {MAX_ELEMENTS} elements")
    } else if reached.copies > MAX_HINTED_COPIES as usize {
        format!("this loop's hint asks for over the limit of {MAX_HINTED_COPIES} copies")
    } else {
        too_deep()
    }))
}
