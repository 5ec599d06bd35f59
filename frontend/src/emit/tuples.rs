//! Slices and the order of tuples, and subscripts of dictionaries and ranges.

use ruff_python_ast::{CmpOp, ExprSlice};

use super::Frame;
use super::arguments::Argument;
use super::iterables::as_count;
use super::operators::Truth;
use crate::compound::Form;
use crate::fault::{Result, refuse};
use crate::object::Object;
use crate::sequence::{Kind, Sequence};

impl Frame<'_, '_> {
    pub(super) fn slice_object(&mut self, syntax: &ExprSlice) -> Result<Argument> {
        let parts = [&syntax.lower, &syntax.upper, &syntax.step];
        let parts =
            parts.map(|part| part.as_ref().map_or(Ok(Object::NONE), |it| self.expression(it)));
        let object = Form::Slice.of(parts.into_iter().collect::<Result<Vec<_>>>()?)?;
        Ok(Argument { object, span: self.span(syntax) })
    }

    /// `base[index]`, where one of them is a compound.
    pub(super) fn compound_item(&mut self, base: &Argument, index: &Argument) -> Result<Object> {
        match (base.object.as_compound(), index.object.as_compound()) {
            (Some((Form::Dictionary, parts)), _) => {
                index.apply(|key| self.look_up(parts, key, None))
            }
            (None | Some((Form::Range, _)), Some((Form::Slice, bounds))) => {
                let items = base.apply(|it| self.listed(it))?;
                let positions = index.apply(|_| self.slice_positions(items.len(), bounds))?;
                let items = positions.map(|position| items[position].clone());
                match &base.object {
                    Object::Value(vector) if vector.ty().lanes().is_some() => {
                        self.b
                            .vector(self.promoted(
                                &Vec::from_iter(items.map(|it| self.implied(&it))),
                                |it| it,
                            )?)
                            .map(Object::from)
                            .map_err(Into::into)
                    }
                    Object::Tuple(all) if all.kind() == Kind::List => {
                        Ok(Sequence::new(Kind::List, items).into())
                    }
                    Object::Compound(_) => Ok(Sequence::new(Kind::Other, items).into()),
                    _ => Object::tuple(items),
                }
            }
            (Some((Form::Range, _)), _) => {
                let items = Sequence::new(Kind::Tuple, base.apply(|it| self.listed(it))?);
                index.apply(|index| self.tuple_item(&items, index, None))
            }
            (Some(_), _) => base.apply(|it| Err(it.is_not("a tuple, a dictionary or an array"))),
            _ => index.apply(|it| Err(it.is_not("an index"))),
        }
    }

    /// The positions that a slice takes from so many items.
    fn slice_positions(
        &self,
        length: usize,
        bounds: &[Object],
    ) -> Result<impl Iterator<Item = usize> + use<>> {
        let [start, end, step] = [0, 1, 2].map(|i| {
            (bounds[i] != Object::NONE)
                .then(|| self.fixed::<i64>(&bounds[i], "a bound of this slice"))
                .transpose()
        });
        let (length, step) = (length as i64, step?.unwrap_or(1));
        if step == 0 {
            refuse!("a slice cannot have a step of 0");
        }
        let (low, high) = if step > 0 { (0, length) } else { (-1, length - 1) };
        let clamped = |bound: i64| if bound < 0 { bound + length } else { bound }.clamp(low, high);
        let (first, last) = if step > 0 { (low, high) } else { (high, low) };
        let (start, end) = (start?.map_or(first, clamped), end?.map_or(last, clamped));
        let distances = (0..(end - start) * step.signum()).step_by(step.unsigned_abs() as usize);
        Ok(distances.map(move |distance| (start + distance * step.signum()) as usize))
    }

    /// `len` of a compound.
    pub(super) fn compound_length(&mut self, object: &Object) -> Result<Object> {
        match object.as_compound() {
            Some((Form::Dictionary, parts)) => Ok(Object::integer(parts.len() - 1)),
            Some((Form::Range, _)) => self.count(object),
            _ => refuse!("{object} has no length"),
        }
    }

    pub(super) fn compound_truth(&self, object: &Object) -> Result<Truth> {
        match object.as_compound() {
            Some((Form::Dictionary, parts)) => Ok(Truth::Known(parts.len() > 1)),
            Some((Form::Complex, _)) => {
                self.negation(self.truth(&self.of_complex(&[object], |z| z[0].is_zero())?)?)
            }
            _ if super::iterables::is_array(object) => Err(object.is_not("a condition")),
            Some((Form::Range, bounds)) => {
                let length = self.range_length(bounds)?;
                as_count(&length).map_or_else(|| self.truth(&length), |it| Ok(Truth::Known(it > 0)))
            }
            _ => Ok(Truth::Known(true)),
        }
    }

    /// `<` and its kin: the first items that differ decide, and else the lengths.
    pub(super) fn order_tuples(&self, op: CmpOp, a: &Sequence, b: &Sequence) -> Result<Truth> {
        if a.kind().plain() != b.kind().plain() || a.kind() == Kind::Other {
            refuse!("only two tuples or two lists have an order");
        }
        let holds = |op, a: &Object, b: &Object| {
            self.truth(&self.compare(op, &self.implied(a), &self.implied(b))?)
        };
        let mut outcome = holds(op, &Object::integer(a.len()), &Object::integer(b.len()))?;
        self.charge_items(a.len());
        for (a, b) in a.iter().zip(b.iter()).rev().filter(|(a, b)| a != b) {
            let same = holds(CmpOp::Eq, a, b)?;
            let tied = self.decided_by(false, [Ok(same), Ok(outcome)].into_iter());
            let decided =
                self.decided_by(false, [self.negation(same), holds(op, a, b)].into_iter());
            outcome = self.decided_by(true, [tied, decided].into_iter())?;
        }
        Ok(outcome)
    }
}
