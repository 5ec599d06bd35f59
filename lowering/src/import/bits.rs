//! Reads the bits of some numbers as numbers of another width.

use oven_bridge::ir::{Builder, Type, Value};
use oven_stock::{Stock, arith};

fn width(ty: Type<'_>) -> Option<usize> {
    ty.integer_bits().or(ty.float_format().map(|format| format.bits())).map(|bits| bits as usize)
}

/// The first number has the lowest bits, as in the memory of every target.
pub(super) fn reinterpret<'a>(
    b: Builder<'a>,
    numbers: &[Value<'a>],
    ty: Type<'a>,
) -> Option<Vec<Value<'a>>> {
    let (from, to) = (width(numbers[0].ty())?, width(ty)?);
    let integer = |bits: usize| b.context().integer_type(bits as u32);
    let wide = integer(from.max(to));
    let widened = |&x| b.cast(arith::ExtUI, b.cast(arith::Bitcast, x, integer(from)), wide);
    let words: Vec<_> = numbers.iter().map(widened).collect();
    let number = |start: usize| {
        let piece = |word: usize| {
            let shift = if word * from < start { arith::ShRUI } else { arith::ShLI };
            b.apply(shift, &[words[word], b.integer(wide, start.abs_diff(word * from) as i64)])
        };
        let all = (start / from..(start + to).div_ceil(from)).map(piece).reduce(|x, y| b.ori(x, y));
        Some(b.cast(arith::Bitcast, b.cast(arith::TruncI, all?, integer(to)), ty))
    };
    (0..from * numbers.len()).step_by(to).map(number).collect()
}
