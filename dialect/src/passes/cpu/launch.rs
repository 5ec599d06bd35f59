//! What a gang knows of its launch, and how it calls the runtime.
//!
//! `runtime/src/cpu/abi.rs` declares the same `Context`.

use std::collections::HashMap;

use oven_bridge::ir::{Builder, Op, Value};

use super::gang::{Gang, Lanes, Parts, Site, frozen, without};
use super::shapes::Shape;
use crate::ops::{BlockId, BlockSize, GridSize, LaneId, Probe, ThreadId, WarpId};
use crate::passes::atomics::Cell;
use crate::passes::storage::{from_stored, to_stored};
use crate::stock::{IntPredicate, Stock};

/// The fields of the runtime's `Context`, by offset.
#[derive(Clone, Copy)]
pub(super) enum Field {
    BlockId = 0,
    BlockSize = 12,
    GridSize = 24,
    Shared = 40,
    Barrier = 48,
    Fail = 56,
    HasFailed = 64,
    Probe = 72,
}

impl Field {
    pub(super) fn address<'a>(self, b: Builder<'a>, context: Value<'a>) -> Value<'a> {
        b.byte_offset(context, b.i32(self as i32))
    }
}

pub(super) struct Launch<'a> {
    pub(super) context: Value<'a>,
    /// The gang's number in its block.
    pub(super) gang: Value<'a>,
    pub(super) thread: [Lanes<'a>; 3],
    pub(super) block: [Value<'a>; 3],
    pub(super) block_size: [Value<'a>; 3],
    pub(super) grid_size: [Value<'a>; 3],
    /// The results of the ops that name memory, which is set aside on entry.
    pub(super) storage: HashMap<Op<'a>, Lanes<'a>>,
    /// The number of each barrier, which all copies of it share.
    pub(super) barriers: HashMap<Op<'a>, i32>,
    /// The place and the message of each assertion.
    pub(super) assertions: HashMap<Op<'a>, [Value<'a>; 2]>,
    /// The function that takes whole vectors, for each call that needs one.
    pub(super) copies: HashMap<Op<'a>, String>,
}

impl<'a> Launch<'a> {
    /// The result of an op that gives a position or names memory.
    pub(super) fn value_of(&self, b: Builder<'a>, op: Op<'a>) -> Option<Lanes<'a>> {
        let uniform = (op.cast::<BlockId>().map(|op| self.block[op.dimension() as usize]))
            .or_else(|| op.cast::<BlockSize>().map(|op| self.block_size[op.dimension() as usize]))
            .or_else(|| op.cast::<GridSize>().map(|op| self.grid_size[op.dimension() as usize]))
            .or_else(|| op.is::<WarpId>().then_some(self.gang));
        uniform
            .map(Lanes::uniform)
            .or_else(|| op.cast::<ThreadId>().map(|op| self.thread[op.dimension() as usize]))
            .or_else(|| {
                op.is::<LaneId>().then(|| Lanes { value: b.i32(0), shape: Shape::Affine(1) })
            })
            .or_else(|| self.storage.get(&op).copied())
    }

    fn pointer(&self, b: Builder<'a>, field: Field) -> Value<'a> {
        b.llvm_load(field.address(b, self.context), b.context().pointer_type(0), 8)
    }

    fn call(&self, b: Builder<'a>, function: Field, arguments: &[Value<'a>]) {
        b.llvm_call(&[&[self.pointer(b, function), self.context], arguments].concat(), None);
    }

    /// The runtime runs the block's other gangs meanwhile.
    pub(super) fn barrier(&self, b: Builder<'a>, op: Op<'a>, lanes: Value<'a>) {
        let lanes = b.cast("arith.extui", lanes, b.context().integer_type(32));
        self.call(b, Field::Barrier, &[b.i32(self.barriers[&op]), lanes]);
    }

    /// For a gang that may be waiting for another block, which will never answer if it has failed.
    pub(super) fn stop_after_failure(&self, b: Builder<'a>) {
        let flag = Cell::at(self.pointer(b, Field::HasFailed)).load(b, b.context().integer_type(8));
        b.if_then(b.compare_integers(IntPredicate::Ne, flag, b.zero(flag.ty())), |b| {
            let (null, zero) = (b.op("llvm.mlir.zero").value(self.context.ty()), b.i32(0));
            self.call(b, Field::Fail, &[null, null, zero, zero, zero]);
        });
    }
}

impl<'a> Gang<'a> {
    pub(super) fn probe(&mut self, site: Site<'a>, op: Probe<'a>) -> Parts<'a> {
        let (b, packed) = (site.b, self.pack(site.b, op.data()));
        let numbers = self.spill(b, 0, frozen(b, self.vector(b, self.scalar(op.number()))));
        let stored = frozen(b, to_stored(b, packed));
        let (data, launch) = (self.spill(b, 1, stored), self.launch());
        launch.call(
            b,
            Field::Probe,
            &[b.i32(op.site()), launch.gang, self.active(site), numbers, data],
        );
        self.unpack(b, op.answer(), from_stored(b, b.llvm_load(data, stored.ty(), 1), packed.ty()))
    }

    pub(super) fn assertion(&self, site: Site<'a>, op: Op<'a>) {
        let (b, launch) = (site.b, self.launch());
        let failing =
            without(b, self.active(site), self.where_true(site, self.scalar(op.operand(0))));
        b.if_then(self.any(b, failing), |b| {
            let first = b.cast(
                "arith.index_castui",
                b.apply("math.cttz", &[failing]),
                b.context().index_type(),
            );
            let thread = launch.thread.map(|ids| b.extract_at(self.vector(b, ids), first));
            launch.call(b, Field::Fail, &[&launch.assertions[&op][..], &thread].concat());
        });
    }
}
