//! Where the elements of a memref argument lie.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::fmt;
use std::ops::Range;

use crate::layout::{Element, row_major_strides};

/// Interleaved dimensions are searched for an overlap only up to this many elements.
const MAX_SEARCHED: usize = 1 << 20;

/// An array in some memory. Its element `[i, j]` is `offset + i * strides[0] + j * strides[1]`
/// elements from the start.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct View {
    /// The elements before its first, which is the one whose indices are 0.
    pub offset: i64,
    /// The length of each dimension.
    pub sizes: Vec<i64>,
    /// The elements between two neighbours along each dimension. They may be 0 or negative.
    pub strides: Vec<i64>,
}

impl View {
    /// One with any strides.
    pub fn new(offset: i64, sizes: &[i64], strides: &[i64]) -> Self {
        Self { offset, sizes: sizes.into(), strides: strides.into() }
    }

    /// Adjacent elements from the start, with the last index fastest.
    pub fn row_major(sizes: &[i64]) -> Self {
        Self { offset: 0, sizes: sizes.into(), strides: row_major_strides(sizes) }
    }

    /// The same elements, with the dimensions in reverse order.
    #[must_use]
    pub fn transposed(mut self) -> Self {
        self.sizes.reverse();
        self.strides.reverse();
        self
    }

    /// Whether it has no element.
    pub fn is_empty(&self) -> bool {
        self.sizes.iter().any(|&size| size <= 0)
    }

    fn dimensions(&self) -> impl DoubleEndedIterator<Item = (i64, i64)> {
        self.sizes.iter().copied().zip(self.strides.iter().copied())
    }

    /// From its lowest element to just after its highest, counted from its first. `None` on overflow.
    pub(crate) fn reach(&self) -> Option<Range<i64>> {
        if self.is_empty() {
            return Some(0..0);
        }
        self.dimensions().try_fold(0..1, |Range::<i64> { start, end }, (size, stride)| {
            let far = (size - 1).checked_mul(stride)?;
            Some(start.checked_add(far.min(0))?..end.checked_add(far.max(0))?)
        })
    }

    /// The bytes from the start of its lowest element to the end of its highest. `None` on overflow.
    pub fn span(&self, element: Element) -> Option<Range<i64>> {
        let (reach, bytes) = (self.reach()?, element.bytes() as i64);
        let at = |elements: i64| elements.checked_add(self.offset)?.checked_mul(bytes);
        let padding = if reach.is_empty() { 0 } else { bytes - element.value_bytes() as i64 };
        let (start, end) = (at(reach.start)?, at(reach.end)? - padding);
        end.checked_sub(start).map(|_| start..end)
    }

    /// The position of each element in the memory, in row-major order. It must have a span.
    pub fn positions(&self) -> impl Iterator<Item = i64> {
        let count = self.sizes.iter().copied().fold(1, i64::saturating_mul);
        (0..count).map(|number| {
            let step = |(rest, at): (i64, i64), (size, stride): (i64, i64)| {
                (rest / size, at + rest % size * stride)
            };
            self.dimensions().rev().fold((number, self.offset), step).1
        })
    }

    /// The indices of an element at this position. With interleaved dimensions, it may find none.
    pub fn index_at(&self, position: i64) -> Option<Vec<i64>> {
        let reach = self.reach().filter(|reach| !reach.is_empty())?;
        let from_lowest = position.checked_sub(self.offset)?.checked_sub(reach.start)?;
        let (mut rest, mut index) = (u64::try_from(from_lowest).ok()?, vec![0; self.sizes.len()]);
        let mut dimensions: Vec<_> = self.dimensions().enumerate().collect();
        dimensions.sort_by_key(|(_, (_, stride))| Reverse(stride.unsigned_abs()));
        for (at, (size, stride)) in dimensions {
            let steps = rest.checked_div(stride.unsigned_abs()).unwrap_or(0).min(size as u64 - 1);
            rest -= steps * stride.unsigned_abs();
            index[at] = if stride < 0 { size - 1 - steps as i64 } else { steps as i64 };
        }
        (rest == 0).then_some(index)
    }

    /// Whether two indices lead to one element, or it would take long to rule that out. It must
    /// have a span.
    pub fn may_overlap(&self) -> bool {
        if self.is_empty() {
            return false;
        }
        let moving = || {
            self.dimensions()
                .filter(|&(size, _)| size > 1)
                .map(|(size, it)| (it.unsigned_abs(), size))
        };
        let nests = |inner: u64, (stride, size): (u64, i64)| {
            (stride > inner).then(|| inner + stride * (size as u64 - 1))
        };
        // Most views need no sorting.
        if moving().rev().try_fold(0, nests).is_some() {
            return false;
        }
        let (mut dimensions, mut seen) = (Vec::from_iter(moving()), HashSet::new());
        dimensions.sort();
        dimensions.into_iter().try_fold(0, nests).is_none()
            && self.positions().any(|at| !seen.insert(at) || seen.len() > MAX_SEARCHED)
    }
}

/// As in `the shape [5, 3] and the strides [1, 5]`. Row-major strides are left out.
impl fmt::Display for View {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the shape {:?}", self.sizes)?;
        if self.strides == row_major_strides(&self.sizes) {
            return Ok(());
        }
        write!(f, " and the strides {:?}", self.strides)
    }
}
