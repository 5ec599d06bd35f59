//! Which thread runs which blocks of a grid, and in what order.

use std::ops::Range;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use oven_abi::cpu::BlockOrder;

use super::pool::Pool;

/// A thread takes this many blocks at most at a time, so that it streams through memory.
const MAX_BATCH: u64 = 1024;

/// The blocks that are still to be run. Their numbers count along x within a tile, then tile after tile
/// along x, then y, then z.
pub(super) struct Queue {
    grid: [u32; 3],
    tile: [u32; 2],
    batch: u64,
    /// A thread starts on the same part in each launch, whose memory its cache may still hold.
    parts: Vec<Part>,
}

#[repr(align(128))]
struct Part {
    next: AtomicU64,
    end: u64,
}

impl Part {
    fn take(&self, most: u64) -> Option<Range<u64>> {
        // Looking first leaves the line of an empty part in every thread's cache.
        let first =
            (self.next.load(Relaxed) < self.end).then(|| self.next.fetch_add(most, Relaxed));
        first.map(|first| first..self.end.min(first + most)).filter(|numbers| !numbers.is_empty())
    }
}

impl Queue {
    pub(super) fn new(grid: [u32; 3], order: BlockOrder, threads: usize) -> Self {
        let count: u64 = grid.map(u64::from).iter().product();
        let (parts, order) =
            if order.tile.contains(&0) { (1, BlockOrder::ROWS) } else { (threads as u64, order) };
        let start = |part: u64| count / parts * part + (count % parts).min(part);
        let part = |part| Part { next: start(part).into(), end: start(part + 1) };
        Self {
            grid,
            tile: [0, 1].map(|axis| order.tile[axis].min(grid[axis])),
            batch: (count / (16 * Pool::get().threads() as u64)).clamp(1, MAX_BATCH),
            parts: (0..parts).map(part).collect(),
        }
    }

    /// The blocks that fall to the thread of this number: from its own part, and then from the others'.
    /// In between, `after_own_part` is told how many it has had.
    pub(super) fn blocks(
        &self,
        thread: usize,
        after_own_part: impl Fn(u64),
    ) -> impl Iterator<Item = [u32; 3]> {
        let (mut emptied, mut taken) = (0, 0);
        let take = move || {
            while emptied < self.parts.len() {
                let part = &self.parts[(thread + emptied) % self.parts.len()];
                if let Some(numbers) = part.take(self.batch) {
                    taken += numbers.end - numbers.start;
                    return Some(numbers);
                }
                if emptied == 0 {
                    after_own_part(taken);
                }
                emptied += 1;
            }
            None
        };
        std::iter::from_fn(take).flat_map(|numbers| self.positions(numbers))
    }

    fn positions(&self, numbers: Range<u64>) -> impl Iterator<Item = [u32; 3]> {
        let ([width, height, _], [across, down]) = (self.grid, self.tile);
        let columns = move |left: u32| left..width.min(left + across);
        let rows = move |top: u32| top..height.min(top + down);
        let split = |n: u64, [x, y]: [usize; 2]| {
            let blocks = (x * y) as u64;
            ((n / blocks) as u32, n % blocks)
        };
        let (mut z, rest) = split(numbers.start, [width as usize, height as usize]);
        let (band, rest) = split(rest, [width as usize, down as usize]);
        let mut ys = rows(band * down);
        let (tile, rest) = split(rest, [across as usize, ys.len()]);
        let mut xs = columns(tile * across);
        let (row, rest) = split(rest, [xs.len(), 1]);
        let (mut x, mut y) = (xs.start + rest as u32, ys.start + row);
        numbers.map(move |_| {
            let position = [x, y, z];
            x += 1;
            if x == xs.end {
                y += 1;
                if y == ys.end {
                    xs = columns(if xs.end < width { xs.end } else { 0 });
                    if xs.start == 0 {
                        ys = rows(if ys.end < height { ys.end } else { 0 });
                        z += u32::from(ys.start == 0);
                    }
                    y = ys.start;
                }
                x = xs.start;
            }
            position
        })
    }
}

#[cfg(test)]
mod tests {
    use super::{BlockOrder, Queue};

    #[test]
    fn every_block_is_run_once_and_tile_after_tile() {
        for grid in [[1, 1, 1], [1000, 1, 1], [1, 70, 2], [37, 53, 3], [64, 64, 1], [17, 2, 5]] {
            let [width, height, depth] = grid;
            let at = |n| [n % width, n / width % height, n / width / height];
            let all = Vec::from_iter((0..width * height * depth).map(at));
            let tiled = [[16, 16], [1, u32::MAX], [5, 3]].map(|tile| BlockOrder { tile });
            for order in [BlockOrder::ASCENDING, BlockOrder::ROWS].into_iter().chain(tiled) {
                let [across, down] = order.tile.map(|side| side.wrapping_sub(1).saturating_add(1));
                let mut expected = all.clone();
                expected.sort_by_key(|&[x, y, z]| [z, y / down, x / across, y, x]);
                assert_eq!(Vec::from_iter(Queue::new(grid, order, 3).blocks(0, drop)), expected);

                let queue = Queue::new(grid, order, 3);
                let mut threads = [0, 2, 4].map(|thread| queue.blocks(thread, drop));
                let turn = |_| threads.each_mut().map(Iterator::next);
                let mut run = Vec::from_iter(all.iter().flat_map(turn).flatten());
                run.sort_by_key(|&[x, y, z]| [z, y, x]);
                assert_eq!(run, all);
            }
        }
    }
}
