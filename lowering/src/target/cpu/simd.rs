//! The kinds of CPU, and what the common lowering asks of them.

use std::fmt;
use std::str::FromStr;

use oven_bridge::Failed;
use oven_bridge::ir::FloatFormat::F16;
use oven_bridge::ir::{Op, Type};

use super::printf::Dprintf;
use crate::common::output::Console;
use crate::scalar::Hardware;
use crate::target::{MemoryLimits, Scheduling, Target};
use crate::tiles::{CopyEngine, LaneLayout, TileTarget};

/// What code for the CPU promises of an address. An array may start at any byte there, and the
/// processor's unaligned instructions cost no more on aligned memory.
pub(super) const CPU_ALIGNMENT: u32 = 1;

/// The vector instructions that code for the CPU is shaped for. Any of them runs on any CPU that
/// LLVM generates it for, with the same bits.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Simd {
    /// 512 bits, with masks, gathers and scatters.
    Avx512,
    /// 256 bits, with masked accesses of whole words, and conversions of `f16`.
    Avx2,
    /// 128 bits in 32 registers, with conversions of `f16`.
    Neon,
    /// 128 bits.
    Portable,
}

impl Simd {
    pub(crate) const ALL: [Self; 4] = [Self::Avx512, Self::Avx2, Self::Neon, Self::Portable];

    /// Its name in a pass's options.
    pub(crate) fn name(self) -> &'static str {
        ["avx512", "avx2", "neon", "portable"][self as usize]
    }

    /// How many vector registers it has.
    pub(super) fn registers(self) -> usize {
        if matches!(self, Self::Avx2 | Self::Portable) { 16 } else { 32 }
    }

    /// Whether a fused multiply-add is an instruction.
    pub(super) fn has_fma(self) -> bool {
        self != Self::Portable || !cfg!(target_arch = "x86_64")
    }
}

impl FromStr for Simd {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let known = || Self::ALL.map(Self::name).join(", ");
        let found = Self::ALL.into_iter().find(|simd| simd.name() == name);
        found.ok_or_else(|| format!("unknown CPU '{name}'; the known ones are {}", known()))
    }
}

impl fmt::Display for Simd {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the CPU")
    }
}

impl Target for Simd {
    fn hardware(&self) -> Hardware {
        match self {
            // AVX-512's conversion to `bf16` flushes subnormals.
            Self::Avx512 | Self::Avx2 | Self::Neon => {
                Hardware { converts: &[F16], ..Hardware::BASIC }
            }
            Self::Portable => Hardware::BASIC,
        }
    }

    fn tiles(&'static self) -> TileTarget {
        let divided = TileTarget::without_banks(LaneLayout::SINGLE, CopyEngine::Plain);
        TileTarget { whole: Some(self), ..divided }
    }

    fn console<'a>(&'a self, _: Op<'a>, _: bool) -> Result<Box<dyn Console<'a> + 'a>, Failed> {
        Ok(Box::new(Dprintf::default()))
    }

    /// Those of the roomiest GPU, so that the CPU runs whatever some GPU does.
    fn memory(&self) -> MemoryLimits {
        MemoryLimits { shared: 227 << 10, static_shared: 227 << 10, private: 512 << 10 }
    }

    fn alignment(&self, _: Type<'_>) -> u32 {
        CPU_ALIGNMENT
    }

    fn runs_block_alone(&self) -> bool {
        true
    }

    fn scheduling(&self) -> Scheduling {
        Scheduling::Lockstep { separate: |_| () }
    }
}
