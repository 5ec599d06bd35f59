//! Replaces each op on tiles by work on their buffers.

use oven_abi::cpu::Action;
use oven_bridge::Failed;
use oven_bridge::ir::{Block, Builder, Ir, Op, Type, Value};
use oven_dialect::ops::{
    Address, Barrier, CopyTile, LaneId, Load, Mma, Smem, Store, Take, WarpId, has_tile,
};
use oven_dialect::{ArrayType, Function, Space};
use oven_stock::arith::CmpIPredicate;
use oven_stock::{Stock, llvm};

use super::matrix::{Matrix, buffer_bytes};
use super::moves::Move;
use super::plan::{Buffer, Plan, is_control, is_filled, is_formula, is_tile};
use super::prefetch::Streams;
use super::routines::Routines;
use super::windows::whole_array;
use super::{WORKSPACE, allocate};
use crate::target::Simd;
use crate::tiles::layout::WARP;

/// Of the workspace. Only the pages that are touched cost memory.
const MAX_BYTES: u64 = 256 << 20;

/// The threads that do a block's work on tiles: its first warp, or a power of two of a smaller block.
#[derive(Clone, Copy)]
pub(super) struct Team {
    /// The block's. A kernel that only copies need not fix them.
    pub(super) threads: Option<i32>,
    /// Whether the other threads do nothing at all.
    pub(super) is_alone: bool,
}

impl Team {
    pub(super) fn lanes(self) -> i32 {
        self.threads.map_or(WARP, |threads| WARP.min(1 << threads.ilog2()))
    }

    /// A place that only its threads come to.
    fn enter(self, b: Builder<'_>) -> Builder<'_> {
        let word = b.context().integer_type(32);
        let is_member = match self.lanes() {
            lanes if self.threads == Some(lanes) => return b,
            WARP => b.cmpi(CmpIPredicate::Eq, WarpId::build(b, word).value(), b.i32(0)),
            lanes => b.cmpi(CmpIPredicate::Slt, LaneId::build(b, word).value(), b.i32(lanes)),
        };
        b.if_arms(is_member)[0]
    }
}

pub(super) struct Lowering<'p, 'a> {
    pub(super) plan: &'p Plan<'a>,
    pub(super) team: Team,
    pub(super) routines: Routines<'a>,
    pub(super) streams: Streams<'a>,
    workspace: Value<'a>,
    /// The start and the end of the present op's temporary buffers, and the furthest end of any op's.
    bottom: u64,
    top: u64,
    bytes: u64,
    /// To be erased from the last on.
    replaced: Vec<Op<'a>>,
}

pub(super) fn kernel<'a>(
    ir: &'a Ir,
    kernel: Function<'a>,
    entry: Block<'a>,
    simd: Simd,
    team: Team,
) -> Result<(), Failed> {
    let (plan, context) = (&Plan::of(kernel), kernel.context());
    let b = Builder::at_start(entry, kernel.location());
    let room = allocate(b, 1);
    // Like shared memory, it is in the cache.
    let cached = context.pointer_type(Space::Shared.address_space());
    let workspace = b.cast(llvm::AddrSpaceCast, room, cached);
    let streams = Streams::of(*kernel, b.byte_offset(workspace, b.i64(plan.bytes as i64)));
    let bottom = plan.bytes + streams.bytes();
    let mut lowering = Lowering {
        plan,
        team,
        routines: Routines::new(*kernel, simd),
        streams,
        workspace,
        bottom,
        top: bottom,
        bytes: bottom,
        replaced: Vec::new(),
    };
    if lowering.streams.bytes() > 0 {
        lowering.streams.reset(lowering.in_team(b));
    }
    lowering.block(entry);
    lowering.replaced.into_iter().rev().for_each(|op| ir.erase(op));
    if team.is_alone {
        let mut ops = entry.ops();
        let inside = ops.pop().map(|end| team.enter(Builder::before(end)));
        inside.inspect(|inside| ops.into_iter().for_each(|op| inside.move_op(op)));
    }

    let bytes = lowering.bytes;
    room.defining_op().inspect(|op| op.set_attribute(WORKSPACE, context.integer(64, bytes as i64)));
    match bytes > MAX_BYTES {
        true => Err(kernel.location().error(format!(
            "the tiles of this kernel take {bytes} bytes; the CPU has {MAX_BYTES} for a block"
        ))),
        false => Ok(()),
    }
}

/// Whether the product orders the kernel's own accesses, as on a GPU, where it stores a factor.
fn is_barrier(op: Mma<'_>) -> bool {
    is_tile(&op.right()) || op.transpose_left() && is_tile(&op.left())
}

