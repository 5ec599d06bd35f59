//! Contiguous accesses that go on from gang to gang: what they prefetch, and when they store past the
//! caches.

use std::collections::HashMap;

use oven_bridge::ir::{Builder, Op, Value};
use oven_dialect::analysis::{conditions, is_loop};
use oven_dialect::ops::{Exit, Load, Store, VLoad, VStore, scalar_bytes};
use oven_stock::arith::CmpIPredicate::Uge;
use oven_stock::{Stock, arith};

use super::accesses;
use super::arguments::{Arguments, is_near, root};
use super::block_steps::{BlockSteps, Product};
use super::lines::LINE_BYTES;
use crate::common::addressing::Addressing;
use crate::target::Simd;
use crate::target::cpu::entry::order::transposing_accesses;
use crate::target::cpu::gang::Gang;
use crate::target::cpu::phases::Strided;
use crate::target::cpu::shapes::{Shape, Shapes, influenced_by};

const PREFETCH_DISTANCE: i64 = 2048;
/// What is this near is prefetched into the first cache, and not the second.
pub(crate) const NEAR_DISTANCE: i64 = 512;
/// A smaller output may still be in the last cache when the next kernel reads it.
const MIN_STREAMED_BYTES: i64 = 32 << 20;
/// What a row of a block must store in one piece. A line that is streamed in parts is very slow.
const MIN_RUN_BYTES: i64 = 512;
/// The processor has few buffers in which to assemble lines.
const MAX_STREAMING_STORES: usize = 4;

/// A load or a store outside the block's own memory.
pub(crate) struct Access<'a> {
    pub(crate) op: Op<'a>,
    pub(crate) addressing: Addressing<'a>,
    pub(crate) is_store: bool,
    /// Of each thread's value.
    pub(crate) bytes: i64,
}

impl<'a> Access<'a> {
    pub(crate) fn of(op: Op<'a>) -> Option<Self> {
        let is_store = op.is::<Store>() || op.is::<VStore>();
        let loaded = (op.is::<Load>() || op.is::<VLoad>()).then(|| op.result(0));
        let ty = loaded.or_else(|| is_store.then(|| op.operand(0)))?.ty();
        let addressing = Addressing::of(op).filter(|it| !is_near(it.base))?;
        let bytes = i64::from(scalar_bytes(ty)) * ty.lanes().unwrap_or(1) as i64;
        Some(Self { op, addressing, is_store, bytes })
    }

    pub(crate) fn is_contiguous(&self, shapes: &Shapes<'a>) -> bool {
        shapes.of_address(&self.addressing) == Shape::Affine(self.bytes)
    }
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Stream<'a> {
    /// How many bytes ahead to prefetch.
    pub(crate) ahead: Option<Value<'a>>,
    /// Whether this launch stores past the caches.
    pub(crate) is_streamed: Option<Value<'a>>,
}

