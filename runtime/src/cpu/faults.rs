//! The error for an access out of bounds.

use oven_abi::cpu::Access;

use super::work::Work;
use crate::{Error, memrefs};

/// What the kernel reports of the access. See [`OutOfBounds`](oven_abi::cpu::OutOfBounds).
pub(super) struct BadAccess {
    pub(super) place: u32,
    pub(super) access: Access,
    pub(super) gang: u32,
    pub(super) lanes: u32,
    pub(super) name: u32,
    pub(super) length: i64,
    pub(super) element: i64,
    pub(super) stride: i64,
    pub(super) step: i64,
}

impl BadAccess {
    /// The lowest lane of the earliest round that starts outside `0..=last`, and its element.
    fn first_outside(&self, last: i128) -> (u32, i64) {
        let lanes = (0..u32::BITS).filter(|lane| self.lanes >> lane & 1 == 1).map(|lane| {
            let first = self.element.wrapping_add(self.stride.wrapping_mul(lane.into()));
            let (at, step) = (i128::from(first), i128::from(self.step));
            let room = if step < 0 { at } else { last - at };
            let round = match room.checked_div(step.abs()) {
                _ if !(0..=last).contains(&at) => 0,
                rounds => rounds.map_or(1, |rounds| rounds + 1),
            };
            (round, lane, (at + round * step) as i64)
        });
        lanes.min().map_or((0, self.element), |(_, lane, element)| (lane, element))
    }

    pub(super) fn error(&self, work: &Work<'_>, block: [u32; 3]) -> Error {
        let Access { action, width, element_bytes, dimension } = self.access;
        let (width, element_bytes) = (i128::from(width), i64::from(element_bytes.max(1)));
        let length = self.length / element_bytes;
        let (lane, element) = self.first_outside(i128::from(length) - width);

        // The kernel counts from the start of the memory, and its author from the argument.
        let before = work.bytes_before(self.name) as i64 / element_bytes;
        let (array, index) = (work.text(self.name), element.wrapping_sub(before));
        let verb = ["reads", "writes", "updates"][action as usize];
        let leading = ":, ".repeat(usize::from(dimension).saturating_sub(1));
        let end = if width > 1 { format!(":{}", i128::from(index) + width) } else { String::new() };
        let elements = if length == 1 { "1 element".into() } else { format!("{length} elements") };
        let limit = match (dimension, before) {
            (0, 0) => format!("`{array}` has {elements}"),
            (0, _) => format!("`{array}` is at element {before} of a buffer of {elements}"),
            _ => format!("dimension {} of `{array}` has {elements}", dimension - 1),
        };
        let fields = work.arguments.get(self.name as usize..).filter(|_| dimension == 0);
        let (index, message) = match fields.and_then(memrefs::of_fields) {
            // The kernel has tested only the sum of the indices, each times its stride.
            Some((layout, view)) => {
                let bytes = index.wrapping_mul(element_bytes);
                let index =
                    bytes.div_euclid(layout.element.bytes() as i64).wrapping_sub(view.offset);
                let span = if width > 1 { format!(" {width} numbers from") } else { String::new() };
                (
                    index,
                    format!(
                        "it {verb}{span} `{array}` at offset {index}, but `{array}` has {view}"
                    ),
                )
            }
            None => (index, format!("it {verb} `{array}[{leading}{index}{end}]`, but {limit}")),
        };
        Error::OutOfBounds {
            place: work.text(self.place),
            message,
            array,
            index,
            block,
            thread: work.kernel.record.thread_in(work.block_size, self.gang, lane),
        }
    }
}
