use oven_bridge::define::{Action, OptionDefinition, PassDefinition, PassRun};
use oven_bridge::ir::{Builder, Ir, Op};
use oven_bridge::{Diagnostic, Failed};
use oven_dialect::analysis::{References, Roles};
use oven_dialect::attributes::KERNEL;
use oven_dialect::symbols::Symbols;
use oven_dialect::{DIALECT, Function};
use oven_stock::{func, gpu};

use super::{launches, legality};

const EXPORT_UNMARKED: OptionDefinition = OptionDefinition {
    name: "export-unmarked",
    help: "If true and no kernel is marked, each public function that launches none is device code",
};

pub(crate) static PASS: PassDefinition = PassDefinition {
    name: "oven-outline-kernels",
    summary: "Move the kernels, those of gpu.launch too, and what they use into a gpu.module",
    options: &[EXPORT_UNMARKED],
    dialect: &DIALECT,
    action: Action::Pass(run),
};

fn run(pass: &mut PassRun<'_>) -> Result<(), Failed> {
    let (ir, export_unmarked) = (pass.ir(), pass.option(EXPORT_UNMARKED)?);
    legality::check_symbol_names(ir)?;
    let name = Symbols::of(ir.root()).fresh("kernels");
    launches::outline(ir, &name)?;
    let references = References::of(ir.root());
    let roles = Roles::of(ir.root(), &references, export_unmarked.unwrap_or(false));
    check_sides(ir, &references, &roles)?;
    if !roles.device.is_empty() {
        outline(ir, &roles, &name);
    }
    legality::check(ir)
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

fn outline<'a>(ir: &'a Ir, roles: &Roles<'a>, name: &str) {
    let (context, location) = (ir.context(), ir.root().location());
    ir.root().set_attribute("gpu.container_module", context.unit());
    let module = gpu::Module::build(Builder::at_start(ir.body(), location), name);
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
        .op(gpu::Func)
        .attributes(attributes.filter(|(name, _)| !only_for_func.contains(name)))
        .attribute("gpu.kernel", ir.context().unit())
        .regions(1)
        .build();
    ir.move_blocks(function, kernel);
    ir.erase(function);
    for op in kernel.children().into_iter().filter(|op| op.is::<func::Return>()) {
        gpu::Return::build(Builder::before(op), []);
        ir.erase(op);
    }
}
