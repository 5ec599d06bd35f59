//! A function's data and control dependences, for a front end that must know what comes of what.

use super::prune::always_used;
use super::statement::{Body, Callee, Control, Instruction, Kind, Slot, SlotInfo};
use super::{DType, Function, Type};

/// A graph of one function. Its nodes are the values and variables, by [`Value::number`], and then a
/// `bool` for each branch and loop, which depends on the conditions there.
///
/// It follows nothing through memory, except a table, or through a call of another [`Function`].
/// Constants and unused values have no edges.
///
/// [`Value::number`]: super::Value::number
#[derive(Debug, Clone, Default)]
pub struct Dependences {
    /// The type of each node.
    pub types: Vec<Type>,
    /// A node and one that depends on it. A variable depends on the branches and loops that set it.
    pub edges: Vec<[usize; 2]>,
    /// A branch or a loop, and an operation's result or another such that is directly inside it.
    pub guards: Vec<[usize; 2]>,
}

impl Function {
    /// What each of its values depends on.
    pub fn dependences(&self) -> Dependences {
        let slots = &self.0.slots;
        let types = slots.iter().map(|slot| slot.ty).collect();
        let mut graph = Dependences { types, ..Dependences::default() };
        graph.add(&self.0.body, None, slots);
        graph.edges.retain(|&[input, _]| slots.get(input).is_none_or(|it| it.constant.is_none()));
        graph
    }
}

impl Dependences {
    fn add(&mut self, body: &Body, guard: Option<usize>, slots: &[SlotInfo]) {
        for statement in body {
            match &statement.kind {
                &Kind::Instruction(Instruction { result: Some(result), ref operands, .. }) => {
                    self.guards.extend(guard.map(|guard| [guard, result]));
                    if !operands.iter().any(|&slot| slots[slot].ty.is_writable_memory()) {
                        self.connect(operands, result);
                    }
                }
                Kind::Call { callee: Callee::External(_), arguments, results } => {
                    results.iter().for_each(|&result| self.connect(arguments, result));
                }
                Kind::Get { variable, result } => self.edges.push([*variable, *result]),
                Kind::Set { variable, value } => self.edges.push([*value, *variable]),
                kind @ (Kind::If { .. } | Kind::Loop(_)) => {
                    let node = self.types.len();
                    self.types.push(DType::Bool.into());
                    self.guards.extend(guard.map(|guard| [guard, node]));
                    self.connect(&always_used(kind), node);
                    self.edges.extend(statement.assigned().into_iter().map(|it| [node, it]));
                    if let Kind::Loop(looped) = kind
                        && let Control::Counted { start, step, index, .. } = looped.control
                    {
                        self.connect(&[start, step], index);
                    }
                    for inner in statement.bodies() {
                        self.add(inner, Some(node), slots);
                    }
                }
                _ => {}
            }
        }
    }

    fn connect(&mut self, inputs: &[Slot], user: usize) {
        self.edges.extend(inputs.iter().map(|&input| [input, user]));
    }
}
