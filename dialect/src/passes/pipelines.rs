//! The order of the passes, in MLIR's syntax for pipelines.

use oven_bridge::define::{Action, OptionDefinition, Options, PassDefinition};

use super::{CHIP, CPU};
use crate::{Chip, DIALECT, Simd};

pub(super) static LOWER_OVEN: PassDefinition = PassDefinition {
    name: "lower-oven",
    summary: "Lower oven kernels to a gpu.module of stock ops",
    options: &[OptionDefinition {
        help: "The GPU, such as sm_90 or gfx942. With one, the output may hold its vendor's ops",
        ..CHIP
    }],
    dialect: &DIALECT,
    action: Action::Pipeline(|options| {
        let chip = options.get(CHIP)?;
        Ok([opening(Unmarked::Host), expansion(chip), to_stock_ops(chip, false)].join(","))
    }),
};

pub(super) static LOWER_OVEN_TO_NVVM: PassDefinition = PassDefinition {
    name: "lower-oven-to-nvvm",
    summary: "Lower oven kernels to llvm and nvvm, ready for gpu-module-to-binary",
    options: &[NVIDIA_CHIP],
    dialect: &DIALECT,
    action: Action::Pipeline(|options| Ok(whole(nvidia_chip(options)?, Unmarked::Host))),
};

pub(super) static LOWER_OVEN_TO_ROCDL: PassDefinition = PassDefinition {
    name: "lower-oven-to-rocdl",
    summary: "Lower oven kernels to llvm and rocdl, ready for gpu-module-to-binary",
    options: &[OptionDefinition { help: "The AMD GPU, such as gfx942. Required", ..CHIP }],
    dialect: &DIALECT,
    action: Action::Pipeline(|options| {
        let chip = options.get(CHIP)?.filter(|chip: &Chip| chip.is_amd());
        Ok(whole(chip.ok_or_else(|| one_of("AMD", Chip::is_amd))?, Unmarked::Host))
    }),
};

pub(super) static LOWER_OVEN_TO_CPU: PassDefinition = PassDefinition {
    name: "lower-oven-to-cpu",
    summary: "Lower oven kernels to vectorised top-level llvm.func, ready for mlir-translate",
    options: &[OptionDefinition {
        help: "The kind of CPU: avx512, avx2 or portable, which is the default",
        ..CPU
    }],
    dialect: &DIALECT,
    action: Action::Pipeline(|options| {
        let simd = options.get(CPU)?.unwrap_or(Simd::Portable);
        Ok([opening(Unmarked::Exported), to_cpu(simd)].join(","))
    }),
};

pub(super) static OVEN_TO_LLVM: PassDefinition = PassDefinition {
    name: "oven-to-llvm",
    summary: "Lower oven kernels to top-level llvm.func for NVVM, ready for mlir-translate",
    options: &[NVIDIA_CHIP],
    dialect: &DIALECT,
    action: Action::Pipeline(|options| {
        let chip = nvidia_chip(options)?;
        Ok([whole(chip, Unmarked::Exported), extraction(chip)].join(","))
    }),
};

const NVIDIA_CHIP: OptionDefinition =
    OptionDefinition { help: "The NVIDIA GPU, such as sm_90. The default is sm_75", ..CHIP };

fn nvidia_chip(options: &Options) -> Result<Chip, String> {
    let chip = options.get(CHIP)?.unwrap_or(Chip::OLDEST_NVIDIA);
    if chip.is_nvidia() { Ok(chip) } else { Err(one_of("NVIDIA", Chip::is_nvidia)) }
}

fn one_of(vendor: &str, is_vendors: fn(Chip) -> bool) -> String {
    let names: Vec<_> =
        Chip::ALL.iter().filter(|&&chip| is_vendors(chip)).map(|c| c.name()).collect();
    format!("chip= must name an {vendor} chip: {}", names.join(", "))
}

/// What a public function that is no kernel is, in a module that marks none.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Unmarked {
    /// Host code, unless it has a meaning only on a device.
    Host,
    /// An exported device function, unless it launches a kernel.
    Exported,
}

fn chip_option(chip: Option<Chip>) -> String {
    chip.map_or_else(String::new, |chip| format!("{{chip={chip}}}"))
}

