//! Going over tuples, ranges, arrays and iterators.
//!
//! Most have a length, constant or not, and an item for each index, which is all that `zip`
//! and `reversed` need. A generator with an `if` or a second `for` can only hand out its items.

use std::cell::RefCell;

use oven_dialect::builder::{BinaryOp, DType, Label, Range, Value};
use ruff_python_ast::name::Name;

use super::Frame;
use super::arguments::{Argument, Arguments};
use super::fixpoint::Header;
use super::operators::Truth;
use super::paths::Path;
use super::record_arrays::RecordArray;
use super::subscripts::Item;
use crate::compound::Form;
use crate::constant::Constant;
use crate::fault::{Result, refuse};
use crate::names::locals::Uses;
use crate::names::vocabulary::Builtin;
use crate::object::{Object, is_table};
use crate::sequence::{Kind, MAX_ITEMS, Sequence};
use crate::typing::{common_type, own_type};

/// A reduction over constant ranges and fixed arrays is unrolled up to this many copies in all.
const MAX_COPIES: usize = 256;

/// Takes each item.
pub(super) type Sink<'a> = dyn FnMut(&mut Frame<'_, '_>, Object) -> Result<()> + 'a;

/// What a sink needs of the loops and branches around it.
#[derive(Clone, Default)]
pub(super) struct Walk {
    /// The temporaries that it assigns.
    pub(super) state: Vec<Name>,
    /// One of them, which becomes true when it wants no more items.
    pub(super) stop: Option<Name>,
    /// It can take items only at compile time.
    pub(super) is_fixed: bool,
}

impl Walk {
    /// For a test that decides whether there is an item.
    pub(super) fn check(&self, truth: Truth) -> Result<Truth> {
        if self.is_fixed && matches!(truth, Truth::Runtime(_)) {
            refuse!(
                "the number of items must be known at compile time, but this test is not";
                "pass a generator to `sum`, `any`, `all`, `min` or `max`, or write `a if c else b`"
            );
        }
        Ok(truth)
    }
}

/// Whether some of its items come from a tuple, and so may differ in type or be constants.
pub(super) fn has_tuple(iterable: &Object) -> bool {
    match iterable.as_compound() {
        Some((Form::Range, _)) => false,
        Some((Form::Zip | Form::Product, parts)) => parts.iter().any(has_tuple),
        Some((Form::Generator(_), parts)) => has_tuple(&parts[1]),
        Some((_, parts)) => has_tuple(&parts[0]),
        None => iterable.as_sequence().is_some(),
    }
}

pub(super) fn as_count(length: &Object) -> Option<usize> {
    Some(length.as_constant()?.as_integer()?.try_into().unwrap_or(usize::MAX))
}

/// Whether it is an array, whose items are read as they are needed.
pub(super) fn is_array(object: &Object) -> bool {
    object.as_memory().is_some_and(|memory| !is_table(memory.ty()))
        || RecordArray::of(object).is_some()
}

impl Frame<'_, '_> {
    /// An object as the argument of an operation that the current node implies.
    pub(super) fn implied(&self, object: &Object) -> Argument {
        Argument { object: object.clone(), span: self.span(self.current) }
    }

    fn arithmetic(&self, op: BinaryOp, a: &Object, b: &Object) -> Result<Object> {
        self.binary(op, &self.implied(a), &self.implied(b))
    }

    /// The object as a tuple, a range, an array or an iterator.
    pub(super) fn as_iterable(&mut self, object: &Object) -> Result<Object> {
        if let Some(items) = self.special(object, "__iter__", Arguments::NONE)? {
            return if items.defines("__iter__") {
                Err(items.is_not("an iterator of a fixed length"))
            } else {
                self.as_iterable(&items)
            };
        }
        match object.as_compound() {
            Some((Form::Dictionary, parts)) => Ok(parts[0].clone()),
            Some((form, _)) if form == Form::Range || form.is_iterator() => Ok(object.clone()),
            _ if is_array(object) => self.count(object).map(|_| object.clone()),
            _ if object.as_sequence().is_some() && object.as_record().is_none() => {
                Ok(object.clone())
            }
            _ => Ok(Sequence::new(Kind::Tuple, self.iterate(object)?).into()),
        }
    }

