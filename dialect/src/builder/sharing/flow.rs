//! The control flow graph of a kernel with its calls expanded, reduced to what concerns shared arrays.

use std::cell::Cell;
use std::collections::{BTreeSet, HashMap};
use std::mem::{replace, take};

use oven_bridge::ir::{ContextRef, Location};

use super::Fault;
use super::census::{Census, Family, family};
use crate::builder::Scope;
use crate::builder::program::{Definition, Linkage};
use crate::builder::statement::{Access, Body, Callee, Control, Kind, Role, Slot, Statement};

pub(super) const MAX_STEPS: usize = 20_000_000;
const STEPS_IN_A_NODE: usize = 20;

/// A value or a variable that may point into an array, by the node that first sets it. A row or an
/// offset pointer counts as the one that it comes from.
pub(super) type Pointer = usize;

/// A statement, in one expansion of its function.
#[derive(Clone, Copy)]
pub(super) struct Occurrence<'p> {
    pub(super) call: usize,
    pub(super) statement: &'p Statement,
}

pub(super) struct Call<'p> {
    pub(super) function: &'p Definition,
    /// The kernel itself has none.
    pub(super) occurrence: Option<Occurrence<'p>>,
}

pub(super) enum Event<'p> {
    /// The node's number names both the array and the pointer to it.
    Make(Family<'p>),
    Copy {
        to: Pointer,
        from: Vec<Pointer>,
    },
    Access {
        pointer: Pointer,
        writes: bool,
    },
    Barrier(Scope),
    /// With whether all but one of its arms jump away.
    Branch {
        is_guard: bool,
    },
    Loop,
    /// Where a loop's iterations start.
    Head,
}

/// Nodes are numbered in the order of the text.
pub(super) struct Node<'p> {
    pub(super) event: Event<'p>,
    pub(super) occurrence: Occurrence<'p>,
    pub(super) place: Place,
    predecessors: Vec<usize>,
}

/// A body, with the bodies of the functions that it calls directly.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Place {
    /// The branch or the loop that it belongs to.
    pub(super) parent: Option<usize>,
    arm: usize,
}

pub(super) struct Flow<'p> {
    pub(super) nodes: Vec<Node<'p>>,
    /// Each comes after its caller.
    pub(super) calls: Vec<Call<'p>>,
    steps: Cell<usize>,
    /// The nodes that lead to the next one.
    frontier: Vec<usize>,
    place: Place,
}

/// One expansion of a function.
#[derive(Default)]
struct Frame {
    call: usize,
    pointers: HashMap<Slot, Pointer>,
    /// For each label's flag, the nodes that have jumped.
    jumps: HashMap<Slot, Vec<usize>>,
    /// The last value that was read from a flag.
    flag_test: Option<Slot>,
}

impl Frame {
    fn pointers(&self, slots: &[Slot]) -> Vec<Pointer> {
        slots.iter().filter_map(|slot| self.pointers.get(slot).copied()).collect()
    }
}

impl<'p> Flow<'p> {
    pub(super) fn new(function: &'p Definition) -> Self {
        Self {
            nodes: Vec::new(),
            calls: vec![Call { function, occurrence: None }],
            steps: Cell::new(0),
            frontier: Vec::new(),
            place: Place::default(),
        }
    }

    pub(super) fn is_kernel(&self) -> bool {
        self.calls[0].function.linkage != Linkage::Device
    }

