//! What each access of a kernel must stay within, in the terms of one thread.

pub(super) mod batches;
pub(super) mod checks;
pub(super) mod hoisting;
pub(super) mod origins;
pub(super) mod repeats;

use std::collections::HashMap;

use oven_abi::cpu::{Access, Action};
use oven_bridge::ir::{Builder, Ir, Op, Value};
use oven_dialect::attributes::UNCHECKED;
use oven_dialect::ops::{Address, Slice, array_type};
use oven_dialect::{ArrayType, Function};
use oven_stock::{Stock, arith, indexed_vector};

use super::entry::record::Texts;
use super::memory::accesses;
use super::shapes::{Shapes, UNIFORM, WHOLE_ELEMENTS};
use crate::common::ranges::Ranges;
use origins::{Origin, Origins, address_of, allocation, allocation_name};
use repeats::drop_repeats;

/// Up to this distance between two lanes' elements, those between the ends cannot have wrapped.
const MAX_STRIDE: u64 = 1 << 32;

/// Holds if `first + index` is at least 0 and less than `count`.
#[derive(Clone, Copy)]
pub(super) struct Bound<'a> {
    pub(super) index: Value<'a>,
    pub(super) window: Window<'a>,
    /// The numbers of the texts that name the memory and the place.
    pub(super) name: Value<'a>,
    pub(super) place: i32,
    pub(super) access: i64,
}

impl<'a> Bound<'a> {
    /// Its index, and then its other values.
    pub(super) fn values(&self) -> impl Iterator<Item = Value<'a>> {
        let Window { first, count, length } = self.window;
        [self.index, self.name, count, length].into_iter().chain(first)
    }

    /// The distance between two lanes' elements, if all index one memory at even distances.
    pub(super) fn stride(&self, shapes: &Shapes<'a>) -> Option<i64> {
        let Window { first, count, length } = self.window;
        let is_shared = [count, length, self.name].map(|it| shapes.get(it)) == [UNIFORM; 3];
        let offset = shapes.get(self.index).as_offset(self.index.ty(), 1);
        let stride = offset.plus(first.map_or(UNIFORM, |first| shapes.get(first))).stride();
        stride.filter(|stride| is_shared && stride.unsigned_abs() <= MAX_STRIDE)
    }

    /// The element that an index of 64 bits stands for. `read` gives a kernel's value in its shape.
    pub(super) fn element(
        &self,
        b: Builder<'a>,
        index: Value<'a>,
        read: impl Fn(Value<'a>) -> Value<'a>,
    ) -> Value<'a> {
        self.window.first.map_or(index, |first| b.addi(index, read(first)))
    }
}

/// The part of a bound that all accesses of one type through one pointer share. Each is an `i64`.
#[derive(Clone, Copy)]
pub(super) struct Window<'a> {
    /// The element of the memory that the pointer is at, unless that is known to be 0.
    pub(super) first: Option<Value<'a>>,
    pub(super) count: Value<'a>,
    /// The bytes of the memory, or the length of the dimension.
    pub(super) length: Value<'a>,
}

pub(super) type Bounds<'a> = HashMap<Op<'a>, Vec<Bound<'a>>>;

/// Adds to the kernel the values that its bounds are made of.
pub(super) fn of_kernel<'a>(ir: &'a Ir, kernel: Function<'a>, texts: &mut Texts) -> Bounds<'a> {
    find(kernel, Origins::of_kernel(ir, kernel, texts))
}

/// The same for a helper that is out of line.
pub(super) fn of_helper<'a>(ir: &'a Ir, helper: Function<'a>, texts: &mut Texts) -> Bounds<'a> {
    find(helper, Origins::of_helper(ir, helper, texts))
}

fn find<'a>(function: Function<'a>, origins: Origins<'_, 'a>) -> Bounds<'a> {
    let mut finder = Finder { origins, ranges: Ranges::of(function), windows: HashMap::new() };
    let ops =
        function.descendants().into_iter().filter(|op| op.attribute(UNCHECKED.name).is_none());
    let mut bounds = ops.filter_map(|op| Some((op, finder.bounds(op)?))).collect();
    drop_repeats(*function, &mut bounds);
    bounds
}

