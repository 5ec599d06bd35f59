use std::collections::HashSet;

use oven_bridge::ir::{Op, Value};
use oven_bridge::{Diagnostic, Failed};
use oven_dialect::Function;
use oven_dialect::analysis::{References, SharedArray};
use oven_dialect::ops::{Smem, array_type};

use crate::target::{Processor, Target};

/// Where the shared memory of one kernel goes.
#[derive(Debug, Default)]
pub struct SharedLayout<'a> {
    /// The bytes of the arrays that are declared statically.
    pub static_bytes: u64,
    /// The arrays that do not fit there, with their offsets in the launch-sized region.
    pub moved: Vec<(SharedArray<'a>, u64)>,
    /// The bytes of those arrays, which a loader must add to the size that it launches with.
    pub extra_bytes: u64,
    /// Whether the kernel uses the launch-sized region itself. Its part follows the moved arrays.
    pub uses_launch_region: bool,
}

impl<'a> SharedLayout<'a> {
    /// The alignment of each array, which suits the widest vector access.
    pub const ALIGNMENT: u64 = 16;

    /// The room that an array takes, up to where the next may start.
    pub(crate) fn padded_bytes(array: Value<'_>) -> u64 {
        array_type(array).bytes().next_multiple_of(Self::ALIGNMENT)
    }

    /// The bytes of all static arrays, moved or not.
    pub fn total_bytes(&self) -> u64 {
        self.static_bytes + self.extra_bytes
    }

    /// Lays out the arrays of a function and its callees. Reports an array that the processor
    /// may not hold.
    pub fn of(
        function: Function<'a>,
        references: &References<'a>,
        processor: Processor,
    ) -> Result<Self, Failed> {
        let (target, limits) = (processor.target(), processor.target().memory());
        let (mut layout, mut seen) = (Self::default(), HashSet::new());
        for op in references.executed_by(*function).filter_map(Op::cast::<Smem>) {
            let Some(array) = SharedArray::of(op) else {
                layout.uses_launch_region = true;
                continue;
            };
            if !seen.insert(array.clone()) {
                continue;
            }
            let bytes = Self::padded_bytes(op.memory());
            let total = layout.total_bytes() + bytes;
            if total > limits.shared {
                return Err(too_large(op, function, total, target));
            }
            if layout.static_bytes + bytes <= limits.static_shared {
                layout.static_bytes += bytes;
            } else {
                layout.moved.push((array, layout.extra_bytes));
                layout.extra_bytes += bytes;
            }
        }
        Ok(layout)
    }
}

fn too_large<'a>(op: Smem<'a>, function: Function<'a>, total: u64, target: &dyn Target) -> Failed {
    let limit = match target.is_portable() {
        true => format!("above {}, name the chip with chip=", target.memory().shared),
        false => format!("{target} has {}", target.memory().shared),
    };
    let name = function.symbol();
    let message = format!("this array brings the shared memory of '{name}' to {total} bytes");
    Diagnostic::new(op.location(), format!("{message}; {limit}")).error()
}