/// From structured control flow to blocks.
pub(super) const TO_BRANCHES: &str = "lower-affine,convert-scf-to-cf-backwards";

/// From the separation to what [`instrument`](super::instrument) takes.
pub const BEFORE_INSTRUMENTING: &str =
    "gpu.module(lower-affine),oven-expand-tiles{for-check=true},oven-expand-limits";

/// To a `gpu.module` whose kernels still have their oven ops and attributes.
pub fn separation(unmarked: Unmarked) -> String {
    format!(
        "oven-upgrade,oven-outline-kernels{{export-unmarked={}}}",
        unmarked == Unmarked::Exported
    )
}

/// The separation, where no launch will tell more of the kernels than they say themselves.
fn opening(unmarked: Unmarked) -> String {
    format!("{},oven-verify-barriers", separation(unmarked))
}

/// From the separation to a module of the llvm dialect for the CPU.
pub fn to_cpu(simd: Simd) -> String {
    format!("oven-guard-barriers,{}", unguarded_to_cpu(simd))
}

/// The same for instrumented kernels, whose faults are the checker's to find.
///
/// Math is expanded before `lower-affine`, which would fold it with the host's library.
pub fn unguarded_to_cpu(simd: Simd) -> String {
    format!(
        "oven-expand-tiles{{cpu={simd}}},\
         oven-expand-collectives,\
         oven-expand-math{{cpu={simd}}},\
         gpu.module(lower-affine),\
         oven-order-exits{{cpu={simd}}},\
         oven-expand-limits,\
         oven-vectorise{{cpu={simd}}},\
         oven-lower-output{{cpu={simd}}},\
         oven-lower-attributes,\
         oven-lower-memory{{cpu={simd}}},\
         oven-lower-primitives{{cpu={simd}}},\
         oven-retype-halves,\
         gpu.module({TO_BRANCHES},convert-to-llvm,reconcile-unrealized-casts),\
         oven-extract-device-code{{cpu={simd}}}"
    )
}

/// From the separation to kernels for a GPU that have all their shared arrays.
///
/// Math is expanded before any stock pass runs, which would fold it with the host's library.
pub fn expansion(chip: Option<Chip>) -> String {
    let chip = chip_option(chip);
    format!(
        "oven-expand-tiles{chip},oven-expand-collectives{chip},oven-expand-math{chip},\
         oven-order-exits{chip},oven-inline-where-needed{chip}"
    )
}

/// From there to stock ops alone. `printf_buffer` is the option of `oven-lower-output`.
pub fn to_stock_ops(chip: Option<Chip>, printf_buffer: bool) -> String {
    let output = chip
        .map_or_else(String::new, |chip| format!("{{chip={chip} printf-buffer={printf_buffer}}}"));
    let chip = chip_option(chip);
    format!(
        "oven-expand-limits,\
         oven-lower-output{output},\
         oven-lower-attributes{chip},\
         oven-lower-memory{chip},\
         oven-lower-threads{chip},\
         oven-lower-primitives{chip}"
    )
}

/// From there to llvm and the chip's dialect.
pub fn to_vendor_ops(chip: Chip) -> String {
    let conversion = if chip.is_nvidia() {
        "convert-gpu-to-nvvm".into()
    } else {
        format!("convert-gpu-to-rocdl{{chipset={chip}}}")
    };
    // `func` goes first because the NVVM conversion would give each function a C wrapper.
    format!(
        "gpu.module(\
           {TO_BRANCHES},\
           convert-to-llvm{{filter-dialects=func}},\
           {conversion},\
           reconcile-unrealized-casts),\
         oven-attach-target{{chip={chip}}}"
    )
}

/// From there to a module that `mlir-translate` takes.
pub fn extraction(chip: Chip) -> String {
    format!("oven-extract-device-code{{chip={chip}}}")
}

fn whole(chip: Chip, unmarked: Unmarked) -> String {
    let tidy = "gpu.module(canonicalize,cse)".into();
    let stock = [opening(unmarked), expansion(Some(chip)), to_stock_ops(Some(chip), false)];
    [stock.join(","), to_vendor_ops(chip), tidy].join(",")
}
