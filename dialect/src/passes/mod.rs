//! The passes, and the pipelines that chain them. `docs/passes.md` lists them.

mod access;
mod addressing;
mod arrays;
mod atomics;
mod attach_target;
mod attributes;
mod barrier_guards;
mod collectives;
pub mod cpu;
mod divergent_barriers;
mod exits;
mod expand_math;
mod extract;
mod flatten;
mod globals;
mod inline;
mod instrument;
mod legality;
mod limits;
mod line_info;
mod outline;
mod output;
pub mod pipelines;
mod primitives;
mod shared;
mod storage;
mod threads;
mod tiles;
mod upgrade;
mod warps;

use oven_bridge::Failed;
use oven_bridge::define::{OptionDefinition, PassDefinition, PassRun};
use oven_bridge::ir::{Ir, Op};

use crate::{Chip, Processor};
pub use divergent_barriers::verify_barriers;
pub use instrument::instrument;
pub use line_info::add_line_info;
pub use output::PRINTF_FORMAT;
pub(crate) use storage::alignment;

/// Every pipeline, then every pass in the order in which the pipelines run them.
pub static ALL: &[&PassDefinition] = &[
    &pipelines::LOWER_OVEN,
    &pipelines::LOWER_OVEN_TO_NVVM,
    &pipelines::LOWER_OVEN_TO_ROCDL,
    &pipelines::LOWER_OVEN_TO_CPU,
    &pipelines::OVEN_TO_LLVM,
    &upgrade::PASS,
    &outline::PASS,
    &divergent_barriers::VERIFY,
    &divergent_barriers::WARN,
    &barrier_guards::PASS,
    &tiles::PASS,
    &instrument::PASS,
    &collectives::PASS,
    &expand_math::PASS,
    &exits::PASS,
    &inline::PASS,
    &limits::PASS,
    &cpu::PASS,
    &output::PASS,
    &attributes::PASS,
    &access::PASS,
    &threads::PASS,
    &primitives::PASS,
    &cpu::RETYPE_HALVES,
    &attach_target::PASS,
    &extract::PASS,
];

const CHIP: OptionDefinition =
    OptionDefinition { name: "chip", help: "The GPU, such as sm_90 or gfx942" };

const CPU: OptionDefinition =
    OptionDefinition { name: "cpu", help: "The kind of CPU: avx512, avx2 or portable" };

/// What the options `chip` and `cpu` name.
fn processor(pass: &PassRun<'_>) -> Result<Processor, Failed> {
    Ok(pass.option(CPU)?.map_or(pass.option::<Chip>(CHIP)?.into(), Processor::Cpu))
}

fn required_chip(pass: &PassRun<'_>) -> Result<Chip, Failed> {
    pass.option(CHIP)?.ok_or_else(|| pass.ir().root().location().error("this pass needs chip="))
}

/// The `gpu.module`s, which hold the device code once it has been outlined.
pub fn device_modules(ir: &Ir) -> Vec<Op<'_>> {
    ir.body().ops().into_iter().filter(|op| op.name() == "gpu.module").collect()
}
