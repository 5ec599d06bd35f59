//! Which values bear on what a function does.
//!
//! Pruning must keep every call and every product of tiles. This looks through both.

use super::program::Definition;
use super::prune::always_used;
use super::statement::{Callee, Kind, Slot};
use super::{Function, Value};

impl Function {
    /// A test of whether one of its values bears on a result, an access, a branch or an output.
    pub fn needs(&self) -> impl Fn(Value) -> bool + use<> {
        let needed = self.0.needed(&self.0.results);
        move |value| needed.get(value.id.index) == Some(&true)
    }
}

impl Definition {
    fn has_effect_through(&self, parameter: usize) -> bool {
        let find = || {
            let needed = self.needed(&[]);
            self.parameters.iter().map(|parameter| needed[parameter.slot]).collect()
        };
        self.effective.get_or_init(find)[parameter]
    }

    fn needed(&self, results: &[Slot]) -> Vec<bool> {
        let (mut inputs, mut pending) = (vec![Vec::new(); self.slots.len()], results.to_vec());
        let is_tile = |slot: Slot| self.slots[slot].ty.tile_shape().is_some();
        for statement in &self.body {
            statement.walk(&mut |kind| match kind {
                Kind::Instruction(instruction) => match instruction.result {
                    Some(result) if !instruction.role.is_effect() || is_tile(result) => {
                        inputs[result].extend(&instruction.operands)
                    }
                    _ => pending.extend(&instruction.operands),
                },
                Kind::Call { callee: Callee::Defined(callee), arguments, results } => {
                    let effective =
                        (0..arguments.len()).filter(|&at| callee.0.has_effect_through(at));
                    pending.extend(effective.map(|at| arguments[at]));
                    if let Some((&first, others)) = results.split_first() {
                        inputs[first].extend(arguments);
                        others.iter().for_each(|&other| inputs[other].push(first));
                    }
                }
                Kind::Get { variable, result } => inputs[*result].push(*variable),
                Kind::Set { variable, value } => inputs[*variable].push(*value),
                other => pending.extend(always_used(other)),
            });
        }
        let mut needed = vec![false; self.slots.len()];
        while let Some(slot) = pending.pop() {
            needed[slot] = true;
            pending.append(&mut inputs[slot]);
        }
        needed
    }
}
