//! One launch, as all the threads that run it see it.

use std::sync::atomic::{AtomicBool, Ordering};

use super::Kernel;
use crate::{Argument, Launch};

/// Stands for the memory of a raw pointer, which may be any.
const ADDRESS_SPACE: [u64; 2] = [0, i64::MAX as u64];

/// A kernel with its arguments.
pub(super) struct Work<'k> {
    pub(super) kernel: &'k Kernel,
    pub(super) arguments: &'k [Argument<'k>],
    /// What the kernel's entry takes.
    pub(super) words: Vec<u64>,
    pub(super) gangs: u32,
    pub(super) block_size: [u32; 3],
    pub(super) grid_size: [u32; 3],
    /// Whether a block has failed, or the caller has interrupted the launch.
    pub(super) is_stopped: AtomicBool,
}

impl<'k> Work<'k> {
    pub(super) fn new(kernel: &'k Kernel, launch: &Launch, arguments: &'k [Argument<'k>]) -> Self {
        let extent = |argument: &Argument<'_>| {
            argument.extent.map_or(ADDRESS_SPACE, |extent| [extent.start, extent.bytes])
        };
        let mut words = Vec::with_capacity(3 * arguments.len() + 1);
        words.extend(arguments.iter().map(|argument| argument.bits));
        words.extend(arguments.iter().flat_map(extent));
        words.push(launch.shared_bytes.into());
        Self {
            kernel,
            arguments,
            words,
            gangs: kernel.record.gangs_in(launch.block),
            block_size: launch.block,
            grid_size: launch.grid,
            is_stopped: AtomicBool::new(false),
        }
    }

    pub(super) fn text(&self, number: u32) -> String {
        self.kernel.texts.get(number as usize).cloned().unwrap_or_default()
    }

    /// How far into its memory the argument of this name points. An array's name gives 0.
    pub(super) fn bytes_before(&self, name: u32) -> u64 {
        let (pointers, extents) = self.words.split_at(self.kernel.record.parameters as usize);
        let before = |pointer: &u64| pointer.wrapping_sub(extents[2 * name as usize]);
        pointers.get(name as usize).map_or(0, before)
    }

    pub(super) fn stop(&self) {
        self.is_stopped.store(true, Ordering::Relaxed);
    }

    pub(super) fn is_stopped(&self) -> bool {
        self.is_stopped.load(Ordering::Relaxed)
    }
}
