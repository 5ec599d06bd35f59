//! Finds which arrays are alive together, and numbers the copies that keep those apart.
//!
//! An array is alive from where it is made to the last access through any pointer to it.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::Fault;
use super::census::Family;
use super::flow::{Event, Flow, Pointer};
use crate::builder::Scope;

#[derive(Default)]
pub(super) struct Array {
    /// Its family, by the first array of that.
    pub(super) family: usize,
    /// Which of the family's memories it is in.
    pub(super) copy: usize,
    pub(super) first_write: Option<usize>,
    first_read: Option<usize>,
    /// A read that expects what an earlier array has left.
    pub(super) inheriting_read: Option<usize>,
    /// The widest barrier that it is alive at.
    pub(super) shared_by: Option<Scope>,
    /// The others of its family that it is alive together with.
    rivals: Vec<usize>,
}

pub(super) struct Lifetimes {
    /// By the nodes that make them.
    pub(super) arrays: BTreeMap<usize, Array>,
    /// The live pointers after each node.
    live: Vec<BTreeSet<Pointer>>,
    /// Before each node, pointers with each array that they may point into.
    targets: Vec<BTreeSet<(Pointer, usize)>>,
}

fn targets_of(facts: &BTreeSet<(Pointer, usize)>, pointer: Pointer) -> impl Iterator<Item = usize> {
    facts.range((pointer, 0)..(pointer + 1, 0)).map(|&(_, array)| array)
}

/// The pointers that may still be accessed through after each node.
fn live_pointers(flow: &Flow<'_>) -> Result<Vec<BTreeSet<Pointer>>, Fault> {
    flow.backwards(|node, live| match &flow.nodes[node].event {
        Event::Make(_) => _ = live.remove(&node),
        Event::Copy { to, from } if live.remove(to) => live.extend(from),
        Event::Access { pointer, .. } => _ = live.insert(*pointer),
        _ => {}
    })
}

impl Lifetimes {
    pub(super) fn of(flow: &Flow<'_>) -> Result<Self, Fault> {
        let live = live_pointers(flow)?;
        let targets = flow.forwards(|node, facts| {
            match &flow.nodes[node].event {
                Event::Make(_) => _ = facts.insert((node, node)),
                Event::Copy { to, from } => {
                    let copied: Vec<_> =
                        from.iter().flat_map(|&it| targets_of(facts, it)).collect();
                    facts.retain(|(pointer, _)| pointer != to);
                    facts.extend(copied.into_iter().map(|array| (*to, array)));
                }
                _ => {}
            }
            facts.retain(|(pointer, _)| live[node].contains(pointer));
        })?;

        let (mut arrays, mut families) = (BTreeMap::new(), HashMap::<Family<'_>, _>::new());
        for (made, node) in flow.nodes.iter().enumerate() {
            if let Event::Make(family) = node.event {
                let family = *families.entry(family).or_insert(made);
                arrays.insert(made, Array { family, ..Array::default() });
            }
        }
        let mut lifetimes = Self { arrays, live, targets };
        for (number, node) in flow.nodes.iter().enumerate() {
            match node.event {
                Event::Make(family) if lifetimes.live[number].contains(&number) => {
                    lifetimes.find_rivals(number, family.is_none())?;
                }
                Event::Access { pointer, writes } => {
                    lifetimes.note_access(flow, number, pointer, writes);
                }
                Event::Barrier(scope) => lifetimes.note_barrier(number, scope),
                _ => {}
            }
        }
        lifetimes.number_copies().map(|()| lifetimes)
    }

    /// The arrays that a pointer may point into at a node.
    pub(super) fn targets(&self, node: usize, pointer: Pointer) -> impl Iterator<Item = usize> {
        targets_of(&self.targets[node], pointer)
    }

    pub(super) fn alive_before(&self, node: usize) -> BTreeSet<usize> {
        self.targets[node].iter().map(|&(_, array)| array).collect()
    }

    fn array(&mut self, made: usize) -> &mut Array {
        self.arrays.get_mut(&made).expect("a pointer's targets are arrays")
    }

    fn alive_at(&self, node: usize) -> BTreeSet<usize> {
        self.live[node].iter().flat_map(|&pointer| self.targets(node, pointer)).collect()
    }

    fn find_rivals(&mut self, made: usize, is_region: bool) -> Result<(), Fault> {
        for other in self.alive_at(made) {
            if self.arrays[&other].family != self.arrays[&made].family {
                continue;
            } else if is_region {
                return Err(Fault::TwoRegions { first: other, second: made });
            } else if other == made {
                return Err(Fault::Carried { made });
            }
            self.array(made).rivals.push(other);
            self.array(other).rivals.push(made);
        }
        Ok(())
    }

    fn note_access(&mut self, flow: &Flow<'_>, node: usize, pointer: Pointer, writes: bool) {
        let targets: Vec<_> = self.targets(node, pointer).collect();
        if writes {
            for made in targets {
                self.array(made).first_write.get_or_insert(node);
            }
        } else if let [made] = targets[..] {
            // Under a condition in a loop, it may wait for a write that comes later in the text.
            let mut around = flow.outwards(node).take_while(|&it| it > made);
            let may_wait = around.any(|it| matches!(flow.nodes[it].event, Event::Branch { .. }))
                && around.any(|it| matches!(flow.nodes[it].event, Event::Loop));
            let array = self.array(made);
            array.first_read.get_or_insert(node);
            if array.first_write.is_none() && !may_wait {
                array.inheriting_read.get_or_insert(node);
            }
        }
    }

    fn note_barrier(&mut self, node: usize, scope: Scope) {
        for made in self.alive_at(node) {
            let widest = &mut self.array(made).shared_by;
            *widest = widest.filter(|&it| it == Scope::Block).or(Some(scope));
        }
    }

    /// Each array takes the first copy that no earlier rival has.
    fn number_copies(&mut self) -> Result<(), Fault> {
        let mut split = HashMap::new();
        for made in self.arrays.keys().copied().collect::<Vec<_>>() {
            let Array { family, rivals, .. } = &self.arrays[&made];
            let earlier = || rivals.iter().filter(|&&rival| rival < made);
            if let Some(&rival) = earlier().next() {
                split.entry(*family).or_insert([rival, made]);
            }
            let taken: BTreeSet<_> = earlier().map(|rival| self.arrays[rival].copy).collect();
            self.array(made).copy = (0..).take_while(|copy| taken.contains(copy)).count();
        }
        for (&made, array) in &self.arrays {
            let unwritten = array.first_read.filter(|_| array.first_write.is_none());
            if let Some(read) = array.inheriting_read.or(unwritten)
                && let Some(&rivals) = split.get(&array.family)
            {
                return Err(Fault::Inherited { made, read, rivals });
            }
        }
        Ok(())
    }
}
