use oven_bridge::Failed;
use oven_bridge::define::{Action, PassDefinition, PassRun};
use oven_dialect::DIALECT;

use super::attach_target::{check_lowered, required_chip};
use super::device_modules;
use super::link::link;
use crate::host::is_lowered_host_code;
use crate::target::{CHIP, CPU, HOST, Simd};

pub(crate) static PASS: PassDefinition = PassDefinition {
    name: "oven-extract-device-code",
    summary: "Replace the module's contents by those of its gpu.modules, and of lowered host code",
    options: &[CHIP, CPU],
    dialect: &DIALECT,
    action: Action::Pass(run),
};

fn run(pass: &mut PassRun<'_>) -> Result<(), Failed> {
    let chip = if pass.option::<Simd>(CPU)?.is_some() { None } else { Some(required_chip(pass)?) };
    let ir = pass.ir();
    let (root, members) = (ir.root(), ir.body().ops());
    for module in device_modules(ir) {
        if chip.is_none() {
            check_lowered(module, HOST)?;
        }
        if let Some(layout) = module.attribute("llvm.data_layout") {
            root.set_attribute("llvm.data_layout", layout);
        }
    }
    let host = members.iter().copied().filter(|&op| is_lowered_host_code(op));
    link(ir, &Vec::from_iter(host.chain(device_modules(ir))), ir.body());
    for member in members.into_iter().rev() {
        ir.erase(member);
    }
    root.remove_attribute("gpu.container_module");
    if let Some(chip) = chip {
        root.set_attribute("llvm.target_triple", ir.context().string(chip.gpu().triple()));
    }
    Ok(())
}
