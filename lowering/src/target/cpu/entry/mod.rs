//! The function that the runtime calls. Its type is `oven_abi::cpu::Entry`.

pub(super) mod groups;
pub(super) mod launch;
pub(super) mod order;
pub(super) mod record;

use std::collections::HashMap;

use oven_abi::cpu::{FORMAT_VERSION, Record};
use oven_abi::limits::MAX_BLOCK_THREADS;
use oven_bridge::Failed;
use oven_bridge::ir::{Builder, FloatFormat, Ir, Op, Value};
use oven_dialect::analysis::{References, SharedArray};
use oven_dialect::attributes::UNCHECKED;
use oven_dialect::ops::{Barrier, Local, Print, Smem, Table, WARP_LANES};
use oven_dialect::{Function, Space, element_bytes};
use oven_stock::arith::CmpIPredicate;
use oven_stock::{Stock, arith, func, hint_unrolling, scf};

use super::bounds;
use super::bounds::batches;
use super::bounds::hoisting::hoist;
use super::calls::Helpers;
use super::calls::functions::Copies;
use super::calls::outlining::{keep_apart, weight};
use super::control::polls::Fuel;
use super::control::trip_counts;
use super::control::{Ending, ops_of};
use super::gang::{Gang, Lanes, MaskedBuilder};
use super::memory::accesses;
use super::memory::arguments::Arguments;
use super::memory::block_steps::BlockSteps;
use super::memory::streams;
use super::memory::updates::{self, COPY_BYTES, PrivateCopy};
use super::phases::{self, Plan};
use super::shapes::{Shape, Shapes, UNIFORM};
use super::tiles;
use super::warps::needs_warp;
use super::width::suits_wide_gangs;
use crate::common::addressing::{lane_distance, lay_out, local_stride};
use crate::common::arrays::{Tables, alloca};
use crate::common::shared_layout::SharedLayout;
use crate::common::storage::{from_stored, stored_type};
use crate::target::{Processor, Simd, Target};
use groups::Group;
use launch::{Field, Launch, PLACE, assertions};
use record::Texts;

/// The lanes of the narrowest vector of floats that a gang should fill.
const MIN_LANES: u32 = 8;
/// The weight that may be spent on unmasked copies, beyond one copy of the kernel.
const COPY_BUDGET: usize = 500;

/// The ops and the accesses up to which a kernel gets the forms that are faster but take more code.
const FEW_OPS: usize = 600;
const FEW_ACCESSES: usize = 32;

/// The most blocks that share a private copy of an argument.
const MAX_SERIAL_BLOCKS: i32 = 256;

/// Each batch of bounds is an exit from the loop over the gangs, and LLVM's time grows with their square.
const MAX_EXITS: usize = 16;

/// How a block's threads are divided among gangs.
#[derive(Clone, Copy)]
pub(super) struct Division {
    pub(super) lanes: u32,
    pub(super) shape: Option<[u32; 3]>,
    /// Whether a gang keeps to one row, so that only x differs in it. Else it goes on in the next.
    in_rows: bool,
}

impl Division {
    fn of(kernel: Function<'_>, simd: Simd) -> Self {
        // Two registers for each float hide latency, and still leave room for the others.
        let most = match simd {
            Simd::Avx512 => WARP_LANES,
            Simd::Avx2 if suits_wide_gangs(kernel) => WARP_LANES,
            Simd::Avx2 => 16,
            Simd::Neon | Simd::Portable => MIN_LANES,
        };
        let shape = kernel.block_shape().map(|shape| shape.map(i32::unsigned_abs));
        if kernel.descendants().into_iter().any(needs_warp) {
            let in_rows = shape.is_some_and(|[x, y, z]| x % WARP_LANES == 0 || y * z == 1);
            return Self { lanes: WARP_LANES, shape, in_rows };
        }
        let in_rows = shape.is_none_or(|[x, y, z]| x >= MIN_LANES || y * z == 1);
        let row = shape.filter(|_| in_rows).map_or(WARP_LANES, |[x, ..]| x.next_power_of_two());
        Self { lanes: row.clamp(MIN_LANES, most), shape, in_rows }
    }

