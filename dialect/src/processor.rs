//! What a pass lowers for.

use std::fmt;
use std::str::FromStr;

use crate::Chip;

/// The vector instructions that code for the CPU is shaped for. Any of them runs on any CPU that
/// LLVM generates it for, with the same bits.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Simd {
    /// 512 bits, with masks, gathers and scatters.
    Avx512,
    /// 256 bits, with masked accesses of whole words, and conversions of `f16`.
    Avx2,
    /// 128 bits.
    Portable,
}

impl Simd {
    const ALL: [Self; 3] = [Self::Avx512, Self::Avx2, Self::Portable];

    fn name(self) -> &'static str {
        ["avx512", "avx2", "portable"][self as usize]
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
        f.write_str(self.name())
    }
}

/// The processor that will run the code, as far as it is known.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Processor {
    /// A GPU of either vendor, through MLIR's stock conversions.
    AnyGpu,
    /// This GPU.
    Gpu(Chip),
    /// A CPU.
    Cpu(Simd),
}

impl Processor {
    /// The GPU, if it is a known one.
    pub fn chip(self) -> Option<Chip> {
        if let Self::Gpu(chip) = self { Some(chip) } else { None }
    }

    /// Whether it is a CPU.
    pub fn is_cpu(self) -> bool {
        matches!(self, Self::Cpu(_))
    }
}

impl From<Option<Chip>> for Processor {
    fn from(chip: Option<Chip>) -> Self {
        chip.map_or(Self::AnyGpu, Self::Gpu)
    }
}

impl fmt::Display for Processor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::AnyGpu => f.write_str("an unnamed GPU"),
            Self::Gpu(chip) => chip.fmt(f),
            Self::Cpu(_) => f.write_str("the CPU"),
        }
    }
}
