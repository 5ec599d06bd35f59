//! The function that the runtime calls, and the record that tells it how.
//!
//! `runtime/src/cpu/abi.rs` declares the same layouts.

use std::collections::HashMap;

use oven_bridge::Failed;
use oven_bridge::ir::{Attribute, Builder, Op, Value};

use super::addressing::{lane_distance, lay_out, local_stride};
use super::control::{Ending, ops_of};
use super::functions::{Copies, LANEWISE};
use super::gang::{Gang, Lanes, Site};
use super::shapes::{Shape, Shapes, UNIFORM};
use crate::analysis::{References, SharedArray, SharedLayout};
use crate::ops::{Barrier, BlockId, BlockSize, GridSize, Local, Smem, Table, ThreadId, array_type};
use crate::passes::access::{from_stored, stored_type};
use crate::passes::arrays::{Tables, alloca};
use crate::stock::{IntPredicate, Stock};
use crate::{Chip, Function, Simd, Space, element_bytes};

const FORMAT_VERSION: i64 = 1;
const WARP_LANES: u32 = 32;
/// The lanes of the narrowest vector of floats that a gang should fill.
const MIN_LANES: u32 = 8;
/// The ops that may be spent on unmasked copies, beyond one copy of the kernel.
const COPY_BUDGET: usize = 500;

/// The offsets of the fields of the runtime's `Context`.
const BLOCK_ID: i32 = 0;
const BLOCK_SIZE: i32 = 12;
const GRID_SIZE: i32 = 24;
const SHARED: i32 = 40;
const BARRIER: i32 = 48;

