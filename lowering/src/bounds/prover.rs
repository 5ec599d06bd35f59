//! Proves that a sum is at most 0, by putting a bound in place of its latest unknown, again and again.
//!
//! That is Fourier-Motzkin elimination along one path at a time, with a limit on the steps.

use oven_abi::{Assumption, Quantity};

use super::linear::{Linear, Unknown};

const MAX_STEPS: usize = 400;
/// An assumption that needs a length above this comes of a type's range, and would hardly ever hold.
const MAX_ASSUMED_LENGTH: i128 = 1 << 16;

/// What a proof may leave for the launch to test.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Assumable {
    Nothing,
    /// That one array is at least as long as another.
    OrderOfLengths,
    Anything,
}

#[derive(Default)]
struct Knowledge {
    quantity: Option<Quantity>,
    is_length: bool,
    /// Sums that are at most 0, and that have this unknown. The newest is last.
    facts: Vec<Linear>,
    /// It is one of these two.
    either: Option<[Linear; 2]>,
}

struct Search<'p> {
    steps: usize,
    /// The facts on the path to the current goal, none of which may lead back.
    used: Vec<&'p Linear>,
}

#[derive(Default)]
pub(super) struct Prover {
    unknowns: Vec<Knowledge>,
    /// The facts that hold only in the regions being walked.
    scoped: Vec<(Unknown, usize)>,
    may_assume: bool,
    assumed: Vec<Linear>,
}

impl Prover {
    pub(super) fn new(may_assume: bool) -> Self {
        Self { may_assume, ..Self::default() }
    }

    /// A new unknown between these limits. Those that a launch knows must be made first.
    pub(super) fn unknown(&mut self, [low, high]: [i128; 2], quantity: Option<Quantity>) -> Linear {
        let new = Linear::of(self.unknowns.len());
        self.unknowns.push(Knowledge { quantity, ..Knowledge::default() });
        self.define([Linear::from(low).at_most(0, &new), new.at_most(0, &high.into())]);
        new
    }

    /// The same for the length of an argument's dimension.
    pub(super) fn length(&mut self, quantity: Quantity) -> Linear {
        let new = self.unknown([0, i64::MAX.into()], Some(quantity));
        self.unknowns.last_mut().into_iter().for_each(|newest| newest.is_length = true);
        new
    }

    /// Adds facts about the newest unknown, which hold wherever it does.
    pub(super) fn define(&mut self, facts: impl IntoIterator<Item = Option<Linear>>) {
        if let Some(newest) = self.unknowns.last_mut() {
            newest.facts.extend(facts.into_iter().flatten());
        }
    }

    pub(super) fn define_as_either(&mut self, choices: [Linear; 2]) {
        if let Some(newest) = self.unknowns.last_mut() {
            newest.either = Some(choices);
        }
    }

    /// Adds a fact until its scope is left.
    pub(super) fn learn(&mut self, fact: Option<Linear>) {
        let Some(fact) = fact else { return };
        for (position, &(unknown, _)) in fact.terms.iter().enumerate() {
            // A goal that has only a launch's unknowns never takes on another.
            let Knowledge { quantity, facts, .. } = &mut self.unknowns[unknown];
            if quantity.is_none() || position + 1 == fact.terms.len() {
                self.scoped.push((unknown, facts.len()));
                facts.push(fact.clone());
            }
        }
    }

    pub(super) fn enter(&self) -> usize {
        self.scoped.len()
    }

    pub(super) fn leave(&mut self, scope: usize) {
        for (unknown, count) in self.scoped.drain(scope..).rev() {
            self.unknowns[unknown].facts.truncate(count);
        }
    }

    /// Whether each sum is at most 0. It takes on assumptions only if they then all are.
    pub(super) fn prove(&mut self, goals: impl IntoIterator<Item = Option<Linear>>) -> bool {
        self.prove_assuming(Assumable::Anything, goals)
    }

    pub(super) fn prove_assuming(
        &mut self,
        allowed: Assumable,
        goals: impl IntoIterator<Item = Option<Linear>>,
    ) -> bool {
        let needs = |goal: Option<Linear>| {
            let goal = goal?;
            let search = |allowed| {
                self.search(&goal, allowed, &mut Search { steps: MAX_STEPS, used: Vec::new() })
            };
            search(Assumable::Nothing).or_else(|| self.may_assume.then(|| search(allowed))?)
        };
        let Some(needed) = goals.into_iter().map(needs).collect::<Option<Vec<_>>>() else {
            return false;
        };
        for new in needed.into_iter().flatten() {
            match self.assumed.iter_mut().find(|old| old.terms == new.terms) {
                Some(old) => old.constant = old.constant.max(new.constant),
                None => self.assumed.push(new),
            }
        }
        true
    }

    /// The assumptions that a proof needs, if there is one.
    fn search<'p>(
        &'p self,
        goal: &Linear,
        allowed: Assumable,
        search: &mut Search<'p>,
    ) -> Option<Vec<Linear>> {
        let Some((unknown, factor)) = goal.leading() else {
            return (goal.constant <= 0).then(Vec::new);
        };
        search.steps = search.steps.checked_sub(1)?;
        let known = &self.unknowns[unknown];
        if allowed != Assumable::Nothing && known.quantity.is_some() {
            let assumed = || self.is_likely(goal, allowed).then(|| vec![goal.clone()]);
            return self.search(goal, Assumable::Nothing, search).or_else(assumed);
        }
        for fact in known.facts.iter().rev() {
            search.steps = search.steps.checked_sub(1)?;
            let own = fact.terms.iter().find(|term| term.0 == unknown)?.1;
            if own.signum() != factor.signum() || search.used.contains(&fact) {
                continue;
            }
            // Among integers, `n * goal < n` is enough.
            let weaker = goal.combined(own.abs(), fact, -factor.abs(), 1 - own.abs());
            search.used.push(fact);
            let found = weaker.and_then(|weaker| self.search(&weaker, allowed, search));
            search.used.pop();
            if found.is_some() {
                return found;
            }
        }
        let rest = goal.combined(1, &Linear::of(unknown), -factor, 0)?;
        let mut case = |choice| self.search(&rest.combined(1, choice, factor, 0)?, allowed, search);
        let [first, second] = known.either.as_ref()?;
        Some([case(first)?, case(second)?].concat())
    }

    fn is_likely(&self, assumption: &Linear, allowed: Assumable) -> bool {
        let Linear { terms, constant } = assumption;
        if allowed == Assumable::OrderOfLengths {
            let are_lengths = terms.iter().all(|&(unknown, _)| self.unknowns[unknown].is_length);
            return are_lengths
                && *constant <= 0
                && matches!(terms[..], [(_, x), (_, y)] if x == -y);
        }
        (*constant < 0 || terms.iter().any(|&(_, factor)| factor < 0))
            && *constant <= MAX_ASSUMED_LENGTH
    }

    pub(super) fn into_assumptions(self) -> Vec<Assumption> {
        let term = |&(unknown, factor): &(Unknown, i128)| {
            (
                factor as i64,
                self.unknowns[unknown].quantity.expect("a launch's unknowns come first"),
            )
        };
        let assumption = |sum: &Linear| Assumption {
            terms: sum.terms.iter().map(term).collect(),
            constant: sum.constant,
        };
        self.assumed.iter().map(assumption).collect()
    }
}
