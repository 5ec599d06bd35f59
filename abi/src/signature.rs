//! The compiler's note of a kernel's parameters, which is the same text in every kind of code.
//!
//! In `oven.kernel fill 8:8589934592 4;`, each word after the symbol is the size of a parameter. A
//! pointer that is indexed with 32 bits also has the most bytes that those reach.
//!
//! A memref has a word for each of its fields, which is all that the first runtimes read. Its position
//! among the source's parameters and its type follow the note, as in `;memrefs 0=memref<4x?xf32>;`.

use crate::DType;
use crate::layout::Layout;
use crate::limits::{MAX_NARROW_ELEMENTS, check_narrow_offsets};

/// How a note starts.
pub const MARK: &str = "oven.kernel ";

const MEMREFS: &str = "memrefs";

/// What a note says of a parameter.
#[derive(Clone)]
pub struct Parameter {
    size: usize,
    reach: Option<u64>,
    layout: Option<Layout>,
}

impl Parameter {
    /// One that takes any argument of this many bytes.
    pub fn of_size(size: usize) -> Self {
        Self { size, reach: None, layout: None }
    }

    /// A pointer to these elements.
    pub fn pointer(element: DType, has_narrow_offsets: bool) -> Self {
        let reach = element.bytes() as u64 * MAX_NARROW_ELEMENTS;
        Self { size: 8, reach: has_narrow_offsets.then_some(reach), layout: None }
    }

    /// A memref of this type.
    pub fn memref(layout: Layout) -> Self {
        Self { layout: Some(layout), ..Self::of_size(8) }
    }

    /// Its type, if it is a memref.
    #[inline]
    pub fn layout(&self) -> Option<&Layout> {
        self.layout.as_ref()
    }

    /// How many arguments the code takes for it.
    pub fn words(&self) -> usize {
        self.layout().map_or(1, Layout::words)
    }

    /// Checks an argument of `size` bytes. For a pointer, `room` is the bytes from it to the end of its
    /// memory, if that is known. The fault has no subject.
    #[inline]
    pub fn check(&self, size: usize, room: Option<u64>) -> Result<(), String> {
        if size != self.size {
            return Err(format!("has {size} bytes, but its parameter has {}", self.size));
        }
        let Some((room, reach)) = room.zip(self.reach) else { return Ok(()) };
        check_narrow_offsets(room.div_ceil((reach / MAX_NARROW_ELEMENTS).max(1)))
    }
}

/// The note of the kernel with this symbol.
pub fn write(symbol: &str, parameters: &[Parameter]) -> String {
    let words = |parameter: &Parameter| match parameter.reach {
        Some(reach) => format!(" {}:{reach}", parameter.size),
        None => format!(" {}", parameter.size).repeat(parameter.words()),
    };
    let memref = |(position, parameter): (usize, &Parameter)| {
        Some(format!(" {position}={}", parameter.layout()?.to_string().replace(' ', "")))
    };
    let note = format!("{MARK}{symbol}{};", parameters.iter().map(words).collect::<String>());
    let memrefs: String = parameters.iter().enumerate().filter_map(memref).collect();
    if memrefs.is_empty() { note } else { format!("{note}{MEMREFS}{memrefs};") }
}

/// The symbol and the parameters in the note that `code` starts with.
pub fn read(code: &[u8]) -> Option<(String, Vec<Parameter>)> {
    let parameter = |word: &str| {
        let (size, reach) = word.split_once(':').map_or((word, None), |(a, b)| (a, Some(b)));
        let reach = reach.map(str::parse).transpose().ok()?;
        Some(Parameter { reach, ..Parameter::of_size(size.parse().ok()?) })
    };
    let mut parts = code.strip_prefix(MARK.as_bytes())?.split(|&byte| byte == b';');
    let mut words = str::from_utf8(parts.next()?).ok()?.split(' ');
    let (symbol, mut parameters) =
        (words.next()?, words.map(parameter).collect::<Option<Vec<_>>>()?);
    let memrefs = parts.next().and_then(|part| part.strip_prefix(MEMREFS.as_bytes()));
    for word in str::from_utf8(memrefs.unwrap_or_default()).ok()?.split_whitespace() {
        let (position, ty) = word.split_once('=')?;
        let (position, memref) =
            (position.parse::<usize>().ok()?, Parameter::memref(Layout::parse(ty)?));
        let end = position.checked_add(memref.words()).filter(|&end| end <= parameters.len())?;
        parameters.splice(position..end, [memref]);
    }
    Some((symbol.into(), parameters))
}
