//! A GPU of either vendor, through MLIR's stock conversions.

use std::fmt;

use oven_bridge::ir::FloatFormat::F16;
use oven_bridge::ir::{Builder, Type, Value};
use oven_stock::{Stock, arith, llvm, memref};

use super::{MemoryLimits, Scheduling, Target, nvidia};
use crate::common::globals::ALIGNMENT;
use crate::scalar::Hardware;
use crate::tiles::{CopyEngine, LaneLayout, TileTarget};

pub(crate) struct Portable;

impl Target for Portable {
    fn is_portable(&self) -> bool {
        true
    }

    fn hardware(&self) -> Hardware {
        Hardware { computes: &[F16], converts: &[F16], fuses_roundings: true, ..Hardware::BASIC }
    }

    fn tiles(&'static self) -> TileTarget {
        TileTarget::without_banks(LaneLayout::SINGLE, CopyEngine::Plain)
    }

    fn memory(&self) -> MemoryLimits {
        let shared = nvidia::STATIC_SHARED_BYTES;
        MemoryLimits { shared, static_shared: shared, private: u64::MAX }
    }

    /// The vendors number the private address space differently, and only `memref` leaves that open.
    fn allocate_private<'a>(&self, b: Builder<'a>, element: Type<'a>, count: u64) -> Value<'a> {
        let context = b.context();
        let memref = |space| context.parse_type(&format!("memref<{count}x{element}{space}>"));
        let storage = memref::Alloca::build(b, [], [], memref(", #gpu.address_space<private>"));
        let storage = storage.with_alignment(ALIGNMENT).result();
        let generic = b.cast(memref::MemorySpaceCast, storage, memref(""));
        let index = b.cast(memref::ExtractAlignedPointerAsIndex, generic, context.index_type());
        let address = b.cast(arith::IndexCast, index, context.integer_type(64));
        b.cast(llvm::IntToPtr, address, context.pointer_type(0))
    }

    fn scheduling(&self) -> Scheduling {
        Scheduling::Unknown
    }
}

impl fmt::Display for Portable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an unnamed GPU")
    }
}
