//! Edits of whole words and lines, which get past a parser far more often than edits of bytes.

use fastrand::Rng;

const NUMBERS: &str = "0 1 2 3 7 8 16 31 32 33 64 255 256 1024 65536 -1 2147483647 2147483648 \
    -2147483648 4294967296 9223372036854775807 -9223372036854775808 18446744073709551616 0.0 1.0e400";

/// The input with a few edits, which take their material from it and from the `seeds`.
pub fn mutate(input: &[u8], seeds: &[Vec<u8>], random: &mut Rng) -> Vec<u8> {
    let mut text = input.to_vec();
    for _ in 0..random.usize(1..4) {
        let donor = if random.bool() { input } else { &seeds[random.usize(..seeds.len())] };
        text = match random.u8(..8) {
            0 => splice(&text, donor, random, |text| {
                text.split_inclusive(|&it| it == b'\n').collect()
            }),
            1 => splice(&text, donor, random, words),
            2 => replace_word(&text, NUMBERS.as_bytes(), random),
            3 => replace_brackets(&text, donor, random),
            _ => replace_word(&text, donor, random),
        };
    }
    text
}

/// Words of one kind can often stand for each other.
#[derive(PartialEq)]
enum Kind {
    Number,
    Name,
    /// A name with a dot, as of an op.
    Path,
    /// A name after this sign, as `%x` is.
    Marked(u8),
    Operator,
    Other,
}

fn kind(word: &[u8]) -> Kind {
    match word {
        [b'0'..=b'9', ..] | [b'-', b'0'..=b'9', ..] => Kind::Number,
        [mark @ (b'%' | b'@' | b'!' | b'^'), _, ..] => Kind::Marked(*mark),
        [first, ..] if is_letter(*first) && word.contains(&b'.') => Kind::Path,
        [first, ..] if is_letter(*first) => Kind::Name,
        [first, ..] if is_operator(*first) => Kind::Operator,
        _ => Kind::Other,
    }
}

fn is_letter(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"_.".contains(&byte)
}

fn is_operator(byte: u8) -> bool {
    b"+-*/%&|^<>=".contains(&byte)
}

fn words(text: &[u8]) -> Vec<&[u8]> {
    let is_one_word = |&a: &u8, &b: &u8| match (a, b) {
        // MLIR writes a shape as `4x8xf32`.
        (b'0'..=b'9', b'x') | (b'x', b'0'..=b'9') => false,
        (b'%' | b'@' | b'!' | b'^' | b'-', _) if is_letter(b) => true,
        _ => (is_letter(a) && is_letter(b)) || (is_operator(a) && is_operator(b)),
    };
    text.chunk_by(is_one_word).collect()
}

fn replace_word(text: &[u8], donor: &[u8], random: &mut Rng) -> Vec<u8> {
    let (mut own, offered) = (words(text), words(donor));
    let fits = |old: &[u8], new: &[u8]| kind(old) != Kind::Other && kind(old) == kind(new);
    for _ in 0..100 {
        if let (Some(place), Some(new)) = (random.choice(0..own.len()), random.choice(&offered))
            && fits(own[place], new)
        {
            own[place] = new;
            break;
        }
    }
    own.concat()
}

/// Replaces up to two parts by up to two of the donor's.
fn splice(text: &[u8], donor: &[u8], random: &mut Rng, cut: fn(&[u8]) -> Vec<&[u8]>) -> Vec<u8> {
    let (mut own, offered) = (cut(text), cut(donor));
    let mut short_run = |length: usize| {
        let start = random.usize(..=length);
        start..length.min(start + random.usize(..3))
    };
    own.splice(short_run(own.len()), offered[short_run(offered.len())].iter().copied());
    own.concat()
}

/// Replaces a bracketed part, such as a call's arguments or a type's parameters.
fn replace_brackets(text: &[u8], donor: &[u8], random: &mut Rng) -> Vec<u8> {
    let [open, close] = [*b"()", *b"()", *b"[]", *b"<>", *b"{}"][random.usize(..5)];
    let mut bracketed = |text: &[u8]| {
        let (mut starts, mut parts) = (Vec::new(), Vec::new());
        for (place, &byte) in text.iter().enumerate() {
            starts.extend((byte == open).then_some(place));
            parts.extend(starts.pop_if(|_| byte == close).map(|start| start..place));
        }
        random.choice(parts)
    };
    match (bracketed(text), bracketed(donor)) {
        (Some(old), Some(new)) => [&text[..old.start], &donor[new], &text[old.end..]].concat(),
        _ => text.to_vec(),
    }
}
