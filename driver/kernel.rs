//! Finding, choosing and describing the kernels of a module.

use std::collections::HashSet;
use std::fmt;

use oven_bridge::Failed;
use oven_bridge::ir::{Attribute, Builder, Ir, Op, Value};
use oven_dialect::analysis::{
    self, References, SharedLayout, accessed_element, has_narrow_offsets, is_only_read,
    needed_alignment,
};
use oven_dialect::attributes::{BLOCK, ELEMENT, KERNEL, NAME, RESTRICT, UNSIGNED};
use oven_dialect::builder::{DType, Number, Type};
use oven_dialect::passes::device_modules;
use oven_dialect::stock::Stock;
use oven_dialect::{Chip, Function};

use crate::Options;

/// What a loader needs to know about a compiled kernel.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Kernel {
    /// Its name in the source.
    pub name: String,
    /// Its name in the output, which differs only where the assembler cannot spell the other.
    pub symbol: String,
    /// Its parameters.
    pub parameters: Vec<Parameter>,
    /// The only block shape that it may be launched with, if it fixes one.
    pub block: Option<[u32; 3]>,
    /// The shared memory that it declares statically.
    pub static_shared_bytes: u64,
    /// The shared memory that a launch must add to its own, for arrays too large to be static.
    pub extra_shared_bytes: u64,
    /// Whether it uses shared memory that the launch sizes.
    pub uses_launch_shared: bool,
}

/// A parameter of a kernel.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Parameter {
    /// Its name in the source, or else `arg0`, `arg1` and so on.
    pub name: String,
    /// A scalar or a pointer. `None` for any other type that MLIR allows.
    pub ty: Option<Type>,
    /// Whether the kernel may write through it.
    pub is_written: bool,
    /// What a pointer must be a multiple of, for the widest access through it.
    pub alignment: u32,
    /// Whether the kernel indexes it with 32 bits, which reach only 2^31 elements.
    pub has_narrow_offsets: bool,
}

/// Its signature.
impl fmt::Display for Kernel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let show = |p: &Parameter| p.ty.map_or(p.name.clone(), |ty| format!("{}: {ty}", p.name));
        write!(
            f,
            "{}({})",
            self.name,
            self.parameters.iter().map(show).collect::<Vec<_>>().join(", ")
        )
    }
}

fn parameters<'a>(kernel: Function<'a>, references: &References<'a>) -> Vec<Parameter> {
    let describe = |(position, value): (usize, Value<'a>)| {
        let attribute = |name| kernel.argument_attribute(position, name);
        let dtype = |ty| DType::of(ty, attribute(UNSIGNED.name).is_some());
        let is_pointer = value.ty().address_space().is_some();
        let element = || {
            attribute(ELEMENT.name)
                .and_then(Attribute::as_type)
                .or_else(|| accessed_element(value, references))
        };
        Parameter {
            name: attribute(NAME.name)
                .and_then(Attribute::as_str)
                .map_or(format!("arg{position}"), str::to_owned),
            ty: match is_pointer {
                true => element().map_or(Some(DType::F32), dtype).map(Type::pointer),
                false => dtype(value.ty()).map(Type::Scalar),
            },
            is_written: is_pointer && !is_only_read(value, references),
            alignment: if is_pointer { needed_alignment(value, references) } else { 1 },
            has_narrow_offsets: is_pointer && has_narrow_offsets(value, references),
        }
    };
    kernel
        .body()
        .map(|body| body.arguments())
        .unwrap_or_default()
        .into_iter()
        .enumerate()
        .map(describe)
        .collect()
}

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
        let Some(entry) = kernel.body() else { continue };
        let parameters = entry.arguments();
        let position_of = |name: &str| {
            (0..parameters.len()).find(|&position| {
                kernel.argument_attribute(position, NAME.name).and_then(Attribute::as_str)
                    == Some(name)
            })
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
                scalar.and_then(|value| Some((value, DType::of(value.ty(), false)?)))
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

/// The kernels in `gpu.module`s.
pub(crate) fn outlined(ir: &Ir) -> impl Iterator<Item = Function<'_>> {
    device_modules(ir).into_iter().flat_map(Function::all_in).filter(|f| f.is_marked_kernel())
}

/// The parameters of each outlined kernel.
pub(crate) fn signatures(ir: &Ir) -> Vec<Vec<Parameter>> {
    let mut signatures = Vec::new();
    for module in device_modules(ir) {
        let references = References::of(module);
        let kernels = Function::all_in(module).filter(|f| f.is_marked_kernel());
        signatures.extend(kernels.map(|kernel| parameters(kernel, &references)));
    }
    signatures
}

/// Describes the outlined kernels. Their symbols are settled only by lowering.
pub(crate) fn describe(
    ir: &Ir,
    chip: Option<Chip>,
    signatures: Vec<Vec<Parameter>>,
) -> Result<Vec<Kernel>, Failed> {
    let (mut kernels, mut signatures) = (Vec::new(), signatures.into_iter());
    for module in device_modules(ir) {
        let references = References::of(module);
        let functions = Function::all_in(module).filter(|f| f.is_marked_kernel());
        for (function, parameters) in functions.zip(&mut signatures) {
            let shared = SharedLayout::of(function, &references, chip)?;
            kernels.push(Kernel {
                name: function.symbol().into(),
                symbol: function.symbol().into(),
                parameters,
                block: function.block_shape().map(|shape| shape.map(i32::unsigned_abs)),
                static_shared_bytes: shared.static_bytes,
                extra_shared_bytes: shared.extra_bytes,
                uses_launch_shared: shared.uses_launch_region,
            });
        }
    }
    Ok(kernels)
}

/// Erases all but one kernel and what it uses. The error says which kernels there are.
pub(crate) fn keep_only(ir: &Ir, name: &str) -> Result<(), String> {
    let mut kernels = analysis::kernels(ir.root(), &References::of(ir.root()));
    kernels.extend(outlined(ir));
    let Some(&kernel) = kernels.iter().find(|kernel| kernel.symbol() == name) else {
        let names: Vec<_> = kernels.iter().map(|kernel| kernel.symbol()).collect();
        let names = if names.is_empty() { "none".into() } else { names.join(", ") };
        return Err(format!("there is no kernel '{name}'; the file has {names}"));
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
