//! The host's ops of the `gpu` dialect.

use oven_bridge::Failed;
use oven_bridge::ir::{Builder, Ir, MemRefType, Op, Value};
use oven_dialect::{Function, element_bytes, is_workgroup, memref_type};
use oven_stock::{Stock, arith, builtin, gpu, llvm, memref};

use super::Runtime;
use crate::common::link::LaunchedKernels;

/// What a GPU's allocations are a multiple of.
const ALIGNMENT: i64 = 256;

/// A launch, whose values are all `i64`.
pub struct KernelLaunch<'a> {
    /// The op.
    pub op: gpu::LaunchFunc<'a>,
    /// What it launches.
    pub kernel: Function<'a>,
    /// The grid's sizes, then the block's.
    pub shape: [Value<'a>; 6],
    /// The size of the launch-sized shared memory.
    pub shared_bytes: Value<'a>,
    /// For each argument its bits, or the [fields](oven_abi::layout) of a memref.
    pub arguments: Vec<Vec<Value<'a>>>,
}

pub(super) fn replace<'a>(ir: &'a Ir, runtime: &mut dyn Runtime<'a>) -> Result<(), Failed> {
    let kernels = LaunchedKernels::of(ir);
    for op in super::ops(ir).into_iter().filter(|op| op.dialect() == "gpu") {
        let (b, mut results) = (Builder::before(op), Vec::new());
        if let Some(launch) = op.cast() {
            runtime.launch(b, &describe(b, launch, &kernels)?);
        } else if let Some(alloc) = op.cast::<gpu::Alloc>() {
            let (sizes, symbols) = (alloc.dynamic_sizes(), alloc.symbol_operands());
            let memory = memref::Alloc::build(b, sizes, symbols, alloc.memref().ty());
            let memory = memory.with_alignment(ALIGNMENT).result();
            if !alloc.host_shared() {
                runtime.allocated(b, address(b, memory));
            }
            results.push(memory);
        } else if let Some(dealloc) = op.cast::<gpu::Dealloc>() {
            memref::Dealloc::build(b, dealloc.memref());
        } else if let Some(copy) = op.cast::<gpu::Memcpy>() {
            runtime.accesses(b, address(b, copy.src()));
            runtime.accesses(b, address(b, copy.dst()));
            memref::Copy::build(b, copy.src(), copy.dst());
        } else if let Some(set) = op.cast::<gpu::Memset>() {
            let ty =
                set.dst().ty().as_memref().ok_or_else(|| op.error("needs a strided memref"))?;
            runtime.accesses(b, address(b, set.dst()));
            fill(b, set.dst(), set.value(), ty.sizes.len(), &[]);
        } else if !has_no_effect(op) {
            return Err(op.error("cannot be lowered in host code"));
        }
        results.resize_with(op.result_count(), || b.zero(ir.context().index_type()));
        ir.replace(op, results);
    }
    Ok(())
}

/// There is one device, which has ended all earlier work and may be given any memory.
fn has_no_effect(op: Op<'_>) -> bool {
    matches!(op.name(), gpu::Wait | gpu::HostRegister | gpu::HostUnregister | gpu::SetDefaultDevice)
}

/// Stores a value to every element whose leading indices are these.
pub(super) fn fill<'a>(
    b: Builder<'a>,
    memory: Value<'a>,
    value: Value<'a>,
    rank: usize,
    indices: &[Value<'a>],
) {
    if indices.len() == rank {
        memref::Store::build(b, value, memory, indices.to_vec());
        return;
    }
    let index = |number| b.integer(b.context().index_type(), number);
    let size = memref::Dim::build(b, memory, index(indices.len() as i64), index(0).ty()).result();
    b.for_loop([index(0), size, index(1)], &[], |b, at, _| {
        fill(b, memory, value, rank, &[indices, &[at]].concat());
        Vec::new()
    });
}

fn address<'a>(b: Builder<'a>, memory: Value<'a>) -> Value<'a> {
    let index = b.context().index_type();
    bits(b, memref::ExtractAlignedPointerAsIndex::build(b, memory, index).result())
}

/// A scalar or a pointer, in the low bytes of an `i64`.
fn bits<'a>(b: Builder<'a>, value: Value<'a>) -> Value<'a> {
    let (ty, context) = (value.ty(), b.context());
    let word = context.integer_type(64);
    let signless = ty.integer_bits().map(|bits| context.integer_type(bits));
    match (ty.float_format(), signless) {
        _ if ty == word => value,
        (Some(format), _) => {
            bits(b, b.cast(arith::Bitcast, value, context.integer_type(format.bits())))
        }
        (_, Some(signless)) if signless != ty => {
            bits(b, builtin::UnrealizedConversionCast::build(b, [value], [signless]).outputs()[0])
        }
        (_, Some(_)) => b.cast(arith::ExtUI, value, word),
        _ if ty.is_index() => b.cast(arith::IndexCast, value, word),
        _ => llvm::PtrToInt::build(b, value, word).result(),
    }
}

fn fields<'a>(b: Builder<'a>, memory: Value<'a>, ty: &MemRefType<'a>) -> Vec<Value<'a>> {
    let (context, index) = (b.context(), b.context().index_type());
    let space = ty.space.map_or_else(String::new, |space| format!(", {space}"));
    let base = context.parse_type(&format!("memref<{}{space}>", ty.element));
    let each = vec![index; ty.sizes.len()];
    let parts = memref::ExtractStridedMetadata::build(b, memory, base, index, each.clone(), each);
    let numbers = parts.results().into_iter().skip(1).map(|number| bits(b, number));
    [address(b, memory); 2].into_iter().chain(numbers).collect()
}

fn describe<'a>(
    b: Builder<'a>,
    op: gpu::LaunchFunc<'a>,
    kernels: &LaunchedKernels<'a>,
) -> Result<KernelLaunch<'a>, Failed> {
    let kernel = kernels.get(op).ok_or_else(|| op.error("must name a gpu.func to be run"))?;
    if op.cluster_size_x().is_some() {
        return Err(op.location().error("a launch cannot have clusters"));
    }
    let argument = |(position, value): (usize, Value<'a>)| match memref_type(value.ty()) {
        Some(ty) if !is_workgroup(&ty) => Ok(fields(b, value, &ty)),
        _ if element_bytes(value.ty()).or(value.ty().address_space()).is_some() => {
            Ok(vec![bits(b, value)])
        }
        _ => {
            let message = format!("a launch cannot pass parameter {position}, of type");
            Err(op.location().error(format!("{message} {}", value.ty())))
        }
    };
    let grid = [op.grid_size_x(), op.grid_size_y(), op.grid_size_z()];
    let block = [op.block_size_x(), op.block_size_y(), op.block_size_z()];
    Ok(KernelLaunch {
        op,
        kernel,
        shape: std::array::from_fn(|at| bits(b, [grid, block][at / 3][at % 3])),
        shared_bytes: op.dynamic_shared_memory_size().map_or_else(|| b.i64(0), |it| bits(b, it)),
        arguments: op
            .kernel_operands()
            .into_iter()
            .enumerate()
            .map(argument)
            .collect::<Result<_, _>>()?,
    })
}
