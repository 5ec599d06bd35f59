//! Makes a version of each function for the labels and barriers that one of its calls needs.

use std::collections::{BTreeMap, HashMap};
use std::mem::take;
use std::sync::Arc;

use super::barriers::Barrier;
use super::flow::{Flow, Occurrence};
use crate::builder::Function;
use crate::builder::statement::{Body, Callee, Kind, Statement};

/// What changes at one statement.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(super) struct Edit {
    /// It goes before the statement.
    pub(super) barrier: Option<Barrier>,
    pub(super) copy: usize,
    /// The version to call instead.
    callee: Option<usize>,
}

type Changes = BTreeMap<*const Statement, Edit>;

/// The changes for each call of the flow.
pub(super) struct Edits(Vec<Changes>);

impl Edits {
    pub(super) fn new(flow: &Flow<'_>) -> Self {
        Self(vec![Changes::new(); flow.calls.len()])
    }

    pub(super) fn at(&mut self, occurrence: Occurrence<'_>) -> &mut Edit {
        self.0[occurrence.call].entry(occurrence.statement).or_default()
    }

    /// The new kernel, if anything changes. Calls with the same changes share a version.
    pub(super) fn apply(mut self, flow: &Flow<'_>) -> Option<Function> {
        let (mut versions, mut numbers) = (Vec::new(), HashMap::new());
        for (number, call) in flow.calls.iter().enumerate().rev() {
            let changes = take(&mut self.0[number]);
            if changes.is_empty() {
                continue;
            }
            let version = *numbers.entry(changes).or_insert_with_key(|changes| {
                let mut definition = call.function.clone();
                edit(&mut definition.body, &call.function.body, changes, &versions);
                versions.push(Function(Arc::new(definition)));
                versions.len() - 1
            });
            if let Some(occurrence) = call.occurrence {
                self.at(occurrence).callee = Some(version);
            }
        }
        versions.pop()
    }
}

/// `body` is a clone of `original`, whose statements the changes name.
fn edit(body: &mut Body, original: &Body, changes: &Changes, versions: &[Function]) {
    for (mut statement, original) in take(body).into_iter().zip(original) {
        for (inner, original) in statement.bodies_mut().into_iter().zip(original.bodies()) {
            edit(inner, original, changes, versions);
        }
        let change = changes.get(&(&raw const *original)).copied().unwrap_or_default();
        if let Some(Barrier { scope, is_proven }) = change.barrier {
            let kind = if is_proven { Kind::Barrier(scope) } else { Kind::UnprovenBarrier(scope) };
            body.push(Statement { position: statement.position.clone(), kind });
        }
        match (&mut statement.kind, change) {
            (Kind::Shared { label: Some(label), .. }, Edit { copy: copy @ 1.., .. }) => {
                *label = format!("{label} #{}", copy + 1);
            }
            (Kind::Call { callee, .. }, Edit { callee: Some(version), .. }) => {
                *callee = Callee::Defined(versions[version].clone());
            }
            _ => {}
        }
        body.push(statement);
    }
}
