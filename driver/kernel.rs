//! Describes the kernels of a module.

use std::fmt;

use oven_abi::layout::{Element, Layout, WORDS_BEFORE_POINTER};
use oven_bridge::Failed;
use oven_bridge::ir::{Attribute, Ir, MemRefType, Op};
use oven_dialect::analysis::{
    GridUsage, References, accessed_element, has_narrow_offsets, is_written, needed_alignment,
};
use oven_dialect::attributes::{ELEMENT, MEMREF, UNSIGNED};
use oven_dialect::builder::{DType, Type, dtype_of};
use oven_dialect::{Function, ops};
use oven_lowering::target::Processor;
use oven_lowering::{SharedLayout, device_modules};
use oven_stock::gpu;

/// By the name of the kernel.
pub(crate) type Assumptions = std::collections::HashMap<String, Vec<oven_abi::Assumption>>;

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
    /// Whether it reads its block's position, or the grid's size, along each of x, y and z.
    pub reads_grid: [bool; 3],
    /// Whether it has atomics, through which blocks that read no position can still share out work.
    pub has_atomics: bool,
    /// Whether it may print.
    pub prints: bool,
    /// What must be true of each launch. There are none unless [asked for](crate::Options::assume_bounds).
    pub assumptions: Vec<oven_abi::Assumption>,
}

/// A parameter of a kernel.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Parameter {
    /// Its name in the source, or else `arg0`, `arg1` and so on.
    pub name: String,
    /// A scalar, or a pointer, which a memref counts as. `None` for any other type that MLIR allows.
    pub ty: Option<Type>,
    /// What the type of a memref says of its argument. It is passed as [several](oven_abi::layout).
    pub layout: Option<Layout>,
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
        let show = |p: &Parameter| match (&p.layout, p.ty) {
            (Some(layout), _) => format!("{}: {layout}", p.name),
            (None, Some(ty)) => format!("{}: {ty}", p.name),
            (None, None) => p.name.clone(),
        };
        write!(
            f,
            "{}({})",
            self.name,
            self.parameters.iter().map(show).collect::<Vec<_>>().join(", ")
        )
    }
}

fn parameters<'a>(kernel: Function<'a>, references: &References<'a>) -> Vec<Parameter> {
    let values = kernel.defined_values();
    let describe = |position: usize| {
        let value = values[position];
        let attribute = |name| kernel.argument_attribute(position, name);
        let dtype = |ty| dtype_of(ty, attribute(UNSIGNED.name).is_some());
        let is_pointer = value.ty().address_space().is_some();
        let element = || {
            attribute(ELEMENT.name)
                .and_then(Attribute::as_type)
                .or_else(|| accessed_element(value, references))
        };
        let memref = attribute(MEMREF.name).and_then(|ty| ty.as_type()?.as_memref());
        Parameter {
            name: kernel.parameter_name(position),
            ty: match is_pointer {
                true => element().map_or(Some(DType::F32), dtype).map(Type::pointer),
                false => dtype(value.ty()).map(Type::Scalar),
            },
            is_written: is_pointer && is_written(value, references),
            alignment: if is_pointer { needed_alignment(value, references) } else { 1 },
            // A memref's offsets have 32 bits only where its type shows that they fit.
            has_narrow_offsets: is_pointer
                && memref.is_none()
                && has_narrow_offsets(value, references),
            layout: memref.and_then(|memref| layout(memref, dtype(element()?)?)),
        }
    };
    source_parameters(kernel).into_iter().map(describe).collect()
}

/// The position of each parameter of the source. A memref's is that of its aligned pointer.
pub(crate) fn source_parameters(kernel: Function<'_>) -> Vec<usize> {
    let (mut fields, mut positions) = (0..kernel.argument_types().len(), Vec::new());
    while let Some(position) = fields.next() {
        let ty = kernel.argument_attribute(position, MEMREF.name);
        if let Some(memref) = ty.and_then(|ty| ty.as_type()?.as_memref()) {
            positions.truncate(positions.len().saturating_sub(WORDS_BEFORE_POINTER));
            // The offset, the sizes and the strides.
            fields.nth(2 * memref.sizes.len());
        }
        positions.push(position);
    }
    positions
}

fn layout(memref: MemRefType<'_>, dtype: DType) -> Option<Layout> {
    let MemRefType { offset, sizes, strides, is_row_major, element, .. } = memref;
    let element = match (element.complex_part(), element.lanes()) {
        (Some(_), _) => Element::Complex(dtype),
        (_, Some(lanes)) => Element::Vector(dtype, lanes.try_into().ok()?),
        _ => Element::Scalar(dtype),
    };
    Some(Layout { element, offset, sizes, strides: (!is_row_major).then_some(strides) })
}

/// The kernels in `gpu.module`s.
pub(crate) fn outlined(ir: &Ir) -> impl Iterator<Item = Function<'_>> {
    device_modules(ir).into_iter().flat_map(Function::kernels_in)
}

/// The parameters of each outlined kernel.
pub(crate) fn signatures(ir: &Ir) -> Vec<Vec<Parameter>> {
    let mut signatures = Vec::new();
    for module in device_modules(ir) {
        let references = References::of(module);
        let kernels = Function::kernels_in(module);
        signatures.extend(kernels.map(|kernel| parameters(kernel, &references)));
    }
    signatures
}

fn is_print(op: Op<'_>) -> bool {
    matches!(op.name(), ops::Print | gpu::Printf)
}

/// Describes the outlined kernels. Their symbols are settled only by lowering.
pub(crate) fn describe(
    ir: &Ir,
    processor: Processor,
    signatures: Vec<Vec<Parameter>>,
    mut assumptions: Assumptions,
) -> Result<Vec<Kernel>, Failed> {
    let (mut kernels, mut signatures) = (Vec::new(), signatures.into_iter());
    for module in device_modules(ir) {
        let references = References::of(module);
        let functions = Function::kernels_in(module);
        for (function, parameters) in functions.zip(&mut signatures) {
            let shared = SharedLayout::of(function, &references, processor)?;
            let usage = GridUsage::of(function, &references);
            kernels.push(Kernel {
                name: function.symbol().into(),
                symbol: function.symbol().into(),
                parameters,
                block: function.block_shape().map(|shape| shape.map(i32::unsigned_abs)),
                static_shared_bytes: shared.static_bytes,
                extra_shared_bytes: shared.extra_bytes,
                uses_launch_shared: shared.uses_launch_region,
                reads_grid: usage.reads_axis,
                has_atomics: usage.has_atomics,
                prints: references.executed_by(*function).any(is_print),
                assumptions: assumptions.remove(function.symbol()).unwrap_or_default(),
            });
        }
    }
    Ok(kernels)
}
