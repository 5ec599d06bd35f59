//! Accesses to views, which are checked against their shapes or clipped to them.

use oven_bridge::ir::Op;

use super::error::{counted, refuse, require};
use super::statement::{Access, Role};
use super::views::view_type;
use super::{Builder, DType, Operand, Result, Type, Value, Variable};
use crate::attributes::{UNALIGNED, UNCHECKED};
use crate::ops;

fn mark_vector(access: Op<'_>, is_aligned: bool) {
    mark_inside(access);
    if !is_aligned {
        access.set_attribute(UNALIGNED.name, access.context().unit());
    }
}

/// Spares an access the CPU's own test.
fn mark_inside(access: Op<'_>) {
    access.set_attribute(UNCHECKED.name, access.context().unit());
}

impl Builder {
    /// A pointer to an element of a view, or of a shared or local array. The indices are checked.
    pub fn element_address(
        &self,
        array: Value,
        indices: impl IntoIterator<Item: Into<Operand>>,
    ) -> Result<Value> {
        let indices = self.checked_indices(array, indices)?;
        let mut offset = None;
        for (axis, index) in indices.into_iter().enumerate() {
            let term = self.mul(index, self.stride(array, axis)?)?;
            offset = Some(offset.map_or(Ok(term), |sum| self.add(sum, term))?);
        }
        offset.map_or_else(|| self.start(array), |offset| self.advance(self.start(array)?, offset))
    }

    /// Reads neighbours along the last dimension, at any alignment. Those outside the shape are zero.
    pub fn load_lanes(
        &self,
        array: Value,
        indices: impl IntoIterator<Item: Into<Operand>>,
        lanes: usize,
    ) -> Result<Value> {
        let (view, ty) =
            (self.as_view(array, view_type(array)?)?, Type::Vector(array.dtype(), lanes));
        let result: Variable = self.variable(self.constant(ty, 0)?)?;
        let whole = |indices: &[Value], is_aligned| {
            let vector = self.compute(
                Role::Effect(Access::Read),
                [&[view], indices],
                ty,
                move |b, x, ty| {
                    let load = ops::VLoad::build(b, x[0], x[1..].to_vec(), ty);
                    mark_vector(*load, is_aligned);
                    load.value()
                },
            );
            self.set(result, vector?)
        };
        let single = |indices: &[Value], lane| {
            let element = self.load_inside(view, indices)?;
            self.set(result, self.with_lane(self.get(result)?, lane, element)?)
        };
        self.clipped(view, &self.indices_of(view, indices)?, lanes, whole, single)?;
        self.get(result)
    }

    /// Writes neighbours along the last dimension, at any alignment, but not those outside the shape.
    pub fn store_lanes(
        &self,
        vector: Value,
        array: Value,
        indices: impl IntoIterator<Item: Into<Operand>>,
    ) -> Result<()> {
        let (view, dtype) = (self.as_view(array, view_type(array)?)?, array.dtype());
        let Some(lanes) = vector.ty.lanes().filter(|_| vector.dtype() == dtype) else {
            refuse!("the stored value must be a vector of {dtype}, not {}", vector.ty)
        };
        let whole = |indices: &[Value], is_aligned| {
            self.effect([&[vector, view], indices], move |b, x| {
                mark_vector(*ops::VStore::build(b, x[0], x[1], x[2..].to_vec()), is_aligned);
            })
        };
        let single =
            |indices: &[Value], lane| self.store_inside(self.lane(vector, lane)?, view, indices);
        self.clipped(view, &self.indices_of(view, indices)?, lanes, whole, single)
    }

    /// Accesses all lanes at once where all are inside, and else each one that is inside.
    fn clipped(
        &self,
        view: Value,
        indices: &[Value],
        lanes: usize,
        whole: impl Fn(&[Value], bool) -> Result<()>,
        single: impl Fn(&[Value], u32) -> Result<()>,
    ) -> Result<()> {
        let Some((&first, row)) = indices.split_last() else {
            refuse!("an array without dimensions has no neighbours for a vector")
        };
        let lengths = (0..indices.len()).map(|axis| self.length(view, axis));
        let lengths = lengths.collect::<Result<Vec<_>>>()?;
        let reaches = |columns: &[Value]| {
            let last = columns.iter().map(|column| (column, &lengths[row.len()]));
            let pairs =
                row.iter().zip(&lengths).chain(last).flat_map(|(&at, &length)| [at, length]);
            self.compute(
                Role::Pure,
                [&Vec::from_iter(pairs), &[]],
                DType::Bool.into(),
                |b, x, ty| ops::InBounds::build(b, x.to_vec(), ty).holds(),
            )
        };
        let one_by_one = |lane| {
            let column = self.add(first, lane)?;
            self.if_then(reaches(&[column])?, || single(&[row, &[column]].concat(), lane)).map(drop)
        };
        let spare = lanes as i64 - 1;
        let all_at_once = || {
            if !view_type(view)?.is_aligned || !lanes.is_power_of_two() {
                return whole(indices, false);
            }
            let is_aligned = self.equal(self.and(first, spare)?, 0)?;
            self.if_then(is_aligned, || whole(indices, true))?.otherwise(|| whole(indices, false))
        };
        let is_whole = reaches(&[first, self.add(first, spare)?])?;
        self.if_then(is_whole, all_at_once)?
            .otherwise(|| (0..lanes as u32).try_for_each(one_by_one))
    }