impl<'a> Lowering<'_, 'a> {
    fn at(&self, b: Builder<'a>, offset: u64) -> Value<'a> {
        b.byte_offset(self.workspace, b.i64(offset as i64))
    }

    /// The start of a tile's buffer, and the type of its elements there.
    pub(super) fn buffer(&self, b: Builder<'a>, tile: Value<'a>) -> (Value<'a>, Type<'a>) {
        let buffer = self.plan.buffers[&tile];
        (self.at(b, buffer.offset), buffer.element)
    }

    /// A stored tile, or a shared array that is read.
    pub(super) fn matrix(&self, b: Builder<'a>, value: Value<'a>) -> Matrix<'a> {
        if !is_tile(&value) {
            return whole_array(b, Action::Read, value);
        }
        let Buffer { offset, element, shape, is_turned } = self.plan.buffers[&value];
        Matrix::buffer(b, self.at(b, offset), shape, element).transposed_if(is_turned)
    }

    /// A buffer that lasts until the next op.
    pub(super) fn temporary(
        &mut self,
        b: Builder<'a>,
        shape: [i32; 2],
        ty: Type<'a>,
    ) -> Matrix<'a> {
        let start = self.at(b, self.top);
        self.top += buffer_bytes(shape, ty);
        self.bytes = self.bytes.max(self.top);
        Matrix::buffer(b, start, shape, ty)
    }

    fn in_team(&self, b: Builder<'a>) -> Builder<'a> {
        if self.team.is_alone { b } else { self.team.enter(b) }
    }

    fn block(&mut self, block: Block<'a>) {
        for op in block.ops() {
            if !has_tile(op) && !op.is::<CopyTile>() {
                op.regions().into_iter().flat_map(|it| it.blocks()).for_each(|it| self.block(it));
                continue;
            }
            self.replaced.push(op);
            self.top = self.bottom;
            let b = Builder::before(op);
            if is_control(op) {
                self.control(b, op);
            } else if let Some(op) = op.cast::<Take>().filter(|op| !is_tile(&op.taken())) {
                op.taken().replace_uses(self.share(b, op));
            } else if !is_formula(op) {
                if !self.team.is_alone && op.cast().is_some_and(is_barrier) {
                    Barrier::build(b);
                }
                self.run(self.in_team(b), op);
            } else if self.plan.buffers.contains_key(&op.result(0)) {
                self.compute(self.in_team(b), op);
            }
        }
    }

    fn run(&mut self, b: Builder<'a>, op: Op<'a>) {
        if let Some(op) = op.cast() {
            self.multiply(b, op);
        } else if let Some(op) = op.cast() {
            self.load_tile(b, op);
        } else if let Some(op) = op.cast() {
            self.store_tile(b, op);
        } else if let Some(op) = op.cast() {
            self.copy_tile(b, op);
        } else if let Some(op) = op.cast() {
            self.reduce_rows(b, op);
        } else if let Some(op) = op.cast::<Take>() {
            let (source, target) = (self.matrix(b, op.source()), self.matrix(b, op.taken()));
            Move::whole(b, source.transposed(), target).call(b, &mut self.routines);
        } else {
            self.indexed(b, op);
        }
    }

    /// Hands an element of a tile to every thread.
    fn share(&self, b: Builder<'a>, op: Take<'a>) -> Value<'a> {
        if self.team.is_alone {
            return self.take_scalar(b, op);
        }
        let element = b.context().integer_type(64);
        let array = ArrayType { shape: vec![1], element, space: Space::Shared };
        let ty = array.to_type(b.location()).expect("one word is not too large for an array");
        let memory = Smem::build(b, Some("tile element".into()), ty).memory();
        let word = Address::build(b, memory, array.pointer_type()).pointer();
        Barrier::build(b);
        let first = self.in_team(b);
        Store::build(first, self.take_scalar(first, op), word, vec![first.i32(0)]);
        Barrier::build(b);
        Load::build(b, word, vec![b.i32(0)], op.taken().ty()).value()
    }

    /// Moves the tiles that the op passes on, and makes it anew without them.
    fn control(&mut self, b: Builder<'a>, op: Op<'a>) {
        for &pair in &self.plan.moves[&op] {
            let offset = |tile| self.plan.buffers[&tile].offset;
            if is_filled(pair[0]) || offset(pair[0]) != offset(pair[1]) {
                self.assign(self.in_team(b), pair);
            }
        }
        let scalars = |values: Vec<Value<'a>>| values.into_iter().filter(|it| !is_tile(it));
        let new = b.op(op.name()).operands(scalars(op.operands())).attributes(op.attributes());
        let new = new.results(scalars(op.results()).map(Value::ty));
        let new = new.regions(op.regions().len()).build();
        for (from, to) in op.regions().into_iter().zip(new.regions()) {
            let Some(old) = from.entry() else { continue };
            let block = to.add_block();
            for argument in scalars(old.arguments()) {
                argument.replace_uses(block.add_argument(argument.ty(), op.location()));
            }
            old.ops().into_iter().for_each(|it| Builder::at_end(block, it.location()).move_op(it));
            self.block(block);
        }
        scalars(op.results()).zip(new.results()).for_each(|(old, new)| old.replace_uses(new));
    }
}
