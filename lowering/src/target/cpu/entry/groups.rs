//! A group is a run of neighbouring blocks in x that one call of the kernel runs. The call for its first
//! block runs them all, and those for the others run none. So none of them may wait for another.

use oven_bridge::ir::{Builder, Op, Value};
use oven_dialect::ops::Smem;
use oven_stock::Stock;
use oven_stock::arith::CmpIPredicate::Eq;

use super::count_up;
use super::launch::{Field, Launch};

/// Each row of a grid keeps at least so many groups for each worker, so that they end together.
const GROUPS_PER_WORKER: i32 = 8;

pub(crate) struct Group<'a> {
    first: Value<'a>,
    /// How many blocks this call runs.
    pub(crate) count: Value<'a>,
    /// The first block's shared arrays, and the bytes from each to the next block's.
    shared: Vec<(Op<'a>, Value<'a>)>,
    shared_stride: u64,
}

impl<'a> Group<'a> {
    /// Its size is a power of two up to `most`. Blocks that run one after another need no `shared_stride`.
    pub(crate) fn new(
        b: Builder<'a>,
        launch: &Launch<'a>,
        ops: &[Op<'a>],
        most: Value<'a>,
        shared_stride: u64,
    ) -> Self {
        let ([first, ..], [blocks, ..]) = (launch.block, launch.grid_size);
        let workers = b.llvm_load(Field::Workers.address(b, launch.context), blocks.ty(), 4);
        let groups = b.muli(b.maxui(workers, b.i32(1)), b.i32(GROUPS_PER_WORKER));
        let size = b.maxui(b.minui(b.divui(blocks, groups), most), b.i32(1));
        let size = b.shrui(b.i32(i32::MIN), b.ctlz(size));
        let leads = b.cmpi(Eq, b.andi(first, b.subi(size, b.i32(1))), b.i32(0));
        let count = b.select(leads, b.minui(size, b.subi(blocks, first)), b.i32(0));
        let shared = ops.iter().filter(|op| op.is::<Smem>());
        let shared = shared.map(|&op| (op, launch.storage[&op].value)).collect();
        Self { first, count, shared, shared_stride }
    }

    /// Starts a loop over the blocks. Returns the place in it, and the block's number in the group.
    pub(crate) fn each_block(
        &self,
        b: Builder<'a>,
        launch: &mut Launch<'a>,
    ) -> (Builder<'a>, Value<'a>) {
        let (b, number) = count_up(b, b.i32(0), self.count);
        launch.block[0] = b.addi(self.first, number);
        // The runtime reads it there, to word a fault.
        b.llvm_store(launch.block[0], Field::BlockId.address(b, launch.context), 4);
        let offset = b.muli(number, b.i32(self.shared_stride as i32));
        for &(op, start) in &self.shared {
            launch.storage.entry(op).and_modify(|it| it.value = b.byte_offset(start, offset));
        }
        (b, number)
    }
}
