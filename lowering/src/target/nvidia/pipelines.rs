use oven_bridge::define::{Action, OptionDefinition, Options, PassDefinition};
use oven_dialect::DIALECT;

use super::CHIPS;
use crate::pipelines::{Unmarked, extraction, whole};
use crate::target::{CHIP, Chip};

pub(crate) static LOWER_OVEN_TO_NVVM: PassDefinition = PassDefinition {
    name: "lower-oven-to-nvvm",
    summary: "Lower oven kernels to llvm and nvvm, ready for gpu-module-to-binary",
    options: &[NVIDIA_CHIP],
    dialect: &DIALECT,
    action: Action::Pipeline(|options| Ok(whole(chip(options)?, Unmarked::Host))),
};

pub(crate) static OVEN_TO_LLVM: PassDefinition = PassDefinition {
    name: "oven-to-llvm",
    summary: "Lower oven kernels to top-level llvm.func for NVVM, ready for mlir-translate",
    options: &[NVIDIA_CHIP],
    dialect: &DIALECT,
    action: Action::Pipeline(|options| {
        let chip = chip(options)?;
        Ok([whole(chip, Unmarked::Exported), extraction(chip)].join(","))
    }),
};

const NVIDIA_CHIP: OptionDefinition =
    OptionDefinition { help: "The NVIDIA GPU, such as sm_90. The default is sm_75", ..CHIP };

fn chip(options: &Options) -> Result<Chip, String> {
    let names = || Vec::from_iter(CHIPS.iter().map(|chip| chip.name)).join(", ");
    match options.get(CHIP)?.unwrap_or(Chip::Nvidia(&CHIPS[0])) {
        chip @ Chip::Nvidia(_) => Ok(chip),
        _ => Err(format!("chip= must name an NVIDIA chip: {}", names())),
    }
}
