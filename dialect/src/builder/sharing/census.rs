//! What each function does with shared memory, found once however often it is called.

use std::collections::HashMap;

use crate::builder::Type;
use crate::builder::program::Definition;
use crate::builder::statement::{Body, Callee, Kind, Slot};

/// The label and type of arrays that may take turns in one memory; `None` for the launch-sized region.
pub(super) type Family<'p> = Option<(&'p str, Type)>;

pub(super) fn family<'p>(
    label: Option<&'p str>,
    function: &Definition,
    result: Slot,
) -> Family<'p> {
    label.map(|label| (label, function.slots[result].ty))
}

/// Of a function and its callees.
#[derive(Default)]
pub(super) struct Summary<'p> {
    /// Each family that it makes an array of, and whether it may make more than one.
    pub(super) families: HashMap<Family<'p>, bool>,
    pub(super) has_barrier: bool,
}

impl<'p> Summary<'p> {
    pub(super) fn repeats(&self) -> bool {
        self.families.values().any(|&repeats| repeats)
    }

    fn add(&mut self, family: Family<'p>, repeats: bool) {
        self.families.entry(family).and_modify(|it| *it = true).or_insert(repeats);
    }
}

#[derive(Default)]
pub(super) struct Census<'p>(HashMap<*const Definition, Summary<'p>>);

impl<'p> Census<'p> {
    pub(super) fn of(&mut self, function: &'p Definition) -> &Summary<'p> {
        if !self.0.contains_key(&(&raw const *function)) {
            let mut summary = Summary::default();
            self.count(function, &function.body, false, &mut summary);
            self.0.insert(function, summary);
        }
        self.counted(function)
    }

    /// For a function that has been counted, itself or as a callee.
    pub(super) fn counted(&self, function: &Definition) -> &Summary<'p> {
        &self.0[&(&raw const *function)]
    }

    fn count(
        &mut self,
        function: &Definition,
        body: &'p Body,
        in_loop: bool,
        all: &mut Summary<'p>,
    ) {
        for statement in body {
            match &statement.kind {
                Kind::Shared { label, result } => {
                    all.add(family(label.as_deref(), function, *result), in_loop);
                }
                Kind::Barrier(_) => all.has_barrier = true,
                Kind::Call { callee: Callee::Defined(callee), .. } => {
                    let inner = self.of(&callee.0);
                    all.has_barrier |= inner.has_barrier;
                    for (&family, &repeats) in &inner.families {
                        all.add(family, repeats || in_loop);
                    }
                }
                kind => {
                    for inner in statement.bodies() {
                        self.count(function, inner, in_loop || matches!(kind, Kind::Loop(_)), all);
                    }
                }
            }
        }
    }
}
