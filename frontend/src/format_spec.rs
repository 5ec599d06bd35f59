//! Python's format specifications, as far as C's `printf` shows the same.

use oven_dialect::builder::DType;

use crate::fault::{Result, refuse};

/// The builder's conversion for a value of this type, and the type to convert the value to first.
pub(crate) fn conversion(spec: &str, dtype: DType) -> Result<(String, DType)> {
    if spec.is_empty() && dtype == DType::Bool {
        return Ok(("%b".into(), dtype));
    }
    let mut rest = spec;
    let mut take = |accepts: &dyn Fn(char) -> bool, most: usize| {
        let taken;
        (taken, rest) = rest.split_at(rest.chars().take(most).take_while(|&c| accepts(c)).count());
        taken
    };
    let (align, sign) = (take(&|c| "<>".contains(c), 1), take(&|c| "+- ".contains(c), 1));
    let width = [take(&|c| c == '0', 1), take(&|c| c.is_ascii_digit(), 3)].concat();
    let (point, precision) = (take(&|c| c == '.', 1), take(&|c| c.is_ascii_digit(), 3));
    let letter = take(&|c| "doxXeEfFgG".contains(c), 1);
    if !rest.is_empty()
        || point.is_empty() != precision.is_empty()
        || !align.is_empty() && width.starts_with('0')
    {
        refuse!(
            "a kernel cannot print with the format `{spec}`";
            "it knows `<` or `>`, a sign, a width, a precision, and one of the letters doxXeEfFgG"
        );
    }

    let flags = format!("{}{}{width}", if align == "<" { "-" } else { "" }, sign.trim_matches('-'));
    if dtype.is_float() || letter.contains(['e', 'E', 'f', 'F', 'g', 'G']) {
        let dtype = if dtype.is_float() { dtype } else { DType::F64 };
        return match (letter, precision) {
            ("d" | "o" | "x" | "X", _) => {
                refuse!("the format `{spec}` is for integers, not {dtype}")
            }
            ("", "") => Ok((format!("%{flags}.{}g", digits(dtype)), dtype)),
            ("", _) => Ok((format!("%{flags}.{precision}g"), dtype)),
            _ => Ok((format!("%{flags}{point}{precision}{letter}"), dtype)),
        };
    }
    let letter = match letter {
        _ if !point.is_empty() => refuse!("an integer has no precision"; "end the format with `f`"),
        "" | "d" if dtype != DType::U64 => "d",
        _ if dtype.is_signed() => refuse!(
            "the format `{spec}` needs an unsigned integer";
            "convert it with `ol.u{}(x)`", dtype.bits()
        ),
        _ if sign.contains(['+', ' ']) => {
            refuse!("the format `{spec}` cannot have a sign for {dtype}")
        }
        "" | "d" => "u",
        _ => letter,
    };
    Ok((format!("%{flags}{letter}"), dtype))
}

/// Enough significant digits to tell any two values of the type apart.
fn digits(dtype: DType) -> u32 {
    match dtype {
        DType::F64 => 17,
        DType::F32 => 9,
        DType::F16 => 5,
        _ => 4,
    }
}
