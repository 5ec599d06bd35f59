use std::env::consts::ARCH;
use std::fmt;
use std::str::FromStr;

use oven_lowering::target::{Chip, Simd, nvidia};
use oven_runtime::{CPU_LEVELS, cpu_level};

use crate::Emit;

/// What to compile for, parsed from a name such as `sm_90` or `gfx942`. An NVIDIA chip that is no
/// target itself, such as `sm_107`, gives the newest one whose PTX it runs.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Target {
    /// An NVIDIA or AMD GPU.
    Gpu(Chip),
    /// A processor.
    Cpu(InstructionSet),
}

/// What the CPU target may use. All give the same bits.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum InstructionSet {
    /// `cpu`: all that this machine has.
    Host,
    /// `cpu-avx512`: x86-64-v4.
    Avx512,
    /// `cpu-avx2`: x86-64-v3.
    Avx2,
    /// `cpu-portable`: what every processor of the architecture has.
    Portable,
    /// `cpu-neon`: AArch64 with NEON, and the atomics of Armv8.1.
    Neon,
}

impl InstructionSet {
    /// Whether this machine can run its code.
    pub fn is_available(self) -> bool {
        self == Self::Host || CPU_LEVELS[..=cpu_level()].contains(&Target::Cpu(self).name())
    }

    /// The first part of its triple.
    pub(crate) fn architecture(self) -> &'static str {
        match self {
            Self::Avx512 | Self::Avx2 => "x86_64",
            Self::Neon => "aarch64",
            Self::Host | Self::Portable => ARCH,
        }
    }

    /// Whether it has a quick dot product of `bf16` pairs, which no named set promises. Only AMD's
    /// processors have SSE4a. On Sapphire Rapids, the dot product has half the rate of `f32`.
    pub(crate) fn has_bf16_dot_products(self) -> bool {
        #[cfg(target_arch = "x86_64")]
        if is_x86_feature_detected!("avx512bf16") && is_x86_feature_detected!("sse4a") {
            return self == Self::Host && self.simd() == Simd::Avx512;
        }
        false
    }

    pub(crate) fn simd(self) -> Simd {
        let offers = |set: Self| self == set || (self == Self::Host && set.is_available());
        let kinds =
            [(Self::Avx512, Simd::Avx512), (Self::Avx2, Simd::Avx2), (Self::Neon, Simd::Neon)];
        kinds.into_iter().find(|kind| offers(kind.0)).map_or(Simd::Portable, |kind| kind.1)
    }
}

const CPUS: [(&str, InstructionSet); 5] = [
    ("cpu", InstructionSet::Host),
    ("cpu-avx512", InstructionSet::Avx512),
    ("cpu-avx2", InstructionSet::Avx2),
    ("cpu-neon", InstructionSet::Neon),
    ("cpu-portable", InstructionSet::Portable),
];

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl Target {
    /// Every target.
    pub fn all() -> impl Iterator<Item = Self> {
        Chip::all().map(Self::Gpu).chain(CPUS.map(|cpu| Self::Cpu(cpu.1)))
    }

    /// The name that it is parsed from.
    pub fn name(self) -> &'static str {
        match self {
            Self::Gpu(chip) => chip.name(),
            Self::Cpu(set) => CPUS.iter().find(|cpu| cpu.1 == set).map_or("cpu", |cpu| cpu.0),
        }
    }

    /// The output that a loader for this target takes.
    pub fn loadable(self) -> Emit {
        match self {
            Self::Gpu(Chip::Nvidia(_)) => Emit::Ptx,
            Self::Gpu(Chip::Amd(_)) => Emit::Hsaco,
            Self::Cpu(_) => Emit::So,
        }
    }
}

impl FromStr for Target {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        if let Some(&(_, set)) = CPUS.iter().find(|cpu| cpu.0 == name) {
            return Ok(Self::Cpu(set));
        }
        let chip = match capability(name) {
            Some(capability) => {
                nvidia::Chip::newest_for(capability).map(Chip::Nvidia).ok_or_else(|| {
                    format!("{name} is too old; NVIDIA GPUs need {} or later", nvidia::CHIPS[0])
                })
            }
            None => name
                .parse()
                .map_err(|known| format!("{known}, {}", CPUS.map(|cpu| cpu.0).join(", "))),
        };
        chip.map(Self::Gpu)
    }
}

/// The number in a name that an NVIDIA driver could give its GPU.
fn capability(name: &str) -> Option<u32> {
    let number = name.strip_prefix("sm_")?.parse().ok()?;
    ((10..1000).contains(&number) && name == format!("sm_{number}")).then_some(number)
}
