//! Cache lines. A wide access touches its lines in ascending order. LLVM would take them in any order,
//! which defeats the processor's prefetcher and halves the bandwidth. Only `volatile` stops that.

use std::ops::Range;

use oven_bridge::ir::{Builder, Op, Type, Value};
use oven_dialect::Space;
use oven_dialect::ops::scalar_bytes;
use oven_stock::{Stock, llvm};

use crate::target::cpu::gang::{concatenate, shuffle};
use crate::target::cpu::simd::CPU_ALIGNMENT;

pub(crate) const LINE_BYTES: usize = 64;
/// The narrowest store that bypasses the caches, and the alignment that it needs.
pub(crate) const STREAMED_BYTES: usize = 16;

/// The elements in each line's worth of a vector, if their order matters.
fn lines(start: Value<'_>, ty: Type<'_>) -> Option<Vec<Range<usize>>> {
    let (count, each) = (ty.lanes()?, LINE_BYTES / scalar_bytes(ty) as usize);
    let is_cached = start.ty().address_space() == Some(Space::Shared.address_space());
    let firsts =
        (count > each && count % each == 0 && !is_cached).then(|| (0..count).step_by(each))?;
    Some(firsts.map(|first| first..first + each).collect())
}

fn in_order<'a>(
    b: Builder<'a>,
    name: &str,
    start: Value<'a>,
    ty: Type<'a>,
    line: &Range<usize>,
    stored: Option<Value<'a>>,
) -> Op<'a> {
    let (context, size) = (b.context(), scalar_bytes(ty));
    let pointer = b.byte_offset(start, b.i32(line.start as i32 * size as i32));
    let op = b.op(name).operands(stored).operands([pointer]).attribute("volatile_", context.unit());
    let op = op.attribute("alignment", context.integer(64, CPU_ALIGNMENT.into()));
    op.results(stored.is_none().then(|| ty.scalar().vector(line.len()))).build()
}

pub(crate) fn load_in_order<'a>(b: Builder<'a>, start: Value<'a>, ty: Type<'a>) -> Value<'a> {
    let Some(lines) = lines(start, ty) else { return b.llvm_load(start, ty, CPU_ALIGNMENT) };
    let load = |line| in_order(b, llvm::Load, start, ty, line, None).result(0);
    concatenate(b, lines.iter().map(load).collect())
}

pub(crate) fn store_in_order<'a>(b: Builder<'a>, vector: Value<'a>, start: Value<'a>) {
    let ty = vector.ty();
    let Some(lines) = lines(start, ty) else {
        return b.llvm_store(vector, start, CPU_ALIGNMENT);
    };
    for line in lines {
        in_order(b, llvm::Store, start, ty, &line, Some(shuffle(b, [vector; 2], line.clone())));
    }
}

/// Stores past the caches, which saves reading the lines first. The runtime fences after its blocks.
pub(crate) fn stream_in_order<'a>(b: Builder<'a>, vector: Value<'a>, start: Value<'a>) {
    let (ty, context) = (vector.ty(), b.context());
    let each = STREAMED_BYTES / scalar_bytes(ty) as usize;
    for first in (0..ty.lanes().unwrap_or(0)).step_by(each) {
        let part = Some(shuffle(b, [vector; 2], first..first + each));
        let store = in_order(b, llvm::Store, start, ty, &(first..first + each), part);
        store.set_attribute("alignment", context.integer(64, STREAMED_BYTES as i64));
        store.set_attribute("nontemporal", context.unit());
    }
}

/// Asks for what later gangs will probably access, into the first or the second cache. That never faults.
pub(crate) fn prefetch<'a>(b: Builder<'a>, start: Value<'a>, bytes: usize, cache: i32) {
    for offset in (0..bytes).step_by(LINE_BYTES) {
        let [read, locality, data] = [0, 4 - cache, 1].map(|flag| b.i32(flag));
        let line = b.byte_offset(start, b.i32(offset as i32));
        b.intrinsic("llvm.prefetch", &[line, read, locality, data], None);
    }
}
