//! Judges a buffer by the rules of test/execution/check.py.

use crate::manifest::{Buffer, Tolerance};

const MISMATCHES_SHOWN: usize = 3;

/// Describes how `actual` is wrong, if it is.
pub fn mismatch(buffer: &Buffer, actual: &[u8], expected: &[u8]) -> Option<String> {
    let size = buffer.element_bytes;
    let sign = 1 << (8 * size - 1);
    let tolerated = |a, e| buffer.tolerance.as_ref().is_some_and(|t| floats_match(t, sign, a, e));
    let pairs = actual.chunks(size).map(bits).zip(expected.chunks(size).map(bits));
    let wrong: Vec<_> =
        pairs.enumerate().filter(|&(_, (a, e))| a != e && !tolerated(a, e)).collect();
    let shown: Vec<_> = (wrong.iter().take(MISMATCHES_SHOWN))
        .map(|(index, (a, e))| format!("[{index}] is {a:#x}, expected {e:#x}"))
        .collect();
    let (count, total) = (wrong.len(), expected.len() / size);
    (count > 0).then(|| format!("{count} of {total} elements are wrong: {}", shown.join("; ")))
}

fn bits(element: &[u8]) -> u64 {
    element.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte))
}

/// Any NaN matches any other. No tolerance excuses a wrong sign or a wrong infinity.
fn floats_match(tolerance: &Tolerance, sign: u64, actual: u64, expected: u64) -> bool {
    let &Tolerance { ulps, largest_finite, infinity } = tolerance;
    let (a, e) = (actual & !sign, expected & !sign);
    let both_nan = a.min(e) > infinity.unwrap_or(largest_finite);
    let comparable = a.max(e) <= largest_finite && actual & sign == expected & sign;
    both_nan || (comparable && a.abs_diff(e) <= ulps)
}
