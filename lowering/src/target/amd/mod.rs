//! AMD's GPUs, through ROCDL and without ROCm's device library.

mod chips;
mod matrix;
mod printf;
mod report;
mod scalar;
mod threads;

use std::fmt;

use oven_abi::limits::MAX_BLOCK_THREADS;
use oven_bridge::Failed;
use oven_bridge::define::{Action, OptionDefinition, PassDefinition};
use oven_bridge::ir::{Builder, Op, Type, Value};
use oven_dialect::ops::kinds::Dimension;
use oven_dialect::symbols::spellable;
use oven_dialect::{DIALECT, Function};
use oven_stock::{Stock, gpu};

use super::{CHIP, Gpu, MemoryLimits, Scheduling, Target, VendorOps, Warps};
use crate::common::arrays::alloca;
use crate::common::output::Console;
use crate::pipelines::{Unmarked, whole};
use crate::scalar::Hardware;
use crate::tiles::{CopyEngine, LaneLayout, TileTarget};
pub use chips::{CHIPS, Chip};
pub use matrix::MatrixCores;
pub use printf::PRINTF_FORMAT;

/// The version of the code objects, as a hundred times its number. The next needs ROCm 6.3.
pub const CODE_OBJECT_VERSION: u32 = 500;

/// LLVM's target triple.
pub const TRIPLE: &str = "amdgcn-amd-amdhsa";

pub(super) const OPS: VendorOps = VendorOps { dialect: "rocdl", intrinsics: "llvm.amdgcn." };

pub(crate) static LOWER_OVEN_TO_ROCDL: PassDefinition = PassDefinition {
    name: "lower-oven-to-rocdl",
    summary: "Lower oven kernels to llvm and rocdl, ready for gpu-module-to-binary",
    options: &[OptionDefinition { help: "The AMD GPU, such as gfx942. Required", ..CHIP }],
    dialect: &DIALECT,
    action: Action::Pipeline(|options| {
        let names = || Vec::from_iter(CHIPS.iter().map(|chip| chip.name)).join(", ");
        match options.get(CHIP)? {
            Some(chip @ super::Chip::Amd(_)) => Ok(whole(chip, Unmarked::Host)),
            _ => Err(format!("chip= must name an AMD chip: {}", names())),
        }
    }),
};

impl Target for Chip {
    fn ops(&self) -> Option<VendorOps> {
        Some(OPS)
    }

    /// A shuffle may be as wide as the wave.
    fn converts(&self, op: Op<'_>) -> bool {
        op.is::<gpu::Shuffle>() && self.wave_lanes == 64
    }

    fn hardware(&self) -> Hardware {
        scalar::HARDWARE
    }

    fn tiles(&'static self) -> TileTarget {
        let matrix = Some(&self.matrix as _);
        let plain = TileTarget::without_banks(LaneLayout::WARP, CopyEngine::Plain);
        TileTarget { matrix, has_banks: true, ..plain }
    }

    fn symbol(&self, name: &str) -> String {
        spellable(name, char::is_alphabetic, |_| false)
    }

    fn console<'a>(
        &'a self,
        first: Op<'a>,
        has_buffer: bool,
    ) -> Result<Box<dyn Console<'a> + 'a>, Failed> {
        if !has_buffer {
            return Err(
                first.error(format!("needs ROCm's device library on {self}, or the oven command"))
            );
        }
        Ok(Box::new(printf::HipPrintf::new(self, Builder::before(first))))
    }

    fn memory(&self) -> MemoryLimits {
        const FOR_SPILLS: u64 = 1024;
        let (shared, scratch) = (self.shared_kib << 10, self.scratch_mib << 20);
        let private = scratch / u64::from(self.wave_lanes) - FOR_SPILLS;
        MemoryLimits { shared, static_shared: shared, private }
    }

    fn allocate_private<'a>(&self, b: Builder<'a>, element: Type<'a>, count: u64) -> Value<'a> {
        const PRIVATE_ADDRESS_SPACE: u32 = 5;
        alloca(b, element.llvm_array(count as u32), PRIVATE_ADDRESS_SPACE)
    }

    fn sync_scopes(&self) -> Option<[&'static str; 2]> {
        Some(["agent", "workgroup"])
    }

    fn after_release(&self, b: Builder<'_>) {
        const NO_VECTOR_ACCESS_PENDING: i32 = 0x0f70;
        if self.loses_write_back_wait {
            b.intrinsic("llvm.amdgcn.s.waitcnt", &[b.i32(NO_VECTOR_ACCESS_PENDING)], None);
        }
    }

    /// The memory may be managed, pinned or another device's, so LLVM gets no promise of it. It then
    /// uses a loop wherever the chip's instruction would lose updates there.
    fn annotate_atomic_update(&self, update: Op<'_>) {
        update.set_attribute("rocdl.ignore_denormal_mode", update.context().unit());
    }

    fn scheduling(&self) -> Scheduling {
        Scheduling::Lockstep { separate: threads::wave_barrier }
    }

    fn warps(&self) -> Option<&dyn Warps> {
        Some(self)
    }

    /// MLIR's default is 256 threads.
    fn allow_any_block(&self, kernel: Function<'_>) {
        let limit = kernel.context().integer(32, MAX_BLOCK_THREADS.into());
        kernel.set_attribute("rocdl.max_flat_work_group_size", limit);
    }

    fn block_size<'a>(&self, b: Builder<'a>, along: Dimension) -> Value<'a> {
        threads::hidden_size(b, 12, 2, along)
    }

    fn grid_size<'a>(&self, b: Builder<'a>, along: Dimension) -> Value<'a> {
        threads::hidden_size(b, 0, 4, along)
    }
}

impl Gpu for Chip {
    fn name(&self) -> &'static str {
        self.name
    }

    fn conversion(&self) -> String {
        format!("convert-gpu-to-rocdl{{chipset={self}}}")
    }

    fn attribute(&self, _: Op<'_>) -> String {
        let (features, abi) = (self.features(), CODE_OBJECT_VERSION);
        let flags = if self.wave_lanes == 64 { "" } else { ", flags = {no_wave64}" };
        format!(
            r#"#rocdl.target<O = 3, chip = "{self}", features = "{features}", abi = "{abi}"{flags}>"#
        )
    }

    fn triple(&self) -> &'static str {
        TRIPLE
    }
}

impl fmt::Display for Chip {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name)
    }
}
