//! Which functions of a module are kernels, which run on the device, and which on the host.

use std::collections::HashSet;

use oven_bridge::ir::Op;
use oven_stock::gpu;

use super::References;
use crate::Function;
use crate::attributes::DEVICE;
use crate::ops::needs_device;

/// The kernels among a module's own functions.
pub fn kernels<'a>(module: Op<'a>, references: &References<'a>) -> Vec<Function<'a>> {
    let marked: Vec<_> = Function::kernels_in(module).collect();
    if !marked.is_empty() {
        return marked;
    }
    let (called, launchers) = (references.referenced(), references.reaching(is_launch));
    let is_kernel = |function: &Function<'a>| {
        function.is_public()
            && function.body().is_some()
            && function.result_types().is_empty()
            && function.attribute(DEVICE.name).is_none()
            && !called.contains(function)
            && !launchers.contains(function)
    };
    Function::all_in(module).filter(is_kernel).collect()
}

/// Whether the op launches a kernel.
pub fn is_launch(op: Op<'_>) -> bool {
    matches!(op.name(), gpu::Launch | gpu::LaunchFunc)
}

/// Where each op of a module belongs. A helper may belong on both sides.
pub struct Roles<'a> {
    /// The kernels.
    pub kernels: HashSet<Op<'a>>,
    /// The device functions that stay visible although they are not kernels.
    pub exports: HashSet<Op<'a>>,
    /// All that those two use.
    pub device: HashSet<Op<'a>>,
    /// All that the rest uses.
    pub host: HashSet<Op<'a>>,
}

impl<'a> Roles<'a> {
    /// With `export_unmarked`, a module that marks no kernel has no host functions but launchers.
    pub fn of(module: Op<'a>, references: &References<'a>, export_unmarked: bool) -> Self {
        let kernels: HashSet<_> = kernels(module, references).iter().map(|f| **f).collect();
        let export_all = export_unmarked && !Function::all_in(module).any(|f| f.is_marked_kernel());
        let (launchers, device_only) =
            (references.reaching(is_launch), references.reaching(needs_device));
        let called = references.referenced();

        let is_export = |function: &Function<'a>| {
            let only_fits_device = device_only.contains(function) && !called.contains(function);
            let implied = only_fits_device || (export_all && function.is_public());
            !kernels.contains(function)
                && (function.attribute(DEVICE.name).is_some()
                    || (implied && !launchers.contains(function)))
        };
        let exports: HashSet<_> = Function::all_in(module).filter(is_export).map(|f| *f).collect();

        let device = references.reachable(kernels.iter().chain(&exports).copied());
        let device: HashSet<_> = device.into_iter().collect();
        let others = module.children().into_iter().filter(|op| !device.contains(op));
        let host = references.reachable(others).into_iter().collect();
        Self { kernels, exports, device, host }
    }
}