    pub(super) fn load_inside(&self, view: Value, indices: &[Value]) -> Result<Value> {
        self.compute(
            Role::Effect(Access::Read),
            [&[view], indices],
            view.dtype().into(),
            |b, x, ty| {
                let load = ops::Load::build(b, x[0], x[1..].to_vec(), ty);
                mark_inside(*load);
                load.value()
            },
        )
    }

    pub(super) fn store_inside(
        &self,
        value: impl Into<Operand>,
        view: Value,
        indices: &[Value],
    ) -> Result<()> {
        let value = self.typed(value, view.dtype().into(), "the stored value")?;
        self.effect([&[value, view], indices], |b, x| {
            mark_inside(*ops::Store::build(b, x[0], x[1], x[2..].to_vec()));
        })
    }

    fn indices_of(
        &self,
        array: Value,
        indices: impl IntoIterator<Item: Into<Operand>>,
    ) -> Result<Vec<Value>> {
        let indices = indices.into_iter().map(|index| self.long(index.into()));
        let (indices, rank) = (indices.collect::<Result<Vec<_>>>()?, view_type(array)?.rank());
        let (needed, given) = (counted(rank, "index", "indices"), indices.len());
        require!(given == rank, "an element of this array needs {needed}, not {given}");
        Ok(indices)
    }

    pub(super) fn checked_indices(
        &self,
        array: Value,
        indices: impl IntoIterator<Item: Into<Operand>>,
    ) -> Result<Vec<Value>> {
        let indices = self.indices_of(array, indices)?;
        let pair = |(axis, &index)| Ok([index, self.length(array, axis)?]);
        let pairs: Vec<_> = indices.iter().enumerate().map(pair).collect::<Result<_>>()?;
        self.check_bounds(array, &pairs).map(|()| indices)
    }

    pub(super) fn out_of_bounds(&self, indexed: Value) -> Result<String> {
        let unnamed = if indexed.ty.tile_shape().is_some() { "a tile" } else { "an array" };
        let name = self.name_of(indexed)?.map_or(unnamed.into(), |name| format!("`{name}`"));
        Ok(format!("an index of {name} is out of bounds"))
    }

    /// Fails the launch unless each index is within its length.
    pub(super) fn check_bounds(&self, array: Value, pairs: &[[Value; 2]]) -> Result<()> {
        for &[index, length] in pairs {
            if let Some((index, length)) = self.fixed(index).zip(self.fixed(length)) {
                require!(
                    (0..length).contains(&index),
                    "index {index} is outside a dimension of {length}"
                );
            }
        }
        if pairs.is_empty() {
            return Ok(());
        }
        let message = self.out_of_bounds(array)?;
        self.effect([pairs.as_flattened(), &[]], move |b, x| {
            ops::CheckBounds::build(b, x.to_vec(), message.clone());
        })
    }

    /// States what the loops that are made here no longer show, so that it can settle those checks.
    pub(super) fn assume_in_range(
        &self,
        index: Value,
        [start, end, step]: [Value; 3],
    ) -> Result<()> {
        if !self.state.borrow().has_views {
            return Ok(());
        }
        let rises = self.and(self.greater_equal(index, start)?, self.less(index, end)?)?;
        let falls = self.and(self.less_equal(index, start)?, self.greater(index, end)?)?;
        let holds = match self.fixed(step) {
            Some(step) => {
                if step > 0 {
                    rises
                } else {
                    falls
                }
            }
            None => self.select(self.greater(step, 0)?, rises, falls)?,
        };
        self.effect([&[holds], &[]], |b, x| _ = ops::Assume::build(b, x[0]))
    }
}
