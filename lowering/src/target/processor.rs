//! What a pass lowers for.

use oven_bridge::Failed;
use oven_bridge::define::{OptionDefinition, PassRun};

use super::{Chip, Portable, Simd, Target};

pub(crate) const CHIP: OptionDefinition =
    OptionDefinition { name: "chip", help: "The GPU, such as sm_90 or gfx942" };

pub(crate) const CPU: OptionDefinition =
    OptionDefinition { name: "cpu", help: "The kind of CPU: avx512, avx2, neon or portable" };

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
    /// What a pass's options `chip` and `cpu` name.
    pub(crate) fn of(pass: &PassRun<'_>) -> Result<Self, Failed> {
        Ok(pass.option(CPU)?.map_or(pass.option::<Chip>(CHIP)?.into(), Self::Cpu))
    }

    /// The option that names it.
    pub(crate) fn as_option(self) -> String {
        match self {
            Self::AnyGpu => "chip=\"\"".into(),
            Self::Gpu(chip) => format!("chip={chip}"),
            Self::Cpu(simd) => format!("cpu={}", simd.name()),
        }
    }

    pub(crate) fn target(self) -> &'static dyn Target {
        match self {
            Self::AnyGpu => &Portable,
            Self::Gpu(chip) => chip.gpu(),
            Self::Cpu(simd) => &Simd::ALL[simd as usize],
        }
    }

    /// The GPU, if it is a known one.
    pub fn chip(self) -> Option<Chip> {
        if let Self::Gpu(chip) = self { Some(chip) } else { None }
    }
}

impl From<Option<Chip>> for Processor {
    fn from(chip: Option<Chip>) -> Self {
        chip.map_or(Self::AnyGpu, Self::Gpu)
    }
}
