//! The targets. Each is a folder that implements `Target`, and each of its chips is a row there.

pub mod amd;
mod chip;
pub mod cpu;
mod interface;
pub mod nvidia;
mod portable;
mod processor;

use oven_bridge::ir::Op;
use oven_stock::llvm;

pub use chip::Chip;
pub use cpu::Simd;
pub(crate) use interface::{Gpu, MemoryLimits, Scheduling, Target, VendorOps, Warps};
pub(crate) use nvidia::{CHECKED_MEMORY, CHECKED_TILES};
pub(crate) use portable::Portable;
pub use processor::Processor;
pub(crate) use processor::{CHIP, CPU};

/// What runs the code outside the `gpu.module`s.
pub(crate) const HOST: &dyn Target = &Simd::Portable;

/// Whether the op or its intrinsic belongs to a vendor other than the target's.
pub(crate) fn is_foreign(op: Op<'_>, target: &dyn Target) -> bool {
    let intrinsic = op.cast().and_then(llvm::CallIntrinsic::intrin).unwrap_or_default();
    let mut others = [nvidia::OPS, amd::OPS].into_iter().filter(|&it| target.ops() != Some(it));
    others.any(|other| op.dialect() == other.dialect || intrinsic.starts_with(other.intrinsics))
}
