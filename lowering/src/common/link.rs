//! Puts the symbols of several modules into one.

use std::collections::{HashMap, HashSet};

use oven_bridge::Failed;
use oven_bridge::define::{Action, PassDefinition, PassRun};
use oven_bridge::ir::{Attribute, Block, Builder, Ir, Op};
use oven_dialect::symbols::Symbols;
use oven_dialect::{DIALECT, Function};
use oven_stock::{gpu, llvm};

use super::device_modules;
use super::globals::linkage;
use super::launches::kernel_reference;

pub(crate) static PASS: PassDefinition = PassDefinition {
    name: "oven-merge-modules",
    summary: "Merge the gpu.modules into the first, and number the names that they have in common",
    options: &[],
    dialect: &DIALECT,
    action: Action::Pass(run),
};

fn run(pass: &mut PassRun<'_>) -> Result<(), Failed> {
    let (ir, modules) = (pass.ir(), device_modules(pass.ir()));
    let [first, _, ..] = modules[..] else { return Ok(()) };
    let launches = ir.root().descendants().into_iter().filter_map(Op::cast::<gpu::LaunchFunc>);
    let kernels = LaunchedKernels::of(ir);
    let launches: Vec<_> = launches.filter_map(|it| Some((it, kernels.get(it)?))).collect();
    link(ir, &modules, first.body().expect("a module has a block"));
    for (launch, kernel) in launches {
        let module = first.symbol_name().unwrap_or_default();
        launch.set_attribute("kernel", kernel_reference(ir.context(), module, kernel.symbol()));
    }
    modules[1..].iter().for_each(|&module| ir.erase(module));
    Ok(())
}

/// Finds the kernel that a launch names.
pub(crate) struct LaunchedKernels<'a>(HashMap<Attribute<'a>, Function<'a>>);

impl<'a> LaunchedKernels<'a> {
    /// Those in the `gpu.module`s.
    pub(crate) fn of(ir: &'a Ir) -> Self {
        let entries = device_modules(ir).into_iter().flat_map(|module| {
            let name = module.symbol_name().unwrap_or_default();
            Function::kernels_in(module)
                .map(move |kernel| (kernel_reference(ir.context(), name, kernel.symbol()), kernel))
        });
        Self(entries.collect())
    }

    /// It is `None` for a kernel that has been lowered, or lies in a binary.
    pub(crate) fn get(&self, launch: gpu::LaunchFunc<'a>) -> Option<Function<'a>> {
        self.0.get(&launch.kernel()?).copied()
    }
}

fn has_linkage(op: Op<'_>, name: &str) -> bool {
    op.attribute("linkage") == Some(linkage(op.context(), name))
}

fn is_declaration(op: Op<'_>) -> bool {
    let is_external =
        |global: llvm::Global<'_>| global.value().is_none() && has_linkage(op, "external");
    op.body().is_none()
        && (op.attribute("function_type").is_some() || op.cast().is_some_and(is_external))
}

fn is_hidden(op: Op<'_>) -> bool {
    op.attribute("sym_visibility").is_some_and(|it| it.as_str() != Some("public"))
        || has_linkage(op, "internal")
        || has_linkage(op, "private")
}

/// Moves the members of the modules to the end of a block, as a linker would join them. Of the
/// definitions of one name, the first keeps it. Declarations of a name become one.
pub(crate) fn link<'a>(ir: &'a Ir, modules: &[Op<'a>], into: Block<'a>) {
    let members: Vec<_> = modules.iter().flat_map(|module| module.children()).collect();
    if modules.len() > 1 {
        resolve(ir, &members);
    }
    for op in members.into_iter().filter(|op| op.block().is_some()) {
        Builder::at_end(into, op.location()).move_op(op);
    }
}

fn resolve<'a>(ir: &'a Ir, members: &[Op<'a>]) {
    let named = members.iter().filter_map(|&op| Some((op, op.symbol_name()?)));
    let mut symbols: Symbols = named.clone().map(|(_, name)| name.to_owned()).collect();
    let (declarations, definitions): (Vec<_>, Vec<_>) =
        named.partition(|&(op, _)| is_declaration(op));
    let declared: HashSet<_> = declarations.iter().map(|&(_, name)| name).collect();
    let mut taken = HashSet::new();
    for (op, name) in definitions {
        if is_hidden(op) && declared.contains(name) || !taken.insert(name) {
            ir.rename_symbol(op, &symbols.fresh(name));
        }
    }
    for (op, name) in declarations {
        if !taken.insert(name) {
            ir.erase(op);
        }
    }
}
