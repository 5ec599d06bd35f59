//! What threads know of each other through releases and acquires.
//!
//! Knowledge is a node of a graph that only grows, so passing it on copies nothing. It stands for
//! all the releases that can be reached from that node.
//!
//! Going to the deeper parent again and again gives a node's spine. A lock, a counter or a chain of
//! flags has all of its history along that, so a query first leaps down it, in logarithmic time.

use std::collections::BinaryHeap;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::LANES;
use crate::history::{Moment, Time};

/// A thread at some time, with the ticks of the last barriers that it has passed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Viewpoint {
    pub(crate) time: Time,
    pub(crate) thread: u32,
    pub(crate) barrier: u32,
    pub(crate) warp_barrier: u32,
}

impl Viewpoint {
    /// Whether program order and barriers put the access before this point.
    pub(crate) fn follows(self, access: Moment) -> bool {
        let (tick, thread) = (access.time.tick, self.thread as usize);
        access.time.block == self.time.block
            && (tick < self.barrier
                || access.thread / LANES == thread / LANES && tick < self.warp_barrier
                || access.thread == thread && tick <= self.time.tick)
    }
}

/// A node's number. The default is to know of no release.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Knowledge(u32);

#[derive(Clone, Copy, Default)]
struct Node {
    /// That of the latest release that it reaches.
    time: Time,
    release: Option<Viewpoint>,
    /// The first is on its spine.
    parents: [Knowledge; 2],
    /// The length of its spine, and a node further down it, at a skew-binary distance.
    depth: u32,
    leap: Knowledge,
}

/// The part of the graph that has been explored from one node, latest first.
#[derive(Default)]
struct Search {
    root: Knowledge,
    frontier: BinaryHeap<(Time, Knowledge)>,
    seen: FxHashSet<Knowledge>,
    by_block: FxHashMap<u32, Vec<Viewpoint>>,
}

pub(crate) struct Releases {
    nodes: Vec<Node>,
    /// The nodes that are releases, in order, each with the latest time up to it.
    releases: Vec<(Time, Knowledge)>,
    /// From just after the block in question, and from the whole knowledge. They are kept, since a
    /// block that has acquired tends to ask about many accesses.
    near: Search,
    far: Search,
}

impl Releases {
    pub(crate) fn new() -> Self {
        let (releases, near, far) = Default::default();
        Self { nodes: vec![Node::default()], releases, near, far }
    }

    fn node(&self, knowledge: Knowledge) -> Node {
        self.nodes[knowledge.0 as usize]
    }

    fn add(
        &mut self,
        time: Time,
        release: Option<Viewpoint>,
        parents: [Knowledge; 2],
    ) -> Knowledge {
        let parent = self.node(parents[0]);
        let next = self.node(parent.leap);
        let is_even = parent.depth - next.depth == next.depth - self.node(next.leap).depth;
        let leap = if is_even { next.leap } else { parents[0] };
        self.nodes.push(Node { time, release, parents, depth: parent.depth + 1, leap });
        Knowledge(self.nodes.len() as u32 - 1)
    }

    /// What a thread passes on that knows this much.
    pub(crate) fn release(&mut self, at: Viewpoint, known: Knowledge) -> Knowledge {
        let node = self.add(at.time, Some(at), [known, Knowledge::default()]);
        let latest = self.releases.last().map_or(at.time, |&(time, _)| time.max(at.time));
        self.releases.push((latest, node));
        node
    }

    pub(crate) fn join(&mut self, a: Knowledge, b: Knowledge) -> Knowledge {
        let (older, newer) = (a.min(b), a.max(b));
        if older == Knowledge::default()
            || older == newer
            || self.node(newer).parents.contains(&older)
        {
            return newer;
        }
        let time = self.node(a).time.max(self.node(b).time);
        let is_deeper = self.node(older).depth > self.node(newer).depth;
        self.add(time, None, if is_deeper { [older, newer] } else { [newer, older] })
    }

    /// The last node down the spine that passes a test which all above it pass too, or else the top.
    fn descend(&self, mut top: Knowledge, passes: impl Fn(Knowledge) -> bool) -> Knowledge {
        loop {
            let Node { leap, parents: [parent, _], .. } = self.node(top);
            match [leap, parent].into_iter().find(|&it| it != Knowledge::default() && passes(it)) {
                Some(lower) => top = lower,
                None => return top,
            }
        }
    }

    /// The first release of all that follows the access.
    fn first_after(&self, access: Moment) -> Option<Knowledge> {
        let start = self.releases.partition_point(|&(time, _)| time < access.time);
        let later = self.releases[start..].iter();
        let mut own = later.take_while(|(time, _)| time.block == access.time.block).map(|it| it.1);
        own.find(|&node| self.node(node).release.is_some_and(|at| at.follows(access)))
    }

    /// Whether some release in the knowledge follows the access. None that is earlier can.
    pub(crate) fn covers(&mut self, knowledge: Knowledge, access: Moment) -> bool {
        if knowledge == Knowledge::default() || self.node(knowledge).time < access.time {
            return false;
        }
        let Some(first) = self.first_after(access).filter(|&first| first <= knowledge) else {
            return false;
        };
        let heir = self.descend(knowledge, |node| node >= first);
        if heir == first || self.node(heir).parents.contains(&first) {
            return true;
        }
        let near = self.descend(knowledge, |node| self.node(node).time.block > access.time.block);
        near != knowledge && self.near.finds(&self.nodes, near, access)
            || self.far.finds(&self.nodes, knowledge, access)
    }
}

impl Search {
    fn finds(&mut self, nodes: &[Node], root: Knowledge, access: Moment) -> bool {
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