    /// How many gangs a block may have.
    pub(super) fn most_gangs(self) -> u32 {
        let [x, y, z] = self.shape.unwrap_or([1, MAX_BLOCK_THREADS, 1]);
        if self.in_rows { x.div_ceil(self.lanes) * y * z } else { (x * y * z).div_ceil(self.lanes) }
    }

    /// Whether the last gang of a row, or of the block, may lack some threads.
    fn is_ragged(self) -> bool {
        self.shape
            .is_none_or(|[x, y, z]| if self.in_rows { x } else { x * y * z } % self.lanes != 0)
    }
}

/// Writes `void oven_kernel_SYMBOL(arguments, context, first_gang, end_gang)` before the kernel.
pub(super) fn build<'a>(
    ir: &'a Ir,
    kernel: Function<'a>,
    symbol: &str,
    simd: Simd,
    references: &References<'a>,
    tables: &mut Tables<'a>,
    copies: &mut Copies<'a>,
) -> Result<(), Failed> {
    let (mut texts, parameters) = (Texts::of(kernel), kernel.defined_values());
    let (context, division) = (kernel.context(), Division::of(kernel, simd));
    let find_shapes = || Shapes::of(*kernel, UNIFORM, division.lanes as usize, division.in_rows);
    trip_counts::remove(ir, *kernel, find_shapes);
    let is_checked = kernel.attribute(UNCHECKED.name).is_none();
    let mut bounds =
        if is_checked { bounds::of_kernel(ir, kernel, &mut texts) } else { HashMap::new() };
    let ops = kernel.descendants();
    let (pointer, i32) = (context.pointer_type(0), context.integer_type(32));
    let name = format!("oven_kernel_{symbol}");
    let function =
        Function::build(Builder::before(*kernel), &name, &[pointer, pointer, i32, i32], &[]);
    let entry = function.body().expect("the function was built with a block");
    let (b, inputs) = (Builder::at_end(entry, kernel.location()), entry.arguments());

    let shared_bytes = SharedLayout::of(kernel, references, Processor::Cpu(simd))?.total_bytes();
    let (storage, private_bytes) =
        set_aside(b, &ops, inputs[1], division.lanes, shared_bytes, tables)?;
    let barriers: HashMap<_, _> =
        ops.iter().filter(|op| op.is::<Barrier>()).copied().zip(0..).collect();

    let mut record = Record {
        version: FORMAT_VERSION,
        static_shared_bytes: shared_bytes,
        private_bytes,
        parameters: kernel.argument_types().len() as u64,
        lanes: division.lanes.into(),
        block: division.shape.unwrap_or_default().map(u64::from),
        barriers: barriers.len() as u64,
        in_rows: division.in_rows.into(),
    };
    for &print in ops.iter().filter(|op| op.is::<Print>()) {
        print.set_attribute(PLACE, context.integer(32, texts.place_of(print).into()));
    }

    let field = |field: Field| field.triple(b, inputs[1]);
    let shapes = find_shapes();
    phases::lift_guards(ir, *kernel, &shapes);
    let ops = kernel.descendants();
    let hoisted = hoist(&ops, &mut bounds, &shapes);
    batches::gather(&ops, &mut bounds, &shapes);
    let is_large = bounds.len() > MAX_EXITS;
    let helpers = Helpers { ir, simd, is_checked, references, texts: &mut texts, tables, copies };
    let calls = helpers.calls(&ops, &shapes)?;
    let launch = Launch {
        context: inputs[1],
        gang: inputs[2],
        thread: [Lanes::uniform(inputs[2]); 3],
        block: field(Field::BlockId),
        block_size: division
            .shape
            .map_or_else(|| field(Field::BlockSize), |shape| shape.map(|size| b.i32(size as i32))),
        grid_size: field(Field::GridSize),
        storage,
        barriers,
        hoisted,
        bounds,
        streams: HashMap::new(),
        private_copies: HashMap::new(),
        fuel: Fuel::new(b, *kernel),
        assertions: assertions(b, &ops, tables),
        copies: copies.for_calls(&ops, &shapes, simd, references)?,
        calls,
        first_place: None,
    };
    let (steps, arguments) = (BlockSteps::of(&ops), Arguments::of(&parameters, &ops, inputs[0]));
    let plan = (!is_large).then(|| Plan::of(*kernel, &shapes, &launch, &steps, division)).flatten();
    if let Some(plan) = &plan {
        (record.barriers, record.private_bytes) = (0, record.private_bytes + plan.bytes());
    }
    // A private copy needs a call that runs whole blocks, and accesses that stay inside the argument.
    let can_copy = record.barriers == 0 && !is_large && is_checked;
    let accumulators = if can_copy { updates::accumulators(&arguments) } else { Vec::new() };
    record.private_bytes += COPY_BYTES * accumulators.len() as u64;
    record::write(kernel, symbol, record, &texts);

    let mut gang = Gang::new(entry, simd, shapes, Some(launch));
    let accesses = ops.iter().copied().filter_map(accesses::of_value).count();
    gang.budget = ops.iter().copied().map(weight).sum::<usize>() + COPY_BUDGET;
    gang.is_small = ops.len() <= FEW_OPS && accesses <= FEW_ACCESSES;
    bind_parameters(&mut gang, b, kernel, inputs[0])?;
    let strided = plan.as_ref().map(Plan::strided_loops).unwrap_or_default();
    gang.launch_mut().streams = streams::find(&gang, b, &ops, &strided, &steps, &arguments);

    let interleaved = plan.as_ref().and_then(|plan| plan.group_gangs).map(|gangs| {
        let fitting = b.i32((simd.memory().shared / shared_bytes.max(1)) as i32);
        let most = b.minui(b.divui(b.i32(gangs as i32), inputs[3]), fitting);
        Group::new(b, gang.launch(), &ops, most, shared_bytes)
    });
    let serial = (interleaved.is_none() && !accumulators.is_empty())
        .then(|| Group::new(b, gang.launch(), &ops, b.i32(MAX_SERIAL_BLOCKS), 0));
    let blocks = interleaved.as_ref().or(serial.as_ref()).map(|group| group.count);
    let open = |at| Some(PrivateCopy::open(&mut gang, b, &arguments, at, blocks?));
    let private_copies: Vec<_> = accumulators.into_iter().filter_map(open).collect();

    let in_block = serial.map_or(b, |group| {
        let (inside, _) = group.each_block(b, gang.launch_mut());
        // The runtime can stop a launch between its own calls, but not between these blocks.
        gang.burn_fuel(inside, *kernel);
        inside
    });
    if let Some(plan) = &plan {
        let place = |gang: &mut _, at, number| place_gang(gang, at, division, number);
        phases::run(&mut gang, in_block, *kernel, plan, interleaved.as_ref(), &place)?;
    } else {
        // A large kernel gets a function of its own for one gang, and the loop calls that.
        let (inside, number) =
            if is_large { (b, inputs[2]) } else { count_up(in_block, inputs[2], inputs[3]) };
        run_gang(&mut gang, inside, *kernel, division, number)?;
    }
    private_copies.into_iter().for_each(|copy| copy.merge(b));
    func::Return::build(b, []);
    if is_large {
        call_for_each_gang(function, &format!("oven_gang_{symbol}"));
    }
    Ok(())
}

