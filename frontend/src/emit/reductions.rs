//! The built-ins that take iterables, and the functions of `operator`.

use oven_dialect::builder::BinaryOp;
use ruff_python_ast::{CmpOp, Operator, UnaryOp};

use super::Frame;
use super::arguments::{Argument, Arguments};
use super::iterables::{Walk, is_array};
use super::operators::{Term, Truth};
use super::paths::Unreadable;
use crate::compound::Form;
use crate::fault::{Result, refuse};
use crate::names::vocabulary::{Iteration, Operation};
use crate::object::Object;
use crate::sequence::{Kind, Sequence};

/// Gives the next state from the last one, if there is one, and an item.
type Step<'a> = dyn Fn(&mut Frame<'_, '_>, Option<Object>, Object) -> Result<Object> + 'a;

impl Frame<'_, '_> {
    fn iterable_argument(&mut self, argument: &Argument) -> Result<Object> {
        argument.apply(|object| self.as_iterable(object))
    }

    fn iterable_arguments(&mut self, arguments: &[Argument]) -> Result<Vec<Object>> {
        arguments.iter().map(|argument| self.iterable_argument(argument)).collect()
    }

    pub(super) fn iteration_builtin(
        &mut self,
        which: Iteration,
        mut arguments: Arguments,
    ) -> Result<Object> {
        let or = |given: Option<Argument>, default| {
            given.map_or(Object::integer(default), |it| it.object)
        };
        match which {
            Iteration::Tuple | Iteration::List => {
                let [source] = arguments.optional(["iterable"])?;
                let items = source.map_or(Ok(Vec::new()), |it| it.apply(|it| self.listed(it)))?;
                let kind = if which == Iteration::List { Kind::List } else { Kind::Tuple };
                Sequence::limited(kind, items).map(Object::from)
            }
            Iteration::Dict => self.call_dict(arguments),
            Iteration::Enumerate => {
                let ([source], [start]) = arguments.take(["iterable"], ["start"])?;
                start
                    .iter()
                    .try_for_each(|it| it.apply(|it| self.integer(it, "`start`").map(drop)))?;
                Form::Enumerate.of([self.iterable_argument(&source)?, or(start, 0)])
            }
            Iteration::Zip => {
                let sources =
                    self.iterable_arguments(&std::mem::take(&mut arguments.positional))?;
                if let [Some(strict)] = arguments.optional(["strict"])? {
                    self.when(self.truth(&strict.object)?, &[], |frame| {
                        frame.check_lengths(&sources)
                    })?;
                }
                Form::Zip.of(sources)
            }
            Iteration::Product => {
                let mut sources =
                    self.iterable_arguments(&std::mem::take(&mut arguments.positional))?;
                // Python reads them all at once.
                for source in sources.iter_mut().filter(|it| it.form() != Some(Form::Range)) {
                    *source = Object::tuple(self.listed(source)?)?;
                }
                let [repeat] = arguments.optional(["repeat"])?;
                let times: u8 = self.fixed(&or(repeat, 1), "`repeat`")?;
                Form::Product.of(sources
                    .iter()
                    .cycle()
                    .take(sources.len() * usize::from(times))
                    .cloned())
            }
            Iteration::Reversed => {
                let [source] = arguments.exactly(["sequence"])?;
                if source.object.form().is_some_and(Form::is_iterator) {
                    refuse!("{} cannot be reversed", source.object; "make it a list, with `list(...)`");
                }
                Form::Reversed.of([self.iterable_argument(&source)?])
            }
            Iteration::Sorted => {
                let ([source], [key, reverse]) =
                    arguments.take(["iterable"], ["key", "reverse"])?;
                let key = key.map(|it| it.object).filter(|key| *key != Object::NONE);
                let falls = reverse.map_or(Ok(Truth::Known(false)), |it| self.truth(&it.object))?;
                let items = source.apply(|it| self.listed(it))?;
                self.either(falls, &[], |frame, falls| {
                    frame.sorted(&items, key.as_ref(), if falls { CmpOp::Gt } else { CmpOp::Lt })
                })
            }
            Iteration::Map => {
                let [function, sources @ ..] = &arguments.unnamed()?[..] else {
                    refuse!("`map` takes a function and iterables")
                };
                Form::Map
                    .of([Form::Zip.of(self.iterable_arguments(sources)?)?, function.object.clone()])
            }
            Iteration::Filter => {
                let [test, source] = arguments.exactly(["function", "iterable"])?;
                Form::Filter.of([self.iterable_argument(&source)?, test.object])
            }
            Iteration::Sum | Iteration::Prod => {
                let ([source], [start]) = arguments.take(["iterable"], ["start"])?;
                let (op, unit) =
                    if which == Iteration::Sum { (Operator::Add, 0) } else { (Operator::Mult, 1) };
                let source = self.iterable_argument(&source)?;
                self.accumulate(op, &source, &or(start, unit))
            }
            Iteration::Any | Iteration::All => {
                let source = self.iterable_argument(&arguments.exactly(["iterable"])?[0])?;
                let wanted = which == Iteration::Any;
                let oriented = |frame: &Frame<'_, '_>, truth| {
                    if wanted { Ok(truth) } else { frame.negation(truth) }
                };
                let found = self.find(&source, &|frame, item| {
                    let truth = frame.truth_of(item)?;
                    oriented(frame, truth)
                })?;
                oriented(self, found).map(Object::from)
            }
            Iteration::Reduce => {
                let ([function, source], [initial]) =
                    arguments.take(["function", "iterable"], ["initial"])?;
                let (source, initial) =
                    (self.iterable_argument(&source)?, initial.map(|it| it.object));
                let step: &Step<'_> = &|frame, so_far, item| match so_far.or(initial.clone()) {
                    Some(so_far) => frame.call_with(&function.object, [so_far, item]),
                    None => Ok(item),
                };
                self.fold(&source, step, Ok, initial.as_ref())
            }
        }
    }

    pub(super) fn operation(
        &mut self,
        operation: Operation,
        arguments: Arguments,
    ) -> Result<Object> {
        match operation {
            Operation::Binary(op) => {
                let [a, b] =
                    arguments.exactly(["a", "b"])?.map(|it| Term::plain(it.object, it.span));
                self.operator(op, a, b)
            }
            Operation::Compare(op) => {
                let [a, b] = arguments.exactly(["a", "b"])?;
                self.compare_any(op, &a, &b)
            }
            Operation::Unary(UnaryOp::Not) => {
                let truth = arguments.exactly(["a"])?[0].apply(|it| self.truth_of(it))?;
                self.negation(truth).map(Object::from)
            }
            Operation::Unary(op) => self.unary_on_any(op, &arguments.exactly(["a"])?[0]),
        }
    }

    pub(super) fn holds(&mut self, op: CmpOp, a: &Object, b: &Object) -> Result<Truth> {
        let outcome = self.compare_any(op, &self.implied(a), &self.implied(b))?;
        self.truth(&outcome)
    }

    /// Where Python would raise an error unless this is true.
    pub(super) fn require(&self, truth: Truth, expectation: &str, failure: &str) -> Result<()> {
        match truth {
            Truth::Known(true) => Ok(()),
            Truth::Known(false) => refuse!("{failure}"),
            Truth::Runtime(holds) => Ok(self.b.assert(holds, expectation)?),
        }
    }

    fn check_lengths(&mut self, sources: &[Object]) -> Result<()> {
        let counts = sources.iter().map(|it| self.count(it)).collect::<Result<Vec<_>>>()?;
        counts.windows(2).try_for_each(|pair| {
            let same = self.holds(CmpOp::Eq, &pair[0], &pair[1])?;
            self.require(same, "the iterables of `zip` have one length", "these differ in length")
        })
    }

    /// Whether an item passes the test. Those after the first that does are not evaluated.
    fn find(
        &mut self,
        iterable: &Object,
        test: &dyn Fn(&mut Frame<'_, '_>, &Object) -> Result<Truth>,
    ) -> Result<Truth> {
        let found = self.with_temporaries(|frame| {
            let found = frame.temporary("found", Ok(Object::bool(false)));
            let walk =
                Walk { state: vec![found.clone()], stop: Some(found.clone()), is_fixed: false };
            frame.each(iterable, &walk, &mut |frame, item| {
                test(frame, &item).map(|truth| frame.bind(&found, truth.into()))
            })?;
            frame.variable(&found)
        })?;
        self.truth(&found)
    }

    /// A comparison, with `in` on any iterable.
    pub(super) fn compare_or_search(
        &mut self,
        op: CmpOp,
        left: &Argument,
        right: &Argument,
    ) -> Result<Object> {
        let is_lazy = right.object.form().is_some() || is_array(&right.object);
        if !(is_lazy && matches!(op, CmpOp::In | CmpOp::NotIn)) {
            return self.compare_any(op, left, right);
        }
        let wanted = &left.object;
        let found = match right.object.as_compound() {
            Some((Form::Dictionary, parts)) => self.position_of(parts, wanted)?.1,
            Some((Form::Range, [start, end, step]))
                if *step == Object::integer(1) && self.integer(wanted, "").is_ok() =>
            {
                let tests =
                    [self.holds(CmpOp::GtE, wanted, start), self.holds(CmpOp::Lt, wanted, end)];
                self.decided_by(false, tests.into_iter())?
            }
            _ => {
                let iterable = self.iterable_argument(right)?;
                self.find(&iterable, &|frame, item| frame.holds(CmpOp::Eq, wanted, item))?
            }
        };
        Ok(if op == CmpOp::In { found } else { self.negation(found)? }.into())
    }

    fn combined(&mut self, op: Operator, a: Object, b: Object) -> Result<Object> {
        let span = self.span(self.current);
        self.operator(op, Term::plain(a, span), Term::plain(b, span))
    }

    fn accumulate(&mut self, op: Operator, iterable: &Object, start: &Object) -> Result<Object> {
        let is_from_zero = op == Operator::Add && *start == Object::integer(0);
        self.with_temporaries(|frame| {
            // A literal 0 would widen a narrow sum where paths join, and cannot join a vector.
            let first = if is_from_zero { Err(Unreadable::Blank) } else { Ok(start.clone()) };
            let total = frame.temporary("total", first);
            let so_far = |frame: &mut Frame<'_, '_>| match frame.take(&total) {
                Err(Unreadable::Blank) => Ok(start.clone()),
                _ => frame.variable(&total),
            };
            let started = frame.temporary("started", Ok(Object::bool(false)));
            let walk = Walk { state: vec![total.clone(), started.clone()], ..Walk::default() };
            frame.each(iterable, &walk, &mut |frame, item| {
                let old = so_far(frame)?;
                // A blank number is 0, but a record of zeros need not add as 0 does.
                let is_later = match is_from_zero && old.as_record().is_some() {
                    true => frame.variable(&started).and_then(|flag| frame.truth(&flag))?,
                    false => Truth::Known(true),
                };
                let new = frame.either(is_later, &[], |frame, is_later| {
                    frame.combined(op, if is_later { &old } else { start }.clone(), item.clone())
                })?;
                frame.bind(&total, new);
                frame.bind(&started, Object::bool(true));
                Ok(())
            })?;
            so_far(frame)
        })
    }

    /// Without items it gives the default, and without that it fails.
    fn fold(
        &mut self,
        iterable: &Object,
        step: &Step<'_>,
        finish: fn(Object) -> Result<Object>,
        default: Option<&Object>,
    ) -> Result<Object> {
        self.with_temporaries(|frame| {
            let state = frame.temporary("state", Err(Unreadable::Blank));
            let started = frame.temporary("started", Ok(Object::bool(false)));
            let has_started = |frame: &mut Frame<'_, '_>| match frame.bindings.get(&state) {
                Some(Err(Unreadable::Blank)) => Ok(Truth::Known(false)),
                _ => frame.variable(&started).and_then(|flag| frame.truth(&flag)),
            };
            let walk = Walk { state: vec![state.clone(), started.clone()], ..Walk::default() };
            frame.each(iterable, &walk, &mut |frame, item| {
                let is_later = has_started(frame)?;
                let next = frame.either(is_later, &[], |frame, is_later| {
                    let so_far = is_later.then(|| frame.variable(&state)).transpose()?;
                    step(frame, so_far, item.clone())
                })?;
                frame.bind(&state, next);
                frame.bind(&started, Object::bool(true));
                Ok(())
            })?;
            let has_items = has_started(frame)?;
            let Some(default) = default else {
                frame.require(
                    has_items,
                    "the iterable is not empty",
                    "there is nothing to choose from",
                )?;
                return finish(frame.variable(&state)?);
            };
            frame.either(has_items, &[], |frame, has_items| match has_items {
                true => finish(frame.variable(&state)?),
                false => Ok(default.clone()),
            })
        })
    }

    /// A network that exchanges only neighbours, and so keeps the order of equal items.
    fn sorted(
        &mut self,
        items: &[Object],
        key: Option<&Object>,
        precedes: CmpOp,
    ) -> Result<Object> {
        let mut ranked = Vec::new();
        for item in items {
            let rank = key.map(|key| self.call_with(key, [item.clone()])).transpose()?;
            ranked.push(Object::tuple(rank.into_iter().chain([item.clone()]))?);
            for later in (1..ranked.len()).rev() {
                let [a, b] = [later - 1, later].map(|position| ranked[position].clone());
                let swaps = self.holds(precedes, &b.items()[0], &a.items()[0])?;
                let pair = self.either(swaps, &[], |_, swaps| {
                    Object::tuple(if swaps { [&b, &a] } else { [&a, &b] }.map(Object::clone))
                })?;
                ranked[later - 1..=later].clone_from_slice(pair.items());
            }
        }
        let items = ranked.iter().filter_map(|it| it.items().last().cloned());
        Sequence::limited(Kind::List, items).map(Object::from)
    }

    /// `min` or `max`.
    pub(super) fn choose_extreme(
        &mut self,
        op: BinaryOp,
        mut arguments: Arguments,
    ) -> Result<Object> {
        let given = std::mem::take(&mut arguments.positional);
        let [key, default] = arguments.optional(["key", "default"])?.map(|it| Some(it?.object));
        let key = key.filter(|key| *key != Object::NONE);
        let is_plain = |object: &Object| object.parts().is_none() && !is_array(object);
        let are_numbers = match &given[..] {
            [only] => only.object.items().iter().all(is_plain),
            all => all.iter().all(|it| is_plain(&it.object)),
        };
        if are_numbers && key.is_none() && default.is_none() {
            return self.extreme(op, given);
        }
        let iterable = match &given[..] {
            [only] => self.iterable_argument(only)?,
            _ if default.is_some() => refuse!("`default` needs a single iterable"),
            all => Object::tuple(all.iter().map(|it| it.object.clone()))?,
        };
        let beats = if op == BinaryOp::Min { CmpOp::Lt } else { CmpOp::Gt };
        // The state is the best item so far, and then its key if it has one.
        let step: &Step<'_> = &|frame, best, item| {
            let rank = key.as_ref().map(|key| frame.call_with(key, [item.clone()])).transpose()?;
            let new = Object::tuple([item].into_iter().chain(rank))?;
            let Some(best) = best else { return Ok(new) };
            let [old_rank, new_rank] =
                [&best, &new].map(|it| &it.items()[usize::from(key.is_some())]);
            if key.is_none() && is_plain(new_rank) {
                return Object::tuple([
                    frame.extreme(op, [old_rank, new_rank].map(|it| frame.implied(it)).into())?
                ]);
            }
            let is_better = frame.holds(beats, new_rank, old_rank)?;
            frame.either(is_better, &[], |_, is_better| {
                Ok(if is_better { &new } else { &best }.clone())
            })
        };
        self.fold(&iterable, step, |state| Ok(state.items()[0].clone()), default.as_ref())
    }
}
