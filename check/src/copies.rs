//! The asynchronous copies of the running block that their threads have not waited for.

use std::collections::VecDeque;
use std::ops::Range;

#[derive(Clone)]
pub(crate) struct Copy {
    pub(crate) probe: usize,
    pub(crate) region: usize,
    pub(crate) bytes: Range<usize>,
}

#[derive(Clone, Default)]
struct Queue {
    /// Each with the number of groups before its own.
    copies: VecDeque<(u64, Copy)>,
    groups: u64,
}

#[derive(Default)]
pub(crate) struct Copies {
    threads: Vec<Queue>,
    /// For each region and byte, the probe and the thread of the copy that is on its way there.
    targets: Vec<Vec<Option<(u32, u16)>>>,
}

fn grown<T: Clone + Default>(items: &mut Vec<T>, length: usize) -> &mut [T] {
    items.resize(items.len().max(length), T::default());
    items
}

impl Copies {
    pub(crate) fn start_block(&mut self) {
        self.threads.clear();
        self.targets.clear();
    }

    pub(crate) fn may_target(&self, region: usize) -> bool {
        self.targets.get(region).is_some_and(|bytes| !bytes.is_empty())
    }

    /// The probe and the thread of a copy to any of these bytes.
    pub(crate) fn targeting(&self, region: usize, bytes: Range<usize>) -> Option<(usize, usize)> {
        let known = self.targets.get(region)?.get(bytes.start..)?;
        let (probe, thread) = known.iter().take(bytes.len()).find_map(|&target| target)?;
        Some((probe as usize, thread.into()))
    }

    pub(crate) fn start(&mut self, thread: usize, copy: Copy) {
        let region = &mut grown(&mut self.targets, copy.region + 1)[copy.region];
        grown(region, copy.bytes.end)[copy.bytes.clone()]
            .fill(Some((copy.probe as u32, thread as u16)));
        let queue = self.queue(thread);
        queue.copies.push_back((queue.groups, copy));
    }

    pub(crate) fn commit(&mut self, thread: usize) {
        self.queue(thread).groups += 1;
    }

    /// Ends the thread's oldest copy, unless it is in none of the groups before the latest `pending`.
    pub(crate) fn finish_one(&mut self, thread: usize, pending: u32) -> Option<Copy> {
        let Queue { copies, groups } = self.queue(thread);
        let (_, copy) = copies.pop_front_if(|(group, _)| *group + u64::from(pending) < *groups)?;
        self.targets[copy.region][copy.bytes.clone()].fill(None);
        Some(copy)
    }

    fn queue(&mut self, thread: usize) -> &mut Queue {
        &mut grown(&mut self.threads, thread + 1)[thread]
    }
}
