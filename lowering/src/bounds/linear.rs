//! Sums of unknown integers with constant factors.

/// An unknown, by the order in which they were made.
pub(super) type Unknown = usize;

/// Past these a sum is given up, so that no step overflows or grows with the kernel.
const MAX_TERMS: usize = 12;
const MAX_FACTOR: u128 = 1 << 40;

#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub(super) struct Linear {
    /// In rising order of the unknowns. No factor is 0.
    pub(super) terms: Vec<(Unknown, i128)>,
    pub(super) constant: i128,
}

impl From<i128> for Linear {
    fn from(constant: i128) -> Self {
        Self { terms: Vec::new(), constant }
    }
}

impl Linear {
    pub(super) fn of(unknown: Unknown) -> Self {
        Self { terms: vec![(unknown, 1)], constant: 0 }
    }

    pub(super) fn as_constant(&self) -> Option<i128> {
        self.terms.is_empty().then_some(self.constant)
    }

    /// The latest unknown, and its factor.
    pub(super) fn leading(&self) -> Option<(Unknown, i128)> {
        self.terms.last().copied()
    }

    /// `a * self + b * other + c`.
    pub(super) fn combined(&self, a: i128, other: &Self, b: i128, c: i128) -> Option<Self> {
        let mut terms = std::collections::BTreeMap::new();
        for (sum, scale) in [(self, a), (other, b)] {
            for &(unknown, factor) in &sum.terms {
                let total: &mut i128 = terms.entry(unknown).or_default();
                *total = total.checked_add(factor.checked_mul(scale)?)?;
            }
        }
        let terms: Vec<_> = terms.into_iter().filter(|&(_, factor)| factor != 0).collect();
        let constant = self.constant.checked_mul(a)?.checked_add(other.constant.checked_mul(b)?)?;
        let is_small = terms.iter().all(|(_, factor)| factor.unsigned_abs() <= MAX_FACTOR);
        (is_small && terms.len() <= MAX_TERMS)
            .then_some(Self { terms, constant: constant.checked_add(c)? })
    }

    /// What is at most 0 exactly when `self + gap <= other`.
    pub(super) fn at_most(&self, gap: i128, other: &Self) -> Option<Self> {
        self.combined(1, other, -1, gap)
    }
}
