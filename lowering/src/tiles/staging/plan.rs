//! Chooses the tiles that go to shared memory and their arrays, within the room that there is.

use std::collections::{HashMap, HashSet};

use oven_bridge::define::Constraint;
use oven_bridge::ir::{Attribute, FloatFormat, Op, Value};
use oven_dialect::analysis::{References, SharedArray, is_only_read};
use oven_dialect::attributes::{RESTRICT, STAGES};
use oven_dialect::ops::kinds::{Coordinate, Tile};
use oven_dialect::ops::{self, Coordinates, LoadTile, Mma, Smem, Take, matrix_of};
use oven_dialect::{ArrayType, Function, Space};
use oven_stock::constant_integer;

use super::lookahead::{Lookahead, allows_early_loads};
use crate::common::shared_layout::SharedLayout;
use crate::target::MemoryLimits;
use crate::tiles::origins::Origin;
use crate::tiles::{TileTarget, exchange, is_copy};

/// Those of a loop that asks for no number.
const USUAL_STAGES: i32 = 3;
/// It is left for the block's reductions and scans, which get their arrays later.
const COLLECTIVE_BYTES: u64 = 2048;

/// An op, and the position of a tile among its operands.
#[derive(Clone, Copy)]
pub(super) struct Reader<'a>(pub(super) Op<'a>, pub(super) usize);

/// Buffers of one type with the same number are the same memory.
#[derive(Clone)]
pub(super) struct Buffer<'a> {
    pub(super) array: ArrayType<'a>,
    pub(super) number: usize,
}

/// A load that becomes a copy.
pub(super) struct Copied<'a> {
    pub(super) load: LoadTile<'a>,
    /// Whether the array holds the tile's transpose.
    pub(super) is_transposed: bool,
    /// With more than one, the array has a dimension for them, and the load's loop copies ahead.
    pub(super) stages: i32,
    pub(super) buffer: Buffer<'a>,
    pub(super) readers: Vec<Reader<'a>>,
}

#[derive(Default)]
pub(super) struct Plan<'a> {
    /// Those of one block are together, and in its order.
    pub(super) copied: Vec<Copied<'a>>,
    /// Each product's operands that are stored from registers, by position.
    pub(super) stored: Vec<(Op<'a>, Vec<(usize, Buffer<'a>)>)>,
}

/// How much memory a plan may spend on speed.
#[derive(Clone, Copy)]
struct Effort {
    /// With 0, nothing is copied.
    most_stages: i32,
    /// Whether a product without a matrix instruction reads its left tile from an array too, which
    /// is quicker than passing it between lanes.
    stages_left: bool,
}

struct Planner<'a> {
    has_instruction: bool,
    ops: Vec<Op<'a>>,
    /// The first and the last place in `ops` of each op with its regions.
    spans: HashMap<Op<'a>, [usize; 2]>,
    /// The loads from arguments that nothing writes, each with the stages that it could have.
    sources: HashMap<Op<'a>, i32>,
}

impl<'a> Plan<'a> {
    pub(super) fn best(
        kernel: Function<'a>,
        references: &References<'a>,
        (target, limits): (&TileTarget, &MemoryLimits),
        threads: i32,
        may_copy: bool,
    ) -> Self {
        let ops = kernel.descendants();
        if !ops.iter().any(|op| op.is::<Mma>()) {
            return Self::default();
        }
        // More than the static limit asks something of the launch, so the kernel must ask for it.
        let is_asked = ops.iter().any(|op| op.attribute(STAGES.name).is_some());
        let limit = if is_asked { limits.shared } else { limits.static_shared };
        let room = limit.saturating_sub(own_bytes(kernel, references));
        let planner = Planner {
            has_instruction: target.matrix_for(threads).is_some(),
            spans: spans(&ops),
            sources: if may_copy {
                sources(kernel, &ops, references, target)
            } else {
                HashMap::new()
            },
            ops,
        };
        let most = planner.sources.values().copied().max().unwrap_or(1);
        let efforts = [2..=most, 1..=1].into_iter().flat_map(|stages| {
            [true, false].into_iter().flat_map(move |stages_left| {
                stages.clone().rev().map(move |most_stages| Effort { most_stages, stages_left })
            })
        });
        let fitting = efforts.map(|it| planner.plan(it)).find(|(_, bytes)| *bytes <= room);
        fitting.unwrap_or_else(|| planner.plan(Effort { most_stages: 0, stages_left: false })).0
    }
}

