//! Splits MLIR text about as its lexer does, for the checks that come before the parser.

/// Each token and its offset, without spaces and comments.
pub(crate) fn tokens(text: &[u8]) -> impl Iterator<Item = (usize, &[u8])> {
    let mut end = 0;
    let pieces = std::iter::from_fn(move || {
        let start = end;
        end += first_length(text.get(start..)?)?;
        Some((start, &text[start..end.min(text.len())]))
    });
    pieces.filter(|(_, piece)| !matches!(piece, [b'/', b'/', ..] | [0..=b' ']))
}

fn first_length(text: &[u8]) -> Option<usize> {
    let name_with = |marks: &[u8]| {
        let goes_on = |byte: &&u8| byte.is_ascii_alphanumeric() || marks.contains(byte);
        1 + text[1..].iter().take_while(goes_on).count()
    };
    Some(match text {
        [] => return None,
        [b'/', b'/', ..] => text.iter().take_while(|byte| !b"\r\n".contains(byte)).count(),
        [b'"', ..] => string_length(text),
        [b'-', b'>', ..] | [b'<' | b'>', b'=', ..] => 2,
        [b'0'..=b'9', ..] => name_with(b""),
        [b'a'..=b'z' | b'A'..=b'Z' | b'_', ..] => name_with(b"_.$"),
        [b'!', ..] => name_with(b"_.$-"),
        _ => 1,
    })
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
