//! Chooses the operations on unspelled floats that need 64 bits: those that a promotion to `f64`
//! depends on. It slices the dependence graph of a kernel whose calls are expanded.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::mem::take;
use std::rc::Rc;

use oven_dialect::builder::{Dependences, Value};
use ruff_text_size::TextSize;

use crate::fault::Span;

/// Of the expanded graph's nodes and edges.
pub(crate) const MAX_SIZE: usize = 8_000_000;

/// An operation, a call or a join in one function.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct ProgramPoint {
    pub(crate) range: [TextSize; 2],
    /// The iteration of each unrolled loop around it.
    pub(crate) iterations: Vec<usize>,
    /// Which of a join's variables it is.
    pub(crate) variable: Option<usize>,
}

/// What a value is, in a kernel that is compiled with all its unspelled floats in 64 bits.
pub(crate) enum Mark {
    /// An unspelled float that has the width of this point.
    Unspelled(ProgramPoint),
    /// An unspelled float, an integer or a bool that has just become an `f64`.
    Promotion(Span),
    /// An `f64` under the annotation `float`. What is computed from it keeps 64 bits.
    Annotated,
    /// An unspelled float that has just been given a narrow type.
    Rounded,
    /// The same, as it is combined with the `float` parameter of this number.
    BesideParameter(Span, u32),
}

pub(crate) struct Call {
    pub(crate) point: ProgramPoint,
    pub(crate) span: Span,
    pub(crate) callee: Rc<Trace>,
    pub(crate) arguments: Vec<Value>,
    pub(crate) results: Vec<Value>,
}

/// One function of such a kernel.
#[derive(Default)]
pub(crate) struct Trace {
    pub(crate) marks: Vec<(Value, Mark)>,
    pub(crate) calls: Vec<Call>,
    pub(crate) parameters: Vec<Value>,
    pub(crate) results: Vec<Value>,
    pub(crate) dependences: Dependences,
}

/// What needs 64 bits in one call of a function.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(crate) struct Plan {
    pub(crate) points: BTreeSet<ProgramPoint>,
    /// The numbers of its callees' plans, where they have any.
    pub(crate) calls: BTreeMap<ProgramPoint, usize>,
}

pub(crate) enum Failure {
    TooLarge,
    /// A widened float is steered by comparing one that is computed from it with a `float` parameter.
    Parameter {
        number: u32,
        place: Span,
        callers: Vec<Span>,
        promotion: Span,
    },
}

/// Adds the plans for a kernel and its helpers, and gives the number of its own, if it needs one.
pub(crate) fn plan(kernel: &Trace, plans: &mut Vec<Plan>) -> Result<Option<usize>, Failure> {
    let graph = Graph::of(kernel)?;
    let wide = graph.wide_nodes()?;
    let (mut own, mut numbers) = (vec![Plan::default(); graph.expansions.len()], HashMap::new());
    for (expansion, node, mark) in graph.marks() {
        if let (Mark::Unspelled(point), true) = (mark, wide.contains_key(&node)) {
            own[expansion].points.insert(point.clone());
        }
    }
    // Calls with the same plan share a specialisation.
    for (index, expansion) in graph.expansions.iter().enumerate().rev() {
        let plan = take(&mut own[index]);
        if plan == Plan::default() {
            continue;
        }
        let number = *numbers.entry(plan).or_insert_with_key(|plan| {
            plans.push(plan.clone());
            plans.len() - 1
        });
        let Some((caller, call)) = expansion.call else { return Ok(Some(number)) };
        own[caller].calls.insert(call.point.clone(), number);
    }
    Ok(None)
}

struct Expansion<'t> {
    trace: &'t Trace,
    first_node: usize,
    /// With the expansion that it is in, which is an earlier one.
    call: Option<(usize, &'t Call)>,
}

/// The edges are sorted pairs, from a node to each of its inputs, users or guards.
#[derive(Default)]
struct Graph<'t> {
    expansions: Vec<Expansion<'t>>,
    is_float: Vec<bool>,
    inputs: Vec<[usize; 2]>,
    users: Vec<[usize; 2]>,
    guards: Vec<[usize; 2]>,
}

impl<'t> Graph<'t> {
    fn of(kernel: &'t Trace) -> Result<Self, Failure> {
        let (mut graph, mut pending) = (Self::default(), vec![(kernel, None)]);
        while let Some((trace, call)) = pending.pop() {
            let index = graph.expansions.len();
            graph.add(Expansion { trace, first_node: graph.is_float.len(), call });
            pending.extend(trace.calls.iter().map(|call| (&*call.callee, Some((index, call)))));
            if index + graph.is_float.len() + graph.users.len() + graph.guards.len() > MAX_SIZE {
                return Err(Failure::TooLarge);
            }
        }
        graph.inputs = graph.users.iter().map(|&[input, user]| [user, input]).collect();
        for edges in [&mut graph.inputs, &mut graph.users, &mut graph.guards] {
            edges.sort_unstable();
        }
        Ok(graph)
    }

