use super::References;
use crate::Function;
use crate::ops::{BlockId, GridSize, atomic_element};

/// How the blocks of a kernel's grid can come to do different work.
#[derive(Debug, Default)]
pub struct GridUsage {
    /// Whether it reads its block's position, or the grid's size, along each of x, y and z.
    pub reads_axis: [bool; 3],
    /// Whether it has atomics.
    pub has_atomics: bool,
}

impl GridUsage {
    /// Reads a kernel and the functions that it calls.
    pub fn of<'a>(kernel: Function<'a>, references: &References<'a>) -> Self {
        let mut usage = Self::default();
        for op in references.executed_by(*kernel).filter(|op| op.dialect() == "oven") {
            match op.cast().map(BlockId::dimension).or(op.cast().map(GridSize::dimension)) {
                Some(axis) => usage.reads_axis[axis as usize] = true,
                None => usage.has_atomics |= atomic_element(op).is_some(),
            }
        }
        usage
    }
}
