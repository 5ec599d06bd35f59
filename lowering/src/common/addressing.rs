//! How each op finds its address, and how a gang lays out its local arrays.

use oven_bridge::ir::{Op, Value};
use oven_dialect::ops::{Address, Advance, Load, Local, Slice, Store, VLoad, VStore, array_type};
use oven_dialect::{ArrayType, element_bytes};

use super::shared_layout::SharedLayout;

/// Marks a local array that holds the lanes' copies of each element side by side, with their number.
const INTERLEAVED: &str = "interleaved";

/// The address that an op computes or accesses.
pub(crate) struct Addressing<'a> {
    pub(crate) base: Value<'a>,
    /// Each with its unit in bytes.
    pub(crate) offsets: Vec<(Value<'a>, u64)>,
    pub(crate) is_interleaved: bool,
}

impl<'a> Addressing<'a> {
    pub(crate) fn of(op: Op<'a>) -> Option<Self> {
        let (base, indices, element) = if let Some(op) = op.cast::<Load>() {
            (op.base(), op.indices(), op.value().ty())
        } else if let Some(op) = op.cast::<Store>() {
            (op.base(), op.indices(), op.value().ty())
        } else if let Some(op) = op.cast::<VLoad>() {
            (op.base(), vec![op.offset()], op.value().ty())
        } else if let Some(op) = op.cast::<VStore>() {
            (op.base(), vec![op.offset()], op.value().ty())
        } else if let Some(op) = op.cast::<Advance>() {
            (op.base(), vec![op.offset()], op.element())
        } else if let Some(op) = op.cast::<Slice>() {
            (op.array(), op.indices(), array_type(op.array()).element)
        } else {
            let array = op.cast::<Address>()?.array();
            (array, Vec::new(), array_type(array).element)
        };
        let (array, bytes) = (ArrayType::of(base.ty()), element_bytes(element.scalar())?.into());
        let copies = interleaved_lanes(base);
        let unit = |dimension: usize| {
            array
                .as_ref()
                .map_or(bytes, |array| array.slice(dimension + 1).bytes() * copies.unwrap_or(1))
        };
        let offsets = indices.into_iter().enumerate().map(|(d, index)| (index, unit(d))).collect();
        Some(Self { base, offsets, is_interleaved: copies.is_some() })
    }
}

fn interleaved_lanes(array: Value<'_>) -> Option<u64> {
    let op = array.defining_op()?;
    match op.cast::<Slice>() {
        Some(slice) => interleaved_lanes(slice.array()),
        None => Some(op.cast::<Local>()?.attribute(INTERLEAVED)?.as_integer()? as u64),
    }
}

/// Interleaves an array that is only indexed, so that an index which all lanes share is one access.
pub(crate) fn lay_out(local: Local<'_>, lanes: u32) {
    fn is_only_indexed(array: Value<'_>) -> bool {
        array.uses().into_iter().all(|(user, _)| match user.cast::<Slice>() {
            Some(slice) => is_only_indexed(slice.part()),
            None => user.is::<Load>() || user.is::<Store>(),
        })
    }
    local.remove_attribute(INTERLEAVED);
    if is_only_indexed(local.array()) {
        local.set_attribute(INTERLEAVED, local.context().integer(32, lanes.into()));
    }
}

/// The bytes that one lane's copy of a local array takes.
pub(crate) fn local_stride(local: Local<'_>) -> u64 {
    SharedLayout::padded_bytes(local.array())
}

/// The distance between two lanes' copies of an element of a local array.
pub(crate) fn lane_distance(local: Local<'_>) -> i64 {
    let array = array_type(local.array());
    let element = array.bytes() / array.element_count();
    interleaved_lanes(local.array()).map_or(local_stride(local), |_| element) as i64
}
