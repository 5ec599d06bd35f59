//! How a kernel takes a memref: as MLIR's own lowering does, with one argument for each field of the
//! descriptor. Those are the allocated pointer, which Oven ignores, the aligned pointer, the offset,
//! the sizes and the strides. Each has 8 bytes, and the numbers count elements.

use std::fmt;

/// The arguments before the aligned pointer.
pub const WORDS_BEFORE_POINTER: usize = 1;

/// What a memref parameter's type says of its argument. `None` stands for any number.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Layout {
    /// The elements from the aligned pointer to the first one.
    pub offset: Option<i64>,
    /// The length of each dimension.
    pub sizes: Vec<Option<i64>>,
    /// The stride of each dimension. Without these, the elements are adjacent in row-major order.
    pub strides: Option<Vec<Option<i64>>>,
}

impl Layout {
    /// The arguments after the aligned pointer.
    pub fn words_after_pointer(&self) -> usize {
        1 + 2 * self.sizes.len()
    }

    /// Those arguments for an array. The first is the offset, so the aligned pointer must be that
    /// many elements before the array's first. The fault has no subject.
    pub fn describe(&self, sizes: &[i64], strides: &[i64]) -> Result<Vec<i64>, String> {
        let fits = |wanted: &[Option<i64>], given: &[i64], at: usize| {
            wanted[at].is_none_or(|wanted| wanted == given[at])
        };
        let rank = self.sizes.len();
        if sizes.len() != rank || !(0..rank).all(|at| fits(&self.sizes, sizes, at)) {
            return Err(format!("has the shape {sizes:?}, but needs {}", Numbers(&self.sizes)));
        }
        let adjacent = || row_major_strides(sizes).into_iter().map(Some).collect();
        let wanted: Vec<_> = self.strides.clone().unwrap_or_else(adjacent);
        // No step is ever taken along a dimension of one element, or in an empty array.
        let matters = |&at: &usize| sizes[at] > 1 && !sizes.contains(&0);
        if !(0..rank).filter(matters).all(|at| fits(&wanted, strides, at)) {
            return Err(format!("has the strides {strides:?}, but needs {}", Numbers(&wanted)));
        }
        let strides = wanted.iter().zip(strides).map(|(wanted, &own)| wanted.unwrap_or(own));
        Ok([self.offset.unwrap_or(0)].into_iter().chain(sizes.to_vec()).chain(strides).collect())
    }
}

/// The strides of an array whose elements are adjacent, with the last index fastest.
pub fn row_major_strides(sizes: &[i64]) -> Vec<i64> {
    let stride = |at: usize| sizes[at + 1..].iter().copied().fold(1, i64::saturating_mul);
    (0..sizes.len()).map(stride).collect()
}

/// Shows `[4, ?]`.
pub struct Numbers<'n>(pub &'n [Option<i64>]);

impl fmt::Display for Numbers<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let shown = self.0.iter().map(|it| it.map_or("?".into(), |number| number.to_string()));
        write!(f, "[{}]", Vec::from_iter(shown).join(", "))
    }
}
