//! Judges a buffer by the rules of test/execution/check.py and of the conformance suite.

use crate::manifest::{Buffer, Tolerance};

const MISMATCHES_SHOWN: usize = 3;

/// Describes how `actual` is wrong, if it is.
pub fn mismatch(buffer: &Buffer, actual: &[u8], expected: &[u8]) -> Option<String> {
    let size = buffer.element_bytes;
    let sign = 1 << (8 * size - 1);
    let tolerated = |a, e| {
        let allows =
            |t: &Tolerance| floats_match(t, sign, a, e) || distance(size, a, e) < t.absolute;
        buffer.tolerance.as_ref().is_some_and(allows)
    };
    let elements = |bytes: &[u8]| {
        let mut elements: Vec<_> = bytes.chunks(size).map(bits).collect();
        if buffer.any_order {
            elements.sort_unstable();
        }
        elements
    };
    let pairs = elements(actual).into_iter().zip(elements(expected));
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

/// Between two floats of this many bytes. It is infinite or NaN unless both are finite.
fn distance(size: usize, a: u64, b: u64) -> f64 {
    match size {
        4 => (f64::from(f32::from_bits(a as u32)) - f64::from(f32::from_bits(b as u32))).abs(),
        8 => (f64::from_bits(a) - f64::from_bits(b)).abs(),
        _ => f64::INFINITY,
    }
}

/// Any NaN matches any other. No count of ulps excuses a wrong sign or a wrong infinity.
fn floats_match(tolerance: &Tolerance, sign: u64, actual: u64, expected: u64) -> bool {
    let &Tolerance { ulps, largest_finite, infinity, .. } = tolerance;
    let (a, e) = (actual & !sign, expected & !sign);
    let both_nan = a.min(e) > infinity.unwrap_or(largest_finite);
    let comparable = a.max(e) <= largest_finite && actual & sign == expected & sign;
    both_nan || (comparable && a.abs_diff(e) <= ulps)
}
