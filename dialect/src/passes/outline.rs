use oven_bridge::define::{Action, OptionDefinition, PassDefinition, PassRun};
use oven_bridge::ir::{Builder, Ir, Op};
use oven_bridge::{Diagnostic, Failed};

use super::device_modules;
use crate::analysis::{References, Roles, escape_of_local};
use crate::attributes::KERNEL;
use crate::ops::{Local, needs_device};
use crate::symbols::Symbols;
use crate::{ArrayType, DIALECT, Function};

const EXPORT_UNMARKED: OptionDefinition = OptionDefinition {
    name: "export-unmarked",
    help: "If true and no kernel is marked, each public function that launches none is device code",
};

pub(super) static PASS: PassDefinition = PassDefinition {
    name: "oven-outline-kernels",
    summary: "Move the kernels and what they use into a gpu.module, and leave host code outside",
    options: &[EXPORT_UNMARKED],
    dialect: &DIALECT,
    action: Action::Pass(run),
};

fn run(pass: &mut PassRun<'_>) -> Result<(), Failed> {
    let (ir, export_unmarked) = (pass.ir(), pass.option(EXPORT_UNMARKED)?);
    let references = References::of(ir.root());
    let roles = Roles::of(ir.root(), &references, export_unmarked.unwrap_or(false));
    check_sides(ir, &references, &roles)?;
    if !roles.device.is_empty() {
        outline(ir, &roles);
    }
    check_placement(ir)?;
    device_modules(ir).into_iter().try_for_each(check_device_code)
}

fn check_sides<'a>(
    ir: &'a Ir,
    references: &References<'a>,
    roles: &Roles<'a>,
) -> Result<(), Failed> {
    for member in ir.body().ops() {
        for &(user, used) in references.uses_in(member) {
            let is_data = used.attribute("function_type").or(used.attribute("constant")).is_none();
            let on_both_sides = roles.host.contains(&used) && roles.device.contains(&used);
            let fault = if roles.kernels.contains(&used) {
                "a kernel can only be launched, not called"
            } else if used.name() == "gpu.module" && roles.device.contains(&member) {
                "device code cannot launch a kernel"
            } else if is_data && on_both_sides {
                "host code and device code cannot share a variable"
            } else {
                continue;
            };
            let diagnostic = Diagnostic::new(user.location(), fault);
            return Err(diagnostic.note(used.location(), "defined here").error());
        }
    }
    Ok(())
}

fn outline<'a>(ir: &'a Ir, roles: &Roles<'a>) {
    let (context, location) = (ir.context(), ir.root().location());
    ir.root().set_attribute("gpu.container_module", context.unit());
    let name = context.string(&Symbols::of(ir.root()).fresh("kernels"));
    let module = Builder::at_start(ir.body(), location).op("gpu.module");
    let module = module.attribute("sym_name", name).regions(1).build();
    let inside = Builder::at_end(module.regions()[0].add_block(), location);

    for member in ir.body().ops().into_iter().filter(|op| roles.device.contains(op)) {
        if roles.kernels.contains(&member) {
            move_kernel(ir, member, inside);
            continue;
        }
        let moved = if roles.host.contains(&member) {
            inside.clone_op(member)
        } else {
            inside.move_op(member);
            member
        };
        if let Some(helper) = Function::of(moved).filter(|_| !roles.exports.contains(&member)) {
            helper.make_private();
        }
    }
}

fn move_kernel<'a>(ir: &'a Ir, function: Op<'a>, inside: Builder<'a>) {
    let only_for_func = [KERNEL.name, "sym_visibility", "no_inline", "res_attrs", "gpu.kernel"];
    let attributes = function.attributes().into_iter();
    let kernel = inside
        .located(function.location())
        .op("gpu.func")
        .attributes(attributes.filter(|(name, _)| !only_for_func.contains(name)))
        .attribute("gpu.kernel", ir.context().unit())
        .regions(1)
        .build();
    kernel.regions()[0].take_blocks(function.regions()[0]);
    ir.erase(function);
    for op in kernel.children().into_iter().filter(|op| op.name() == "func.return") {
        Builder::before(op).op("gpu.return").build();
        ir.erase(op);
    }
}

/// Later passes look for oven ops only where this allows them.
fn check_placement(ir: &Ir) -> Result<(), Failed> {
    let devices = device_modules(ir);
    for op in ir.root().descendants().into_iter().filter(|op| op.dialect() == DIALECT.name) {
        let scope = Function::around(op).and_then(|function| function.parent());
        if scope == Some(ir.root()) && needs_device(op) {
            return Err(op.error("is for device code, but the host reaches it"));
        }
        if !scope.is_some_and(|scope| scope == ir.root() || devices.contains(&scope)) {
            return Err(op.error("can be lowered only in a function of the outermost module"));
        }
    }
    Ok(())
}

fn check_device_code(module: Op<'_>) -> Result<(), Failed> {
    if let Some(call) = References::of(module).recursive_use(&module.children()) {
        return Err(call.location().error("device code cannot be recursive"));
    }
    for kernel in Function::all_in(module).filter(|function| function.is_marked_kernel()) {
        for (position, ty) in kernel.argument_types().into_iter().enumerate() {
            if ArrayType::of(ty).is_some() || matches!(ty.address_space(), Some(2 | 3 | 5..)) {
                let message = format!("a launch cannot pass parameter {position}, of type {ty}");
                return Err(kernel.location().error(message));
            }
        }
    }
    for local in module.descendants().into_iter().filter_map(Op::cast::<Local>) {
        if let Some(escape) = escape_of_local(local) {
            let message = "a local array cannot outlive its function or its loop iteration";
            let diagnostic = Diagnostic::new(local.location(), message);
            return Err(diagnostic.note(escape.location(), "it may be carried on here").error());
        }
    }
    Ok(())
}
