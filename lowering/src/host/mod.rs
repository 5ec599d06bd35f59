//! Lowers the host code of a whole program. `docs/programs.md` says what it may hold.
//!
//! Everything runs in program order, which is a valid schedule for `async` and for the `gpu`
//! dialect's tokens. What a launch does is up to a [`Runtime`].

mod asynchrony;
mod gpu_ops;
mod library;
mod standalone;
mod types;

use oven_bridge::Failed;
use oven_bridge::ir::{Builder, Ir, Op, Value};
use oven_dialect::Function;
use oven_stock::{Stock, gpu, llvm};

use crate::common::attach_target::check_lowered;
use crate::pipelines::TO_BRANCHES;
use crate::target::HOST;
pub use gpu_ops::KernelLaunch;
pub(crate) use standalone::{PASS, is_lowered_host_code};

/// What the host code calls on for the `gpu` dialect. Memory is always the host's own, and a runtime
/// for a GPU keeps copies of it. Each method inserts its code at `b`.
pub trait Runtime<'a> {
    /// Runs a kernel to its end.
    fn launch(&mut self, b: Builder<'a>, launch: &KernelLaunch<'a>);

    /// Follows a `gpu.alloc` that the host may not access. The address is an `i64` within it.
    fn allocated(&mut self, _b: Builder<'a>, _address: Value<'a>) {}

    /// Precedes a `gpu.memcpy` or a `gpu.memset` that accesses the memory at this address.
    fn accesses(&mut self, _b: Builder<'a>, _address: Value<'a>) {}
}

/// The members of a separated module that are host code.
pub fn members(ir: &Ir) -> Vec<Op<'_>> {
    ir.body().ops().into_iter().filter(|op| !op.is::<gpu::Module>()).collect()
}

fn ops(ir: &Ir) -> Vec<Op<'_>> {
    members(ir).into_iter().flat_map(|op| [vec![op], op.descendants()].concat()).collect()
}

/// Replaces the ops of `gpu` and `async` in the host code of a separated module.
pub fn detach<'a>(ir: &'a Ir, runtime: &mut dyn Runtime<'a>) -> Result<(), Failed> {
    types::simplify(ir);
    asynchrony::run_in_order(ir)?;
    library::define(ir);
    gpu_ops::replace(ir, runtime)
}

/// Stores `i64`s one after another on the stack of the function around `b`, and gives their address.
pub fn store_words<'a>(b: Builder<'a>, words: &[Value<'a>]) -> Value<'a> {
    let holder = b.block().parent().expect("a block lies in an op");
    let is_function = |op: &Op<'a>| Function::of(*op).is_some() || op.is::<llvm::Func>();
    let function = [holder].into_iter().chain(holder.ancestors()).find(is_function);
    // Inside a loop, it would take more of the stack in each round.
    let start = function.and_then(Op::body).map_or(b, |it| Builder::at_start(it, b.location()));
    let (word, pointer) = (b.context().integer_type(64), b.context().pointer_type(0));
    let array = llvm::Alloca::build(start, start.i64(words.len() as i64), word, pointer).result();
    for (position, &word) in (0..).zip(words) {
        b.llvm_store(word, b.byte_offset(array, b.i32(8 * position)), 8);
    }
    array
}

/// The stock passes from detached host code to the llvm dialect.
///
/// Transfers are unrolled, since each would otherwise take more of the stack in every round of a loop.
pub fn to_llvm(module: Op<'_>) -> String {
    let is_tensor = |value: Value<'_>| value.ty().is_tensor();
    let has_tensor = |op: Op<'_>| op.defined_values().into_iter().any(is_tensor);
    let bufferisation = match module.descendants().into_iter().any(has_tensor) {
        true => {
            "convert-elementwise-to-linalg,\
             one-shot-bufferize{bufferize-function-boundaries allow-return-allocs-from-loops},\
             convert-bufferization-to-memref,"
        }
        false => "",
    };
    format!(
        "{bufferisation}\
         convert-linalg-to-loops,\
         func.func(lower-vector-mask,lower-vector-multi-reduction),\
         convert-vector-to-scf{{full-unroll=true}},\
         expand-realloc,\
         memref-expand,\
         expand-strided-metadata,\
         affine-expand-index-ops,\
         math-expand-ops{{ops=clampf}},\
         convert-math-to-funcs{{min-width-of-fpowi-exponent=33}},\
         {TO_BRANCHES},\
         convert-complex-to-standard,\
         convert-vector-to-llvm,\
         arith-expand,\
         convert-math-to-llvm,\
         convert-math-to-libm,\
         convert-vector-to-llvm,\
         finalize-memref-to-llvm,\
         convert-to-llvm,\
         reconcile-unrealized-casts"
    )
}

/// Refuses what those passes have left.
pub fn check(module: Op<'_>) -> Result<(), Failed> {
    check_lowered(module, HOST)
}
