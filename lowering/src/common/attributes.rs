use oven_bridge::Failed;
use oven_bridge::define::{Action, PassDefinition, PassRun};
use oven_bridge::ir::{Ir, Op};
use oven_dialect::analysis::{References, is_only_read};
use oven_dialect::attributes::{self, RESTRICT};
use oven_dialect::ops::{ATOMIC_OPS, Barrier, WarpBarrier};
use oven_dialect::symbols::Symbols;
use oven_dialect::{DIALECT, Function, element_bytes};
use oven_stock::{func, gpu, llvm};

use super::device_modules;
use super::globals::linkage;
use crate::target::{CHIP, Processor, Target};

pub(crate) static PASS: PassDefinition = PassDefinition {
    name: "oven-lower-attributes",
    summary: "Restate the oven attributes for LLVM, and give each symbol a name that assembles",
    options: &[CHIP],
    dialect: &DIALECT,
    action: Action::Pass(run),
};

fn run(pass: &mut PassRun<'_>) -> Result<(), Failed> {
    let (ir, target) = (pass.ir(), Processor::of(pass)?.target());
    for module in device_modules(ir) {
        let references = References::of(module);
        for function in Function::all_in(module) {
            // Without this, LLVM may copy a call into two branches, and a barrier with it.
            function.set_attribute("convergent", ir.context().unit());
            count_attributions(function);
            if function.is_marked_kernel() {
                check_parameter_bytes(function)?;
                bound_block(function, target);
                mark_unaliased(function, &references);
            } else if !function.is_public() && function.body().is_some() {
                function.set_attribute("llvm.linkage", linkage(ir.context(), "internal"));
            }
        }
        respell_symbols(ir, module, target);
    }
    for scope in device_modules(ir).into_iter().chain([ir.root()]) {
        Function::all_in(scope).for_each(remove_own_attributes);
    }
    Ok(())
}

/// MLIR's lowering of `gpu.all_reduce` adds an attribution, and crashes where they are not counted.
fn count_attributions(function: Function<'_>) {
    const COUNT: &str = "workgroup_attributions";
    let reduces = || function.descendants().iter().any(|op| op.is::<gpu::AllReduce>());
    if function.attribute(COUNT).is_none() && reduces() {
        function.set_attribute(COUNT, function.context().integer(64, 0));
    }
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

fn bound_block(kernel: Function<'_>, target: &dyn Target) {
    let context = kernel.context();
    if let Some(shape) = kernel.block_shape() {
        kernel.set_attribute("known_block_size", context.i32_array(&shape));
    } else if kernel.attribute("known_block_size").is_none() {
        target.allow_any_block(kernel);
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
        _ if op.is::<func::Call>() => references.callee(op).and_then(Op::body).is_none(),
        _ => !matches!(op.name(), func::Return | gpu::Return | llvm::AddrSpaceCast | llvm::Bitcast),
    }
}

fn respell_symbols<'a>(ir: &'a Ir, module: Op<'a>, target: &dyn Target) {
    let mut symbols = Symbols::of(module);
    // A declaration names a symbol or an intrinsic that is defined elsewhere.
    for definition in module.children().into_iter().filter(|op| op.body().is_some()) {
        let name = definition.symbol_name().unwrap_or_default();
        let spelt = target.symbol(name);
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
