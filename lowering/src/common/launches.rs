//! Turns each `gpu.launch` into a kernel and a `gpu.launch_func`.
//!
//! MLIR's outliner gives each launch a module of its own, with a copy of each helper, and leaves the
//! originals to the host, where their oven ops have no meaning. Here the kernels join the module's
//! others, and share their helpers.

use std::collections::{HashMap, HashSet};

use oven_abi::limits::check_block_shape;
use oven_bridge::Failed;
use oven_bridge::ir::{Attribute, Block, Builder, ContextRef, Ir, Op, Value};
use oven_dialect::analysis::{self, References};
use oven_dialect::attributes::{BLOCK, KERNEL};
use oven_dialect::symbols::Symbols;
use oven_stock::gpu::Dimension;
use oven_stock::{affine, arith, complex, constant_integer, gpu, index, llvm, memref, ub};

/// The longest chain of ops that a kernel computes again instead of taking its result.
const MAX_SUNK_DEPTH: usize = 6;

/// What the leading arguments of a launch's region stand for, each along x, y and z.
const POSITIONS: [&str; 6] =
    [gpu::BlockId, gpu::ThreadId, gpu::GridDim, gpu::BlockDim, gpu::ClusterId, gpu::ClusterDim];

/// How a launch names a kernel.
pub(super) fn kernel_reference<'a>(
    context: ContextRef<'a>,
    module: &str,
    kernel: &str,
) -> Attribute<'a> {
    context.parse_attribute(&format!("{}::{}", context.symbol(module), context.symbol(kernel)))
}

/// The kernels are left in the outermost module, and must then be moved to the one named `module`.
pub(super) fn outline(ir: &Ir, module: &str) -> Result<(), Failed> {
    // One in device code is refused later.
    let is_on_host = |launch: &gpu::Launch<'_>| {
        !launch.ancestors().any(|outer| matches!(outer.name(), gpu::Module | gpu::Launch))
    };
    let launches = ir.root().descendants().into_iter().filter_map(Op::cast);
    let launches: Vec<_> = launches.filter(is_on_host).collect();
    if launches.is_empty() {
        return Ok(());
    }
    // An unmarked function counts as a kernel only while none is marked.
    for kernel in analysis::kernels(ir.root(), &References::of(ir.root())) {
        kernel.set_attribute(KERNEL.name, ir.context().unit());
    }
    let mut symbols = Symbols::of(ir.root());
    symbols.fresh(module);
    for launch in launches {
        let host = launch.ancestors().find(|outer| outer.attribute("function_type").is_some());
        let Some(host) = host.filter(|host| host.parent() == Some(ir.root())) else {
            return Err(launch.error("can be outlined only in a function of the outermost module"));
        };
        let by_host = || format!("{}_kernel", host.symbol_name().unwrap_or_default());
        let name = symbols.fresh(&launch.function().map_or_else(by_host, Into::into));
        let operands = build_kernel(ir, launch, Builder::before(host), &name);
        let replacement = gpu::LaunchFunc::build(
            Builder::before(*launch),
            launch.async_dependencies(),
            kernel_reference(ir.context(), module, &name),
            launch.grid_size_x(),
            launch.grid_size_y(),
            launch.grid_size_z(),
            launch.block_size_x(),
            launch.block_size_y(),
            launch.block_size_z(),
            launch.cluster_size_x(),
            launch.cluster_size_y(),
            launch.cluster_size_z(),
            launch.dynamic_shared_memory_size(),
            operands,
            None,
            launch.async_token().map(Value::ty),
        );
        ir.replace(*launch, replacement.results());
    }
    Ok(())
}

