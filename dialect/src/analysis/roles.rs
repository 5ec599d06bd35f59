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
    // Beside a `main`, what the host can run is the host's.
    let device_only = has_main(module).then(|| references.reaching(needs_device));
    let is_kernel = |function: &Function<'a>| {
        function.is_public()
            && !is_main(**function)
            && device_only.as_ref().is_none_or(|all| all.contains(function))
            && function.body().is_some()
            && function.result_types().is_empty()
            && function.attribute(DEVICE.name).is_none()
            && !called.contains(function)
            && !launchers.contains(function)
    };
    Function::all_in(module).filter(is_kernel).collect()
}

/// Whether the op is the function at which a program starts: a `main` without parameters, which is
/// not marked as device code.
pub fn is_main(op: Op<'_>) -> bool {
    let is_plain = |function: Function<'_>| {
        function.argument_types().is_empty()
            && !function.is_marked_kernel()
            && function.attribute(DEVICE.name).is_none()
    };
    op.symbol_name() == Some("main") && Function::of(op).is_some_and(is_plain)
}

fn has_main(module: Op<'_>) -> bool {
    module.children().into_iter().any(is_main)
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
    /// With `export_unmarked`, a module without a marked kernel or a `main` has no host functions but
    /// launchers and what they call.
    pub fn of(module: Op<'a>, references: &References<'a>, export_unmarked: bool) -> Self {
        let kernels: HashSet<_> = kernels(module, references).iter().map(|f| **f).collect();
        let export_all = export_unmarked
            && !has_main(module)
            && !Function::all_in(module).any(|f| f.is_marked_kernel());
        let (launchers, device_only) =
            (references.reaching(is_launch), references.reaching(needs_device));
        let called = references.referenced();
        let launchers_use = references.reachable(launchers.iter().copied());
        let launchers_use: HashSet<_> = launchers_use.into_iter().collect();

        let is_export = |function: &Function<'a>| {
            let only_fits_device = device_only.contains(function) && !called.contains(function);
            let implied = only_fits_device || (export_all && function.is_public());
            !kernels.contains(function)
                && (function.attribute(DEVICE.name).is_some()
                    || (implied && !launchers_use.contains(function) && !is_main(**function)))
        };
        let exports: HashSet<_> = Function::all_in(module).filter(is_export).map(|f| *f).collect();

        let device = references.reachable(kernels.iter().chain(&exports).copied());
        let device: HashSet<_> = device.into_iter().collect();
        let others = module.children().into_iter().filter(|op| !device.contains(op));
        let host = references.reachable(others).into_iter().collect();
        Self { kernels, exports, device, host }
    }
}
