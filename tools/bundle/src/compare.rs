//! Judges a buffer by the rules of test/execution/check.py and of the conformance suite.

use crate::manifest::{Buffer, Tolerance};

const MISMATCHES_SHOWN: usize = 3;

/// Describes how `actual` is wrong, if it is.
pub fn mismatch(buffer: &Buffer, actual: &[u8], expected: &[u8]) -> Option<String> {
    let size = buffer.element_bytes;
    let sign = 1 << (8 * size - 1);
    let tolerated = |a, e| {
        let allows = |t: &Tolerance| floats_match(t, sign, a, e) || are_near(t, sign, a, e);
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

/// Whether two finite floats are within an absolute tolerance, to which the ulps add.
fn are_near(tolerance: &Tolerance, sign: u64, actual: u64, expected: u64) -> bool {
    let &Tolerance { ulps, absolute, fraction_bits, least_exponent, .. } = tolerance;
    let value_and_ulp = |bits: u64| {
        let magnitude = bits & !sign;
        let doublings = (magnitude >> fraction_bits).saturating_sub(1);
        let ulp = f64::from(least_exponent + doublings as i32).exp2();
        let size = (magnitude - (doublings << fraction_bits)) as f64 * ulp;
        (if bits & sign == 0 { size } else { -size }, ulp)
    };
    let ((a, _), (e, ulp)) = (value_and_ulp(actual), value_and_ulp(expected));
    absolute > 0.0
        && (actual & !sign).max(expected & !sign) <= tolerance.largest_finite
        && (a - e).abs() <= absolute + ulps as f64 * ulp
}

/// Any NaN matches any other. No count of ulps excuses a wrong sign or a wrong infinity.
fn floats_match(tolerance: &Tolerance, sign: u64, actual: u64, expected: u64) -> bool {
    let &Tolerance { ulps, largest_finite, infinity, .. } = tolerance;
    let (a, e) = (actual & !sign, expected & !sign);
    let both_nan = a.min(e) > infinity.unwrap_or(largest_finite);
    let comparable = a.max(e) <= largest_finite && actual & sign == expected & sign;
    both_nan || (comparable && a.abs_diff(e) <= ulps)
}
