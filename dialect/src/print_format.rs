//! The format of `oven.print`.

use oven_bridge::define::Verdict;
use oven_bridge::ensure;

/// What CUDA's `printf` takes.
const MAX_OPERANDS: usize = 32;
/// For the digits of a width or a precision.
const MAX_DIGITS: usize = 3;
const FLAGS: [char; 4] = ['-', '+', ' ', '0'];

/// What a conversion prints.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Operand {
    Bool,
    Integer,
    Float,
}

/// A conversion: its flags, width and precision, and its letter.
#[derive(Clone, Copy)]
pub(crate) struct Conversion<'f> {
    options: &'f str,
    pub(crate) letter: char,
}

impl Conversion<'_> {
    fn takes(self, operand: Operand) -> bool {
        match self.letter {
            'b' => {
                let width = self.options.trim_start_matches('-');
                operand == Operand::Bool
                    && !width.starts_with(['+', ' ', '0'])
                    && !width.contains('.')
            }
            'd' | 'u' | 'o' | 'x' | 'X' => operand != Operand::Float,
            _ => operand == Operand::Float,
        }
    }

    /// The width of a conversion that has no precision, or 0.
    pub(crate) fn width(self) -> usize {
        self.options.trim_start_matches(FLAGS).parse().unwrap_or(0)
    }

    pub(crate) fn is_left_aligned(self) -> bool {
        self.options.contains('-')
    }

    /// As C spells it for a `long long`, a `double` or a string.
    pub(crate) fn in_c(self) -> String {
        match self.letter {
            'b' => format!("%{}s", self.options),
            letter if self.takes(Operand::Float) => format!("%{}{letter}", self.options),
            letter => format!("%{}ll{letter}", self.options),
        }
    }
}

/// A part of a format.
#[derive(Clone, Copy)]
pub(crate) enum Piece<'f> {
    /// A percent sign in it is still doubled.
    Text(&'f str),
    Value(Conversion<'f>),
}

pub(crate) fn pieces(format: &str) -> Result<Vec<Piece<'_>>, String> {
    ensure!(!format.contains('\0'), "cannot print a NUL character");
    let (mut pieces, mut rest) = (Vec::new(), format);
    while let Some((text, after)) = rest.split_once('%') {
        pieces.push(Piece::Text(text));
        if let Some(after) = after.strip_prefix('%') {
            pieces.push(Piece::Text("%%"));
            rest = after;
            continue;
        }
        let end = skip_number(after.trim_start_matches(FLAGS));
        let end = end.strip_prefix('.').map_or(end, skip_number);
        let Some(letter) = end.chars().next().filter(|&letter| "bduoxXeEfFgG".contains(letter))
        else {
            let shown: String = after.chars().take(after.len() - end.len() + 1).collect();
            return Err(format!("has the unknown conversion '%{shown}'"));
        };
        let options = &after[..after.len() - end.len()];
        pieces.push(Piece::Value(Conversion { options, letter }));
        rest = &end[1..];
    }
    pieces.push(Piece::Text(rest));
    Ok(pieces)
}

/// The format as C spells it, and its conversions.
pub(crate) fn parse(format: &str) -> Result<(String, Vec<Conversion<'_>>), String> {
    let (mut in_c, mut conversions) = (String::new(), Vec::new());
    for piece in pieces(format)? {
        match piece {
            Piece::Text(text) => in_c += text,
            Piece::Value(conversion) => {
                in_c += &conversion.in_c();
                conversions.push(conversion);
            }
        }
    }
    Ok((in_c, conversions))
}

fn skip_number(text: &str) -> &str {
    &text[text.bytes().take(MAX_DIGITS).take_while(u8::is_ascii_digit).count()..]
}

pub(crate) fn check(format: &str, operands: &[Operand]) -> Verdict {
    let (conversions, count) = (parse(format)?.1, operands.len());
    ensure!(count <= MAX_OPERANDS, "takes at most {MAX_OPERANDS} values, not {count}");
    ensure!(conversions.len() == count, "has {} conversions for {count} values", conversions.len());
    for (position, (conversion, &operand)) in conversions.iter().zip(operands).enumerate() {
        let Conversion { options, letter } = conversion;
        ensure!(conversion.takes(operand), "cannot show value {position} as '%{options}{letter}'");
    }
    Ok(())
}