    /// Calling `range` anywhere but in a `for` statement's header.
    pub(super) fn range_object(&mut self, arguments: Arguments) -> Result<Object> {
        let bounds = arguments.unnamed()?;
        let checked = |bound: &Argument| bound.apply(|it| self.integer(it, "a bound of `range`"));
        common_type(&bounds.iter().map(checked).collect::<Result<Vec<_>>>()?)?;
        let [zero, one] = [0, 1].map(Object::integer);
        Form::Range.of(match &Vec::from_iter(bounds.into_iter().map(|it| it.object))[..] {
            [end] => [zero, end.clone(), one],
            [start, end] => [start.clone(), end.clone(), one],
            [start, end, step] => [start.clone(), end.clone(), step.clone()],
            _ => refuse!("`range` takes 1 to 3 arguments"),
        })
    }

    pub(super) fn is_indexed(&self, iterable: &Object) -> bool {
        match iterable.as_compound() {
            Some((Form::Generator(id), parts)) => {
                self.is_elementwise(id) && self.is_indexed(&parts[1])
            }
            Some((Form::Enumerate | Form::Map, parts)) => self.is_indexed(&parts[0]),
            Some((Form::Zip, parts)) => parts.iter().all(|part| self.is_indexed(part)),
            other => !matches!(other, Some((Form::Filter, _))),
        }
    }

    /// The number of items.
    pub(super) fn count(&mut self, iterable: &Object) -> Result<Object> {
        if !self.is_indexed(iterable) {
            refuse!(
                "a generator that is zipped can have only one `for` and no `if`";
                "make it a list, with `[...]` or `list(...)`"
            );
        }
        match iterable.as_compound() {
            Some((Form::Range, bounds)) => self.range_length(bounds),
            Some((form @ (Form::Zip | Form::Product), parts)) => {
                let op = if form == Form::Zip { BinaryOp::Min } else { BinaryOp::Mul };
                let counts = parts.iter().map(|part| self.count(part));
                let mut counts = counts.collect::<Result<Vec<_>>>()?.into_iter();
                let first = counts.next().unwrap_or(Object::integer(u8::from(form != Form::Zip)));
                counts.try_fold(first, |a, b| self.arithmetic(op, &a, &b))
            }
            Some((Form::Generator(_), parts)) => self.count(&parts[1]),
            Some((_, parts)) => self.count(&parts[0]),
            None => self.call_with(&Object::Builtin(Builtin::Len), [iterable.clone()]),
        }
    }

    /// A typed constant as a plain one.
    pub(super) fn untyped(&self, object: &Object) -> Object {
        use oven_dialect::builder::Number;
        match object.as_number().and_then(|number| self.known(number)) {
            _ if object.as_constant().is_some() => object.clone(),
            Some(Number::Integer(number)) => Object::integer(number),
            Some(Number::Float(number)) => Constant::float(number).into(),
            Some(Number::Bool(truth)) => Object::bool(truth),
            None => object.clone(),
        }
    }

    fn widened(&self, number: &Object) -> Result<Object> {
        if number.is_compile_time() {
            Ok(number.clone())
        } else {
            self.convert(number, DType::I64.into())
        }
    }

    pub(super) fn range_length(&self, bounds: &[Object]) -> Result<Object> {
        let ([start, end, step], zero) =
            ([0, 1, 2].map(|i| self.untyped(&bounds[i])), Object::integer(0));
        if step == zero {
            return Ok(zero);
        }
        if step == Object::integer(1) && as_count(&start).is_some_and(|_| !is_negative(&start)) {
            let end = self.arithmetic(BinaryOp::Max, &end, &start)?;
            return if start == zero {
                Ok(end)
            } else {
                self.arithmetic(BinaryOp::Sub, &end, &start)
            };
        }
        // The distance may not fit the type of the bounds.
        let back = self.arithmetic(BinaryOp::Sub, &self.widened(&start)?, &self.widened(&end)?)?;
        let steps = self.arithmetic(BinaryOp::FloorDiv, &back, &self.widened(&step)?)?;
        self.arithmetic(BinaryOp::Max, &self.arithmetic(BinaryOp::Sub, &zero, &steps)?, &zero)
    }

    fn range_item(&self, bounds: &[Object], index: &Object) -> Result<Object> {
        let (start, step, mut item) = (&bounds[0], &bounds[2], index.clone());
        if *step != Object::integer(1) {
            item = self.arithmetic(BinaryOp::Mul, &self.widened(&item)?, &self.widened(step)?)?;
        }
        if *start != Object::integer(0) {
            item = self.arithmetic(BinaryOp::Add, &self.widened(&item)?, &self.widened(start)?)?;
        }
        if item.is_compile_time() && bounds.iter().all(Object::is_compile_time) {
            return Ok(item);
        }
        let ty = common_type(&bounds.iter().map(Object::number).collect::<Result<Vec<_>>>()?)?;
        if own_type(item.number()?) == ty { Ok(item) } else { self.convert(&item, ty) }
    }