/// Runs the gang with this number from the kernel's start to its end.
fn run_gang<'a>(
    gang: &mut Gang<'a>,
    b: Builder<'a>,
    kernel: Op<'a>,
    division: Division,
    number: Value<'a>,
) -> Result<(), Failed> {
    let at = MaskedBuilder { b, mask: None };
    let present = place_gang(gang, at, division, number);
    let (ops, ending) = (
        ops_of(kernel, 0),
        Ending { types: &[], reports_exits: false, values: &|_, _| Vec::new() },
    );
    match present {
        Some(present) => gang.run_present(at, present, &ops, &ending)?,
        None => gang.run(at, &ops, &ending)?,
    };
    Ok(())
}

/// Starts a loop from `first` up to but without `end`. Returns the place in its body, and its counter.
pub(super) fn count_up<'a>(
    b: Builder<'a>,
    first: Value<'a>,
    end: Value<'a>,
) -> (Builder<'a>, Value<'a>) {
    let each = scf::For::build(b, first, end, b.integer(first.ty(), 1), [], []);
    hint_unrolling(*each, Some(1));
    let body = each.regions()[0].add_block();
    let end = *scf::Yield::build(Builder::at_end(body, b.location()), []);
    (Builder::before(end), body.add_argument(first.ty(), b.location()))
}

