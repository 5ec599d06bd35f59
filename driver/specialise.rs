//! Narrows a module to what the options ask for.

use std::collections::HashSet;

use oven_bridge::Failed;
use oven_bridge::ir::{Builder, Ir, Op};
use oven_dialect::analysis::{self, References};
use oven_dialect::attributes::{BLOCK, KERNEL, RESTRICT, UNCHECKED};
use oven_dialect::builder::{Number, dtype_of};
use oven_frontend::no_such_kernel;
use oven_stock::Stock;

use crate::Options;
use crate::kernel::{outlined, source_parameters};

/// Applies to the outlined kernels what the options know of their launches.
pub(crate) fn specialise(ir: &Ir, options: &Options) -> Result<(), Failed> {
    let context = ir.context();
    for kernel in outlined(ir) {
        if let Some(shape) = options.block.filter(|_| kernel.block_shape().is_none()) {
            kernel.set_attribute(BLOCK.name, context.i32_array(&shape.map(u32::cast_signed)));
        }
        match options.restrict {
            Some(true) => kernel.set_attribute(RESTRICT.name, context.unit()),
            Some(false) => kernel.remove_attribute(RESTRICT.name),
            None => {}
        }
        if !options.checked {
            kernel.set_attribute(UNCHECKED.name, context.unit());
        }
        let Some(entry) = kernel.body() else { continue };
        let parameters = entry.arguments();
        let position_of = |name: &str| {
            source_parameters(kernel).into_iter().find(|&at| kernel.parameter_name(at) == name)
        };
        for name in &options.aligned {
            let is_pointer =
                |&position: &usize| parameters[position].ty().address_space().is_some();
            let pointer = position_of(name).filter(is_pointer).ok_or_else(|| {
                kernel.location().error(format!("the kernel has no pointer parameter '{name}'"))
            })?;
            kernel.edit_argument_attributes(|position, attributes| {
                if position == pointer && options.chip().is_some() {
                    attributes.retain(|&(name, _)| name != "llvm.align");
                    attributes
                        .push(("llvm.align", context.integer(64, Options::WIDEST_ACCESS.into())));
                }
            });
        }
        for (name, bits) in &options.arguments {
            let scalar = position_of(name).map(|position| parameters[position]);
            let Some((value, dtype)) =
                scalar.and_then(|value| Some((value, dtype_of(value.ty(), false)?)))
            else {
                return Err(kernel
                    .location()
                    .error(format!("the kernel has no scalar parameter '{name}'")));
            };
            let number = Number::from_bits(*bits, dtype).to_ir(dtype, context);
            value.replace_uses(
                Builder::at_start(entry, kernel.location()).constant(value.ty(), number),
            );
        }
    }
    Ok(())
}

/// Erases all but one kernel and what it uses. The error says which kernels there are.
pub(crate) fn keep_only(ir: &Ir, name: &str) -> Result<(), String> {
    let mut kernels = analysis::kernels(ir.root(), &References::of(ir.root()));
    kernels.extend(outlined(ir));
    let Some(&kernel) = kernels.iter().find(|kernel| kernel.symbol() == name) else {
        return Err(no_such_kernel(name, kernels.iter().map(|kernel| kernel.symbol())));
    };
    if !kernel.is_marked_kernel() {
        kernel.set_attribute(KERNEL.name, ir.context().unit());
    }
    let mut kept = *kernel;
    for scope in kernel.ancestors() {
        let used: HashSet<Op<'_>> = References::of(scope).reachable([kept]).into_iter().collect();
        scope
            .children()
            .into_iter()
            .rev()
            .filter(|op| !used.contains(op))
            .for_each(|op| ir.erase(op));
        kept = scope;
    }
    Ok(())
}
