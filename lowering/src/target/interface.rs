//! What the common lowering asks of a target. A method's default is what MLIR's stock ops give.

use std::fmt::Display;

use oven_bridge::Failed;
use oven_bridge::ir::{Builder, FloatFormat, Ir, Op, Type, Value};
use oven_dialect::Function;
use oven_dialect::ops::kinds::Dimension;
use oven_dialect::ops::{Shuffle, alignment};
use oven_stock::gpu;

use super::nvidia;
use crate::common::arrays::alloca;
use crate::common::collectives::Combiner;
use crate::common::output::{Console, GpuPrintf};
use crate::common::threads::{stock_block_size, stock_grid_size};
use crate::scalar::Hardware;
use crate::tiles::TileTarget;
use crate::tiles::fragment::Fragment;

pub(crate) trait Target: Display + Sync {
    /// Whether the chip is still open. What has no portable form is then left as it is, or refused.
    fn is_portable(&self) -> bool {
        false
    }

    fn ops(&self) -> Option<VendorOps> {
        None
    }

    /// Whether its stock conversion takes a `gpu` op for which Oven has no form of its own.
    fn converts(&self, _: Op<'_>) -> bool {
        false
    }

    fn hardware(&self) -> Hardware;

    fn tiles(&'static self) -> TileTarget;

    /// A name like this one that the assembler can spell. Every assembler takes those of PTX.
    fn symbol(&self, name: &str) -> String {
        nvidia::symbol(name)
    }

    /// How a module prints. `first` is its first op that does.
    fn console<'a>(
        &'a self,
        _first: Op<'a>,
        _has_buffer: bool,
    ) -> Result<Box<dyn Console<'a> + 'a>, Failed> {
        Ok(Box::new(GpuPrintf))
    }

    // Memory

    fn memory(&self) -> MemoryLimits;

    /// What an access of this type promises of its address.
    fn alignment(&self, ty: Type<'_>) -> u32 {
        alignment(ty)
    }

    /// A generic pointer to a thread's own array.
    fn allocate_private<'a>(&self, b: Builder<'a>, element: Type<'a>, count: u64) -> Value<'a> {
        alloca(b, element.llvm_array(count as u32), 0)
    }

    /// The bytes of shared memory that the launch gave, as an `i32`, if a kernel can read that.
    fn launch_shared_bytes<'a>(&self, _: Builder<'a>) -> Option<Value<'a>> {
        None
    }

    // Atomics

    /// LLVM's names for the threads of a device and of a block. Without them, it means the system.
    fn sync_scopes(&self) -> Option<[&'static str; 2]> {
        None
    }

    /// Whether one processor runs a whole block, so that its shared memory needs no atomics.
    fn runs_block_alone(&self) -> bool {
        false
    }

    /// Completes a fence that releases to the whole device.
    fn after_release(&self, _: Builder<'_>) {}

    /// Whether `llvm.atomicrmw` is right for a float that the target computes in.
    fn updates_atomically(&self, _: FloatFormat) -> bool {
        true
    }

    fn annotate_atomic_update(&self, _: Op<'_>) {}

    /// The old value of a relaxed compare-and-swap of integers, where `llvm.cmpxchg` will not do.
    fn compare_and_swap<'a>(&self, _: Builder<'a>, _operands: [Value<'a>; 3]) -> Option<Value<'a>> {
        None
    }

    // Threads

    fn scheduling(&self) -> Scheduling;

    /// Without these, shuffles are stock ops, and votes and warp barriers are refused.
    fn warps(&self) -> Option<&dyn Warps> {
        None
    }

    /// Lets a kernel that fixes no block shape take the largest.
    fn allow_any_block(&self, _: Function<'_>) {}

    fn block_size<'a>(&self, b: Builder<'a>, along: Dimension) -> Value<'a> {
        stock_block_size(b, along)
    }

    fn grid_size<'a>(&self, b: Builder<'a>, along: Dimension) -> Value<'a> {
        stock_grid_size(b, along)
    }

    /// Inserts a barrier before an `oven.barrier`.
    fn barrier(&self, op: Op<'_>) {
        gpu::Barrier::build(Builder::before(op));
    }

    /// Sees a `gpu.module` before `oven-lower-threads` changes it.
    fn before_threads(&self, _: Op<'_>) {}

    /// Sees each function after that pass.
    fn after_threads<'a>(&self, _: &'a Ir, _: Function<'a>) -> Result<(), Failed> {
        Ok(())
    }
}

/// A target that MLIR converts `gpu` ops for.
pub(crate) trait Gpu: Target {
    fn name(&self) -> &'static str;

    /// The pass that converts a `gpu.module`.
    fn conversion(&self) -> String;

    /// The text of its target attribute, for a converted `gpu.module`.
    fn attribute(&self, module: Op<'_>) -> String;

    fn triple(&self) -> &'static str;

    /// LLVM's `DIEmissionKind` for line numbers alone.
    fn line_info(&self) -> &'static str {
        "LineTablesOnly"
    }
}

/// The instructions of a warp, which is 32 lanes on every target.
pub(crate) trait Warps {
    fn ballot<'a>(&self, b: Builder<'a>, condition: Value<'a>) -> Value<'a>;

    fn barrier(&self, b: Builder<'_>);

    /// A thread keeps its own word if its source is not among the first `lanes`.
    fn shuffle<'a>(&self, b: Builder<'a>, op: Shuffle<'a>, lanes: Value<'a>) -> Value<'a>;

    /// A reduction over the live lanes, if one instruction makes it.
    fn reduce<'a>(&self, _: Builder<'a>, _: Combiner, _: Value<'a>) -> Option<Value<'a>> {
        None
    }

    /// The lane's elements of the third matrix plus the product of the others, if tensor cores make it.
    fn multiply<'a>(&self, _: Builder<'a>, _: [&Fragment<'a>; 3]) -> Option<Vec<Value<'a>>> {
        None
    }
}

/// In bytes.
#[derive(Clone, Copy)]
pub(crate) struct MemoryLimits {
    /// Of one block, static and launch-sized together.
    pub(crate) shared: u64,
    pub(crate) static_shared: u64,
    /// Of one thread.
    pub(crate) private: u64,
}

/// How the lanes of a warp go on once they have branched apart.
pub(crate) enum Scheduling {
    Independent,
    /// One arm after the other. `separate` keeps LLVM from joining two branches on one condition.
    Lockstep {
        separate: fn(Builder<'_>),
    },
    /// It may be either.
    Unknown,
}

/// The ops that only one vendor's chips have.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct VendorOps {
    pub(crate) dialect: &'static str,
    /// How the names of its intrinsics start.
    pub(crate) intrinsics: &'static str,
}
