//! The order of the passes for the CPU.

use oven_bridge::define::{Action, OptionDefinition, PassDefinition};
use oven_dialect::DIALECT;

use super::Simd;
use crate::pipelines::{TO_BRANCHES, Unmarked, import, separation};
use crate::target::CPU;
use crate::target::Processor;

pub(crate) static LOWER_OVEN_TO_CPU: PassDefinition = PassDefinition {
    name: "lower-oven-to-cpu",
    summary: "Lower oven kernels to vectorised top-level llvm.func, ready for mlir-translate",
    options: &[OptionDefinition {
        help: "The kind of CPU: avx512, avx2, neon or portable, which is the default",
        ..CPU
    }],
    dialect: &DIALECT,
    action: Action::Pipeline(|options| {
        let simd = options.get(CPU)?.unwrap_or(Simd::Portable);
        let (separation, import) =
            (separation(Unmarked::Exported), import(Processor::Cpu(simd), false));
        let rest = to_cpu(simd);
        Ok(format!(
            "oven-erase-schedules,{separation},oven-lower-host,{import},oven-settle-bounds,\
             oven-verify-barriers,{rest}"
        ))
    }),
};

/// From the separation to a module of the llvm dialect for the CPU.
pub fn to_cpu(simd: Simd) -> String {
    format!("oven-guard-barriers,{}", unguarded_to_cpu(simd))
}

/// The same for instrumented kernels, whose faults are the checker's to find.
///
/// Math is expanded before `lower-affine`, which would fold it with the host's library.
pub fn unguarded_to_cpu(simd: Simd) -> String {
    let simd = simd.name();
    format!(
        "oven-expand-tiles{{cpu={simd}}},\
         oven-expand-collectives,\
         oven-expand-math{{cpu={simd}}},\
         gpu.module(lower-affine),\
         oven-order-exits{{cpu={simd}}},\
         oven-expand-limits,\
         oven-vectorise{{cpu={simd}}},\
         oven-lower-output{{cpu={simd}}},\
         oven-share-code{{cpu={simd}}},\
         gpu.module(cse),\
         oven-split-functions,\
         oven-lower-attributes,\
         oven-lower-memory{{cpu={simd}}},\
         oven-lower-primitives{{cpu={simd}}},\
         oven-retype-halves,\
         gpu.module({TO_BRANCHES},convert-to-llvm,reconcile-unrealized-casts),\
         oven-extract-device-code{{cpu={simd}}}"
    )
}
