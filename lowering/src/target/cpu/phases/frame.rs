//! The memory in which a gang keeps its values while the others run.

use std::collections::HashMap;

use oven_bridge::ir::{Builder, Type, Value};
use oven_dialect::element_bytes;
use oven_stock::Stock;

use crate::target::cpu::gang::part_type;
use crate::target::cpu::serial::{addressable, recast};
use crate::target::cpu::shapes::{Shape, Shapes};

/// For the frames of all gangs. Only the pages of the gangs that a block has cost memory.
const MAX_BYTES: u64 = 2 << 20;
const LINE_BYTES: u32 = 64;

/// What every frame starts with, by offset.
#[derive(Clone, Copy)]
pub(super) enum Header {
    /// The lanes that have a thread which has not exited.
    Alive = 0,
    /// The lanes that are still in a strided loop.
    GoingOn = 4,
}

const HEADER_BYTES: u32 = 8;

pub(super) struct Frame<'a> {
    offsets: HashMap<Value<'a>, u32>,
    bytes: u32,
    gangs: u32,
}

fn bytes_of(ty: Type<'_>) -> u32 {
    let scalar = addressable(ty).scalar();
    let each = scalar.integer_bits().map(|bits| bits / 8).or(element_bytes(scalar)).unwrap_or(8);
    each * ty.lanes().unwrap_or(1) as u32
}

impl<'a> Frame<'a> {
    pub(super) fn new(gangs: u32) -> Self {
        Self { offsets: HashMap::new(), bytes: HEADER_BYTES, gangs }
    }

    /// Gives the value a slot, if it has none.
    pub(super) fn add(&mut self, value: Value<'a>, shapes: &Shapes<'a>) {
        let copies = if shapes.get(value) == Shape::Varying { shapes.lanes as u32 } else { 1 };
        let part = bytes_of(part_type(value.ty())) * copies;
        self.offsets.entry(value).or_insert_with(|| {
            let offset = self.bytes.next_multiple_of(part.min(LINE_BYTES));
            self.bytes = offset + part * value.ty().lanes().unwrap_or(1) as u32;
            offset
        });
    }

    pub(super) fn offset(&self, value: Value<'a>) -> Option<u32> {
        self.offsets.get(&value).copied()
    }

    /// From one gang's frame to the next. An odd number of lines spreads them over the cache's sets.
    pub(super) fn stride(&self) -> u32 {
        (self.bytes.div_ceil(LINE_BYTES) | 1) * LINE_BYTES
    }

    pub(super) fn fits(&self) -> bool {
        u64::from(self.stride()) * u64::from(self.gangs) <= MAX_BYTES
    }

    pub(super) fn total_bytes(&self) -> u32 {
        self.stride() * self.gangs
    }
}

/// Writes values one after another into a frame.
pub(super) fn store<'a>(b: Builder<'a>, frame: Value<'a>, mut offset: u32, values: &[Value<'a>]) {
    for &value in values {
        let slot = b.byte_offset(frame, b.i32(offset as i32));
        b.llvm_store(recast(b, value, addressable(value.ty())), slot, 1);
        offset += bytes_of(value.ty());
    }
}

/// The reverse of [`store`].
pub(super) fn load<'a>(
    b: Builder<'a>,
    frame: Value<'a>,
    mut offset: u32,
    types: &[Type<'a>],
) -> Vec<Value<'a>> {
    let next = |&ty: &Type<'a>| {
        let slot = b.byte_offset(frame, b.i32(offset as i32));
        offset += bytes_of(ty);
        recast(b, b.llvm_load(slot, addressable(ty), 1), ty)
    };
    types.iter().map(next).collect()
}
