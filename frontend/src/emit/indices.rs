//! Constant indices into local and shared arrays, which count from the end if they are negative.
//!
//! A typed constant reaches a helper as a run-time value, and `i: int` makes any constant one. So that
//! `t[i]` means the same there, a helper that indexes with a parameter is compiled again for a
//! negative constant.

use std::cell::Cell;

use oven_dialect::builder::{Number, Operand, Type, Value};

use super::Frame;
use crate::fault::{Result, refuse};
use crate::precision::{Origin, Typed};

/// The run-time arguments of a call that are negative constants, by their positions.
pub(super) type Negatives = Vec<(usize, i128)>;

#[derive(Default)]
pub(super) struct Parameter {
    /// Its argument, if that is a negative constant.
    negative: Option<i128>,
    is_index: Cell<bool>,
}

impl Frame<'_, '_> {
    /// The indices of an element or a slice, as counted from the start.
    pub(super) fn array_indices(
        &self,
        memory: Value,
        mut indices: Vec<Operand>,
    ) -> Result<Vec<Operand>> {
        let Type::Array(_, shape, _) = memory.ty() else { return Ok(indices) };
        for (index, length) in indices.iter_mut().zip(shape.iter().copied().map(i128::from)) {
            *index = self.counted_from_start(*index, length);
            if let Some(Number::Integer(outside)) = self.known(*index)
                && !(0..length).contains(&outside)
            {
                refuse!(
                    "index {outside} is outside a dimension of {length}";
                    "a constant index there runs from -{length} to {}; if this access never runs, \
                     leave it out with a condition on constants", length - 1
                );
            }
        }
        Ok(indices)
    }

    /// The same for a flat offset, from which `count` elements are sure to be accessed.
    pub(super) fn flat_offset(
        &self,
        memory: Value,
        offset: Operand,
        count: usize,
    ) -> Result<Operand> {
        let Typed { ty: Type::Array(_, shape, _), origin: Origin::Spelled } = Typed::of(memory)
        else {
            return Ok(offset);
        };
        let length = shape.element_count().into();
        let start = self.counted_from_start(offset, length);
        if let Some(Number::Integer(start)) = self.known(start)
            && count > 0
            && (start < 0 || start + count as i128 > length)
        {
            refuse!(
                "this access at offset {start} leaves an array of {length} elements";
                "if it never runs, leave it out with a condition on constants; to go from a row into \
                 the next, make a pointer with `row + n`"
            );
        }
        Ok(start)
    }

    /// The same along a dimension whose length may be known only at run time.
    pub(super) fn view_index(&self, array: Value, axis: usize, index: Operand) -> Result<Operand> {
        let Some(negative) = self.negative_index(index) else { return Ok(index) };
        let length = self.b.length(array, axis)?;
        Ok(match self.known(length.into()) {
            Some(Number::Integer(length)) => self.counted_from_start(index, length),
            _ => self.b.add(length, negative)?.into(),
        })
    }

    fn counted_from_start(&self, index: Operand, length: i128) -> Operand {
        match self.negative_index(index) {
            Some(negative) if negative >= -length => (negative + length).into(),
            _ => index,
        }
    }

    /// The number, if an operand that is used as an index is a negative constant.
    fn negative_index(&self, index: Operand) -> Option<i128> {
        match (index, self.known(index)) {
            (_, Some(Number::Integer(number))) => (number < 0).then_some(number),
            (Operand::Value(value), _) => {
                let parameter = self.index_parameters.get(&value)?;
                parameter.is_index.set(true);
                parameter.negative
            }
            _ => None,
        }
    }

    /// For a call whose callee indexes with the arguments at these positions.
    pub(super) fn negative_indices(&self, arguments: &[Value], positions: &[usize]) -> Negatives {
        let negative = |&at: &usize| Some((at, self.negative_index(arguments[at].into())?));
        positions.iter().filter_map(negative).collect()
    }

    pub(super) fn watch_indices(&mut self, parameters: &[Value], negatives: &Negatives) {
        let signed = parameters.iter().filter(|parameter| parameter.dtype().is_signed());
        self.index_parameters.extend(signed.map(|&parameter| (parameter, Parameter::default())));
        for &(position, number) in negatives {
            self.index_parameters.entry(parameters[position]).or_default().negative = Some(number);
        }
    }

    pub(super) fn used_as_indices(&self, parameters: &[Value]) -> Vec<usize> {
        let is_index = |&position: &usize| {
            self.index_parameters.get(&parameters[position]).is_some_and(|it| it.is_index.get())
        };
        (0..parameters.len()).filter(is_index).collect()
    }
}
