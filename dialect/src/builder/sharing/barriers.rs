//! Finds where a fast thread could write a new array while a slow one still uses the last in its
//! memory, and a place between the two for a barrier.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::Fault;
use super::flow::{Event, Flow, Place};
use super::lifetimes::Lifetimes;
use crate::builder::Scope;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Barrier {
    pub(super) scope: Scope,
    /// Whether the program's own barriers show that all threads reach it.
    pub(super) is_proven: bool,
}

/// A family, and one of its copies.
type Memory = (usize, usize);

/// What has happened since the last barrier, with whether an array in it was alive at a barrier. One
/// that never is, is taken to be each thread's own.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fact {
    InUse(Memory, bool),
    /// This array was made while its memory was in use.
    Contested(usize, bool),
}

/// The nodes that need a barrier before them.
pub(super) fn needed(
    flow: &Flow<'_>,
    lifetimes: &Lifetimes,
) -> Result<BTreeMap<usize, Barrier>, Fault> {
    // A family that only ever waits for warps is private to each warp.
    let mut scopes = HashMap::new();
    for array in lifetimes.arrays.values() {
        let widest = scopes.entry(array.family).or_insert(None);
        *widest = widest.filter(|&it| it == Scope::Block).or(array.shared_by).or(*widest);
    }
    let mut added = BTreeMap::new();
    for scope in [Scope::Block, Scope::Warp] {
        let has_scope = |family| scopes[&family].unwrap_or(Scope::Block) == scope;
        if scopes.keys().copied().any(has_scope) {
            let mut search = Search { flow, lifetimes, scope, added: &mut added };
            let writes = search.early_writes(has_scope)?;
            search.add_proven(&writes)?;
            search.add_unproven(&writes)?;
        }
    }
    Ok(added)
}

fn is_barrier_for(scope: Scope, event: &Event<'_>) -> bool {
    matches!(*event, Event::Barrier(own) if own == scope || own == Scope::Block)
}

/// The search for the barriers of one scope.
struct Search<'f, 'p> {
    flow: &'f Flow<'p>,
    lifetimes: &'f Lifetimes,
    scope: Scope,
    added: &'f mut BTreeMap<usize, Barrier>,
}

impl Search<'_, '_> {
    /// Each write that may follow the making of its array with no barrier between, and that array.
    fn early_writes(&self, has_scope: impl Fn(usize) -> bool) -> Result<Vec<[usize; 2]>, Fault> {
        let new_arrays = self.flow.forwards(|node, new| {
            *new = &*new & &self.lifetimes.alive_before(node);
            match &self.flow.nodes[node].event {
                Event::Make(_) => {
                    // One that only goes on with the last one's contents is the same array to its user.
                    let array = &self.lifetimes.arrays[&node];
                    let is_new = array.inheriting_read.is_none() || array.shared_by.is_some();
                    new.extend((is_new && has_scope(array.family)).then_some(node));
                }
                event if is_barrier_for(self.scope, event) => new.clear(),
                _ => {}
            }
        })?;
        let mut writes = Vec::new();
        for (node, new) in new_arrays.iter().enumerate() {
            if let Event::Access { pointer, writes: true } = self.flow.nodes[node].event {
                let targets = self.lifetimes.targets(node, pointer);
                writes.extend(targets.filter(|made| new.contains(made)).map(|made| [node, made]));
            }
        }
        Ok(writes)
    }

