//! Warps and the sizes of a launch. On 64 lanes, each half of a wave is a warp.

use oven_bridge::ir::{Builder, Value};
use oven_dialect::ops::kinds::Dimension;
use oven_dialect::ops::{Shuffle, WARP_LANES};
use oven_stock::llvm::AtomicOrdering;
use oven_stock::{Stock, arith};

use super::Chip;
use crate::common::atomics::fence;
use crate::common::warps::{hardware_lane, lane_and_source};
use crate::target::Warps;

impl Warps for Chip {
    fn ballot<'a>(&self, b: Builder<'a>, condition: Value<'a>) -> Value<'a> {
        let [word, wave] = [32, self.wave_lanes].map(|bits| b.context().integer_type(bits));
        let votes = b.intrinsic_value("llvm.amdgcn.ballot", &[condition], wave);
        if wave == word {
            return votes;
        }
        b.cast(arith::TruncI, b.shrui(votes, b.cast(arith::ExtUI, first_lane(b), wave)), word)
    }

    fn barrier(&self, b: Builder<'_>) {
        fence(b, AtomicOrdering::Release, Some("wavefront"));
        wave_barrier(b);
        fence(b, AtomicOrdering::Acquire, Some("wavefront"));
    }

    fn shuffle<'a>(&self, b: Builder<'a>, op: Shuffle<'a>, lanes: Value<'a>) -> Value<'a> {
        let [_, source] = lane_and_source(b, op, lanes);
        permute(b, op.value(), b.shli(b.ori(first_lane(b), source), b.i32(2)))
    }
}

/// The word of any lane of the wave, given four times its number.
pub(super) fn permute<'a>(b: Builder<'a>, word: Value<'a>, byte: Value<'a>) -> Value<'a> {
    b.intrinsic_value("llvm.amdgcn.ds.bpermute", &[byte, word], word.ty())
}

/// The first hardware lane of the thread's warp.
fn first_lane(b: Builder<'_>) -> Value<'_> {
    b.andi(hardware_lane(b), b.i32(WARP_LANES as i32))
}

/// It is no instruction, but it is convergent, so LLVM never copies it into the arms of a branch.
pub(super) fn wave_barrier(b: Builder<'_>) {
    b.intrinsic("llvm.amdgcn.wave.barrier", &[], None);
}

/// What AMD's runtime puts after a kernel's arguments, from code object version 5 on.
pub(super) fn hidden_arguments(b: Builder<'_>) -> Value<'_> {
    const CONSTANT_ADDRESS_SPACE: u32 = 4;
    let pointer = b.context().pointer_type(CONSTANT_ADDRESS_SPACE);
    b.intrinsic_value("llvm.amdgcn.implicitarg.ptr", &[], pointer)
}

/// One of three hidden arguments, each of so many bytes.
pub(super) fn hidden_size<'a>(
    b: Builder<'a>,
    start: u32,
    bytes: u32,
    along: Dimension,
) -> Value<'a> {
    let (context, hidden) = (b.context(), hidden_arguments(b));
    let offset = b.i32((start + bytes * along as u32) as i32);
    let field = b.element_pointer(hidden, context.integer_type(8), offset);
    let value = b.llvm_load(field, context.integer_type(8 * bytes), bytes);
    b.cast(arith::ExtUI, value, context.integer_type(32))
}
