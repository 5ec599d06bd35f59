//! Ids and sizes.

use oven_abi::limits::check_block_shape;
use oven_bridge::Failed;
use oven_bridge::ir::{Builder, Op, Value};
use oven_dialect::Function;
use oven_dialect::attributes::BLOCK;
use oven_dialect::ops::kinds::Dimension;
use oven_dialect::ops::{BlockId, BlockSize, GridSize, LaneId, ThreadId, WARP_LANES, WarpId};
use oven_stock::{Stock, arith, gpu};

use crate::common::collectives::thread_count;

const LANES: i32 = WARP_LANES as i32;

/// Restates a kernel's `known_block_size` as `oven.block`.
pub(super) fn fix_block(kernel: Function<'_>) -> Result<(), Failed> {
    let known = kernel.attribute("known_block_size").or(kernel.attribute("gpu.known_block_size"));
    let Some(known) = known else { return Ok(()) };
    let Some(&[x, y, z]) = known.as_i32_array().as_deref() else { return Ok(()) };
    let refuse = |fault: String| kernel.location().error(format!("the known block size {fault}"));
    check_block_shape([x, y, z].map(i64::from)).map_err(refuse)?;
    if kernel.block_shape().is_some_and(|own| own != [x, y, z]) {
        return Err(refuse(format!("differs from '{}'", BLOCK.name)));
    }
    kernel.set_attribute(BLOCK.name, known);
    Ok(())
}

pub(super) fn is_of_cluster(op: Op<'_>) -> bool {
    matches!(
        op.name(),
        gpu::ClusterBlockId | gpu::ClusterDim | gpu::ClusterDimBlocks | gpu::ClusterId
    )
}

pub(super) fn import(op: Op<'_>) -> Option<Value<'_>> {
    let (b, word) = (Builder::before(op), op.context().integer_type(32));
    let own = |along: gpu::Dimension| Dimension::ALL[along as usize];
    let index = |x| b.cast(arith::IndexCast, x, b.context().index_type());
    let thread = |along| index(ThreadId::build(b, own(along), word).value());
    let block = |along| index(BlockId::build(b, own(along), word).value());
    let size = |along| index(BlockSize::build(b, own(along), word).value());
    Some(match op.name() {
        gpu::ThreadId => thread(op.cast().and_then(gpu::ThreadId::dimension)?),
        gpu::BlockId => block(op.cast().and_then(gpu::BlockId::dimension)?),
        gpu::BlockDim => size(op.cast().and_then(gpu::BlockDim::dimension)?),
        gpu::GridDim => {
            let along = op.cast().and_then(gpu::GridDim::dimension)?;
            index(GridSize::build(b, own(along), word).value())
        }
        gpu::GlobalId => {
            let along = op.cast().and_then(gpu::GlobalId::dimension)?;
            b.addi(b.muli(block(along), size(along)), thread(along))
        }
        gpu::LaneId => index(LaneId::build(b, word).value()),
        gpu::SubgroupId => index(WarpId::build(b, word).value()),
        gpu::SubgroupSize => b.integer(b.context().index_type(), LANES.into()),
        gpu::NumSubgroups => {
            index(b.divui(b.addi(thread_count(b, None), b.i32(LANES - 1)), b.i32(LANES)))
        }
        _ => return None,
    })
}
