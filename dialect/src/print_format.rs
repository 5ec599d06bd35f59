//! The format of `oven.print`.

use oven_bridge::define::Verdict;
use oven_bridge::ensure;

/// What CUDA's `printf` takes.
const MAX_OPERANDS: usize = 32;
/// For the digits of a width or a precision.
const MAX_DIGITS: usize = 3;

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
            'b' => operand == Operand::Bool && !self.options.contains(['+', ' ', '0', '.']),
            'd' | 'u' | 'o' | 'x' | 'X' => operand != Operand::Float,
            _ => operand == Operand::Float,
        }
    }

    /// As C spells it for a `long long`, a `double` or a string.
    fn in_c(self) -> String {
        match self.letter {
            'b' => format!("%{}s", self.options),
            letter if self.takes(Operand::Float) => format!("%{}{letter}", self.options),
            letter => format!("%{}ll{letter}", self.options),
        }
    }
}

/// The format as C spells it, and its conversions.
pub(crate) fn parse(format: &str) -> Result<(String, Vec<Conversion<'_>>), String> {
    ensure!(!format.contains('\0'), "cannot print a NUL character");
    let (mut in_c, mut conversions, mut rest) = (String::new(), Vec::new(), format);
    while let Some((text, after)) = rest.split_once('%') {
        in_c += text;
        if let Some(after) = after.strip_prefix('%') {
            in_c += "%%";
            rest = after;
            continue;
        }
        let end = skip_number(after.trim_start_matches(['-', '+', ' ', '0']));
        let end = end.strip_prefix('.').map_or(end, skip_number);
        let Some(letter) = end.chars().next().filter(|&letter| "bduoxXeEfFgG".contains(letter))
        else {
            let shown: String = after.chars().take(after.len() - end.len() + 1).collect();
            return Err(format!("has the unknown conversion '%{shown}'"));
        };
        let conversion = Conversion { options: &after[..after.len() - end.len()], letter };
        in_c += &conversion.in_c();
        conversions.push(conversion);
        rest = &end[1..];
    }
    Ok((in_c + rest, conversions))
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