    fn add_proven(&mut self, writes: &[[usize; 2]]) -> Result<(), Fault> {
        let (flow, scope) = (self.flow, self.scope);
        let (convergence, mut forbidden) =
            (Convergence::of(flow, scope), HashMap::<_, BTreeSet<_>>::new());
        for &[write, made] in writes {
            flow.charge(flow.outwards(write).count())?;
            let mut places = [made].into_iter().chain(flow.outwards(write));
            if let Some(node) = places.find(|&it| convergence.all_reach(it)) {
                let fact = |is_shared| match node <= made {
                    true => Fact::InUse(self.memory(made), is_shared),
                    false => Fact::Contested(made, is_shared),
                };
                forbidden.entry(node).or_default().extend([false, true].map(fact));
            }
        }
        let facts = flow.forwards(|node, facts| {
            if forbidden.get(&node).is_some_and(|forbidden| !forbidden.is_disjoint(facts)) {
                self.added.entry(node).or_insert(Barrier { scope, is_proven: true });
            }
            self.step(node, facts);
        });
        facts.map(drop)
    }

    /// What is still contested needs a barrier all the same, unless each thread keeps to itself.
    fn add_unproven(&mut self, writes: &[[usize; 2]]) -> Result<(), Fault> {
        let facts = self.flow.forwards(|node, facts| self.step(node, facts))?;
        for &[write, made] in writes {
            if !self.added.contains_key(&write)
                && facts[write].contains(&Fact::Contested(made, true))
            {
                self.added.insert(made, Barrier { scope: self.scope, is_proven: false });
            }
        }
        Ok(())
    }

    fn step(&self, node: usize, facts: &mut BTreeSet<Fact>) {
        let event = &self.flow.nodes[node].event;
        if self.added.contains_key(&node) || is_barrier_for(self.scope, event) {
            facts.clear();
        }
        let alive = self.lifetimes.alive_before(node);
        facts.retain(|fact| !matches!(fact, Fact::Contested(made, _) if !alive.contains(made)));
        let is_shared = |made| self.lifetimes.arrays[&made].shared_by.is_some();
        match *event {
            Event::Make(_) => {
                for was_shared in [false, true] {
                    if facts.contains(&Fact::InUse(self.memory(node), was_shared)) {
                        facts.insert(Fact::Contested(node, was_shared || is_shared(node)));
                    }
                }
            }
            Event::Access { pointer, .. } => {
                let targets = self.lifetimes.targets(node, pointer);
                facts.extend(targets.map(|made| Fact::InUse(self.memory(made), is_shared(made))));
            }
            _ => {}
        }
    }

    fn memory(&self, made: usize) -> Memory {
        let array = &self.lifetimes.arrays[&made];
        (array.family, array.copy)
    }
}

/// Where the program's own barriers show that the threads are together.
struct Convergence<'f, 'p> {
    flow: &'f Flow<'p>,
    /// The nodes that are barriers or hold some, and whether all who get to them wait there.
    nodes: BTreeMap<(Place, usize), bool>,
    /// The last of them where all wait, in each body.
    last: BTreeMap<Place, usize>,
}

impl<'f, 'p> Convergence<'f, 'p> {
    fn of(flow: &'f Flow<'p>, scope: Scope) -> Self {
        let (mut nodes, mut last) = (BTreeMap::new(), BTreeMap::new());
        let barriers =
            (0..flow.nodes.len()).filter(|&it| is_barrier_for(scope, &flow.nodes[it].event));
        for barrier in barriers {
            let mut all_wait = true;
            for number in flow.outwards(barrier) {
                let node = &flow.nodes[number];
                all_wait &= !matches!(node.event, Event::Branch { is_guard: false });
                *nodes.entry((node.place, number)).or_default() |= all_wait;
                last.extend(all_wait.then_some((node.place, number)));
            }
        }
        Self { flow, nodes, last }
    }

    /// Whether a barrier can go before the node: its body has one later, or one earlier with none
    /// since that some threads may skip. A kernel's start counts as one.
    fn all_reach(&self, node: usize) -> bool {
        let place = self.flow.nodes[node].place;
        let earlier = self.nodes.range((place, 0)..(place, node)).next_back();
        self.last.get(&place).is_some_and(|&last| last >= node)
            || earlier.map_or(place.parent.is_none() && self.flow.is_kernel(), |(_, &all)| all)
    }
}
