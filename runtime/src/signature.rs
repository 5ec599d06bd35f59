//! The compiler's note of a kernel's parameters, which is the same line of text in every kind of code.
//!
//! In `oven.kernel fill 8:8589934592 4;`, each word after the symbol is the size of a parameter. A
//! pointer that is indexed with 32 bits also has the most bytes that those reach.

use std::collections::HashMap;

use crate::Argument;

const MARK: &str = "oven.kernel ";

#[derive(Clone, Copy)]
pub(crate) struct Parameter {
    pub(crate) size: usize,
    pub(crate) reach: Option<u64>,
}

impl Parameter {
    fn parse(word: &str) -> Option<Self> {
        let (size, reach) = word.split_once(':').map_or((word, None), |(a, b)| (a, Some(b)));
        Some(Self { size: size.parse().ok()?, reach: reach.map(str::parse).transpose().ok()? })
    }

    fn mismatch(self, given: &Argument<'_>) -> Option<String> {
        if given.size != self.size {
            return Some(format!("has {} bytes, but its parameter has {}", given.size, self.size));
        }
        let (extent, reach) = (given.extent?, self.reach?);
        let bytes = extent.start.saturating_add(extent.bytes).saturating_sub(given.bits);
        (bytes > reach).then(|| {
            format!(
                "has {bytes} bytes, but the kernel indexes it with 32 bits, which reach 2^31 \
                 elements; compute the offset in `ol.i64`"
            )
        })
    }
}

/// The parameters of each kernel that has a note, by its symbol.
pub(crate) fn read(code: &[u8]) -> HashMap<String, Vec<Parameter>> {
    let note = |start: usize| {
        let line = code[start + MARK.len()..].split(|&byte| byte == b';').next()?;
        let mut words = str::from_utf8(line).ok()?.split(' ');
        Some((words.next()?.into(), words.map(Parameter::parse).collect::<Option<_>>()?))
    };
    memchr::memmem::find_iter(code, MARK).filter_map(note).collect()
}

/// How the arguments fail to suit the parameters, if they do.
pub(crate) fn mismatch(parameters: &[Parameter], arguments: &[Argument<'_>]) -> Option<String> {
    if parameters.len() != arguments.len() {
        return Some(format!("expected {} arguments, got {}", parameters.len(), arguments.len()));
    }
    let mut pairs = parameters.iter().zip(arguments).enumerate();
    pairs.find_map(|(position, (parameter, given))| {
        Some(format!("argument {position} {}", parameter.mismatch(given)?))
    })
}
