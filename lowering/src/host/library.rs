//! Defines the functions that programs take from MLIR's libraries for CUDA, ROCm, Vulkan and SPIR-V.

use oven_bridge::ir::{Builder, Ir};
use oven_dialect::Function;
use oven_stock::func;

use super::gpu_ops::fill;

pub(super) fn define(ir: &Ir) {
    for function in Function::all_in(ir.root()).filter(|function| function.body().is_none()) {
        let (name, inputs) = (function.symbol(), function.argument_types());
        let (results, memref) =
            (function.result_types(), inputs.first().and_then(|ty| ty.as_memref()));
        let Some(memref) = memref else { continue };
        // The host's address of registered memory serves for a launch too.
        let is_identity = name.starts_with("mgpuMemGetDeviceMemRef") && inputs == results;
        let is_fill = name.starts_with("fill")
            && (name.contains("Resource") || name.contains("Buffer"))
            && inputs[1..] == [memref.element]
            && results.is_empty();
        if !is_identity && !is_fill {
            continue;
        }
        let entry = function.regions()[0].add_block();
        let b = Builder::at_end(entry, function.location());
        let arguments =
            Vec::from_iter(inputs.iter().map(|&ty| entry.add_argument(ty, b.location())));
        if is_fill {
            fill(b, arguments[0], arguments[1], memref.sizes.len(), &[]);
        }
        func::Return::build(b, arguments.into_iter().take(results.len()));
    }
}
