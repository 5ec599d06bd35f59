//! Host code that launches kernels for the CPU by itself, and so needs no library of Oven's.

use std::collections::{HashMap, HashSet};
use std::mem::offset_of;

use oven_abi::cpu::{Context, Record};
use oven_abi::limits::MAX_BLOCK_THREADS;
use oven_bridge::Failed;
use oven_bridge::define::{Action, PassDefinition, PassRun};
use oven_bridge::ir::{Builder, Ir, Op, Value};
use oven_dialect::analysis::{is_launch, is_main};
use oven_dialect::symbols::Symbols;
use oven_dialect::{DIALECT, Function, element_bytes, memref_type, scalars_of};
use oven_stock::arith::CmpIPredicate;
use oven_stock::{Stock, builtin, func, llvm};

use super::{KernelLaunch, Runtime, store_words};
use crate::common::device_modules;
use crate::common::globals::linkage;
use crate::target::cpu::symbols_of;
use crate::target::{Simd, Target};

pub(crate) static PASS: PassDefinition = PassDefinition {
    name: "oven-lower-host",
    summary: "Lower a program's host code to llvm, with a scheduler that runs its kernels on the CPU",
    options: &[],
    dialect: &DIALECT,
    action: Action::Pass(run),
};

/// The nested modules in which the host code waits for the device code to be lowered.
const MODULES: [&str; 2] = ["oven.host", "oven.scheduler"];

const SCHEDULER: &str = include_str!("scheduler.mlir");

/// Whether the op is a module that this pass has made.
pub(crate) fn is_lowered_host_code(op: Op<'_>) -> bool {
    op.is::<builtin::Module>() && op.symbol_name().is_some_and(|name| MODULES.contains(&name))
}

fn run(pass: &mut PassRun<'_>) -> Result<(), Failed> {
    let ir = pass.ir();
    let has_only_host_code = device_modules(ir).is_empty();
    if !super::ops(ir).into_iter().any(|op| is_launch(op) || has_only_host_code && is_main(op)) {
        return Ok(());
    }
    let kernels = Vec::from_iter(device_modules(ir).into_iter().flat_map(Function::kernels_in));
    let symbols = symbols_of(kernels.iter().map(|kernel| kernel.symbol()));
    let mut scheduler = Scheduler {
        ir,
        name: Symbols::of(ir.root()).fresh("oven_launch"),
        symbols: kernels.into_iter().zip(symbols).collect(),
        declared: HashSet::new(),
    };
    super::detach(ir, &mut scheduler)?;

    let b = Builder::at_end(ir.body(), ir.root().location());
    let mut modules = Vec::new();
    if !scheduler.declared.is_empty() {
        let ty = ir.context().function_type(&[ir.context().pointer_type(0); 4], &[]);
        func::Func::build(b, &scheduler.name, ty).with_sym_visibility("private");
    }
    let (members, host) = (super::members(ir), *builtin::Module::build(b));
    let inside = Builder::at_end(host.regions()[0].add_block(), b.location());
    members.into_iter().for_each(|op| inside.move_op(op));
    modules.push(host);
    if !scheduler.declared.is_empty() {
        modules.push(b.parse_module(&scheduler.text(), "scheduler.mlir").ok_or(Failed)?);
    }
    for (module, name) in modules.into_iter().zip(MODULES) {
        module.set_attribute("sym_name", ir.context().string(name));
    }

    let pipeline = super::to_llvm(host);
    pass.run_nested(&pipeline, modules_of)?;
    modules_of(pass.ir()).into_iter().try_for_each(super::check)
}

fn modules_of(ir: &Ir) -> Vec<Op<'_>> {
    ir.body().ops().into_iter().filter(|&op| is_lowered_host_code(op)).collect()
}

struct Scheduler<'a> {
    ir: &'a Ir,
    /// Of the function that runs a launch.
    name: String,
    symbols: HashMap<Function<'a>, String>,
    declared: HashSet<Function<'a>>,
}

impl Scheduler<'_> {
    /// `scheduler.mlir`, with a number in place of each `{name}`.
    fn text(&self) -> String {
        macro_rules! offsets {
            ($ty:ident: $($field:ident),+) => {
                [$((concat!(stringify!($ty), ".", stringify!($field)), offset_of!($ty, $field))),+]
            };
        }
        let context = offsets!(Context: block_id, block_size, grid_size, workers, shared, barrier,
            fail, is_stopped, out_of_bounds, poll, lost_line, lock_and_copy, copy_and_unlock,
            waiter, work);
        let record = offsets!(Record: static_shared_bytes, private_bytes, parameters, lanes, block,
            barriers, in_rows);
        let others = [
            ("Context", size_of::<Context>()),
            ("threads", MAX_BLOCK_THREADS as usize),
            ("shared", Simd::Portable.memory().shared as usize),
        ];
        let numbers = context.into_iter().chain(record).chain(others);
        numbers.fold(SCHEDULER.replace("@oven_launch", &format!("@{}", self.name)), |text, it| {
            text.replace(&format!("{{{}}}", it.0), &it.1.to_string())
        })
    }
}

impl<'a> Runtime<'a> for Scheduler<'a> {
    fn launch(&mut self, b: Builder<'a>, launch: &KernelLaunch<'a>) {
        let (context, symbol) = (b.context(), &self.symbols[&launch.kernel]);
        let names = ["kernel", "record", "texts"].map(|kind| format!("oven_{kind}_{symbol}"));
        if self.declared.insert(launch.kernel) {
            let end = Builder::at_end(self.ir.body(), b.location());
            let ty = context.parse_type("!llvm.func<void (ptr, ptr, i32, i32)>");
            llvm::Func::build(end, &names[0], ty);
            for name in &names[1..] {
                llvm::Global::build(
                    end,
                    context.integer_type(8),
                    name,
                    linkage(context, "external"),
                );
            }
        }
        let mut words = [launch.shape.to_vec(), launch.arguments.concat()].concat();
        for (argument, fields) in launch.op.kernel_operands().into_iter().zip(&launch.arguments) {
            let extent = extent(b, argument, fields);
            words.extend(fields.iter().flat_map(|_| extent));
        }
        words.push(launch.shared_bytes);
        let [kernel, record, texts] =
            names.map(|name| llvm::AddressOf::build(b, &name, context.pointer_type(0)).result());
        b.call(&self.name, &[kernel, record, texts, store_words(b, &words)], &[]);
    }
}

/// The start and the bytes of the memory that a kernel may access through an argument.
fn extent<'a>(b: Builder<'a>, argument: Value<'a>, fields: &[Value<'a>]) -> [Value<'a>; 2] {
    let (zero, one) = (b.i64(0), b.i64(1));
    let Some(ty) = memref_type(argument.ty()) else { return [zero, b.i64(i64::MAX)] };
    let (scalar, count) = scalars_of(ty.element);
    let bytes = b.i64(i64::from(element_bytes(scalar).unwrap_or(1)) * count as i64);
    let (sizes, strides) = fields[3..].split_at(ty.sizes.len());
    let (mut lowest, mut length, mut least_size) = (fields[2], one, one);
    for (&size, &stride) in sizes.iter().zip(strides) {
        let far = b.muli(b.subi(size, one), stride);
        lowest = b.addi(lowest, b.minsi(far, zero));
        length = b.addi(length, b.maxsi(far, b.subi(zero, far)));
        least_size = b.minsi(least_size, size);
    }
    let length = b.select(b.cmpi(CmpIPredicate::Sgt, least_size, zero), length, zero);
    [b.addi(fields[1], b.muli(lowest, bytes)), b.muli(length, bytes)]
}