/// What a gang knows of its place.
pub(super) struct Launch<'a> {
    context: Value<'a>,
    thread: [Lanes<'a>; 3],
    block: [Value<'a>; 3],
    block_size: [Value<'a>; 3],
    grid_size: [Value<'a>; 3],
    /// The results of the ops that name memory, which is set aside on entry.
    storage: HashMap<Op<'a>, Lanes<'a>>,
    /// The number of each barrier, which all copies of it share.
    barriers: HashMap<Op<'a>, i32>,
    /// The function that takes whole vectors, for each call that needs one.
    pub(super) copies: HashMap<Op<'a>, String>,
}

impl<'a> Launch<'a> {
    /// The result of an op that gives a position or names memory.
    pub(super) fn value_of(&self, op: Op<'a>) -> Option<Lanes<'a>> {
        let uniform = (op.cast::<BlockId>().map(|op| self.block[op.dimension() as usize]))
            .or_else(|| op.cast::<BlockSize>().map(|op| self.block_size[op.dimension() as usize]))
            .or_else(|| op.cast::<GridSize>().map(|op| self.grid_size[op.dimension() as usize]));
        uniform
            .map(Lanes::uniform)
            .or_else(|| op.cast::<ThreadId>().map(|op| self.thread[op.dimension() as usize]))
            .or_else(|| self.storage.get(&op).copied())
    }

    /// Calls the runtime, which runs the block's other gangs meanwhile.
    pub(super) fn barrier(&self, b: Builder<'a>, op: Op<'a>, lanes: Value<'a>) {
        let context = b.context();
        let function =
            b.llvm_load(b.byte_offset(self.context, b.i32(BARRIER)), context.pointer_type(0), 8);
        let lanes = b.cast("arith.extui", lanes, context.integer_type(32));
        let call =
            b.op("llvm.call").operands([function, self.context, b.i32(self.barriers[&op]), lanes]);
        let call = call.attribute("operandSegmentSizes", context.i32_array(&[4, 0]));
        call.attribute("op_bundle_sizes", context.i32_array(&[])).build();
    }
}

/// How a block's threads are divided among gangs.
#[derive(Clone, Copy)]
struct Division {
    lanes: u32,
    shape: Option<[u32; 3]>,
    /// Whether a gang keeps to one row, so that only x differs in it. Else it is a warp.
    in_rows: bool,
}

impl Division {
    fn of(kernel: Function<'_>, simd: Simd) -> Self {
        // Two registers for each float hide latency, and still leave room for the others.
        let most = match simd {
            Simd::Avx512 => WARP_LANES,
            Simd::Avx2 => 16,
            Simd::Portable => MIN_LANES,
        };
        let shape = kernel.block_shape().map(|shape| shape.map(i32::unsigned_abs));
        let in_rows = shape.is_none_or(|[x, y, z]| x >= MIN_LANES || y * z == 1);
        let row = shape.filter(|_| in_rows).map_or(WARP_LANES, |[x, ..]| x.next_power_of_two());
        Self { lanes: row.clamp(MIN_LANES, most), shape, in_rows }
    }

    /// The lengths of the runs of threads that gangs divide, and the number of runs.
    fn runs(self) -> Option<(u32, u32)> {
        self.shape.map(|[x, y, z]| if self.in_rows { (x, y * z) } else { (x * y * z, 1) })
    }
}

/// Writes `void oven_kernel_SYMBOL(arguments, context, first_gang, end_gang)` before the kernel.
pub(super) fn build<'a>(
    kernel: Function<'a>,
    symbol: &str,
    simd: Simd,
    references: &References<'a>,
    tables: &mut Tables<'a>,
    copies: &mut Copies<'a>,
) -> Result<(), Failed> {
    let (context, division, ops) =
        (kernel.context(), Division::of(kernel, simd), kernel.descendants());
    let (pointer, i32) = (context.pointer_type(0), context.integer_type(32));
    let name = format!("oven_kernel_{symbol}");
    let function =
        Function::build(Builder::before(*kernel), &name, &[pointer, pointer, i32, i32], &[]);
    let entry = function.body().expect("the function was built with a block");
    let (b, inputs) = (Builder::at_end(entry, kernel.location()), entry.arguments());

    let shared_bytes =
        SharedLayout::of(kernel, references, Some(Chip::MOST_SHARED_MEMORY))?.total_bytes();
    let (storage, private_bytes) =
        set_aside(b, &ops, inputs[1], division.lanes, shared_bytes, tables)?;
    let barriers: HashMap<_, _> =
        ops.iter().filter(|op| op.is::<Barrier>()).copied().zip(0..).collect();
    let [x, y, z] = division.shape.unwrap_or_default();
    let gangs = division.runs().map_or(0, |(length, runs)| length.div_ceil(division.lanes) * runs);
    let parameters = kernel.argument_types().len() as u32;
    let counts = [parameters, division.lanes, gangs, x, y, z, barriers.len() as u32].map(i64::from);
    record(
        kernel,
        symbol,
        &[&[FORMAT_VERSION, shared_bytes as i64, private_bytes as i64], &counts[..]].concat(),
    );

    let field = |start: i32| {
        [0, 1, 2].map(|i| b.llvm_load(b.byte_offset(inputs[1], b.i32(start + 4 * i)), i32, 4))
    };
    let shapes = Shapes::of(*kernel, UNIFORM, division.lanes as usize, division.in_rows);
    let is_varying_call =
        |op: &&Op<'a>| op.attribute(LANEWISE).is_some() && shapes.get(op.result(0)) != UNIFORM;
    let calls = ops
        .iter()
        .filter(is_varying_call)
        .filter_map(|&call| Some((call, references.callee(call)?)));
    let launch = Launch {
        context: inputs[1],
        thread: [Lanes::uniform(inputs[2]); 3],
        block: field(BLOCK_ID),
        block_size: division
            .shape
            .map_or_else(|| field(BLOCK_SIZE), |shape| shape.map(|size| b.i32(size as i32))),
        grid_size: field(GRID_SIZE),
        storage,
        barriers,
        copies: calls
            .map(|(call, callee)| Ok((call, copies.name(callee, shapes.lanes, simd)?)))
            .collect::<Result<_, _>>()?,
    };
    let mut gang = Gang::new(entry, simd, shapes, Some(launch));
    gang.budget = ops.len() + COPY_BUDGET;
    bind_parameters(&mut gang, b, kernel, inputs[0])?;

    let each = b.op("scf.for").operands([inputs[2], inputs[3], b.i32(1)]).regions(1).build();
    let body = each.regions()[0].add_block();
    let site = Site { b: Builder::at_end(body, b.location()), mask: None };
    let present = place_gang(&mut gang, site, division, body.add_argument(i32, b.location()));
    let (ops, ending) = (
        ops_of(*kernel, 0),
        Ending { types: &[], reports_exits: false, values: &|_, _| Vec::new() },
    );
    match present {
        Some(present) => gang.dispatch(site, present, &ops, &ending)?,
        None => gang.run(site, &ops, &ending)?,
    };
    site.b.op("scf.yield").build();
    b.op("func.return").build();
    Ok(())
}

fn record(kernel: Function<'_>, symbol: &str, words: &[i64]) {
    let (context, word) = (kernel.context(), kernel.context().integer_type(64));
    let values: Vec<_> = words.iter().map(|&value| Attribute::integer(word, value)).collect();
    Builder::before(*kernel)
        .op("llvm.mlir.global")
        .attribute("sym_name", context.string(&format!("oven_record_{symbol}")))
        .attribute("global_type", word.llvm_array(words.len() as u32))
        .attribute("linkage", context.parse_attribute("#llvm.linkage<external>"))
        .attribute("constant", context.unit())
        .attribute("value", Attribute::dense_vector(&values).to_array_initialiser(word))
        .regions(1)
        .build();
}

/// Each argument is in the low bytes of a 64-bit word.
fn bind_parameters<'a>(
    gang: &mut Gang<'a>,
    b: Builder<'a>,
    kernel: Function<'a>,
    words: Value<'a>,
) -> Result<(), Failed> {
    for (position, parameter) in (0..).zip(kernel.defined_values()) {
        let (ty, word) = (parameter.ty(), b.byte_offset(words, b.i32(8 * position)));
        let value = match element_bytes(ty) {
            Some(_) => from_stored(b, b.llvm_load(word, stored_type(ty), 8), ty),
            None if ty.address_space().is_some() => b.llvm_load(word, ty, 8),
            None => {
                return Err(kernel
                    .location()
                    .error(format!("a launch on the CPU cannot pass a {ty}")));
            }
        };
        gang.values.insert(parameter, vec![Lanes::uniform(value)]);
    }
    Ok(())
}

/// Gives each array its place. Returns those, and the bytes that they take on the stack.
fn set_aside<'a>(
    b: Builder<'a>,
    ops: &[Op<'a>],
    launch: Value<'a>,
    lanes: u32,
    static_bytes: u64,
    tables: &mut Tables<'a>,
) -> Result<(HashMap<Op<'a>, Lanes<'a>>, u64), Failed> {
    let (context, limit) = (b.context(), Chip::MOST_SHARED_MEMORY.private_bytes());
    let shared = context.pointer_type(Space::Shared.address_space());
    let shared = b.llvm_load(b.byte_offset(launch, b.i32(SHARED)), shared, 8);
    let (mut storage, mut offsets, mut next_offset, mut private_bytes) =
        (HashMap::new(), HashMap::new(), 0, 0);
    for &op in ops {
        if let Some(smem) = op.cast::<Smem>() {
            let offset = SharedArray::of(smem).map_or(static_bytes, |array| {
                *offsets.entry(array).or_insert_with(|| {
                    let bytes =
                        array_type(smem.memory()).bytes().next_multiple_of(SharedLayout::ALIGNMENT);
                    next_offset += bytes;
                    next_offset - bytes
                })
            });
            storage.insert(op, Lanes::uniform(b.byte_offset(shared, b.i32(offset as i32))));
        } else if let Some(table) = op.cast::<Table>() {
            storage.insert(op, Lanes::uniform(tables.address(b, table)));
        } else if let Some(local) = op.cast::<Local>() {
            lay_out(local, lanes);
            let stride = local_stride(local);
            private_bytes += stride;
            if private_bytes > limit {
                let message =
                    format!("this array brings a thread's private memory to {private_bytes} bytes");
                return Err(op.location().error(format!("{message}; the CPU has {limit}")));
            }
            let value = alloca(b, context.integer_type(8).llvm_array(stride as u32 * lanes), 0);
            storage.insert(op, Lanes { value, shape: Shape::Affine(lane_distance(local)) });
        }
    }
    Ok((storage, private_bytes * u64::from(lanes)))
}

/// Sets the thread ids of the gang with this number. Returns its lanes, if some may be absent.
fn place_gang<'a>(
    gang: &mut Gang<'a>,
    site: Site<'a>,
    division: Division,
    number: Value<'a>,
) -> Option<Value<'a>> {
    let (b, lanes, [width, height, _]) =
        (site.b, site.b.i32(division.lanes as i32), gang.launch().block_size);
    let divide = |x, by| (b.apply("arith.divui", &[x, by]), b.apply("arith.remui", &[x, by]));
    let length = division.runs().map_or(width, |(length, _)| b.i32(length as i32));
    let per_run =
        divide(b.apply("arith.addi", &[length, b.i32(division.lanes as i32 - 1)]), lanes).0;
    let (run, part) = divide(number, per_run);
    let along = Lanes { value: b.apply("arith.muli", &[part, lanes]), shape: Shape::Affine(1) };
    let spread = |size| gang.vector(b, Lanes::uniform(size));
    let thread = if division.in_rows {
        let (z, y) = divide(run, height);
        [along, Lanes::uniform(y), Lanes::uniform(z)]
    } else {
        let (row, x) = divide(gang.vector(b, along), spread(width));
        let (z, y) = divide(row, spread(height));
        [x, y, z].map(Lanes::varying)
    };
    let is_ragged = division.runs().is_none_or(|(length, _)| length % division.lanes != 0);
    let present = is_ragged.then(|| {
        let inside = b.compare_integers(IntPredicate::Slt, gang.vector(b, along), spread(length));
        gang.where_true(site, Lanes::varying(inside))
    });
    gang.launch.iter_mut().for_each(|launch| launch.thread = thread);
    present
}