    /// The item at an index that is below the count.
    pub(super) fn nth(&mut self, iterable: &Object, index: &Object) -> Result<Object> {
        self.charge_items(2);
        match iterable.as_compound() {
            Some((Form::Range, bounds)) => self.range_item(bounds, index),
            Some((Form::Enumerate, [inner, start])) => {
                let number = match *start == Object::integer(0) {
                    true => index.clone(),
                    false => self.arithmetic(BinaryOp::Add, start, index)?,
                };
                Object::tuple([number, self.nth(inner, index)?])
            }
            Some((Form::Zip, parts)) => Object::tuple(
                parts.iter().map(|it| self.nth(it, index)).collect::<Result<Vec<_>>>()?,
            ),
            Some((Form::Product, parts)) => {
                let (mut rest, mut items) = (index.clone(), Vec::new());
                for part in parts.iter().rev() {
                    let count = self.count(part)?;
                    items.push(self.nth(part, &self.arithmetic(BinaryOp::Mod, &rest, &count)?)?);
                    rest = self.arithmetic(BinaryOp::FloorDiv, &rest, &count)?;
                }
                Object::tuple(items.into_iter().rev())
            }
            Some((Form::Reversed, [inner])) => {
                let count = self.count(inner)?;
                let last = self.arithmetic(BinaryOp::Sub, &count, &Object::integer(1))?;
                self.nth(inner, &self.arithmetic(BinaryOp::Sub, &last, index)?)
            }
            Some((Form::Map, [inner, function])) => {
                let arguments = self.nth(inner, index)?;
                self.call_with(function, arguments.items().to_vec())
            }
            Some((Form::Generator(id), [captured, inner])) => {
                let item = self.nth(inner, index)?;
                self.element_for(id, captured, item)
            }
            _ if let Object::Tuple(items) = iterable => self.tuple_item(items, index, None),
            _ => {
                let item = self
                    .get_item(&Item { base: self.implied(iterable), index: self.implied(index) })?;
                self.unstored(item)
            }
        }
    }

    /// The items of anything that has a constant number of them.
    pub(super) fn listed(&mut self, object: &Object) -> Result<Vec<Object>> {
        if object.form().is_none() && !is_array(object) && !object.defines("__iter__") {
            return self.iterate(object);
        }
        let (iterable, mut items) = (self.as_iterable(object)?, Vec::new());
        let all = self.with_temporaries(|frame| {
            let walk = Walk { is_fixed: true, ..Walk::default() };
            frame.each(&iterable, &walk, &mut |_, item| {
                items.push(item);
                Ok(())
            })?;
            Object::tuple(items)
        })?;
        Ok(all.items().to_vec())
    }

    /// The items for so many targets. An array's length may have to be checked when the kernel runs.
    pub(super) fn unpacked(&mut self, object: &Object, targets: usize) -> Result<Vec<Object>> {
        let length = if is_array(object) { Some(self.count(object)?) } else { None };
        let Some(Object::Value(length)) = length else { return self.listed(object) };
        let expectation = format!("the array that is unpacked has {targets} items");
        self.b.assert(self.b.equal(length, targets as i128)?, &expectation)?;
        (0..targets).map(|index| self.nth(object, &Object::integer(index))).collect()
    }

    /// The loop that counts up to a length.
    pub(super) fn indices_below(&self, length: &Object) -> Result<Range> {
        Ok(Range::new(0, self.alone(length.number()?)?))
    }

