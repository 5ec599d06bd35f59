//! The order of the passes, in MLIR's syntax for pipelines.

use oven_bridge::define::{Action, OptionDefinition, PassDefinition};
use oven_dialect::DIALECT;

use crate::target::Processor;
use crate::target::{CHIP, Chip};

pub(crate) static LOWER_OVEN: PassDefinition = PassDefinition {
    name: "lower-oven",
    summary: "Lower oven kernels to a gpu.module of stock ops",
    options: &[OptionDefinition {
        help: "The GPU, such as sm_90 or gfx942. With one, the output may hold its vendor's ops",
        ..CHIP
    }],
    dialect: &DIALECT,
    action: Action::Pipeline(|options| {
        let chip = options.get(CHIP)?;
        Ok([opening(Unmarked::Host, chip.into()), expansion(chip), to_stock_ops(chip, false)]
            .join(","))
    }),
};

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
pub(crate) const TO_BRANCHES: &str = "lower-affine,convert-scf-to-cf-backwards";

/// From the separation to what [`instrument`](crate::instrument()) takes.
pub const BEFORE_INSTRUMENTING: &str = "oven-expand-tiles{for-check=true},oven-expand-limits";

/// To a `gpu.module` whose kernels still have their oven ops and attributes. Where functions are
/// exported, the output is one file with one set of names, so the input's own modules join it.
pub fn separation(unmarked: Unmarked) -> String {
    let outlining = match unmarked {
        Unmarked::Host => "oven-outline-kernels{export-unmarked=false}",
        Unmarked::Exported => "oven-outline-kernels{export-unmarked=true},oven-merge-modules",
    };
    format!("oven-upgrade,{outlining}")
}

/// From the separation to the ops that every target lowers. What the builder makes needs it only for views.
pub fn import(processor: Processor, for_check: bool) -> String {
    let target = processor.as_option();
    format!(
        "oven-import-control{{{target}}},\
         oven-import-vectors{{{target}}},\
         oven-import-gpu{{{target}}},\
         oven-import-memrefs{{{target} check-indices={for_check}}},\
         oven-import-scalars{{{target}}}"
    )
}

/// Those two, where no launch will tell more of the kernels than they say themselves.
pub(crate) fn opening(unmarked: Unmarked, processor: Processor) -> String {
    format!(
        "{},{},oven-settle-bounds,oven-verify-barriers",
        separation(unmarked),
        import(processor, false)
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
    let conversion = chip.gpu().conversion();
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

pub(crate) fn whole(chip: Chip, unmarked: Unmarked) -> String {
    let tidy = "gpu.module(canonicalize,cse)".into();
    let stock = [
        opening(unmarked, Processor::Gpu(chip)),
        expansion(Some(chip)),
        to_stock_ops(Some(chip), false),
    ];
    [stock.join(","), to_vendor_ops(chip), tidy].join(",")
}
