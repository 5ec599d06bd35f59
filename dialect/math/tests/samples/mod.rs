//! Test inputs.

/// An endless stream of well-mixed bits that depends only on `seed`.
pub fn random_bits(seed: u64) -> impl Iterator<Item = u64> {
    let next = |state: &u64| Some(state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1));
    // A linear congruential generator's low bits are weak, so fold the high ones into them.
    std::iter::successors(Some(seed), next).skip(2).map(|state| state ^ (state >> 32))
}