/// Finds the streams: the contiguous accesses that a thread makes once, or in one of the `strided` loops.
pub(crate) fn find<'a>(
    gang: &Gang<'a>,
    b: Builder<'a>,
    ops: &[Op<'a>],
    strided: &HashMap<Op<'a>, Strided>,
    steps: &BlockSteps<'a>,
    arguments: &Arguments<'a>,
) -> HashMap<Op<'a>, Stream<'a>> {
    let (mut streams, mut readers) = (HashMap::new(), HashMap::<_, Vec<_>>::new());
    let (accesses, transposing) =
        (ops.iter().filter_map(|&op| Access::of(op)), transposing_accesses(ops));
    for access in accesses.filter(|it| it.is_contiguous(&gang.shapes)) {
        let step = steps.of_address(&access.addressing);
        if let Some(step) = step.as_ref().filter(|_| transposing.contains(&access.op)) {
            // The processor cannot follow so many rows, so each fetches its piece of the next block. If
            // that starts within a line, a neighbour has already had the line.
            let ahead = Some(b.addi(step.compute(b, gang), b.i64(LINE_BYTES as i64 - 1)));
            streams.insert(access.op, Stream { ahead, is_streamed: None });
            continue;
        }
        let looped = access.op.ancestors().find(|&outer| is_loop(outer));
        if looped.is_some_and(|looped| !strided.contains_key(&looped)) {
            continue;
        }
        let passes = readers.entry(root(access.addressing.base)).or_default();
        if !access.is_store && looped.is_some() && passes.last() != Some(&looped) {
            passes.push(looped);
        }
        let ahead = match (passes.len(), step) {
            (..=1, step) if !step.as_ref().is_some_and(Product::is_zero) => {
                // With AVX2 alone the processor is often AMD's, which is slowed by prefetching so many
                // streams far ahead.
                let has_many = looped.is_some_and(|looped| strided[&looped].spans_blocks);
                let is_near = has_many && gang.simd == Simd::Avx2;
                Some(b.i64(if is_near { NEAR_DISTANCE } else { PREFETCH_DISTANCE }))
            }
            // A second pass finds its data in the cache, and so has time to fetch the next block's.
            (2, Some(step)) if !step.is_zero() => Some(step.compute(b, gang)),
            _ => None,
        };
        streams.insert(access.op, Stream { ahead, is_streamed: None });
    }
    let stores = streaming_stores(gang, ops, arguments);
    for (position, store) in stores.into_iter().take(MAX_STREAMING_STORES) {
        if let Some(stream) = streams.get_mut(&store.op) {
            stream.is_streamed = Some(pays_to_stream(gang, b, &store, arguments, position));
        }
    }
    streams
}

/// The stores that may fill an argument's lines whole and once, each with the argument's position.
fn streaming_stores<'a>(
    gang: &Gang<'a>,
    ops: &[Op<'a>],
    arguments: &Arguments<'a>,
) -> Vec<(usize, Access<'a>)> {
    if !matches!(gang.simd, Simd::Avx512 | Simd::Avx2) || !gang.is_small {
        return Vec::new();
    }
    // Where the data decide which lanes store, masked stores would come between the others.
    let loads = ops.iter().filter(|&&op| accesses::of_value(op).is_some());
    let data = influenced_by(loads.flat_map(|op| op.results()).collect());
    let depends_on_data =
        |op: Op<'a>| op.ancestors().flat_map(conditions).any(|it| data.contains(&it));
    if ops.iter().any(|&op| op.is::<Exit>() && depends_on_data(op)) {
        return Vec::new();
    }
    let only_store = |uses: &Vec<Op<'a>>| {
        let stores = uses.iter().map(|&op| Access::of(op).filter(|it| it.is_store));
        let mut stores: Vec<_> = stores.collect::<Option<_>>()?;
        stores.retain(|it| it.is_contiguous(&gang.shapes));
        let store = stores.pop().filter(|_| stores.is_empty())?;
        (store.bytes * gang.lanes as i64 % 16 == 0 && !depends_on_data(store.op)).then_some(store)
    };
    let stores = arguments.accesses.iter().map(only_store).enumerate();
    stores.filter_map(|(position, store)| Some((position, store?))).collect()
}

fn pays_to_stream<'a>(
    gang: &Gang<'a>,
    b: Builder<'a>,
    store: &Access<'a>,
    arguments: &Arguments<'a>,
    position: usize,
) -> Value<'a> {
    let (launch, extent) = (gang.launch(), arguments.extent(b, position));
    let times = |bytes: Value<'a>, size| b.muli(bytes, b.cast(arith::ExtUI, size, bytes.ty()));
    let run = times(b.i64(store.bytes), launch.block_size[0]);
    let written = match store.op.ancestors().any(is_loop) {
        true => extent.bytes,
        false => launch.block_size[1..].iter().chain(&launch.grid_size).copied().fold(run, times),
    };
    let is_long = b.cmpi(Uge, run, b.i64(MIN_RUN_BYTES));
    let is_large = b.cmpi(Uge, written, b.i64(MIN_STREAMED_BYTES));
    b.andi(b.andi(is_long, is_large), extent.is_apart)
}
