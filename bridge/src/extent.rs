//! The limits on MLIR input. MLIR has none, and recurses on whatever is nested.

use std::collections::HashSet;

use crate::Failed;
use crate::ffi::ir::{Extent, first_op_past};
use crate::ir::Op;
use crate::tokens::tokens;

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
    // The open brackets, and the operators of an affine expression, which nest as they do.
    let mut open = Vec::new();
    let mut index_names = HashSet::from([&b"index"[..]]);
    let mut before: [&[u8]; 2] = [b"", b""];
    for (offset, token) in tokens(text) {
        let refuse = |message: String| Some((message, offset));
        match (before, token) {
            // As an element type, the name ends a longer token: `4xvector`.
            ([_, name], b"<")
                if name.ends_with(b"vector") && lanes(&text[offset + 1..]) > MAX_ELEMENTS =>
            {
                return refuse(format!("this vector is over the limit of {MAX_ELEMENTS} elements"));
            }
            (_, &[bracket @ (b'(' | b'[' | b'{' | b'<')]) => open.push(bracket),
            (_, b"-" | b"+" | b"*") => open.push(b'-'),
            (_, [mark @ (b')' | b']' | b'}' | b'>' | b',' | b'=' | b':')]) => {
                while open.pop_if(|last| *last == b'-').is_some() {}
                open.pop_if(|_| b")]}>".contains(mark));
            }
            _ if digits(token) > MAX_DIGITS => {
                return refuse(format!("this number is over the limit of {MAX_DIGITS} digits"));
            }
            // The parser makes room for so many results as `%x#N` names.
            ([_, b"#"], [b'0'..=b'9', ..]) if token.len() > 5 => {
                return refuse("this result's number is over the limit of 99999".into());
            }
            // MLIR 22's parser crashes on asking for the width of `index`.
            ([b"array", b"<"], _) if index_names.contains(token) => {
                return refuse("a dense array cannot hold 'index'; use i32 or i64".into());
            }
            ([alias @ [b'!', ..], b"="], _) if index_names.contains(token) => {
                index_names.insert(alias);
            }
            _ => {}
        }
        if open.len() > MAX_DEPTH {
            return refuse(too_deep());
        }
        before = [before[1], token];
    }
    None
}

/// Of the longest number in the token. A shape counts as one, since the parser is as slow on it.
fn digits(token: &[u8]) -> usize {
    if token.starts_with(b"\"") {
        return 0;
    }
    let from_first_digit =
        |run: &[u8]| run.iter().skip_while(|byte| !byte.is_ascii_digit()).count();
    token.split(|byte| !byte.is_ascii_alphanumeric()).map(from_first_digit).max().unwrap_or(0)
}

/// Of the shape at the start of the text.
fn lanes(text: &[u8]) -> usize {
    let bytes = tokens(text).flat_map(|(_, token)| token).copied();
    let shape: Vec<u8> = bytes.take_while(|byte| b"0123456789x[]".contains(byte)).collect();
    let numbers = shape.split(|byte| !byte.is_ascii_digit());
    let lengths = numbers.filter_map(|digits| str::from_utf8(digits).ok()?.parse().ok());
    lengths.fold(1, usize::saturating_mul)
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
