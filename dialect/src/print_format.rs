//! The format of `oven.print`.

use oven_bridge::define::Verdict;
use oven_bridge::ensure;

/// What CUDA's `printf` takes.
pub const MAX_OPERANDS: usize = 32;
/// For the digits of a width or a precision.
const MAX_DIGITS: usize = 3;
const FLAGS: [char; 5] = ['-', '+', ' ', '0', '#'];

/// What a conversion prints.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Operand {
    Bool,
    Integer,
    Float,
}

/// A conversion: its flags, width and precision, and its letter.
#[derive(Clone, Copy)]
pub struct Conversion<'f> {
    options: &'f str,
    /// Its last character.
    pub letter: char,
}

impl Conversion<'_> {
    fn takes(self, operand: Operand) -> bool {
        match self.letter {
            'b' => {
                let width = self.options.trim_start_matches('-');
                operand == Operand::Bool && !width.starts_with(FLAGS) && !width.contains('.')
            }
            'c' | 'd' | 'u' | 'o' | 'x' | 'X' => operand != Operand::Float,
            _ => operand == Operand::Float,
        }
    }

    /// The width of a conversion that has no precision, or 0.
    pub fn width(self) -> usize {
        self.options.trim_start_matches(FLAGS).parse().unwrap_or(0)
    }

    /// Whether it pads on the right.
    pub fn is_left_aligned(self) -> bool {
        self.options.contains('-')
    }

    /// As C spells it for a `long long`, a `double`, a character's `int` or a string.
    pub fn in_c(self) -> String {
        match self.letter {
            'b' => format!("%{}s", self.options),
            letter if letter == 'c' || self.takes(Operand::Float) => {
                format!("%{}{letter}", self.options)
            }
            letter => format!("%{}ll{letter}", self.options),
        }
    }
}

/// A part of a format.
#[derive(Clone, Copy)]
pub enum Segment<'f> {
    /// A percent sign in it is still doubled.
    Text(&'f str),
    /// Where a value goes.
    Value(Conversion<'f>),
}

/// Parses a format.
pub fn segments(format: &str) -> Result<Vec<Segment<'_>>, String> {
    ensure!(!format.contains('\0'), "cannot print a NUL character");
    let (mut segments, mut rest) = (Vec::new(), format);
    while let Some((text, after)) = rest.split_once('%') {
        segments.push(Segment::Text(text));
        if let Some(after) = after.strip_prefix('%') {
            segments.push(Segment::Text("%%"));
            rest = after;
            continue;
        }
        let end = skip_number(after.trim_start_matches(FLAGS));
        let end = end.strip_prefix('.').map_or(end, skip_number);
        let Some(letter) = end.chars().next().filter(|&letter| "bcduoxXeEfFgG".contains(letter))
        else {
            let shown: String = after.chars().take(after.len() - end.len() + 1).collect();
            return Err(format!("has the unknown conversion '%{shown}'"));
        };
        let options = &after[..after.len() - end.len()];
        segments.push(Segment::Value(Conversion { options, letter }));
        rest = &end[1..];
    }
    segments.push(Segment::Text(rest));
    Ok(segments)
}

/// The format as C spells it.
pub fn in_c(segments: &[Segment<'_>]) -> String {
    let spell = |segment: &Segment<'_>| match *segment {
        Segment::Text(text) => text.to_owned(),
        Segment::Value(conversion) => conversion.in_c(),
    };
    segments.iter().map(spell).collect()
}

/// The conversions of a format, in order.
pub fn conversions<'f>(segments: &[Segment<'f>]) -> Vec<Conversion<'f>> {
    let conversion = |it: &Segment<'f>| if let Segment::Value(it) = *it { Some(it) } else { None };
    segments.iter().filter_map(conversion).collect()
}

fn skip_number(text: &str) -> &str {
    &text[text.bytes().take(MAX_DIGITS).take_while(u8::is_ascii_digit).count()..]
}

pub(crate) fn check(format: &str, operands: &[Operand]) -> Verdict {
    let (conversions, count) = (conversions(&segments(format)?), operands.len());
    ensure!(count <= MAX_OPERANDS, "takes at most {MAX_OPERANDS} values, not {count}");
    ensure!(conversions.len() == count, "has {} conversions for {count} values", conversions.len());
    for (position, (conversion, &operand)) in conversions.iter().zip(operands).enumerate() {
        let Conversion { options, letter } = conversion;
        ensure!(conversion.takes(operand), "cannot show value {position} as '%{options}{letter}'");
    }
    Ok(())
}