    fn add(&mut self, expansion: Expansion<'t>) {
        let (trace, first) = (expansion.trace, expansion.first_node);
        let Dependences { types, edges, guards } = &trace.dependences;
        self.is_float.extend(types.iter().map(|ty| ty.dtype().is_float()));
        self.users.extend(edges.iter().map(|edge| edge.map(|node| first + node)));
        self.guards.extend(guards.iter().map(|&[guard, node]| [first + node, first + guard]));
        if let Some((caller, call)) = expansion.call {
            let outer = self.expansions[caller].first_node;
            let passed = call.arguments.iter().zip(&trace.parameters);
            self.users
                .extend(passed.map(|(from, to)| [outer + from.number(), first + to.number()]));
            let given = trace.results.iter().zip(&call.results);
            self.users.extend(given.map(|(from, to)| [first + from.number(), outer + to.number()]));
        }
        self.expansions.push(expansion);
    }

    /// Each mark, after its expansion and its node.
    fn marks(&self) -> impl Iterator<Item = (usize, usize, &'t Mark)> {
        self.expansions.iter().enumerate().flat_map(|(index, expansion)| {
            let marks = expansion.trace.marks.iter();
            marks.map(move |(value, mark)| (index, expansion.first_node + value.number(), mark))
        })
    }

    /// The nodes whose unspelled floats need 64 bits.
    fn wide_nodes(&self) -> Result<HashMap<usize, ()>, Failure> {
        let (mut promotions, mut annotated, mut unspelled) = (Vec::new(), Vec::new(), Vec::new());
        let (mut conversions, is_float) = (HashMap::new(), &self.is_float);
        for (_, node, mark) in self.marks() {
            match *mark {
                Mark::Unspelled(_) => unspelled.push(node),
                Mark::Annotated => annotated.push((node, ())),
                _ => _ = conversions.insert(node, mark),
            }
            if let Mark::Promotion(span) = *mark {
                promotions.push((node, span));
            }
        }
        let is_narrowed =
            |node| conversions.get(&node).is_some_and(|it| !matches!(it, Mark::Promotion(_)));
        let is_spelled = |node| {
            conversions.get(&node).is_some_and(|it| !matches!(it, Mark::BesideParameter(..)))
        };

        // The floats that a promotion is computed from, and what else is computed from those.
        let flowing_in = reach(&self.inputs, promotions.clone(), |_, input| {
            is_float[input] && !is_narrowed(input)
        });
        let widened =
            unspelled.into_iter().filter_map(|node| Some((node, *flowing_in.get(&node)?)));
        let derived = reach(&self.users, widened.collect(), |node, user| {
            !is_spelled(node) && (is_float[node] || !is_float[user])
        });
        // What is computed from an annotated `f64`, until it is given a type.
        let kept = reach(&self.users, annotated, |node, user| {
            is_float[node] && !conversions.contains_key(&user)
        });

        // A condition around a promotion counts if it tests what flows into one.
        let guards = reach(&self.guards, promotions.clone(), |_, _| true);
        let guards = guards.into_keys().filter(|node| derived.contains_key(node));
        let roots = promotions.iter().map(|&(node, _)| node).chain(guards).chain(kept.into_keys());
        let slice = reach(&self.inputs, roots.map(|node| (node, ())).collect(), |node, _| {
            !is_narrowed(node)
        });
        for (expansion, node, mark) in self.marks() {
            if let Mark::BesideParameter(place, number) = *mark
                && let Some(&promotion) = derived.get(&node).filter(|_| slice.contains_key(&node))
            {
                let calls = std::iter::successors(self.expansions[expansion].call, |call| {
                    self.expansions[call.0].call
                });
                let callers = calls.map(|(_, call)| call.span).collect();
                return Err(Failure::Parameter { number, place, callers, promotion });
            }
        }
        Ok(slice)
    }
}

/// The nodes that the roots lead to along the edges that `follows` accepts, each with a root's label.
fn reach<T: Copy>(
    edges: &[[usize; 2]],
    mut pending: Vec<(usize, T)>,
    follows: impl Fn(usize, usize) -> bool,
) -> HashMap<usize, T> {
    let mut reached: HashMap<_, _> = pending.iter().copied().collect();
    while let Some((node, label)) = pending.pop() {
        let own = edges[edges.partition_point(|edge| edge[0] < node)..].iter();
        for &[_, next] in own.take_while(|edge| edge[0] == node) {
            if follows(node, next) && !reached.contains_key(&next) {
                reached.insert(next, label);
                pending.push((next, label));
            }
        }
    }
    reached
}
