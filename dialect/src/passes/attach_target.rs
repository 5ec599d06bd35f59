use oven_bridge::Failed;
use oven_bridge::define::{Action, PassDefinition, PassRun};
use oven_bridge::ir::{Attribute, Op};

use super::{CHIP, device_modules, required_chip};
use crate::{Chip, DIALECT, Vendor};

pub(super) static PASS: PassDefinition = PassDefinition {
    name: "oven-attach-target",
    summary: "Refuse device code that is not llvm or the chip's dialect, and attach the chip to it",
    options: &[CHIP],
    dialect: &DIALECT,
    action: Action::Pass(run),
};

fn run(pass: &mut PassRun<'_>) -> Result<(), Failed> {
    let (ir, chip) = (pass.ir(), required_chip(pass)?);
    for module in device_modules(ir) {
        check_lowered(module, Some(chip))?;
        let (dialect, flags) = match chip.vendor() {
            Vendor::Nvidia { .. } => ("nvvm", ""),
            Vendor::Amd { wave_lanes: 64 } => ("rocdl", ""),
            Vendor::Amd { .. } => ("rocdl", ", flags = {no_wave64}"),
        };
        let features = match chip.vendor() {
            Vendor::Nvidia { ptx_version } => {
                format!("+ptx{}", ptx_version.max(needed_ptx(module)))
            }
            Vendor::Amd { .. } => chip.features(),
        };
        let abi = match chip.is_amd() {
            true => format!(r#", abi = "{}""#, Chip::CODE_OBJECT_VERSION),
            false => String::new(),
        };
        let target = format!(
            r#"[#{dialect}.target<O = 3, chip = "{chip}", features = "{features}"{abi}{flags}>]"#
        );
        module.set_attribute("targets", ir.context().parse_attribute(&target));
    }
    Ok(())
}

/// The PTX version that the scalar table's instructions need, where a chip has them later than its first.
fn needed_ptx(module: Op<'_>) -> u32 {
    let version = |op: Op<'_>| match op.attribute("intrin").and_then(Attribute::as_str) {
        Some(name) if name.contains("e4m3x2") || name.contains("e5m2x2") => 81,
        Some("llvm.tanh") => 70,
        _ => 0,
    };
    module.descendants().into_iter().map(version).max().unwrap_or(0)
}

/// Without a chip, the code is for the CPU.
pub(super) fn check_lowered(module: Op<'_>, chip: Option<Chip>) -> Result<(), Failed> {
    let (dialect, foreign_intrinsics) = match chip.map(Chip::is_nvidia) {
        Some(true) => ("nvvm", &["llvm.amdgcn."][..]),
        Some(false) => ("rocdl", &["llvm.nvvm."][..]),
        None => ("llvm", &["llvm.amdgcn.", "llvm.nvvm."][..]),
    };
    let chip = chip.map_or("the CPU", Chip::name);
    let intrinsic =
        |op: Op<'_>| op.attribute("intrin").and_then(Attribute::as_str).map(str::to_owned);
    let is_foreign = |op: &Op<'_>| {
        (op.dialect() != "llvm" && op.dialect() != dialect)
            || intrinsic(*op).is_some_and(|name| {
                foreign_intrinsics.iter().any(|vendor| name.starts_with(vendor))
            })
    };
    let foreign = module.descendants().into_iter().filter(is_foreign);
    // A leftover cast is a consequence of the op beside it.
    match foreign.min_by_key(|op| op.dialect() == "builtin") {
        Some(op) => {
            let name = intrinsic(op).unwrap_or_else(|| op.name().into());
            Err(op.location().error(format!("'{name}' cannot be lowered for {chip}")))
        }
        None => Ok(()),
    }
}
