//! Turns jumps into branches, since `scf` has no `break`.
//!
//! Leaving a label sets its flag. What the jump would have skipped moves into the other arm of the
//! `if` where it can, and otherwise under a test of the flag.

use std::collections::{BTreeSet, HashMap};
use std::mem::take;

use super::statement::{Body, Kind, LabelId, Position, Slot, SlotInfo, Statement};
use super::{DType, Number, Type};

pub(super) fn remove_jumps(body: Body, slots: &mut Vec<SlotInfo>) -> Body {
    let truth = new_bool(slots, Some(Number::Bool(true)));
    Structurer { slots, flags: HashMap::new(), truth }.body(body)
}

fn new_bool(slots: &mut Vec<SlotInfo>, constant: Option<Number>) -> Slot {
    slots.push(SlotInfo { ty: Type::Scalar(DType::Bool), constant });
    slots.len() - 1
}

struct Structurer<'s> {
    slots: &'s mut Vec<SlotInfo>,
    flags: HashMap<LabelId, Slot>,
    truth: Slot,
}

/// The labels outside the statement that it may leave.
fn escapes(statement: &Statement) -> BTreeSet<LabelId> {
    let (mut left, mut own) = (BTreeSet::new(), BTreeSet::new());
    statement.walk(&mut |kind| match kind {
        Kind::Leave(label) => _ = left.insert(*label),
        Kind::Labelled(label, _) => _ = own.insert(*label),
        _ => {}
    });
    &left - &own
}

fn never_ends(body: &Body) -> bool {
    body.iter().any(|statement| match &statement.kind {
        Kind::Leave(_) | Kind::Exit => true,
        Kind::If { then, otherwise, .. } => never_ends(then) && never_ends(otherwise),
        _ => false,
    })
}

impl Structurer<'_> {
    fn flag(&mut self, label: LabelId) -> Slot {
        *self.flags.entry(label).or_insert_with(|| new_bool(self.slots, None))
    }

    fn body(&mut self, body: Body) -> Body {
        let (mut done, mut rest) = (Body::new(), body.into_iter());
        while let Some(mut statement) = rest.next() {
            let (labels, position) = (escapes(&statement), statement.position.clone());
            // Each buffer is given up, or every level of the recursion would keep a copy of the rest.
            let mut skipped =
                if labels.is_empty() { Body::new() } else { take(&mut rest).collect() };
            match &mut statement.kind {
                Kind::Leave(_) => skipped.clear(),
                Kind::If { then, otherwise, .. } if never_ends(then) => {
                    otherwise.extend(take(&mut skipped))
                }
                Kind::If { then, otherwise, .. } if never_ends(otherwise) => {
                    then.extend(take(&mut skipped))
                }
                Kind::Loop(looped) => looped.stops = labels.iter().map(|&l| self.flag(l)).collect(),
                _ => {}
            }
            self.statement(statement, &mut done);
            if !skipped.is_empty() {
                let skipped = self.body(skipped);
                let guard = |body, &label| self.unless_left(label, body, &position);
                done.extend(labels.iter().fold(skipped, guard));
            }
        }
        done
    }

    fn statement(&mut self, mut statement: Statement, done: &mut Body) {
        for body in statement.bodies_mut() {
            *body = self.body(take(body));
        }
        let Statement { position, kind } = statement;
        match kind {
            Kind::Labelled(label, body) => {
                let flag = self.flag(label);
                done.push(Statement { position: position.clone(), kind: Kind::Declare(flag) });
                done.extend(body);
                done.push(Statement { position, kind: Kind::Landing(flag) });
            }
            Kind::Leave(label) => {
                let kind = Kind::Set { variable: self.flag(label), value: self.truth };
                done.push(Statement { position, kind });
            }
            kind => done.push(Statement { position, kind }),
        }
    }

    fn unless_left(&mut self, label: LabelId, body: Body, position: &Position) -> Body {
        let left = new_bool(self.slots, None);
        let kinds = [
            Kind::Get { variable: self.flag(label), result: left },
            Kind::If { condition: left, then: Body::new(), otherwise: body },
        ];
        kinds.map(|kind| Statement { position: position.clone(), kind }).into()
    }
}
