//! Finds where a fast thread could write a new array while a slow one still uses the last in its
//! memory, and a place between the two that every thread reaches.

use std::collections::{BTreeMap, HashMap};

use super::Fault;
use super::flow::{Event, Flow, Place};
use super::lifetimes::Lifetimes;
use crate::builder::Scope;

/// The nodes that need a barrier before them.
pub(super) fn needed(
    flow: &Flow<'_>,
    lifetimes: &Lifetimes,
) -> Result<BTreeMap<usize, Scope>, Fault> {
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
            add_barriers(flow, lifetimes, scope, has_scope, &mut added)?;
        }
    }
    Ok(added)
}

fn is_barrier_for(scope: Scope, event: &Event<'_>) -> bool {
    matches!(*event, Event::Barrier(own) if own == scope || own == Scope::Block)
}

fn add_barriers(
    flow: &Flow<'_>,
    lifetimes: &Lifetimes,
    scope: Scope,
    has_scope: impl Fn(usize) -> bool,
    added: &mut BTreeMap<usize, Scope>,
) -> Result<(), Fault> {
    let memory = |made: usize| (lifetimes.arrays[&made].family, lifetimes.arrays[&made].copy);
    let written_before_barrier = flow.backwards(|node, arrays| match flow.nodes[node].event {
        Event::Make(_) => _ = arrays.remove(&node),
        Event::Access { pointer, writes: true } => arrays.extend(lifetimes.targets(node, pointer)),
        ref event if is_barrier_for(scope, event) => arrays.clear(),
        _ => {}
    })?;

    // At each of these nodes, nobody may still be using some memories.
    let (meetings, mut wanted) = (Meetings::of(flow, scope), HashMap::<_, Vec<_>>::new());
    for (&made, array) in &lifetimes.arrays {
        let starts_afresh =
            array.inheriting_read.is_none() && written_before_barrier[made].contains(&made);
        if let Some(write) = array.first_write.filter(|_| starts_afresh && has_scope(array.family))
            && let Some(node) =
                [made].into_iter().chain(flow.outwards(write)).find(|&it| meetings.all_reach(it))
        {
            wanted.entry(node).or_default().push(memory(made));
        }
    }

    let in_use = flow.forwards(|node, in_use| {
        if wanted.get(&node).is_some_and(|all| all.iter().any(|memory| in_use.contains(memory))) {
            added.entry(node).or_insert(scope);
        }
        if added.contains_key(&node) || is_barrier_for(scope, &flow.nodes[node].event) {
            in_use.clear();
        }
        if let Event::Access { pointer, .. } = flow.nodes[node].event {
            in_use.extend(lifetimes.targets(node, pointer).map(memory));
        }
    });
    in_use.map(drop)
}

/// Where the program's own barriers show that the threads are together.
struct Meetings<'f, 'p> {
    flow: &'f Flow<'p>,
    /// The nodes that are barriers or hold some, and whether all who get to them wait there.
    nodes: BTreeMap<(Place, usize), bool>,
    /// The last of them where all wait, in each body.
    last: BTreeMap<Place, usize>,
}

impl<'f, 'p> Meetings<'f, 'p> {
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
