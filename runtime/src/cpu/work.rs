//! One launch, as all the threads that run it see it.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use super::Kernel;
use crate::{Argument, Launch};

/// A thread takes this many blocks at most at a time, so that it streams through memory.
const MAX_BATCH: u64 = 1024;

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
    next_block: AtomicU64,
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
            next_block: AtomicU64::new(0),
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

    fn block_count(&self) -> u64 {
        self.grid_size.map(u64::from).iter().product()
    }

    /// The blocks that fall to one of these workers. They are handed out in order, so that a block
    /// may wait for any earlier one.
    pub(super) fn blocks(&self, workers: usize) -> impl Iterator<Item = [u32; 3]> {
        let (count, [width, height, _]) = (self.block_count(), self.grid_size);
        let batch = (count / (16 * workers as u64)).clamp(1, MAX_BATCH);
        let firsts =
            std::iter::repeat_with(move || self.next_block.fetch_add(batch, Ordering::Relaxed));
        let blocks = firsts.take_while(move |&first| first < count).flat_map(move |first| {
            let (row, x) = (first / u64::from(width), (first % u64::from(width)) as u32);
            let following = move |&[x, y, z]: &[u32; 3]| match (x + 1 < width, y + 1 < height) {
                (true, _) => Some([x + 1, y, z]),
                (false, true) => Some([0, y + 1, z]),
                (false, false) => Some([0, 0, z + 1]),
            };
            let start = [x, (row % u64::from(height)) as u32, (row / u64::from(height)) as u32];
            std::iter::successors(Some(start), following).take(batch.min(count - first) as usize)
        });
        blocks.take_while(|_| !self.is_stopped())
    }
}
