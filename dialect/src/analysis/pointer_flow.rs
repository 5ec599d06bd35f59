//! Follows a pointer or an array to everything that may point into the same memory.

use std::collections::{HashMap, HashSet};

use oven_bridge::define::Constraint;
use oven_bridge::ir::{Block, Op, Region, Value};
use oven_stock::{affine, arith, cf, func, llvm, scf};

use super::References;
use crate::ops::kinds::Memory;

/// An operand that may point into the root's memory.
#[derive(Clone, Copy)]
pub(super) struct Use<'a> {
    pub(super) user: Op<'a>,
    pub(super) position: usize,
    /// Whether the op only hands the operand on, as a branch or a call of a known function does.
    pub(super) is_forwarded: bool,
}

/// Each use of `root` and of the values that may be derived from it. Without `references`, calls
/// are not entered, and any of their results may be derived.
pub(super) fn derived_uses<'a>(
    root: Value<'a>,
    references: Option<&References<'a>>,
) -> Vec<Use<'a>> {
    uses_up_to(root, references, |_| false)
}

/// The same, without what lies beyond the ops at which it `stops`.
///
/// A function is walked once for each parameter that the root reaches, however often it is called.
pub(super) fn uses_up_to<'a>(
    root: Value<'a>,
    references: Option<&References<'a>>,
    stops: impl Fn(Op<'a>) -> bool,
) -> Vec<Use<'a>> {
    let (mut walk, mut flows, mut uses) = (Walk::default(), HashMap::new(), Vec::new());
    walk.reach(root, [root]);
    while let Some((source, value)) = walk.pending.pop() {
        for (user, position) in value.uses().into_iter().filter(|&(user, _)| !stops(user)) {
            let flow = flows.entry(user).or_insert_with(|| Flow::of(user, references));
            walk.follow(source, user, position, flow);
            uses.push(Use { user, position, is_forwarded: !matches!(flow, Flow::Unknown) });
        }
    }
    uses
}

/// Where an op sends its operands.
enum Flow<'a> {
    /// To each list, whose last value gets the last operand, and so on backwards.
    Forward(Vec<Vec<Value<'a>>>),
    /// To these parameters.
    Call(Vec<Value<'a>>),
    /// To the results of a call.
    Return,
    /// To any of its `possible_receivers`.
    Unknown,
}

impl<'a> Flow<'a> {
    fn of(op: Op<'a>, references: Option<&References<'a>>) -> Self {
        let arguments = |op: Op<'a>, region: usize| {
            let entry = op.regions().into_iter().nth(region).and_then(Region::entry);
            entry.map(Block::arguments).unwrap_or_default()
        };
        let parent = op.parent().unwrap_or(op);
        Self::Forward(match (op.name(), parent.name()) {
            (func::Call, _) => {
                let body = references.and_then(|references| references.callee(op)?.body());
                return body.map_or(Self::Unknown, |body| Self::Call(body.arguments()));
            }
            (func::Return, _) => return Self::Return,
            (arith::Select, _) => vec![vec![op.result(0); 2]],
            (llvm::AddrSpaceCast, _) => vec![op.results()],
            (cf::Branch | cf::CondBranch | cf::Switch, _) => {
                vec![op.successors().into_iter().flat_map(Block::arguments).collect()]
            }
            // A loop that runs no iteration gives its initial values.
            (scf::For | affine::For, _) => vec![arguments(op, 0), op.results()],
            (scf::Yield, scf::For) | (affine::Yield, affine::For) => {
                vec![arguments(parent, 0), parent.results()]
            }
            (scf::While, _) => vec![arguments(op, 0)],
            (scf::Condition, scf::While) => vec![arguments(parent, 1), parent.results()],
            (scf::Yield, scf::While) => vec![arguments(parent, 0)],
            (scf::Yield, scf::If | scf::IndexSwitch | scf::ExecuteRegion)
            | (affine::Yield, affine::If) => vec![parent.results()],
            _ => return Self::Unknown,
        })
    }
}

/// Every pointer and array that an op, or the op whose region it ends, can give a value to.
fn possible_receivers(user: Op<'_>) -> impl Iterator<Item = Value<'_>> {
    let ended = user.parent().filter(|_| user.block().and_then(Block::terminator) == Some(user));
    let owners = [user].into_iter().chain(ended.filter(|_| user.successors().is_empty()));
    let values = owners.flat_map(|owner| {
        let entries = owner.regions().into_iter().filter_map(Region::entry);
        entries.chain(owner.successors()).flat_map(Block::arguments).chain(owner.results())
    });
    values.filter(|value| Memory::accepts(value.ty()))
}

/// What is known so far of a parameter that the root reaches.
#[derive(Default)]
struct Summary<'a> {
    /// The positions of the function's results that it reaches.
    results: Vec<usize>,
    /// The calls that pass the root to it, each with the source in the caller.
    calls: Vec<(Value<'a>, Op<'a>)>,
}

/// Each value is paired with its source: the root, or the parameter by which the root entered the
/// value's function. So what a function returns goes back only to the calls that passed it in.
#[derive(Default)]
struct Walk<'a> {
    seen: HashSet<(Value<'a>, Value<'a>)>,
    pending: Vec<(Value<'a>, Value<'a>)>,
    summaries: HashMap<Value<'a>, Summary<'a>>,
    returned: HashSet<(Value<'a>, usize)>,
    seen_unknown: HashSet<(Value<'a>, Op<'a>)>,
}

impl<'a> Walk<'a> {
    fn reach(&mut self, source: Value<'a>, values: impl IntoIterator<Item = Value<'a>>) {
        let pairs = values.into_iter().map(|value| (source, value));
        self.pending.extend(pairs.filter(|&pair| self.seen.insert(pair)));
    }

    fn follow(&mut self, source: Value<'a>, user: Op<'a>, position: usize, flow: &Flow<'a>) {
        match flow {
            Flow::Forward(lists) => {
                let later = user.operand_count() - 1 - position;
                let receivers = lists.iter().filter_map(|list| list.iter().nth_back(later));
                self.reach(source, receivers.copied());
            }
            Flow::Call(parameters) => {
                let parameter = parameters[position];
                let summary = self.summaries.entry(parameter).or_default();
                summary.calls.push((source, user));
                let results: Vec<_> = summary.results.iter().map(|&i| user.result(i)).collect();
                self.reach(source, results);
                self.reach(parameter, [parameter]);
            }
            Flow::Return if self.returned.insert((source, position)) => {
                let summary = self.summaries.entry(source).or_default();
                summary.results.push(position);
                for (source, call) in summary.calls.clone() {
                    self.reach(source, [call.result(position)]);
                }
            }
            Flow::Unknown if self.seen_unknown.insert((source, user)) => {
                self.reach(source, possible_receivers(user));
            }
            Flow::Return | Flow::Unknown => {}
        }
    }
}