/// What the kernel needs besides. A launch may give any size to `ol.smem()` without a shape.
fn own_bytes<'a>(kernel: Function<'a>, references: &References<'a>) -> u64 {
    let (mut seen, mut bytes, mut reserve) = (HashSet::new(), 0, 0);
    for op in references.executed_by(*kernel) {
        if matches!(op.name(), ops::Reduce | ops::ReduceBy | ops::Scan) {
            reserve = COLLECTIVE_BYTES;
        }
        let Some(op) = op.cast::<Smem>() else { continue };
        let Some(array) = SharedArray::of(op) else { return u64::MAX };
        if seen.insert(array) {
            bytes += SharedLayout::padded_bytes(op.memory());
        }
    }
    bytes + reserve
}

fn spans<'a>(ops: &[Op<'a>]) -> HashMap<Op<'a>, [usize; 2]> {
    let mut spans = HashMap::new();
    for (place, &op) in ops.iter().enumerate() {
        for outer in op.ancestors().chain([op]) {
            spans.entry(outer).or_insert([place; 2])[1] = place;
        }
    }
    spans
}

fn sources<'a>(
    kernel: Function<'a>,
    ops: &[Op<'a>],
    references: &References<'a>,
    target: &TileTarget,
) -> HashMap<Op<'a>, i32> {
    // More waits would end the kernel's own copies early.
    if ops.iter().any(|&op| is_copy(op)) {
        return HashMap::new();
    }
    let are_apart = kernel.attribute(RESTRICT.name).is_some();
    let (mut parameters, mut loops) = (HashMap::new(), HashMap::new());
    let source = |load: LoadTile<'a>| {
        let (parameter, parent) = (Origin::of(load.base())?.parameter, load.parent()?);
        let is_constant =
            *parameters.entry(parameter).or_insert_with(|| is_only_read(parameter, references));
        let is_early = target.engine.is_asynchronous()
            && *loops.entry(parent).or_insert_with(|| allows_early_loads(parent, are_apart))
            && Lookahead::of(parent, &[load]).is_some();
        let asked = parent.attribute(STAGES.name).and_then(Attribute::as_integer);
        let stages = if is_early { asked.map_or(USUAL_STAGES, |it| it as i32) } else { 1 };
        is_constant.then_some((*load, stages))
    };
    ops.iter().filter_map(|op| op.cast()).filter_map(source).collect()
}

impl<'a> Planner<'a> {
    /// It comes with the bytes that it takes.
    fn plan(&self, effort: Effort) -> (Plan<'a>, u64) {
        let mut readers = HashMap::<_, Vec<_>>::new();
        let (mut stored, mut takes) = (HashMap::<_, Vec<_>>::new(), Vec::new());
        let stages_of = |tile: Value<'a>| {
            tile.defining_op()
                .and_then(|op| self.sources.get(&op))
                .map_or(0, |&it| it.min(effort.most_stages))
        };
        for &op in &self.ops {
            if let Some(take) = op.cast::<Take>() {
                match repeats_row(take) && stages_of(take.source()) > 1 {
                    true => readers.entry((take.source(), false)).or_default().push(Reader(op, 0)),
                    false => takes.push(op),
                }
            }
            let Some(product) = op.cast::<Mma>() else { continue };
            let is_tile = |position: &usize| Tile::accepts(op.operand(*position).ty());
            // Barriers beside the kernel's own array would hide its races from the checker.
            if !is_tile(&2) && !product.transpose_left() {
                continue;
            }
            for position in [1, 2].into_iter().filter(is_tile) {
                let tile = op.operand(position);
                let needs_array = position == 2
                    || product.transpose_left()
                    || effort.stages_left && !self.suits_instruction(product);
                // A left tile that serves a whole loop is better kept in registers.
                let is_near = tile.defining_op().and_then(Op::block) == op.block();
                if stages_of(tile) > 0 && (needs_array || is_near) {
                    let key = (tile, self.is_transposed(product, position));
                    readers.entry(key).or_default().push(Reader(op, position));
                } else if needs_array {
                    stored.entry(op).or_default().push(position);
                }
            }
        }

