use oven_bridge::ir::Type;

use crate::ops::Smem;

/// What makes two `oven.smem` ops the same static array.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct SharedArray<'a> {
    /// Its name.
    pub label: String,
    /// Its type.
    pub ty: Type<'a>,
}

impl<'a> SharedArray<'a> {
    /// The array that an op stands for. The launch-sized region is none.
    pub fn of(op: Smem<'a>) -> Option<Self> {
        Some(Self { label: op.label()?, ty: op.memory().ty() })
    }
}
