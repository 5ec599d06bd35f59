//! Warps, barriers and the end of a thread.

use oven_bridge::ir::{Builder, Op, Value};
use oven_dialect::Function;
use oven_dialect::analysis::{Divergence, References, Uniformity, convergence};
use oven_dialect::ops::kinds::{Reduction, Route};
use oven_dialect::ops::{Barrier, Exit, Shuffle, convergence_scope};
use oven_stock::{Stock, gpu, llvm};

use super::Chip;
use crate::common::collectives::{Combiner, lowest};
use crate::target::Warps;
use crate::tiles::fragment::Fragment;

/// Marks a function while `oven-lower-threads` runs.
const PARTIAL_WARPS: &str = "partial_warps";

impl Warps for Chip {
    fn ballot<'a>(&self, b: Builder<'a>, condition: Value<'a>) -> Value<'a> {
        let everyone = b.i32(-1);
        b.intrinsic_value("llvm.nvvm.vote.ballot.sync", &[everyone, condition], everyone.ty())
    }

    fn barrier(&self, b: Builder<'_>) {
        b.intrinsic("llvm.nvvm.bar.warp.sync", &[b.i32(-1)], None);
    }

    fn shuffle<'a>(&self, b: Builder<'a>, op: Shuffle<'a>, lanes: Value<'a>) -> Value<'a> {
        // The instruction gives the thread's own value for a source beyond this bound.
        let last = b.subi(lanes, b.i32(1));
        let (mode, bound) = match op.route() {
            Route::Lane => ("idx", last),
            Route::Xor => ("bfly", last),
            Route::Up => ("up", b.i32(0)),
            Route::Down => ("down", last),
        };
        let name = format!("llvm.nvvm.shfl.sync.{mode}.i32");
        let members = if op.partial() { lowest(b, lanes) } else { b.i32(-1) };
        b.intrinsic_value(&name, &[members, op.value(), op.operand(), bound], lanes.ty())
    }

    fn reduce<'a>(&self, b: Builder<'a>, combiner: Combiner, x: Value<'a>) -> Option<Value<'a>> {
        (self.capability() >= 80 && x.ty().integer_bits() == Some(32)).then_some(())?;
        let name = match combiner.reduction {
            Reduction::Sum => "add".into(),
            other => format!("{}{}", if combiner.unsigned { "u" } else { "" }, other.name()),
        };
        Some(b.intrinsic_value(&format!("llvm.nvvm.redux.sync.{name}"), &[x, b.i32(-1)], x.ty()))
    }

    fn multiply<'a>(&self, b: Builder<'a>, operands: [&Fragment<'a>; 3]) -> Option<Vec<Value<'a>>> {
        super::fragments::multiply(b, self.capability(), operands)
    }
}

/// Marks the kernels in which part of a warp may be gone when the rest converges, and their helpers.
pub(super) fn mark_partial_warps(module: Op<'_>) {
    let references = References::of(module);
    let converging = references.reaching(|op| {
        let intrinsic = op.cast().and_then(llvm::CallIntrinsic::intrin);
        convergence_scope(op).is_some() || intrinsic.is_some_and(|name| name.contains(".sync"))
    });
    if converging.is_empty() {
        return;
    }
    let uniformity = Uniformity::of(module, &references);
    let convergence = convergence(module, &references, &uniformity);
    let splits_warp = references.reaching(|op| match op.cast::<Exit>() {
        Some(exit) => uniformity.control(*exit) == Divergence::PerThread,
        None => op.is::<Barrier>() && convergence.get(&op) == Some(&Divergence::PerThread),
    });
    let kernels = Function::all_in(module).filter(|kernel| {
        let has_branches = kernel.regions()[0].blocks().len() > 1;
        converging.contains(kernel)
            && kernel.is_public()
            && (has_branches || splits_warp.contains(kernel))
    });
    let functions = references.reachable(kernels.map(|kernel| *kernel)).into_iter();
    for function in functions.filter_map(Function::of) {
        function.set_attribute(PARTIAL_WARPS, module.context().unit());
    }
}

pub(super) fn barrier(op: Op<'_>) {
    let b = Builder::before(op);
    if Function::around(op).is_some_and(|function| function.attribute(PARTIAL_WARPS).is_some()) {
        // `gpu.barrier` is PTX's `.aligned` form, which whole warps must execute together.
        b.intrinsic("llvm.nvvm.barrier.cta.sync.all", &[b.i32(0)], None);
    } else {
        gpu::Barrier::build(b);
    }
}

pub(super) fn finish(function: Function<'_>) {
    if function.attribute(PARTIAL_WARPS).is_some() {
        function.remove_attribute(PARTIAL_WARPS);
        // Lanes that only branch to a common `ret` may wait there for the others, who wait for them.
        // `llvm.nvvm.exit` will not do: it does not return and reads no memory, so LLVM may drop a
        // store before it that a later store would overwrite.
        for end in function.children().into_iter().filter(|op| op.is::<gpu::Return>()) {
            Builder::before(end).inline_assembly("exit;");
        }
    }
    // The driver then refuses any other shape. The stock conversion would only bound the block's
    // size, and PTX allows no kernel both directives.
    if let Some(shape) = function.attribute("known_block_size") {
        function.remove_attribute("known_block_size");
        function.remove_attribute("nvvm.maxntid");
        function.set_attribute("nvvm.reqntid", shape);
    }
}
