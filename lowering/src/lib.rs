//! The passes that lower the `oven` dialect, and the pipelines that chain them. `docs/passes.md`
//! lists them.

mod bounds;
mod common;
pub mod host;
mod import;
mod instrument;
mod oven_language;
pub mod pipelines;
mod scalar;
pub mod target;
mod tiles;

use oven_bridge::Extension;

pub use bounds::settle_bounds;
pub use common::device_modules;
pub use common::divergent_barriers::verify_barriers;
pub use common::launches::constant_block;
pub use common::line_info::add_line_info;
pub use common::shared_layout::SharedLayout;
pub use instrument::instrument;
use target::{amd, cpu, nvidia};

/// The dialect and its passes, for a context, a tool or a plugin. The pipelines come first, then
/// the passes in the order in which those run them.
pub static EXTENSION: Extension = Extension {
    dialects: &[&oven_dialect::DIALECT],
    wrappers: &[&tiles::hiding::WRAPPER],
    passes: &[
        &pipelines::LOWER_OVEN,
        &nvidia::LOWER_OVEN_TO_NVVM,
        &amd::LOWER_OVEN_TO_ROCDL,
        &cpu::LOWER_OVEN_TO_CPU,
        &nvidia::OVEN_TO_LLVM,
        &common::schedules::PASS,
        &oven_language::PASS,
        &common::outline::PASS,
        &common::link::PASS,
        &host::PASS,
        &import::control::PASS,
        &import::vectors::PASS,
        &import::gpu::PASS,
        &import::memrefs::PASS,
        &import::scalars::PASS,
        &bounds::PASS,
        &common::divergent_barriers::VERIFY,
        &common::divergent_barriers::WARN,
        &cpu::GUARD_BARRIERS,
        &tiles::PASS,
        &instrument::PASS,
        &common::collectives::PASS,
        &common::expand_math::PASS,
        &common::exits::PASS,
        &common::inline::PASS,
        &common::limits::PASS,
        &cpu::VECTORISE,
        &common::output::PASS,
        &cpu::SHARE_CODE,
        &cpu::SPLIT_FUNCTIONS,
        &common::attributes::PASS,
        &common::access::PASS,
        &common::threads::PASS,
        &common::primitives::PASS,
        &cpu::RETYPE_HALVES,
        &common::attach_target::PASS,
        &common::extract::PASS,
    ],
};
