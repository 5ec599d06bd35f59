//! NVIDIA's GPUs, through NVVM and PTX.

mod chips;
mod copies;
mod fragments;
mod matrix;
mod pipelines;
mod scalar;
mod threads;

use std::fmt;

use oven_bridge::Failed;
use oven_bridge::ir::{Builder, FloatFormat, Ir, Op, Value};
use oven_dialect::symbols::spellable;
use oven_dialect::{Function, Space};
use oven_stock::{Stock, gpu, llvm};

use super::{Gpu, MemoryLimits, Scheduling, Target, VendorOps, Warps};
use crate::scalar::Hardware;
use crate::tiles::{CopyEngine, LaneLayout, TileTarget};
pub use chips::{CHIPS, Chip};
use matrix::TensorCores;
pub(crate) use pipelines::{LOWER_OVEN_TO_NVVM, OVEN_TO_LLVM};

/// LLVM's target triple.
pub const TRIPLE: &str = "nvptx64-nvidia-cuda";

pub(super) const OPS: VendorOps = VendorOps { dialect: "nvvm", intrinsics: "llvm.nvvm." };

/// The most static shared memory that `ptxas` accepts in a kernel. Every GPU has this much.
pub(super) const STATIC_SHARED_BYTES: u64 = 48 << 10;

/// For the checker: the accesses of a chip with tensor cores, without its instructions.
pub(crate) const CHECKED_TILES: TileTarget = TileTarget {
    matrix: Some(&TensorCores::EMULATED),
    lanes: LaneLayout::WARP,
    engine: CopyEngine::Checked,
    has_banks: true,
    whole: None,
};

/// For the checker: the memory of the roomiest chip.
pub(crate) const CHECKED_MEMORY: MemoryLimits =
    MemoryLimits { shared: 227 << 10, static_shared: STATIC_SHARED_BYTES, private: 512 << 10 };

pub(super) fn symbol(name: &str) -> String {
    // PTX or LLVM's back end reserves these, or the latter declares them around a call.
    let is_reserved = |name: &str| {
        let stem = name.trim_end_matches(|c: char| c.is_ascii_digit());
        matches!(name, "_" | "$" | "WARP_SZ" | "function_name" | "inlined_at" | "__nvvm_reflect")
            || (stem != name && matches!(stem, "param" | "retval" | "func_retval"))
    };
    spellable(name, |c| c.is_ascii_alphabetic(), is_reserved)
}

impl Target for Chip {
    fn ops(&self) -> Option<VendorOps> {
        Some(OPS)
    }

    fn converts(&self, op: Op<'_>) -> bool {
        matches!(
            op.name(),
            gpu::ClusterBlockId
                | gpu::ClusterDim
                | gpu::ClusterDimBlocks
                | gpu::ClusterId
                | gpu::Printf
        )
    }

    fn hardware(&self) -> Hardware {
        scalar::hardware(self.capability())
    }

    fn tiles(&'static self) -> TileTarget {
        let (matrix, engine) = match self.capability() {
            80.. => (Some(&TensorCores::REAL as _), CopyEngine::Async(&copies::CpAsync)),
            _ => (None, CopyEngine::Plain),
        };
        TileTarget { matrix, engine, ..CHECKED_TILES }
    }

    fn memory(&self) -> MemoryLimits {
        MemoryLimits { shared: self.shared_kib << 10, ..CHECKED_MEMORY }
    }

    fn launch_shared_bytes<'a>(&self, b: Builder<'a>) -> Option<Value<'a>> {
        let word = b.context().integer_type(32);
        Some(b.intrinsic_value("llvm.nvvm.read.ptx.sreg.dynamic_smem_size", &[], word))
    }

    fn sync_scopes(&self) -> Option<[&'static str; 2]> {
        Some(["device", "block"])
    }

    fn updates_atomically(&self, format: FloatFormat) -> bool {
        format != FloatFormat::BF16 || self.capability() >= 90
    }

    /// For 16 bits LLVM would swap the whole word around them, which may reach outside the array.
    fn compare_and_swap<'a>(
        &self,
        b: Builder<'a>,
        [pointer, expected, new]: [Value<'a>; 3],
    ) -> Option<Value<'a>> {
        new.ty().integer_bits().filter(|&bits| bits == 16)?;
        let (context, shared) = (b.context(), Space::Shared.address_space());
        let is_shared = pointer.ty().address_space() == Some(shared);
        let (reach, space) = if is_shared { ("cta.shared", shared) } else { ("gpu", 0) };
        let pointer = b.cast(llvm::AddrSpaceCast, pointer, context.pointer_type(space));
        let operands = [b.cast(llvm::PtrToInt, pointer, context.integer_type(64)), expected, new];
        let code = format!("atom.relaxed.{reach}.cas.b16 $0, [$1], $2, $3;");
        let swap = llvm::InlineAsm::build(b, operands, &code, "=h,l,h,h,~{memory}", [new.ty()]);
        swap.with_has_side_effects().res()
    }

    fn scheduling(&self) -> Scheduling {
        Scheduling::Independent
    }

    fn warps(&self) -> Option<&dyn Warps> {
        Some(self)
    }

    fn barrier(&self, op: Op<'_>) {
        threads::barrier(op);
    }

    fn before_threads(&self, module: Op<'_>) {
        threads::mark_partial_warps(module);
    }

    fn after_threads<'a>(&self, _: &'a Ir, function: Function<'a>) -> Result<(), Failed> {
        threads::finish(function);
        Ok(())
    }
}

impl Gpu for Chip {
    fn name(&self) -> &'static str {
        self.name
    }

    fn conversion(&self) -> String {
        "convert-gpu-to-nvvm".into()
    }

    fn attribute(&self, module: Op<'_>) -> String {
        let version = self.ptx_version.max(scalar::needed_ptx(module));
        format!(r#"#nvvm.target<O = 3, chip = "{self}", features = "+ptx{version}">"#)
    }

    fn triple(&self) -> &'static str {
        TRIPLE
    }

    /// With tables, PTX would be marked for debugging, which stops `ptxas` from optimising.
    fn line_info(&self) -> &'static str {
        "DebugDirectivesOnly"
    }
}

impl fmt::Display for Chip {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name)
    }
}
