//! Drops what nothing uses, and finds the sums and products that reach only offsets.

use super::statement::{Body, Control, Kind, Role, Slot};

/// How a value is used.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Use {
    None,
    /// Only as an offset, where the language makes signed overflow an error.
    Offset,
    Any,
}

pub(super) fn prune(body: &mut Body, results: &[Slot], slot_count: usize) {
    let mut pending: Vec<_> = results.iter().map(|&slot| (slot, Use::Any)).collect();
    // What each slot is computed from, and whether it passes its own use on to that.
    let mut inputs: Vec<Vec<(Slot, Option<Use>)>> = vec![Vec::new(); slot_count];
    for statement in &*body {
        statement.walk(&mut |kind| match kind {
            Kind::Instruction(instruction) => {
                let operands = instruction.operands.iter().enumerate().map(|(position, &slot)| {
                    (slot, if position < instruction.first_offset { Use::Any } else { Use::Offset })
                });
                match instruction.result.filter(|_| !instruction.role.is_effect()) {
                    Some(result) => {
                        let fixed = |used| (instruction.role != Role::Wrapping).then_some(used);
                        inputs[result].extend(operands.map(|(slot, used)| (slot, fixed(used))));
                    }
                    None => pending.extend(operands),
                }
            }
            Kind::Get { variable, result } => inputs[*result].push((*variable, Some(Use::Any))),
            Kind::Set { variable, value } => inputs[*variable].push((*value, Some(Use::Any))),
            other => pending.extend(always_used(other).into_iter().map(|slot| (slot, Use::Any))),
        });
    }

    let mut uses = vec![Use::None; slot_count];
    while let Some((slot, used)) = pending.pop() {
        if used > uses[slot] {
            uses[slot] = used;
            pending
                .extend(inputs[slot].iter().map(|&(input, fixed)| (input, fixed.unwrap_or(used))));
        }
    }
    sweep(body, &uses);
}

pub(super) fn always_used(kind: &Kind) -> Vec<Slot> {
    match kind {
        Kind::Call { arguments, .. } => arguments.clone(),
        Kind::If { condition, .. } => vec![*condition],
        Kind::Loop(looped) => match looped.control {
            Control::Counted { start, end, step, .. } => {
                [&looped.stops[..], &[start, end, step]].concat()
            }
            Control::Tested { condition, .. } => [&looped.stops[..], &[condition]].concat(),
        },
        _ => Vec::new(),
    }
}

fn sweep(body: &mut Body, uses: &[Use]) {
    body.retain_mut(|statement| {
        statement.bodies_mut().into_iter().for_each(|inner| sweep(inner, uses));
        match &mut statement.kind {
            Kind::Instruction(instruction) => {
                let used = instruction.result.map_or(Use::Any, |result| uses[result]);
                if instruction.role == Role::Wrapping && used == Use::Offset {
                    instruction.role = Role::Offset;
                }
                used != Use::None || instruction.role.is_effect()
            }
            Kind::Declare(slot)
            | Kind::Landing(slot)
            | Kind::Shared { result: slot, .. }
            | Kind::Set { variable: slot, .. }
            | Kind::Get { result: slot, .. } => uses[*slot] != Use::None,
            Kind::If { then, otherwise, .. } => !then.is_empty() || !otherwise.is_empty(),
            _ => true,
        }
    });
}