    /// The node's place in the source, and the calls that lead there.
    pub(super) fn location<'a>(&self, node: usize, context: ContextRef<'a>) -> Location<'a> {
        let occurrence = self.nodes[node].occurrence;
        let at = |occurrence: Occurrence<'_>| occurrence.statement.position.location(context);
        let calls = std::iter::successors(self.calls[occurrence.call].occurrence, |it| {
            self.calls[it.call].occurrence
        });
        calls.map(at).fold(at(occurrence), Location::called_from)
    }

    pub(super) fn charge(&self, steps: usize) -> Result<(), Fault> {
        self.steps.set(self.steps.get() + steps);
        if self.steps.get() > MAX_STEPS { Err(Fault::TooLarge) } else { Ok(()) }
    }

    pub(super) fn trace(&mut self, census: &Census<'p>) -> Result<(), Fault> {
        let (function, mut frame) = (self.calls[0].function, Frame::default());
        self.body(&function.body, &mut frame, census)?;
        // Whoever calls an exported function may do anything with its results.
        let Some(statement) = function.body.last() else { return Ok(()) };
        for pointer in frame.pointers(&function.results) {
            self.add(Event::Access { pointer, writes: true }, Occurrence { call: 0, statement })?;
        }
        Ok(())
    }

    fn add(&mut self, event: Event<'p>, occurrence: Occurrence<'p>) -> Result<usize, Fault> {
        let (node, place) = (self.nodes.len(), self.place);
        let predecessors = replace(&mut self.frontier, vec![node]);
        self.nodes.push(Node { event, occurrence, place, predecessors });
        self.charge(STEPS_IN_A_NODE).map(|()| node)
    }

    fn copy(&mut self, from: Vec<Pointer>, occurrence: Occurrence<'p>) -> Result<Pointer, Fault> {
        self.add(Event::Copy { to: self.nodes.len(), from }, occurrence)
    }

    fn body(
        &mut self,
        body: &'p Body,
        frame: &mut Frame,
        census: &Census<'p>,
    ) -> Result<(), Fault> {
        self.charge(body.len())?;
        for statement in body {
            if let Kind::Landing(flag) = statement.kind {
                frame.jumps.insert(flag, Vec::new());
            }
        }
        body.iter().try_for_each(|statement| self.statement(statement, frame, census))
    }

    fn statement(
        &mut self,
        statement: &'p Statement,
        frame: &mut Frame,
        census: &Census<'p>,
    ) -> Result<(), Fault> {
        let (occurrence, function) =
            (Occurrence { call: frame.call, statement }, self.calls[frame.call].function);
        let is_memory = |&slot: &Slot| !function.slots[slot].ty.is_numeric();
        match &statement.kind {
            Kind::Shared { label, result } => {
                let family = family(label.as_deref(), function, *result);
                if census.counted(self.calls[0].function).families[&family] {
                    frame.pointers.insert(*result, self.add(Event::Make(family), occurrence)?);
                }
            }
            Kind::Instruction(instruction) => {
                let pointers = frame.pointers(&instruction.operands);
                let access =
                    if let Role::Effect(access) = instruction.role { access } else { Access::None };
                self.operation(
                    pointers,
                    access,
                    instruction.result.filter(is_memory),
                    occurrence,
                    frame,
                )?;
            }
            Kind::Call { callee: Callee::External(_), arguments, results } => {
                let result = results.first().copied().filter(is_memory);
                self.operation(
                    frame.pointers(arguments),
                    Access::Write,
                    result,
                    occurrence,
                    frame,
                )?;
            }
            Kind::Call { callee: Callee::Defined(callee), arguments, results } => {
                let (callee, summary) = (&*callee.0, census.counted(&callee.0));
                let passed = callee.parameters.iter().zip(arguments);
                let passed =
                    passed.filter_map(|(to, from)| Some((to.slot, *frame.pointers.get(from)?)));
                let pointers: HashMap<_, _> = passed.collect();
                if summary.has_barrier || !summary.families.is_empty() || !pointers.is_empty() {
                    let mut inner = Frame { call: self.calls.len(), pointers, ..Frame::default() };
                    self.calls.push(Call { function: callee, occurrence: Some(occurrence) });
                    self.charge(STEPS_IN_A_NODE)?;
                    self.body(&callee.body, &mut inner, census)?;
                    for (&to, from) in results.iter().zip(&callee.results) {
                        frame.pointers.extend(inner.pointers.get(from).map(|&it| (to, it)));
                    }
                }
            }
            Kind::Barrier(scope) => _ = self.add(Event::Barrier(*scope), occurrence)?,
            Kind::Declare(variable) if is_memory(variable) => {
                frame.pointers.insert(*variable, self.copy(Vec::new(), occurrence)?);
            }
            Kind::Get { variable, result } if is_memory(variable) => {
                frame
                    .pointers
                    .insert(*result, self.copy(frame.pointers(&[*variable]), occurrence)?);
            }
            Kind::Set { variable, value } if is_memory(variable) => {
                let (to, from) = (frame.pointers[variable], frame.pointers(&[*value]));
                self.add(Event::Copy { to, from }, occurrence)?;
            }
            // A jump goes straight to its landing, so the paths that test its flag have not jumped.
            Kind::Set { variable, .. } if let Some(jumps) = frame.jumps.get_mut(variable) => {
                jumps.append(&mut self.frontier);
            }
            Kind::Get { variable, result } if frame.jumps.contains_key(variable) => {
                frame.flag_test = Some(*result);
            }
            Kind::Landing(flag) => {
                self.frontier.extend(frame.jumps.remove(flag).unwrap_or_default())
            }
            Kind::If { condition, then, otherwise } => {
                let first = usize::from(frame.flag_test == Some(*condition));
                let (branch, mut ends) =
                    (self.add(Event::Branch { is_guard: false }, occurrence)?, Vec::new());
                for (arm, body) in [then, otherwise].into_iter().enumerate().skip(first) {
                    self.frontier = vec![branch];
                    self.inside(branch, arm, body, frame, census)?;
                    ends.extend((!self.frontier.is_empty()).then(|| take(&mut self.frontier)));
                }
                self.nodes[branch].event = Event::Branch { is_guard: ends.len() < 2 };
                self.frontier = ends.concat();
                self.frontier.dedup();
            }
            Kind::Loop(looped) => {
                let (entry, head) =
                    (self.add(Event::Loop, occurrence)?, self.add(Event::Head, occurrence)?);
                if let Control::Tested { head, .. } = &looped.control {
                    self.inside(entry, 0, head, frame, census)?;
                }
                let ends = self.frontier.clone();
                self.inside(entry, 1, &looped.body, frame, census)?;
                self.nodes[head].predecessors.extend(replace(&mut self.frontier, ends));
            }
            Kind::Exit => self.frontier.clear(),
            _ => {}
        }
        Ok(())
    }

    /// An operation on some pointers.
    fn operation(
        &mut self,
        pointers: Vec<Pointer>,
        access: Access,
        result: Option<Slot>,
        occurrence: Occurrence<'p>,
        frame: &mut Frame,
    ) -> Result<(), Fault> {
        let steps: &[bool] = match access {
            Access::None => &[],
            Access::Read => &[false],
            Access::Write => &[true],
            Access::Update => &[false, true],
        };
        for &writes in steps {
            for &pointer in &pointers {
                self.add(Event::Access { pointer, writes }, occurrence)?;
            }
        }
        match (result, &pointers[..]) {
            (None, _) | (_, []) => {}
            (Some(result), &[only]) => _ = frame.pointers.insert(result, only),
            (Some(result), _) => {
                _ = frame.pointers.insert(result, self.copy(pointers, occurrence)?)
            }
        }
        Ok(())
    }

    fn inside(
        &mut self,
        parent: usize,
        arm: usize,
        body: &'p Body,
        frame: &mut Frame,
        census: &Census<'p>,
    ) -> Result<(), Fault> {
        let outer = replace(&mut self.place, Place { parent: Some(parent), arm });
        self.body(body, frame, census).map(|()| self.place = outer)
    }

    /// A node, and then each branch or loop around it.
    pub(super) fn outwards(&self, node: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(node), |&node| self.nodes[node].place.parent)
    }

    /// The facts that may hold before each node, given how a node changes them.
    pub(super) fn forwards<T: Ord + Copy>(
        &self,
        mut transfer: impl FnMut(usize, &mut BTreeSet<T>),
    ) -> Result<Vec<BTreeSet<T>>, Fault> {
        let mut before = vec![BTreeSet::new(); self.nodes.len()];
        let (mut after, mut has_changed) = (before.clone(), true);
        while take(&mut has_changed) {
            for (number, node) in self.nodes.iter().enumerate() {
                let mut facts =
                    node.predecessors.iter().flat_map(|&it| &after[it]).copied().collect();
                before[number].clone_from(&facts);
                transfer(number, &mut facts);
                self.charge(1 + before[number].len() + facts.len())?;
                has_changed |= facts != after[number];
                after[number] = facts;
            }
        }
        Ok(before)
    }

    /// The facts that may hold after each node, given how a node changes them from after to before.
    pub(super) fn backwards<T: Ord + Copy>(
        &self,
        transfer: impl Fn(usize, &mut BTreeSet<T>),
    ) -> Result<Vec<BTreeSet<T>>, Fault> {
        let (mut after, mut has_changed) = (vec![BTreeSet::new(); self.nodes.len()], true);
        while take(&mut has_changed) {
            for (number, node) in self.nodes.iter().enumerate().rev() {
                let mut facts = after[number].clone();
                transfer(number, &mut facts);
                self.charge(1 + facts.len() * node.predecessors.len())?;
                for &earlier in &node.predecessors {
                    has_changed |= earlier >= number && !facts.is_subset(&after[earlier]);
                    after[earlier].extend(&facts);
                }
            }
        }
        Ok(after)
    }
}
