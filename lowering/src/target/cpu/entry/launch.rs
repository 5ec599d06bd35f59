//! What a gang knows of its launch, and how it calls the runtime.

use std::collections::HashMap;
use std::mem::offset_of;

use oven_abi::cpu::Context;
use oven_bridge::ir::{Builder, Op, Value};
use oven_dialect::Function;
use oven_dialect::ops::{BlockId, BlockSize, GridSize, LaneId, Print, Probe, ThreadId, WarpId};
use oven_stock::{Stock, arith, cf, llvm};

use crate::common::arrays::Tables;
use crate::common::output::assertion_texts;
use crate::common::storage::{from_stored, to_stored};
use crate::target::cpu::bounds::Bounds;
use crate::target::cpu::bounds::hoisting::Hoisted;
use crate::target::cpu::calls::Call;
use crate::target::cpu::control::polls::Fuel;
use crate::target::cpu::gang::{Gang, Lanes, MaskedBuilder, Parts, frozen, without};
use crate::target::cpu::memory::streams::Stream;
use crate::target::cpu::memory::updates::PrivateCopy;
use crate::target::cpu::shapes::Shape;

/// On a print in a kernel: the number of the text that gives its place.
pub(crate) const PLACE: &str = "place";

/// The fields of the runtime's `Context`, by offset.
#[derive(Clone, Copy)]
#[repr(usize)]
pub(crate) enum Field {
    BlockId = offset_of!(Context, block_id),
    BlockSize = offset_of!(Context, block_size),
    GridSize = offset_of!(Context, grid_size),
    Workers = offset_of!(Context, workers),
    Shared = offset_of!(Context, shared),
    Barrier = offset_of!(Context, barrier),
    Fail = offset_of!(Context, fail),
    Probe = offset_of!(Context, probe),
    OutOfBounds = offset_of!(Context, out_of_bounds),
    Poll = offset_of!(Context, poll),
    LostLine = offset_of!(Context, lost_line),
    LockAndCopy = offset_of!(Context, lock_and_copy),
    CopyAndUnlock = offset_of!(Context, copy_and_unlock),
}

impl Field {
    pub(crate) fn address<'a>(self, b: Builder<'a>, context: Value<'a>) -> Value<'a> {
        b.byte_offset(context, b.i32(self as i32))
    }

    /// Reads a field that has an x, a y and a z.
    pub(crate) fn triple<'a>(self, b: Builder<'a>, context: Value<'a>) -> [Value<'a>; 3] {
        let (start, word) = (self.address(b, context), b.context().integer_type(32));
        [0, 4, 8].map(|offset| b.llvm_load(b.byte_offset(start, b.i32(offset)), word, 4))
    }

    fn call<'a>(self, b: Builder<'a>, context: Value<'a>, arguments: &[Value<'a>]) {
        let function = b.llvm_load(self.address(b, context), context.ty(), 8);
        llvm::Call::build(b, [&[function, context], arguments].concat(), None);
    }
}