/// A constant block shape that every chip can launch.
pub fn constant_block(sizes: [Value<'_>; 3]) -> Option<[i32; 3]> {
    let [x, y, z] = sizes.map(constant_integer);
    let shape = [x?, y?, z?];
    check_block_shape(shape).ok().map(|()| shape.map(|size| size as i32))
}

/// Moves the launch's body into a new `gpu.func`. Returns the values that this takes.
fn build_kernel<'a>(
    ir: &'a Ir,
    launch: gpu::Launch<'a>,
    b: Builder<'a>,
    name: &str,
) -> Vec<Value<'a>> {
    let (context, blocks) = (ir.context(), launch.body().blocks());
    let kernel = b.located(launch.location()).op(gpu::Func).regions(1);
    let kernel = kernel.attribute("sym_name", context.string(name));
    let kernel = kernel.attribute("gpu.kernel", context.unit()).build();
    let entry = kernel.regions()[0].add_block();
    let inside = Builder::at_end(entry, launch.location());

    let captures = captures_of(*launch);
    let captured = captures.iter().map(|&(op, position)| op.operand(position)).collect();
    let mut inputs = Inputs { entry, captured, known: HashMap::new(), operands: Vec::new() };
    for (op, position) in captures {
        op.set_operand(position, inputs.get(op.operand(position)));
    }

    let grid = [launch.grid_size_x(), launch.grid_size_y(), launch.grid_size_z()];
    let block = [launch.block_size_x(), launch.block_size_y(), launch.block_size_z()];
    let arguments = blocks.first().map_or_else(Vec::new, |block| block.arguments());
    let kinds = if launch.cluster_size_x().is_some() { 6 } else { 4 };
    let (positions, attributions) = arguments.split_at(arguments.len().min(3 * kinds));
    for (at, position) in positions.iter().enumerate().filter(|(_, it)| it.is_used()) {
        let (kind, axis) = (POSITIONS[at / 3], at % 3);
        let size = match kind {
            gpu::GridDim => Some(grid[axis]),
            gpu::BlockDim => Some(block[axis]),
            _ => None,
        };
        position.replace_uses(match size.filter(|&size| constant_integer(size).is_some()) {
            Some(constant) => inputs.get(constant),
            None => {
                let dimension = [Dimension::X, Dimension::Y, Dimension::Z][axis];
                let model = gpu::ThreadId::build(inside, dimension, position.ty());
                let value = inside.op(kind).attributes(model.attributes()).value(position.ty());
                ir.erase(*model);
                value
            }
        });
    }
    let types: Vec<_> = inputs.operands.iter().map(|operand| operand.ty()).collect();
    kernel.set_attribute("function_type", context.function_type(&types, &[]).into());
    for attribution in attributions {
        attribution.replace_uses(entry.add_argument(attribution.ty(), attribution.location()));
    }
    if let Some(count) = launch.attribute("workgroup_attributions") {
        kernel.set_attribute("workgroup_attributions", count);
    }
    if let Some(shape) = constant_block(block) {
        kernel.set_attribute(BLOCK.name, context.i32_array(&shape));
    }

    match blocks.split_first() {
        Some((first, others)) => {
            first.ops().into_iter().for_each(|op| inside.move_op(op));
            others.iter().for_each(|&block| ir.move_block(block, kernel, 0));
        }
        None => _ = gpu::Return::build(inside, []),
    }
    for op in kernel.children().into_iter().filter(|op| op.is::<gpu::Terminator>()) {
        gpu::Return::build(Builder::before(op), []);
        ir.erase(op);
    }
    inputs.operands
}

/// The operands inside an op that are defined outside it.
fn captures_of(launch: Op<'_>) -> Vec<(Op<'_>, usize)> {
    let ops = launch.descendants();
    let own = ops.iter().chain([&launch]).flat_map(|op| op.defined_values());
    let own: HashSet<_> = own.collect();
    let operands = ops.iter().flat_map(|&op| (0..op.operand_count()).map(move |at| (op, at)));
    operands.filter(|&(op, position)| !own.contains(&op.operand(position))).collect()
}

/// Gives a kernel the host's values: as parameters, or by computing them again.
struct Inputs<'a> {
    entry: Block<'a>,
    /// Those that the body itself uses.
    captured: HashSet<Value<'a>>,
    known: HashMap<Value<'a>, Value<'a>>,
    operands: Vec<Value<'a>>,
}

impl<'a> Inputs<'a> {
    fn get(&mut self, value: Value<'a>) -> Value<'a> {
        if let Some(&known) = self.known.get(&value) {
            return known;
        }
        if let Some(op) = self.source_to_sink(value, MAX_SUNK_DEPTH) {
            let operands: Vec<_> = op.operands().into_iter().map(|it| self.get(it)).collect();
            let copy = Builder::at_end(self.entry, op.location()).clone_op(op);
            operands.into_iter().enumerate().for_each(|(at, it)| copy.set_operand(at, it));
            self.known.extend(op.results().into_iter().zip(copy.results()));
        } else {
            self.known.insert(value, self.entry.add_argument(value.ty(), value.location()));
            self.operands.push(value);
        }
        self.known[&value]
    }

    /// The op that defines a value, if it is cheap and needs no further parameter.
    fn source_to_sink(&self, value: Value<'a>, depth: usize) -> Option<Op<'a>> {
        let is_at_hand = |operand| {
            self.captured.contains(&operand) || self.source_to_sink(operand, depth - 1).is_some()
        };
        let op = value.defining_op().filter(|&op| depth > 0 && is_cheap(op))?;
        op.operands().into_iter().all(is_at_hand).then_some(op)
    }
}

fn is_cheap(op: Op<'_>) -> bool {
    match op.name() {
        arith::Constant | complex::Constant | llvm::Constant | ub::Poison => true,
        index::Constant | affine::Apply | memref::Dim => true,
        arith::AddI | arith::SubI | arith::MulI | arith::CmpI | arith::IndexCast => true,
        // The host has no such memory to pass.
        memref::GetGlobal => {
            op.result(0).ty().as_memref().is_some_and(|ty| oven_dialect::is_workgroup(&ty))
        }
        _ => false,
    }
}
