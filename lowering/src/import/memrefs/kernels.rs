//! A kernel's memrefs: its attributions, its parameters, and the arguments of its launches.

use oven_bridge::ir::{Builder, Ir, Op, Value};
use oven_dialect::attributes::{ELEMENT, MEMREF, NAME};
use oven_dialect::{Function, memref_type, scalars_of};
use oven_stock::{gpu, memref};

use super::view::View;
use crate::common::link::LaunchedKernels;
use crate::import::decompose::regroup;

/// Notes what a launch must know of each parameter before they are taken apart, and turns the
/// attributions into allocations.
pub(super) fn prepare<'a>(ir: &'a Ir, function: Function<'a>) {
    let (context, types) = (function.context(), function.argument_types());
    if function.is_marked_kernel() && types.iter().any(|&ty| memref_type(ty).is_some()) {
        let names: Vec<_> = (0..types.len()).map(|at| function.parameter_name(at)).collect();
        function.edit_argument_attributes(|position, attributes| {
            attributes.retain(|&(name, _)| name != NAME.name);
            attributes.push((NAME.name, context.string(&names[position])));
            if let Some(memref) = memref_type(types[position]) {
                attributes.push((ELEMENT.name, scalars_of(memref.element).0.into()));
                attributes.push((MEMREF.name, types[position].into()));
            }
        });
    }
    let Some(entry) = function.body().filter(|it| it.arguments().len() > types.len()) else {
        return;
    };
    let first = entry.first_op().expect("a block has a terminator");
    let body = ir.split_block_before(first);
    let b = Builder::at_start(body, function.location());
    for (position, argument) in entry.arguments().into_iter().enumerate() {
        let (ty, at) = (argument.ty(), argument.location());
        argument.replace_uses(match position < types.len() {
            true => body.add_argument(ty, at),
            false => memref::Alloca::build(b, [], [], ty).result(),
        });
    }
    for name in ["workgroup_attributions", "workgroup_attrib_attrs", "private_attrib_attrs"] {
        function.remove_attribute(name);
    }
    // The old entry block goes with the old op.
    ir.remake(*function, [], []);
    ir.move_block(entry, *function, 0);
    ir.erase(*function);
}

/// Gives each launch of the module's kernels the fields of its memrefs.
pub(super) fn pass_fields<'a>(ir: &'a Ir, module: Op<'a>) {
    let kernels = LaunchedKernels::of(ir);
    let is_own = |&launch: &gpu::LaunchFunc<'a>| {
        kernels.get(launch).is_some_and(|kernel| kernel.parent() == Some(module))
    };
    for launch in ir.root().descendants().into_iter().filter_map(Op::cast).filter(is_own) {
        let b = Builder::before(*launch);
        let fields = |x: Value<'a>| {
            memref_type(x.ty()).map_or(vec![x], |ty| View::of_stock(b, x, ty).fields(b))
        };
        let operands: Vec<_> = launch.operands().into_iter().map(fields).collect();
        regroup(*launch, &operands);
        let new =
            ir.remake(*launch, operands.concat(), launch.results().into_iter().map(Value::ty));
        ir.replace(*launch, new.results());
    }
}
