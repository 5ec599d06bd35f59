//! A vector of any rank as its scalars.

use oven_bridge::ir::{Builder, Type, Value};
use oven_stock::{Stock, arith, vector};

use crate::import::parts::{Aggregate, join, split};

/// An op becomes at least as many ops as its vectors have elements.
pub(super) const MAX_ELEMENTS: usize = 4096;

/// The vectors that do not stay.
pub(super) const UNROLLED: Aggregate = Aggregate {
    parts: |ty| is_unrolled(ty).then(|| vec![ty.scalar(); count(&shape_of(ty))]),
    take_apart: |b, whole| {
        let element = |at: Vec<i64>| vector::Extract::build(b, whole, [], &at, whole.ty().scalar());
        positions(&shape_of(whole.ty())).map(|at| element(at).result()).collect()
    },
    put_together: |b, scalars, ty| vector::FromElements::build(b, scalars, ty).result(),
};

pub(super) fn is_unrolled(ty: Type<'_>) -> bool {
    ty.vector_shape().is_some_and(|shape| shape.len() != 1 && count(&shape) <= MAX_ELEMENTS)
}

/// A scalar has no dimension.
pub(super) fn shape_of(ty: Type<'_>) -> Vec<i64> {
    ty.vector_shape().unwrap_or_default()
}

pub(super) fn count(shape: &[i64]) -> usize {
    shape.iter().fold(1, |product: usize, &length| product.saturating_mul(length as usize))
}

/// The indices of each element, in row-major order.
pub(super) fn positions(shape: &[i64]) -> impl Iterator<Item = Vec<i64>> + use<> {
    let shape = shape.to_vec();
    (0..count(&shape)).map(move |flat| {
        let index = |at: usize| (flat / count(&shape[at + 1..])) as i64 % shape[at];
        (0..shape.len()).map(index).collect()
    })
}

/// The reverse of [`positions`]. Missing indices are 0.
pub(super) fn flat_index(shape: &[i64], position: &[i64]) -> usize {
    let terms = position.iter().enumerate().take(shape.len());
    terms.map(|(at, &index)| index as usize * count(&shape[at + 1..])).sum()
}

pub(super) struct Elements<'a> {
    pub(super) shape: Vec<i64>,
    pub(super) scalars: Vec<Value<'a>>,
}

impl<'a> Elements<'a> {
    pub(super) fn of(b: Builder<'a>, value: Value<'a>) -> Self {
        let ty = value.ty();
        let numbers = || value.defined_by::<arith::Constant>()?.value()?.elements();
        let scalars = if let Some(types) = (UNROLLED.parts)(ty) {
            split(b, value, types)
        } else if let Some(built) = value.defined_by::<vector::FromElements>() {
            built.elements()
        } else if let Some(numbers) = numbers() {
            numbers.into_iter().map(|number| b.constant(ty.scalar(), number)).collect()
        } else {
            b.lanes_of(value)
        };
        Self { shape: shape_of(ty), scalars }
    }

    pub(super) fn at(&self, position: &[i64]) -> Value<'a> {
        self.scalars[flat_index(&self.shape, position)]
    }

    pub(super) fn at_mut(&mut self, position: &[i64]) -> &mut Value<'a> {
        &mut self.scalars[flat_index(&self.shape, position)]
    }
}

/// The scalar or the vector that has these elements.
pub(super) fn assemble<'a>(b: Builder<'a>, scalars: Vec<Value<'a>>, ty: Type<'a>) -> Value<'a> {
    match ty.lanes() {
        Some(_) => b.vector_of(&scalars),
        None if is_unrolled(ty) => join(b, scalars, ty),
        None => scalars[0],
    }
}