/// Renames a function that runs only its first gang, and writes one under its name that runs them all.
fn call_for_each_gang(function: Function<'_>, name: &str) {
    let (context, types) = (function.context(), function.argument_types());
    let all = Function::build(Builder::after(*function), function.symbol(), &types, &[]);
    function.set_attribute("sym_name", context.string(name));
    keep_apart(function);
    function.make_private();
    let entry = all.body().expect("the function was built with a block");
    let (b, inputs) = (Builder::at_end(entry, function.location()), entry.arguments());
    let (inside, number) = count_up(b, inputs[2], inputs[3]);
    inside.call(name, &[inputs[0], inputs[1], number, inputs[3]], &[]);
    func::Return::build(b, []);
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
    let (context, limit) = (b.context(), Simd::Portable.memory().private);
    let shared = context.pointer_type(Space::Shared.address_space());
    let shared = b.llvm_load(Field::Shared.address(b, launch), shared, 8);
    let (mut storage, mut offsets, mut next_offset, mut private_bytes) =
        (HashMap::new(), HashMap::new(), 0, 0);
    for &op in ops {
        if let Some(smem) = op.cast::<Smem>() {
            let offset = SharedArray::of(smem).map_or(static_bytes, |array| {
                *offsets.entry(array).or_insert_with(|| {
                    let bytes = SharedLayout::padded_bytes(smem.memory());
                    next_offset += bytes;
                    next_offset - bytes
                })
            });
            storage.insert(op, Lanes::uniform(b.byte_offset(shared, b.i32(offset as i32))));
        } else if let Some(table) = op.cast::<Table>() {
            storage.insert(op, Lanes::uniform(tables.address(b, table)));
        } else if let Some(bytes) = tiles::workspace_bytes(op) {
            storage.insert(op, Lanes::uniform(tiles::allocate(b, bytes)));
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
    let workspace: u64 = ops.iter().copied().filter_map(tiles::workspace_bytes).sum();
    Ok((storage, private_bytes * u64::from(lanes) + workspace))
}

/// The quotients and remainders of small natural numbers. LLVM would divide integers lane by lane.
fn divide_as_floats<'a>(b: Builder<'a>, x: Value<'a>, by: Value<'a>) -> (Value<'a>, Value<'a>) {
    let floats = x.ty().with_scalar(b.context().float_type(FloatFormat::F32));
    let quotient = b.apply(arith::DivF, &[x, by].map(|it| b.cast(arith::SIToFP, it, floats)));
    let quotient = b.cast(arith::FPToSI, quotient, x.ty());
    (quotient, b.subi(x, b.muli(quotient, by)))
}

/// Sets the thread ids of the gang with this number. Returns its lanes, if some may be absent.
fn place_gang<'a>(
    gang: &mut Gang<'a>,
    at: MaskedBuilder<'a>,
    division: Division,
    number: Value<'a>,
) -> Option<Value<'a>> {
    let (b, lanes, [width, height, depth]) =
        (at.b, at.b.i32(division.lanes as i32), gang.launch().block_size);
    let divide = |x, by| (b.divui(x, by), b.remui(x, by));
    let threads = || b.muli(b.muli(width, height), depth);
    let length = if division.in_rows { width } else { threads() };
    let per_run = divide(b.addi(length, b.i32(division.lanes as i32 - 1)), lanes).0;
    let (run, part) = divide(number, per_run);
    let along = Lanes { value: b.muli(part, lanes), shape: Shape::Affine(1) };
    let splat = |size| gang.vector(b, Lanes::uniform(size));
    let thread = if division.in_rows {
        let (z, y) = divide(run, height);
        [along, Lanes::uniform(y), Lanes::uniform(z)]
    } else {
        let divide = |x, by| match division.shape {
            Some(_) => divide(x, by),
            None => divide_as_floats(b, x, by),
        };
        let (row, x) = divide(gang.vector(b, along), splat(width));
        let (z, y) = divide(row, splat(height));
        [x, y, z].map(Lanes::varying)
    };
    let present = division.is_ragged().then(|| {
        let inside = b.cmpi(CmpIPredicate::Slt, gang.vector(b, along), splat(length));
        gang.where_true(at, Lanes::varying(inside))
    });
    (gang.launch_mut().gang, gang.launch_mut().thread) = (number, thread);
    present
}
