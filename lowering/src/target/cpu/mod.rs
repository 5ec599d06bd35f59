//! The CPU target: each kernel becomes a function that runs gangs of threads in vector lanes.
//!
//! `docs/cpu.md` describes the method, and the interface between that function and the runtime.

mod barrier_guards;
mod bounds;
mod calls;
mod compute;
mod control;
mod entry;
mod gang;
mod halves;
mod memory;
mod phases;
mod pipeline;
mod printf;
mod serial;
mod shapes;
mod simd;
mod tiles;
mod warps;
mod width;

use oven_bridge::Failed;
use oven_bridge::define::{Action, PassDefinition, PassRun};
use oven_bridge::ir::{Ir, Op};
use oven_dialect::analysis::References;
use oven_dialect::ops::{Local, Print, Table, needs_device};
use oven_dialect::symbols::Symbols;
use oven_dialect::{DIALECT, Function};

use super::{CPU, Target};
use crate::common::arrays::Tables;
use crate::common::device_modules;
use crate::common::inline::erase_unused;
pub(crate) use barrier_guards::PASS as GUARD_BARRIERS;
pub(crate) use calls::sharing::SHARE_CODE;
pub(crate) use calls::splitting::SPLIT_FUNCTIONS;
pub(crate) use halves::RETYPE_HALVES;
pub(crate) use pipeline::LOWER_OVEN_TO_CPU;
pub use pipeline::{to_cpu, unguarded_to_cpu};
pub use simd::Simd;
pub use tiles::allow_bf16_dot_products;

pub(crate) static VECTORISE: PassDefinition = PassDefinition {
    name: "oven-vectorise",
    summary: "Replace each kernel by a host function that runs its threads in vector lanes",
    options: &[CPU],
    dialect: &DIALECT,
    action: Action::Pass(run),
};

/// What LLVM may call for an operation that the processor has no instruction for.
const C_LIBRARY: [&str; 23] = [
    "ceil",
    "ceilf",
    "floor",
    "floorf",
    "fma",
    "fmaf",
    "fmax",
    "fmaxf",
    "fmin",
    "fminf",
    "memcpy",
    "memmove",
    "memset",
    "nearbyint",
    "nearbyintf",
    "rint",
    "rintf",
    "roundeven",
    "roundevenf",
    "sqrt",
    "sqrtf",
    "trunc",
    "truncf",
];

/// The name of each kernel of a module in the CPU target's symbols, in order.
pub fn symbols_of<'n>(kernels: impl IntoIterator<Item = &'n str>) -> Vec<String> {
    let mut symbols = Symbols::from_iter([]);
    kernels.into_iter().map(|name| symbols.fresh(&Simd::Portable.symbol(name))).collect()
}

fn run(pass: &mut PassRun<'_>) -> Result<(), Failed> {
    let (ir, simd) = (pass.ir(), pass.option(CPU)?.unwrap_or(Simd::Portable));
    let all_kernels = device_modules(ir).into_iter().flat_map(Function::kernels_in);
    let mut symbols = symbols_of(all_kernels.map(Function::symbol)).into_iter();
    for module in device_modules(ir) {
        let (references, mut tables) = (References::of(module), Tables::new(module));
        let mut copies = calls::functions::Copies::new(module);
        for (kernel, symbol) in Function::kernels_in(module).zip(&mut symbols) {
            copies.inline_the_others(ir, kernel, &references)?;
            entry::build(ir, kernel, &symbol, simd, &references, &mut tables, &mut copies)?;
            ir.erase(*kernel);
        }
        keep_host_functions(ir, module)?;
    }
    Ok(())
}

/// What is left of the device functions is what the module exports, as plain functions.
fn keep_host_functions<'a>(ir: &'a Ir, module: Op<'a>) -> Result<(), Failed> {
    erase_unused(ir, module, &module.children().into_iter().collect());

    let mut symbols = Symbols::of(module);
    for function in Function::all_in(module) {
        if C_LIBRARY.contains(&function.symbol()) && function.body().is_some() {
            if function.is_public() {
                let message = "code for the CPU needs the C library's function of this name";
                return Err(function.location().error(message));
            }
            ir.rename_symbol(*function, &symbols.fresh(function.symbol()));
        }
        // C expects a bool to be 0 or 1 in all of its byte.
        if matches!(function.result_types()[..], [ty] if ty.integer_bits() == Some(1)) {
            function.set_attribute("res_attrs", ir.context().parse_attribute("[{llvm.zeroext}]"));
        }
    }
    let needs_grid = |op: &Op<'a>| {
        needs_device(*op) && !op.is::<Local>() && !op.is::<Table>() && !op.is::<Print>()
    };
    match module.descendants().into_iter().find(needs_grid) {
        Some(op) => {
            Err(op.error("needs a kernel, but on the CPU an exported function is a plain one"))
        }
        None => Ok(()),
    }
}