        let (mut plan, mut requests) = (Plan::default(), Vec::new());
        for &op in &self.ops {
            if let Some(load) = op.cast::<LoadTile>() {
                for is_transposed in [false, true] {
                    if let Some(readers) = readers.remove(&(load.tile(), is_transposed)) {
                        let stages = stages_of(load.tile());
                        let buffer = buffer_for(load.tile(), is_transposed, stages);
                        plan.copied.push(Copied { load, is_transposed, stages, buffer, readers });
                    }
                }
            } else if let Some(positions) = stored.remove(&op) {
                let buffer = |position| (position, buffer_for(op.operand(position), false, 1));
                plan.stored.push((op, positions.into_iter().map(buffer).collect()));
            }
        }
        plan.copied.sort_by_key(|it| it.load.parent().map(|parent| self.spans[&parent][0]));
        for copy in &mut plan.copied {
            requests.push((self.lifetime(copy), &mut copy.buffer));
        }
        for (product, operands) in &mut plan.stored {
            requests.extend(operands.iter_mut().map(|it| (self.spans[product], &mut it.1)));
        }
        let bytes = number_buffers(requests) + exchange::scratch_bytes(&takes).unwrap_or(0);
        (plan, bytes)
    }

    fn suits_instruction(&self, product: Mma<'a>) -> bool {
        self.has_instruction
            && match matrix_of(product.left()).1.float_format() {
                Some(FloatFormat::F16 | FloatFormat::BF16) => true,
                Some(FloatFormat::F32) => product.tf32(),
                _ => false,
            }
    }

    /// A copy is quickest in the order of memory.
    fn is_transposed(&self, product: Mma<'a>, position: usize) -> bool {
        let window = product.operand(position).defined_by().map(LoadTile::window);
        let stride = |at| window.as_ref().and_then(|it| it.get(at)).map(|&it| constant_integer(it));
        stride(1) == Some(Some(1)) && stride(4).is_some_and(|it| it != Some(1))
    }

    /// The places in `ops` between which its array is in use.
    fn lifetime(&self, copy: &Copied<'a>) -> [usize; 2] {
        if let (Some(looped), 2..) = (copy.load.parent(), copy.stages) {
            return self.spans[&looped];
        }
        let end = |&Reader(op, _): &Reader<'a>| {
            let outer = op.ancestors().find(|it| it.block() == copy.load.block());
            self.spans[&outer.unwrap_or(op)][1]
        };
        let start = self.spans[&*copy.load][0];
        [start, copy.readers.iter().map(end).max().unwrap_or(start)]
    }
}

fn repeats_row(take: Take<'_>) -> bool {
    let ([rows, columns], element) = matrix_of(take.source());
    let column = take.column().defined_by::<Coordinates>();
    column.is_some_and(|it| it.coordinate() == Coordinate::Column)
        && [rows, columns] == [1, matrix_of(take.taken()).0[1]]
        && element.integer_bits() != Some(1)
}

fn buffer_for(tile: Value<'_>, is_transposed: bool, stages: i32) -> Buffer<'_> {
    let ([rows, columns], element) = matrix_of(tile);
    let matrix = if is_transposed { [columns, rows] } else { [rows, columns] };
    let shape = Some(stages).filter(|&it| it > 1).into_iter().chain(matrix).map(Into::into);
    Buffer { array: ArrayType { shape: shape.collect(), element, space: Space::Shared }, number: 0 }
}

/// Buffers whose lifetimes do not meet share their memory. Gives the bytes of all.
fn number_buffers(mut requests: Vec<([usize; 2], &mut Buffer<'_>)>) -> u64 {
    requests.sort_by_key(|request| request.0);
    let mut arrays: Vec<(ArrayType<'_>, usize)> = Vec::new();
    for ([start, end], buffer) in requests {
        let free = arrays.iter().position(|it| it.0 == buffer.array && it.1 < start);
        buffer.number = free.unwrap_or_else(|| {
            arrays.push((buffer.array.clone(), end));
            arrays.len() - 1
        });
        arrays[buffer.number].1 = end;
    }
    arrays.iter().map(|it| it.0.bytes().next_multiple_of(SharedLayout::ALIGNMENT)).sum()
}