struct Finder<'t, 'a> {
    origins: Origins<'t, 'a>,
    ranges: Ranges<'a>,
    /// By pointer, width and size of element.
    windows: HashMap<(Value<'a>, u16, u16), Window<'a>>,
}

impl<'a> Finder<'_, 'a> {
    fn bounds(&mut self, op: Op<'a>) -> Option<Vec<Bound<'a>>> {
        if let Some(vector) = indexed_vector(op) {
            let action = if vector == 0 { Action::Read } else { Action::Write };
            let name = op.location().name().unwrap_or_else(|| "vector".into());
            let name = Builder::before(op).i32(self.origins.texts.number(&name));
            let indices = [(op.operand(vector + 1), op.operand(vector).ty().lanes()? as i64)];
            return Some(self.dimensions(op, action, name, &indices));
        }
        if let Some((pointers, bytes)) = accesses::of_bytes(op) {
            return Some(self.spans(op, pointers, bytes));
        }
        let (access @ Access { width, element_bytes, .. }, base, offsets) = accesses::of_value(op)?;
        if ArrayType::of(base.ty()).is_some() {
            return self.element(op, access, base, offsets);
        }
        let offset = offsets.first().copied();
        let array = whole_allocation(base).and_then(|whole| ArrayType::of(whole.result(0).ty()));
        if let Some((array, offset)) = array.zip(offset) {
            let starts = (array.bytes() / u64::from(element_bytes)) as i64 - i64::from(width - 1);
            if self.ranges.is_below(offset, starts, op) {
                return None;
            }
        }
        Some(vec![self.flat(op, access, base, offset)?])
    }

    /// The start and the end of each span must be in its memory, or just after it.
    fn spans(
        &mut self,
        op: Op<'a>,
        pointers: Vec<(Action, Value<'a>)>,
        bytes: Value<'a>,
    ) -> Vec<Bound<'a>> {
        let (b, long) = (Builder::before(op), op.context().integer_type(64));
        let end = b.minui(b.cast(arith::ExtUI, bytes, long), b.i64(i64::MAX));
        let edges = pointers.into_iter().flat_map(|it| [(it, None), (it, Some(end))]);
        let bound = |((action, pointer), offset)| {
            self.flat(
                op,
                Access { action, width: 0, element_bytes: 1, dimension: 0 },
                pointer,
                offset,
            )
        };
        edges.filter_map(bound).collect()
    }

    /// A slice's indices are tested only here, so a row that is never used may be any.
    fn element(
        &mut self,
        op: Op<'a>,
        access: Access,
        mut array: Value<'a>,
        mut indices: Vec<Value<'a>>,
    ) -> Option<Vec<Bound<'a>>> {
        while let Some(slice) = array.defined_by::<Slice>() {
            (array, indices) = (slice.array(), [slice.indices(), indices].concat());
        }
        let (name, whole) = match allocation(array).map(allocation_name) {
            Some(name) => (Builder::before(op).i32(self.origins.texts.number(&name)), None),
            // It may be a slice that came through a join. That is inside its array if its start is.
            None => self.flat(op, access, array, None).map(|bound| (bound.name, Some(bound)))?,
        };
        let indices: Vec<_> = indices.into_iter().zip(array_type(array).shape).collect();
        Some(whole.into_iter().chain(self.dimensions(op, access.action, name, &indices)).collect())
    }

    fn dimensions(
        &mut self,
        op: Op<'a>,
        action: Action,
        name: Value<'a>,
        indices: &[(Value<'a>, i64)],
    ) -> Vec<Bound<'a>> {
        let is_open = |&(_, &(index, length)): &(u16, &(Value<'a>, i64))| {
            !self.ranges.is_below(index, length, op)
        };
        let bound = |(dimension, &(index, length))| {
            let dimension = if indices.len() > 1 { dimension } else { 0 };
            let access = Access { action, width: 1, element_bytes: 1, dimension }.packed();
            let length = Builder::before(op).i64(length);
            let window = Window { first: None, count: length, length };
            Bound { index, window, name, place: self.origins.texts.place_of(op), access }
        };
        (1..).zip(indices).filter(is_open).map(bound).collect()
    }

    fn flat(
        &mut self,
        op: Op<'a>,
        access: Access,
        base: Value<'a>,
        offset: Option<Value<'a>>,
    ) -> Option<Bound<'a>> {
        let origin = self.origins.of(base)?;
        let known = self.windows.entry((base, access.width, access.element_bytes));
        Some(Bound {
            index: offset.unwrap_or_else(|| Builder::before(op).i32(0)),
            window: *known.or_insert_with(|| window(base, origin, access)),
            name: origin.name,
            place: self.origins.texts.place_of(op),
            access: access.packed(),
        })
    }
}

/// The op that sets aside the memory at whose start the pointer plainly is.
fn whole_allocation(pointer: Value<'_>) -> Option<Op<'_>> {
    allocation(pointer.defined_by().map_or(pointer, Address::array))
}

/// It is computed where the pointer is, and so outside any loop that only indexes that.
fn window<'a>(base: Value<'a>, origin: Origin<'a>, access: Access) -> Window<'a> {
    let b = match base.as_argument() {
        Some((block, _)) => Builder::at_start(block, base.location()),
        None => Builder::after(base.defining_op().expect("a value is an argument or a result")),
    };
    let (width, element_bytes) = (i64::from(access.width), i64::from(access.element_bytes));
    let elements = |bytes| b.shrsi(bytes, b.i64(element_bytes.ilog2().into()));
    let (first, usable) = if whole_allocation(base).is_some() {
        (None, origin.bytes)
    } else {
        let distance = b.subi(address_of(b, base), origin.start);
        // A pointer that was moved as another type may lie between two elements.
        let skipped = b.andi(distance, b.i64(element_bytes - 1));
        let first = elements(distance);
        first.defining_op().inspect(|op| op.set_attribute(WHOLE_ELEMENTS, b.context().unit()));
        (Some(first), b.subi(origin.bytes, skipped))
    };
    let starts = b.subi(elements(usable), b.i64(width - 1));
    Window { first, count: b.maxsi(starts, b.i64(0)), length: origin.bytes }
}