    /// Gives each item to the sink. The caller is [`with_temporaries`](Self::with_temporaries).
    pub(super) fn each(
        &mut self,
        iterable: &Object,
        walk: &Walk,
        sink: &mut Sink<'_>,
    ) -> Result<()> {
        match iterable.as_compound() {
            Some((Form::Generator(id), parts)) => return self.generate(id, parts, walk, sink),
            Some((Form::Filter, [inner, test])) => {
                return self.each(inner, walk, &mut |frame, item| {
                    let verdict = match *test == Object::NONE {
                        true => item.clone(),
                        false => frame.call_with(test, [item.clone()])?,
                    };
                    let holds = walk.check(frame.truth_of(&verdict)?)?;
                    frame.when(holds, &walk.state, |frame| sink(frame, item.clone()))
                });
            }
            _ if self.is_indexed(iterable) => {}
            Some((Form::Map, [zipped, function]))
                if let Some((_, [inner])) = zipped.as_compound() =>
            {
                return self.each(inner, walk, &mut |frame, item| {
                    frame.call_with(function, [item]).and_then(|result| sink(frame, result))
                });
            }
            Some((Form::Enumerate, [inner, start])) => {
                let (counter, mut walk) =
                    (self.temporary("count", Ok(start.clone())), walk.clone());
                walk.state.push(counter.clone());
                return self.each(inner, &walk, &mut |frame, item| {
                    let number = frame.variable(&counter)?;
                    frame.bind(
                        &counter,
                        frame.arithmetic(BinaryOp::Add, &number, &Object::integer(1))?,
                    );
                    sink(frame, Object::tuple([number, item])?)
                });
            }
            _ => {}
        }
        let length = self.count(iterable)?;
        let is_needed =
            walk.is_fixed || has_tuple(iterable) || self.session.top_level.statement.is_some();
        match as_count(&length) {
            Some(count) if is_needed || count <= MAX_COPIES / self.variables.copies => {
                let copies = self.variables.copies;
                self.variables.copies = copies.saturating_mul(count.max(1));
                let outcome = self.each_unrolled(iterable, count, walk, sink);
                self.variables.copies = copies;
                outcome
            }
            _ if walk.is_fixed => refuse!(
                "the number of items must be known at compile time";
                "pass a generator to `sum`, `any`, `all`, `min` or `max`, or write a `for` loop"
            ),
            _ => self.each_in_loop(iterable, &length, walk, sink),
        }
    }

    fn has_stopped(&mut self, walk: &Walk) -> Result<Truth> {
        let Some(stop) = &walk.stop else { return Ok(Truth::Known(false)) };
        self.variable(stop).and_then(|flag| self.truth(&flag))
    }

    fn each_unrolled(
        &mut self,
        iterable: &Object,
        count: usize,
        walk: &Walk,
        sink: &mut Sink<'_>,
    ) -> Result<()> {
        check_unrolling(count)?;
        for index in 0..count {
            let goes_on = self.has_stopped(walk).and_then(|it| self.negation(it))?;
            if goes_on == Truth::Known(false) {
                break;
            }
            self.iterations.push(index);
            let outcome = self.when(goes_on, &walk.state, |frame| {
                let item = frame.nth(iterable, &Object::integer(index))?;
                sink(frame, item)
            });
            self.iterations.pop();
            outcome?;
        }
        Ok(())
    }

    fn each_in_loop(
        &mut self,
        iterable: &Object,
        length: &Object,
        walk: &Walk,
        sink: &mut Sink<'_>,
    ) -> Result<()> {
        let (range, sink) = (self.indices_below(length)?, RefCell::new(sink));
        let step = |frame: &mut Frame<'_, '_>, index: Value, names: &[Name], exit: Label| {
            let item = frame.nth(iterable, &index.into())?;
            sink.borrow_mut()(frame, item)?;
            frame.break_if_stopped(walk, names, exit)
        };
        // What a generator assigns with `:=` counts as assigned by a nested scope.
        let names = self.changed(Uses::binding(&walk.state));
        // All the loops of a generator have one place in the source.
        self.iterations.push(usize::MAX);
        let outcome = self.loop_changing(&names, &[], |frame, names, exit| {
            frame.loop_to_fixpoint(&Header::Counted(&range, &step), &[], names, exit)
        });
        self.iterations.pop();
        outcome.map(drop)
    }

    pub(super) fn break_if_stopped(
        &mut self,
        walk: &Walk,
        names: &[Name],
        exit: Label,
    ) -> Result<Vec<Path>> {
        let (b, mut breaks) = (self.b, Vec::new());
        let has_stopped = match self.has_stopped(walk)? {
            Truth::Known(false) => return Ok(breaks),
            Truth::Known(true) => b.constant(DType::Bool, true)?,
            Truth::Runtime(flag) => flag,
        };
        b.if_then(has_stopped, || {
            breaks.push(self.path(names));
            b.leave(exit)
        })?;
        Ok(breaks)
    }
}

fn is_negative(number: &Object) -> bool {
    number.as_constant().and_then(Constant::as_integer).is_some_and(|it| it < 0.into())
}

pub(super) fn check_unrolling(count: usize) -> Result<()> {
    if count > MAX_ITEMS {
        refuse!("unrolling {count} iterations is over the limit of {MAX_ITEMS}");
    }
    Ok(())
}