pub(crate) struct Launch<'a> {
    pub(crate) context: Value<'a>,
    /// The gang's number in its block.
    pub(crate) gang: Value<'a>,
    pub(crate) thread: [Lanes<'a>; 3],
    pub(crate) block: [Value<'a>; 3],
    pub(crate) block_size: [Value<'a>; 3],
    pub(crate) grid_size: [Value<'a>; 3],
    /// The results of the ops that name memory, which is set aside on entry.
    pub(crate) storage: HashMap<Op<'a>, Lanes<'a>>,
    /// The number of each barrier, which all copies of it share.
    pub(crate) barriers: HashMap<Op<'a>, i32>,
    pub(crate) bounds: Bounds<'a>,
    pub(crate) hoisted: HashMap<Op<'a>, Hoisted<'a>>,
    pub(crate) streams: HashMap<Op<'a>, Stream<'a>>,
    /// For each atomic update that may be made in one.
    pub(crate) private_copies: HashMap<Op<'a>, PrivateCopy<'a>>,
    pub(crate) fuel: Fuel<'a>,
    /// The place and the message of each assertion.
    pub(crate) assertions: HashMap<Op<'a>, [Value<'a>; 2]>,
    /// The function that takes whole vectors, for each call that needs one.
    pub(crate) copies: HashMap<Op<'a>, String>,
    /// Those of the helpers that stay out of line.
    pub(crate) calls: HashMap<Op<'a>, Call>,
    /// In such a helper: the number of the text for its place 0.
    pub(crate) first_place: Option<Value<'a>>,
}

/// The place and the message of each of these ops that is an assertion.
pub(crate) fn assertions<'a>(
    b: Builder<'a>,
    ops: &[Op<'a>],
    tables: &mut Tables<'a>,
) -> HashMap<Op<'a>, [Value<'a>; 2]> {
    let assertions = ops.iter().filter(|op| op.is::<cf::Assert>());
    assertions.map(|&op| (op, assertion_texts(op).map(|text| tables.text(b, &text)))).collect()
}

impl<'a> Launch<'a> {
    /// The result of an op that gives a position or names memory.
    pub(crate) fn value_of(&self, b: Builder<'a>, op: Op<'a>) -> Option<Lanes<'a>> {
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

    /// The number of the text for one of this function's places.
    pub(crate) fn place(&self, b: Builder<'a>, number: i32) -> Value<'a> {
        self.first_place.into_iter().fold(b.i32(number), |number, first| b.addi(first, number))
    }

    pub(crate) fn call(&self, b: Builder<'a>, function: Field, arguments: &[Value<'a>]) {
        function.call(b, self.context, arguments);
    }

    /// Calls a function that never returns. LLVM then keeps nothing alive for the code after it.
    pub(crate) fn abandon(&self, b: Builder<'a>, function: Field, arguments: &[Value<'a>]) {
        self.call(b, function, arguments);
        b.intrinsic("llvm.assume", &[b.zero(b.context().integer_type(1))], None);
    }

    /// The runtime runs the block's other gangs meanwhile.
    pub(crate) fn barrier(&self, b: Builder<'a>, op: Op<'a>, lanes: Value<'a>) {
        let lanes = b.cast(arith::ExtUI, lanes, b.context().integer_type(32));
        self.call(b, Field::Barrier, &[b.i32(self.barriers[&op]), lanes]);
    }
}

/// Ends the launch because a print's line was not written, if the print is a kernel's.
pub(crate) fn report_lost_line<'a>(b: Builder<'a>, print: Print<'a>) -> Option<()> {
    let place = print.attribute(PLACE)?.as_integer()? as i32;
    let context = *Function::around(*print)?.body()?.arguments().get(1)?;
    Field::LostLine.call(b, context, &[b.i32(place)]);
    Some(())
}

impl<'a> Gang<'a> {
    pub(crate) fn probe(&mut self, at: MaskedBuilder<'a>, op: Probe<'a>) -> Parts<'a> {
        let (b, packed) = (at.b, self.pack(at.b, op.data()));
        let numbers = self.spill(b, 0, frozen(b, self.vector(b, self.scalar(op.number()))));
        let stored = frozen(b, to_stored(b, packed));
        let (data, launch) = (self.spill(b, 1, stored), self.launch());
        launch.call(
            b,
            Field::Probe,
            &[b.i32(op.site()), launch.gang, self.active(at), numbers, data],
        );
        self.unpack(b, op.answer(), from_stored(b, b.llvm_load(data, stored.ty(), 1), packed.ty()))
    }

    pub(crate) fn assertion(&self, at: MaskedBuilder<'a>, op: Op<'a>) {
        let (b, launch) = (at.b, self.launch());
        let failing = without(b, self.active(at), self.where_true(at, self.scalar(op.operand(0))));
        b.if_then(self.any(b, failing), |b| {
            let first = self.first_lane(b, failing);
            let thread = launch.thread.map(|ids| b.extract_at(self.vector(b, ids), first));
            launch.abandon(b, Field::Fail, &[&launch.assertions[&op][..], &thread].concat());
        });
    }
}
