//! What a variant may take for granted of its `ol.array` arguments, so that sizes make no new ones.
//!
//! A dimension of one element or none suits any stride, and a row may be aligned by chance. So a launch
//! takes a variant that promises less than it could, unless it would lose what is no matter of size.

use oven::Options;

use super::arrays::{Array, Place};

const WIDEST: u64 = Options::WIDEST_ACCESS as u64;

/// What is true of an array. The masks have a bit for each dimension.
#[derive(Clone, Copy)]
pub(super) struct Facts {
    unit_strides: u8,
    /// Those along which no step is ever taken.
    free_strides: u8,
    last: u8,
    /// Only a GPU cares for these two.
    starts_aligned: bool,
    has_aligned_rows: bool,
}

/// What a variant is compiled for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Promise {
    pub(super) unit_strides: u8,
    pub(super) is_aligned: bool,
}

impl Facts {
    pub(super) fn of(
        array: &Array<'_>,
        view: &oven_runtime::View,
        bytes: usize,
        place: Place,
    ) -> Self {
        let starts_aligned = place != Place::CPU && array.pointer().is_multiple_of(WIDEST);
        let (mut unit_strides, mut free_strides, mut has_aligned_rows) = (0, 0, starts_aligned);
        let last = ((1u16 << view.sizes.len()) >> 1) as u8;
        for (axis, (&size, &stride)) in view.sizes.iter().zip(&view.strides).enumerate() {
            let bit = 1 << axis;
            if size == 1 || array.bytes == 0 {
                free_strides |= bit;
            } else if stride == 1 {
                unit_strides |= bit;
            }
            // `strides` shows even a stride that is never used.
            has_aligned_rows &= match bit == last {
                true => (unit_strides | free_strides) & bit != 0,
                false => (stride as u64).wrapping_mul(bytes as u64).is_multiple_of(WIDEST),
            };
        }
        has_aligned_rows &= last != 0;
        Self { unit_strides, free_strides, last, starts_aligned, has_aligned_rows }
    }

    pub(super) fn as_word(self) -> u64 {
        let Self { unit_strides, free_strides, starts_aligned, has_aligned_rows, .. } = self;
        let bytes = [unit_strides, free_strides, starts_aligned.into(), has_aligned_rows.into()];
        u32::from_le_bytes(bytes).into()
    }

    /// One unit stride at most: the last, or else the first.
    fn best(self) -> Promise {
        let unit_strides = match (self.unit_strides | self.free_strides) & self.last {
            0 => self.unit_strides & self.unit_strides.wrapping_neg(),
            last => last,
        };
        Promise { unit_strides, is_aligned: self.has_aligned_rows }
    }

    fn is_served_by(self, promise: Promise) -> bool {
        let is_true = promise.unit_strides & !(self.unit_strides | self.free_strides) == 0
            && (self.has_aligned_rows || !promise.is_aligned);
        is_true && (self.free_strides != 0 || promise.unit_strides == self.best().unit_strides)
    }

    /// Whether other lengths could align its rows.
    fn is_misaligned_by_size(self) -> bool {
        self.starts_aligned
            && !self.has_aligned_rows
            && self.last > 1
            && self.best().unit_strides == self.last
    }
}

/// The promises for a launch, given those that have been compiled for.
///
/// Arrays that are all as aligned as can be always get a variant for that. Otherwise the rows of all
/// matrices count as misaligned, so that sizes lead to two variants and not to one for each subset.
pub(super) fn choose(facts: &[Facts], known: &[Vec<Promise>]) -> Vec<Promise> {
    let is_odd = facts.iter().any(|it| it.is_misaligned_by_size());
    let wanted = |it: &Facts| Promise {
        is_aligned: it.has_aligned_rows && !(is_odd && it.last > 1),
        ..it.best()
    };
    let wanted: Vec<_> = facts.iter().map(wanted).collect();
    let serves = |promises: &&Vec<Promise>| {
        facts.iter().zip(*promises).zip(&wanted).all(|((facts, &promise), wanted)| {
            facts.is_served_by(promise) && (promise.is_aligned || !wanted.is_aligned)
        })
    };
    let found = known.iter().find(|&it| *it == wanted).or_else(|| known.iter().find(serves));
    found.unwrap_or(&wanted).clone()
}
