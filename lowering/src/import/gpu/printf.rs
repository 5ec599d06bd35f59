//! `gpu.printf`. Its format is C's, whose lengths `oven.print` takes from the types instead.

use oven_bridge::ir::{Builder, FloatFormat, Value};
use oven_dialect::ops::Print;
use oven_dialect::print_format::{self, MAX_OPERANDS};
use oven_stock::{Stock, arith, gpu};

use super::{Imported, signless};

/// Each length, and the bits of the integer that it reads. One that starts another comes after it.
const LENGTHS: [(&str, u32); 8] =
    [("hh", 8), ("h", 16), ("ll", 64), ("l", 64), ("j", 64), ("z", 64), ("t", 64), ("", 32)];

/// What a conversion reads.
#[derive(Clone, Copy)]
enum Argument {
    Integer { bits: u32, is_signed: bool },
    Float,
}

pub(super) fn import(op: gpu::Printf<'_>) -> Imported<'_> {
    let (format, arguments) = translate(op.format().ok_or("needs a format in UTF-8")?)?;
    print_format::segments(&format)?;
    // As in C, values beyond the last conversion are ignored.
    let (values, count) = (op.args(), arguments.len());
    if count > values.len() {
        return Err(format!("has {count} conversions for {} values", values.len()));
    }
    if count > MAX_OPERANDS {
        return Err(format!("takes at most {MAX_OPERANDS} values, not {count}"));
    }
    for (position, (argument, x)) in arguments.iter().zip(&values).enumerate() {
        let wanted = if matches!(argument, Argument::Float) { "a float" } else { "an integer" };
        if matches!(argument, Argument::Float) != x.ty().is_float() {
            return Err(format!("needs {wanted} as value {position}, not {}", x.ty()));
        }
    }
    let b = Builder::before(*op);
    let values = arguments.into_iter().zip(values).map(|(argument, x)| promote(b, argument, x));
    Ok(Print::build(b, values.collect(), format).results())
}

fn translate(format: &str) -> Result<(String, Vec<Argument>), String> {
    let (mut own, mut arguments) = (String::new(), Vec::new());
    let mut rest = format.split('\0').next().unwrap_or_default();
    while let Some((text, after)) = rest.split_once('%') {
        let end = after.trim_start_matches(|c: char| c.is_ascii_digit() || "-+ #.".contains(c));
        let options = &after[..after.len() - end.len()];
        let length = LENGTHS.iter().find_map(|&(name, bits)| Some((end.strip_prefix(name)?, bits)));
        let (end, bits) = length.expect("the last length is empty");
        let mut letters = end.chars();
        let letter = letters.next().map(|letter| if letter == 'i' { 'd' } else { letter });
        rest = letters.as_str();
        arguments.extend(match letter {
            Some('%') if options.is_empty() => None,
            Some('d') => Some(Argument::Integer { bits, is_signed: true }),
            Some('c' | 'u' | 'o' | 'x' | 'X') => Some(Argument::Integer { bits, is_signed: false }),
            Some('e' | 'E' | 'f' | 'F' | 'g' | 'G') => Some(Argument::Float),
            _ => {
                let shown = &after[..after.len() - rest.len()];
                return Err(format!("cannot print '%{shown}' on this target"));
            }
        });
        own += &format!("{text}%{options}{}", String::from_iter(letter));
    }
    Ok((own + rest, arguments))
}

fn promote<'a>(b: Builder<'a>, argument: Argument, x: Value<'a>) -> Value<'a> {
    let Argument::Integer { bits, is_signed } = argument else {
        let is_narrow = x.ty().float_format().is_some_and(|format| format.bits() < 32);
        let single = b.context().float_type(FloatFormat::F32);
        return if is_narrow { b.cast(arith::ExtF, x, single) } else { x };
    };
    let (x, ty) = (signless(b, x), b.context().integer_type(bits));
    let is_narrow = x.ty().integer_bits().is_some_and(|own| own < bits);
    if is_narrow && !is_signed { b.cast(arith::ExtUI, x, ty) } else { b.resize(x, ty) }
}
