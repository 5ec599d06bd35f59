//! Vector clocks, for the happens-before edges of releases and acquires.
//!
//! A launch has too many threads to give each a component. So a clock is a node of a graph that only
//! grows, and stands for all the releases that it reaches. A join adds one node and copies nothing.
//!
//! A node's spine is the path that always takes the deeper parent. A lock, a counter or a chain of
//! flags has all its releases on the spine, so a query first follows jump pointers down that, in
//! logarithmic time.

use std::collections::BinaryHeap;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::LANES;
use crate::history::{Step, Time};

/// A thread at some time, with the ticks of the last barriers that it has passed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Epoch {
    pub(crate) time: Time,
    pub(crate) thread: u32,
    pub(crate) barrier: u32,
    pub(crate) warp_barrier: u32,
}

impl Epoch {
    /// Whether program order and barriers put the access before this point.
    pub(crate) fn follows(self, access: Step) -> bool {
        let (tick, thread) = (access.time.tick, self.thread as usize);
        access.time.block == self.time.block
            && (tick < self.barrier
                || access.thread / LANES == thread / LANES && tick < self.warp_barrier
                || access.thread == thread && tick <= self.time.tick)
    }
}

/// A node's number. The default clock covers no release.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct VectorClock(u32);

#[derive(Clone, Copy, Default)]
struct Node {
    /// The time of the latest release that it reaches.
    time: Time,
    release: Option<Epoch>,
    /// The first is on its spine.
    parents: [VectorClock; 2],
    /// The length of its spine, and a node further down it, at a skew-binary distance.
    depth: u32,
    jump: VectorClock,
}

/// The part of the graph that has been explored from one node, latest first.
#[derive(Default)]
struct Search {
    root: VectorClock,
    frontier: BinaryHeap<(Time, VectorClock)>,
    seen: FxHashSet<VectorClock>,
    by_block: FxHashMap<u32, Vec<Epoch>>,
}

pub(crate) struct Clocks {
    nodes: Vec<Node>,
    /// The nodes that are releases, in order, each with the latest time up to it.
    releases: Vec<(Time, VectorClock)>,
    /// The searches from just after the access's block, and from the clock itself. They are kept, since
    /// a block that has acquired tends to ask about many accesses.
    near: Search,
    far: Search,
}

impl Clocks {
    pub(crate) fn new() -> Self {
        let (releases, near, far) = Default::default();
        Self { nodes: vec![Node::default()], releases, near, far }
    }

    fn node(&self, clock: VectorClock) -> Node {
        self.nodes[clock.0 as usize]
    }

    fn add(
        &mut self,
        time: Time,
        release: Option<Epoch>,
        parents: [VectorClock; 2],
    ) -> VectorClock {
        let parent = self.node(parents[0]);
        let next = self.node(parent.jump);
        let is_even = parent.depth - next.depth == next.depth - self.node(next.jump).depth;
        let jump = if is_even { next.jump } else { parents[0] };
        self.nodes.push(Node { time, release, parents, depth: parent.depth + 1, jump });
        VectorClock(self.nodes.len() as u32 - 1)
    }

    /// The clock of a release at this epoch, by a thread whose clock is `known`.
    pub(crate) fn release(&mut self, at: Epoch, known: VectorClock) -> VectorClock {
        let node = self.add(at.time, Some(at), [known, VectorClock::default()]);
        let latest = self.releases.last().map_or(at.time, |&(time, _)| time.max(at.time));
        self.releases.push((latest, node));
        node
    }

    pub(crate) fn join(&mut self, a: VectorClock, b: VectorClock) -> VectorClock {
        let (older, newer) = (a.min(b), a.max(b));
        if older == VectorClock::default()
            || older == newer
            || self.node(newer).parents.contains(&older)
        {
            return newer;
        }
        let time = self.node(a).time.max(self.node(b).time);
        let is_deeper = self.node(older).depth > self.node(newer).depth;
        self.add(time, None, if is_deeper { [older, newer] } else { [newer, older] })
    }

    /// The lowest node on the spine that passes the test, or else `top`. The test must hold for a prefix
    /// of the spine.
    fn descend(&self, mut top: VectorClock, passes: impl Fn(VectorClock) -> bool) -> VectorClock {
        loop {
            let Node { jump, parents: [parent, _], .. } = self.node(top);
            match [jump, parent].into_iter().find(|&it| it != VectorClock::default() && passes(it))
            {
                Some(lower) => top = lower,
                None => return top,
            }
        }
    }

    /// The launch's first release that the access happens before.
    fn first_after(&self, access: Step) -> Option<VectorClock> {
        let start = self.releases.partition_point(|&(time, _)| time < access.time);
        let later = self.releases[start..].iter();
        let mut own = later.take_while(|(time, _)| time.block == access.time.block).map(|it| it.1);
        own.find(|&node| self.node(node).release.is_some_and(|at| at.follows(access)))
    }

    /// Whether the access happens before some release that the clock covers.
    pub(crate) fn covers(&mut self, clock: VectorClock, access: Step) -> bool {
        if clock == VectorClock::default() || self.node(clock).time < access.time {
            return false;
        }
        let Some(first) = self.first_after(access).filter(|&first| first <= clock) else {
            return false;
        };
        let lowest = self.descend(clock, |node| node >= first);
        if lowest == first || self.node(lowest).parents.contains(&first) {
            return true;
        }
        let near = self.descend(clock, |node| self.node(node).time.block > access.time.block);
        near != clock && self.near.finds(&self.nodes, near, access)
            || self.far.finds(&self.nodes, clock, access)
    }
}

impl Search {
    fn finds(&mut self, nodes: &[Node], root: VectorClock, access: Step) -> bool {
        if self.root != root {
            let frontier = [(nodes[root.0 as usize].time, root)].into();
            *self = Self { root, frontier, ..Self::default() };
        }
        let mut found = self.by_block.get(&access.time.block).into_iter().flatten();
        if found.any(|release| release.follows(access)) {
            return true;
        }
        while let Some(&(_, next)) = self.frontier.peek().filter(|(time, _)| *time >= access.time) {
            self.frontier.pop();
            let Node { release, parents, .. } = nodes[next.0 as usize];
            let unseen = parents.into_iter().filter(|&parent| self.seen.insert(parent));
            self.frontier.extend(unseen.map(|parent| (nodes[parent.0 as usize].time, parent)));
            if let Some(release) = release {
                self.by_block.entry(release.time.block).or_default().push(release);
                if release.follows(access) {
                    return true;
                }
            }
        }
        false
    }
}
