//! A function as the builder records it. Values and variables are numbers in one table.

use std::collections::BTreeSet;
use std::sync::Arc;

use oven_bridge::ir;

use super::{Function, Number, Scope, Type};

pub(super) type Slot = usize;
pub(super) type LabelId = usize;

/// Builds the ops of one instruction, given its operands and its result's type.
pub(super) type Recipe = dyn for<'a> Fn(ir::Builder<'a>, &[ir::Value<'a>], Option<ir::Type<'a>>) -> Option<ir::Value<'a>>
    + Send
    + Sync;

/// What is known of a value or a variable.
#[derive(Clone, Copy)]
pub(super) struct SlotInfo {
    pub(super) ty: Type,
    pub(super) constant: Option<Number>,
}

#[derive(Clone)]
pub(super) struct Position {
    pub(super) file: Arc<str>,
    pub(super) line: u32,
    pub(super) column: u32,
}

#[derive(Clone)]
pub(super) struct Statement {
    pub(super) position: Position,
    pub(super) kind: Kind,
}

pub(super) type Body = Vec<Statement>;

#[derive(Clone)]
pub(super) enum Kind {
    Instruction(Instruction),
    /// Makes a shared array, or without a label gives the launch-sized region.
    Shared {
        label: Option<String>,
        result: Slot,
    },
    Barrier(Scope),
    /// A barrier before shared memory is reused, which only the IR can show that all threads reach.
    UnprovenBarrier(Scope),
    Call {
        callee: Callee,
        arguments: Vec<Slot>,
        results: Vec<Slot>,
    },
    /// Starts a variable's life, with no value.
    Declare(Slot),
    Get {
        variable: Slot,
        result: Slot,
    },
    Set {
        variable: Slot,
        value: Slot,
    },
    If {
        condition: Slot,
        then: Body,
        otherwise: Body,
    },
    Loop(Box<Loop>),
    Exit,
    /// A body that `Leave` jumps to the end of. Structuring removes both.
    Labelled(LabelId, Body),
    Leave(LabelId),
    /// Where a label's body ended before structuring, by its flag. It does nothing.
    Landing(Slot),
}

#[derive(Clone)]
pub(super) struct Instruction {
    pub(super) role: Role,
    pub(super) operands: Vec<Slot>,
    /// The operands from this position on are offsets into memory.
    pub(super) first_offset: usize,
    pub(super) result: Option<Slot>,
    pub(super) recipe: Arc<Recipe>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    /// It is dropped if its result is unused.
    Pure,
    /// A pure signed `+`, `-` or `*`.
    Wrapping,
    /// One of those whose result reaches only offsets, so that it may be assumed not to overflow.
    Offset,
    /// It always stays.
    Effect(Access),
}

impl Role {
    pub(super) fn is_effect(self) -> bool {
        matches!(self, Self::Effect(_))
    }
}

/// What an instruction does to the memory that its operands point to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Access {
    None,
    Read,
    Write,
    /// It writes something that depends on what was there.
    Update,
}

#[derive(Clone)]
pub(super) enum Callee {
    Defined(Function),
    External(String),
}

#[derive(Clone)]
pub(super) struct Loop {
    pub(super) control: Control,
    pub(super) body: Body,
    pub(super) hints: Hints,
    /// Bool variables, any of which ends the loop before its next test.
    pub(super) stops: Vec<Slot>,
}

#[derive(Clone)]
pub(super) enum Control {
    /// `index` runs from `start` while it is below `end`. Adding `step` to it never overflows.
    Counted { start: Slot, end: Slot, step: Slot, index: Slot },
    /// `head` computes `condition` before each iteration.
    Tested { head: Body, condition: Slot },
}

impl Statement {
    /// The bodies directly inside it, in the order in which they first run.
    pub(super) fn bodies(&self) -> Vec<&Body> {
        match &self.kind {
            Kind::If { then, otherwise, .. } => vec![then, otherwise],
            Kind::Loop(looped) => match &looped.control {
                Control::Tested { head, .. } => vec![head, &looped.body],
                Control::Counted { .. } => vec![&looped.body],
            },
            Kind::Labelled(_, body) => vec![body],
            _ => Vec::new(),
        }
    }

    pub(super) fn bodies_mut(&mut self) -> Vec<&mut Body> {
        match &mut self.kind {
            Kind::If { then, otherwise, .. } => vec![then, otherwise],
            Kind::Loop(looped) => match &mut looped.control {
                Control::Tested { head, .. } => vec![head, &mut looped.body],
                Control::Counted { .. } => vec![&mut looped.body],
            },
            Kind::Labelled(_, body) => vec![body],
            _ => Vec::new(),
        }
    }

    /// The variables from outside that it sets.
    pub(super) fn assigned(&self) -> Vec<Slot> {
        let (mut set, mut own) = (BTreeSet::new(), BTreeSet::new());
        self.walk(&mut |kind| match kind {
            Kind::Set { variable, .. } => _ = set.insert(*variable),
            Kind::Declare(variable) => _ = own.insert(*variable),
            _ => {}
        });
        set.difference(&own).copied().collect()
    }

    /// Visits it and everything inside it, in the order of the text.
    pub(super) fn walk<'s>(&'s self, visit: &mut impl FnMut(&'s Kind)) {
        visit(&self.kind);
        self.bodies().into_iter().flatten().for_each(|inner| inner.walk(visit));
    }
}

/// What a loop asks of the optimiser.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Hints {
    pub(super) unroll: Option<u32>,
    pub(super) stages: Option<u32>,
}
