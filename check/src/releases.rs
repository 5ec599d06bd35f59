//! What threads know of each other through releases and acquires.
//!
//! Knowledge is a node of a graph that only grows, so passing it on copies nothing. It stands for
//! all the releases that can be reached from that node.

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
    parents: [Knowledge; 2],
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
    /// It is kept, since a block that has acquired tends to ask about many accesses.
    search: Search,
}

impl Releases {
    pub(crate) fn new() -> Self {
        Self { nodes: vec![Node::default()], search: Search::default() }
    }

    fn node(&self, knowledge: Knowledge) -> Node {
        self.nodes[knowledge.0 as usize]
    }

    fn add(&mut self, node: Node) -> Knowledge {
        self.nodes.push(node);
        Knowledge(self.nodes.len() as u32 - 1)
    }

    /// What a thread passes on that knows this much.
    pub(crate) fn release(&mut self, at: Viewpoint, known: Knowledge) -> Knowledge {
        self.add(Node { time: at.time, release: Some(at), parents: [known, Knowledge::default()] })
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
        self.add(Node { time, release: None, parents: [a, b] })
    }

    /// Whether some release in the knowledge follows the access. None that is earlier can.
    pub(crate) fn covers(&mut self, knowledge: Knowledge, access: Moment) -> bool {
        let time = self.node(knowledge).time;
        if knowledge == Knowledge::default() || time < access.time {
            return false;
        }
        if self.search.root != knowledge {
            self.search = Search {
                root: knowledge,
                frontier: [(time, knowledge)].into(),
                ..Search::default()
            };
        }
        let search = &mut self.search;
        let mut found = search.by_block.get(&access.time.block).into_iter().flatten();
        if found.any(|release| release.follows(access)) {
            return true;
        }
        while let Some(&(_, next)) = search.frontier.peek().filter(|(time, _)| *time >= access.time)
        {
            search.frontier.pop();
            let Node { release, parents, .. } = self.nodes[next.0 as usize];
            let unseen = parents.into_iter().filter(|&parent| search.seen.insert(parent));
            search
                .frontier
                .extend(unseen.map(|parent| (self.nodes[parent.0 as usize].time, parent)));
            if let Some(release) = release {
                search.by_block.entry(release.time.block).or_default().push(release);
                if release.follows(access) {
                    return true;
                }
            }
        }
        false
    }
}
