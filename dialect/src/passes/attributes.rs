use oven_abi::limits::MAX_BLOCK_THREADS;
use oven_bridge::Failed;
use oven_bridge::define::{Action, PassDefinition, PassRun};
use oven_bridge::ir::{Ir, Op};

use super::{CHIP, device_modules};
use crate::analysis::{References, is_only_read};
use crate::attributes::{self, RESTRICT};
use crate::ops::{ATOMIC_OPS, Barrier, WarpBarrier};
use crate::symbols::{Symbols, spellable};
use crate::{Chip, DIALECT, Function, element_bytes};

pub(super) static PASS: PassDefinition = PassDefinition {
    name: "oven-lower-attributes",
    summary: "Restate the oven attributes for LLVM, and give each symbol a name that assembles",
    options: &[CHIP],
    dialect: &DIALECT,
    action: Action::Pass(run),
};

fn run(pass: &mut PassRun<'_>) -> Result<(), Failed> {
    let (ir, chip) = (pass.ir(), pass.option(CHIP)?);
    for module in device_modules(ir) {
        let references = References::of(module);
        for function in Function::all_in(module) {
            // Without this, LLVM may copy a call into two branches, and a barrier with it.
            function.set_attribute("convergent", ir.context().unit());
            if function.is_marked_kernel() {
                check_parameter_bytes(function)?;
                bound_block(function, chip);
                mark_unaliased(function, &references);
            } else if !function.is_public() && function.body().is_some() {
                let internal = ir.context().parse_attribute("#llvm.linkage<internal>");
                function.set_attribute("llvm.linkage", internal);
            }
        }
        respell_symbols(ir, module, chip);
    }
    for scope in device_modules(ir).into_iter().chain([ir.root()]) {
        Function::all_in(scope).for_each(remove_own_attributes);
    }
    Ok(())
}

fn check_parameter_bytes(kernel: Function<'_>) -> Result<(), Failed> {
    /// What CUDA and HIP pass on every chip and driver.
    const LIMIT: u32 = 4096;
    let total = kernel.argument_types().into_iter().fold(0, |offset: u32, ty| {
        let lanes = ty.lanes().unwrap_or(1).min(LIMIT as usize + 1) as u32;
        let bytes = (element_bytes(ty.scalar()).unwrap_or(8) * lanes).next_power_of_two();
        offset.next_multiple_of(bytes) + bytes
    });
    if total > LIMIT {
        let message =
            format!("the kernel's parameters take {total} bytes; a launch passes {LIMIT}");
        return Err(kernel.location().error(message));
    }
    Ok(())
}

fn bound_block(kernel: Function<'_>, chip: Option<Chip>) {
    let context = kernel.context();
    if let Some(shape) = kernel.block_shape() {
        kernel.set_attribute("known_block_size", context.i32_array(&shape));
    } else if chip.is_some_and(Chip::is_amd) && kernel.attribute("known_block_size").is_none() {
        // MLIR's default is 256.
        let limit = context.integer(32, MAX_BLOCK_THREADS.into());
        kernel.set_attribute("rocdl.max_flat_work_group_size", limit);
    }
}

/// `noalias` also promises that no other thread writes the memory, and LLVM then forwards loads
/// across barriers. So a kernel that may synchronise gives it only to what it never writes.
fn mark_unaliased<'a>(kernel: Function<'a>, references: &References<'a>) {
    let Some(body) = kernel.body().filter(|_| kernel.attribute(RESTRICT.name).is_some()) else {
        return;
    };
    let synchronises = references.executed_by(*kernel).any(|op| may_synchronise(op, references));
    let parameters = body.arguments();
    kernel.edit_argument_attributes(|position, attributes| {
        let parameter = parameters[position];
        if parameter.ty().address_space().is_some()
            && (!synchronises || is_only_read(parameter, references))
        {
            attributes.retain(|&(name, _)| name != "llvm.noalias");
            attributes.push(("llvm.noalias", kernel.context().unit()));
        }
    });
}

fn may_synchronise<'a>(op: Op<'a>, references: &References<'a>) -> bool {
    match op.dialect() {
        "oven" => {
            op.is::<Barrier>()
                || op.is::<WarpBarrier>()
                || ATOMIC_OPS.iter().any(|atomic| atomic.defines(op))
        }
        "arith" | "math" | "scf" | "cf" | "vector" | "index" | "affine" | "ub" => false,
        _ if op.name() == "func.call" => references.callee(op).and_then(Op::body).is_none(),
        _ => !matches!(
            op.name(),
            "func.return" | "gpu.return" | "llvm.addrspacecast" | "llvm.bitcast"
        ),
    }
}

fn respell_symbols<'a>(ir: &'a Ir, module: Op<'a>, chip: Option<Chip>) {
    let mut symbols = Symbols::of(module);
    // A declaration names a symbol or an intrinsic that is defined elsewhere.
    for definition in module.children().into_iter().filter(|op| op.body().is_some()) {
        let name = definition.symbol_name().unwrap_or_default();
        let spelt = spellable(name, chip);
        if spelt != name && definition.attribute("sym_name").is_some() {
            ir.rename_symbol(definition, &symbols.fresh(&spelt));
        }
    }
}

fn remove_own_attributes(function: Function<'_>) {
    let is_own = |name: &str| attributes::ALL.iter().any(|own| own.name == name);
    for own in attributes::ALL {
        function.remove_attribute(own.name);
    }
    function
        .edit_argument_attributes(|_, attributes| attributes.retain(|&(name, _)| !is_own(name)));
}
