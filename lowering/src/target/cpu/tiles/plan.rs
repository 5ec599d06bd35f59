//! Which tiles are stored, and where.
//!
//! A formula that is short or has one user is computed where its elements are needed. The other tiles
//! get buffers, as registers are allocated: those that a loop, a branch or a product hands on share one
//! unless their lives overlap, and a buffer that is dead makes room for the next.

use std::collections::HashMap;

use oven_bridge::define::Constraint;
use oven_bridge::ir::{Block, Builder, Op, Type, Value};
use oven_dialect::Function;
use oven_dialect::ops::kinds::{Coordinate, Tile};
use oven_dialect::ops::{
    Broadcast, Coordinates, LoadTile, Mma, ReduceRows, StoreTile, Take, ThreefryTile, matrix_of,
};
use oven_stock::{Stock, arith, constant_integer, scf};

use super::matrix::{buffer_bytes, is_column};
use super::pairs::is_paired;
use crate::tiles::is_elementwise;
use crate::tiles::recompute::splat;

/// The ops of which indices and masks are made, and how many of them each user may do again.
const INDEX_OPS: [&str; 9] = [
    arith::AddI,
    arith::SubI,
    arith::MulI,
    arith::ExtSI,
    arith::ExtUI,
    arith::TruncI,
    arith::CmpI,
    arith::AndI,
    arith::OrI,
];
const MAX_REPEATED: usize = 16;

pub(super) fn is_tile(value: &Value<'_>) -> bool {
    Tile::accepts(value.ty())
}

pub(super) fn is_control(op: Op<'_>) -> bool {
    matches!(op.name(), scf::For | scf::If | scf::While | scf::Yield | scf::Condition)
}

/// Whether the op costs less to do again than to store. Indices and masks do, since an access can
/// then see that its elements are adjacent.
pub(super) fn is_free(op: Op<'_>) -> bool {
    spend(op, MAX_REPEATED).is_some()
}

/// What is left of a budget of ops after this one and its operands, if they are all simple.
fn spend(op: Op<'_>, budget: usize) -> Option<usize> {
    if op.is::<Broadcast>() || op.is::<Coordinates>() || splat(op).is_some() {
        return Some(budget);
    }
    let left = budget.checked_sub(1).filter(|_| INDEX_OPS.contains(&op.name()))?;
    op.operands().into_iter().try_fold(left, |left, tile| spend(tile.defining_op()?, left))
}

/// Whether any element of the op's tile can be computed by itself, and with no effect.
pub(super) fn is_formula(op: Op<'_>) -> bool {
    is_free(op)
        || is_elementwise(op)
        || op.is::<ThreefryTile>()
        || op.cast::<Take>().is_some_and(|op| is_tile(&op.taken()) && !transposes(op))
}

pub(super) fn transposes(op: Take<'_>) -> bool {
    let axis = |index: Value<'_>| index.defined_by().map(Coordinates::coordinate);
    let [rows, columns] = matrix_of(op.source()).0;
    [op.row(), op.column()].map(axis) == [Some(Coordinate::Column), Some(Coordinate::Row)]
        && matrix_of(op.taken()).0 == [columns, rows]
}

/// Whether the tile has one scalar everywhere.
pub(super) fn is_filled(tile: Value<'_>) -> bool {
    let fills = |op: Op<'_>| op.is::<Broadcast>() && !is_tile(&op.operand(0));
    tile.defining_op().is_some_and(|op| fills(op) || splat(op).is_some())
}

/// Whether the op needs this operand in a buffer.
fn reads_buffer(op: Op<'_>, position: usize) -> bool {
    if is_control(op) || op.is::<Mma>() && position == 0 {
        return !is_filled(op.operand(position));
    }
    op.is::<Mma>()
        || op.is::<ReduceRows>()
        || op.is::<StoreTile>()
        || op.is::<Broadcast>()
        || op.is::<Take>() && position == 0
}

fn needs_buffer(op: Op<'_>) -> bool {
    let uses: Vec<_> = op.results().into_iter().flat_map(Value::uses).collect();
    let is_fused = || uses.iter().all(|&(it, _)| it == uses[0].0 && it.block() == op.block());
    !is_formula(op)
        || uses.iter().any(|&(user, position)| reads_buffer(user, position))
        || !is_free(op) && !is_fused()
}

/// A tile that is only a factor is stored in the type of the sums, as it is made.
fn stored_element(tile: Value<'_>) -> Type<'_> {
    let widens = tile.defining_op().is_some_and(|op| is_formula(op) || op.is::<LoadTile>());
    let mut wanted = tile.uses().into_iter().map(|(user, position)| {
        let product = user.cast::<Mma>().filter(|&it| position > 0 && !is_paired(it))?;
        Some(product.sum().ty().scalar()).filter(|it| it.is_float())
    });
    let first =
        wanted.next().flatten().filter(|&first| widens && wanted.all(|it| it == Some(first)));
    first.unwrap_or(tile.ty().scalar())
}

/// Whether the buffer holds the tile's transpose. A loaded tile that is only a factor lies as the
/// micro-kernel reads it on the right. On the left any order will do, so it keeps that of its memory.
fn is_turned(tile: Value<'_>) -> bool {
    let (shape, uses) = (matrix_of(tile).0, tile.uses());
    let is_factor = |&(user, position): &(Op<'_>, usize)| {
        position > 0 && user.cast().is_some_and(|it| !is_paired(it))
    };
    let load =
        tile.defined_by::<LoadTile>().filter(|_| !shape.contains(&1) && uses.iter().all(is_factor));
    let Some(window) = load.map(LoadTile::window) else { return is_column(shape) };
    let rights = uses.iter().filter(|it| it.1 == 2).filter_map(|it| it.0.cast());
    let is_one = |at: usize| window.get(at).is_none_or(|&it| constant_integer(it) == Some(1));
    rights.map(Mma::transpose_right).min().unwrap_or(is_one(1) && !is_one(4))
}

#[derive(Clone, Copy)]
pub(super) struct Buffer<'a> {
    pub(super) offset: u64,
    pub(super) element: Type<'a>,
    /// The rows and columns that it holds, and whether those are the tile's columns and rows.
    pub(super) shape: [i32; 2],
    pub(super) is_turned: bool,
}

pub(super) struct Plan<'a> {
    pub(super) buffers: HashMap<Value<'a>, Buffer<'a>>,
    /// For each op of control flow, the tiles that it passes on, each with one that receives it.
    pub(super) moves: HashMap<Op<'a>, Vec<[Value<'a>; 2]>>,
    pub(super) bytes: u64,
}

/// A buffer holds a value from one time to another, both included. An op reads at an even time, and
/// writes at the next.
#[derive(Clone, Copy)]
struct Life<'a> {
    start: usize,
    end: usize,
    value: Value<'a>,
}

/// Tiles that share a buffer.
#[derive(Default)]
struct Group<'a> {
    tiles: Vec<Value<'a>>,
    lives: Vec<Life<'a>>,
}

#[derive(Default)]
struct Planner<'a> {
    now: usize,
    /// In the order in which they are made.
    tiles: Vec<Value<'a>>,
    lives: HashMap<Value<'a>, Life<'a>>,
    /// The loops around the op, each with its start and the earlier tiles that are read in it.
    loops: Vec<(usize, Vec<Value<'a>>)>,
    /// The writes of the moves, by the tile that receives them.
    writes: Vec<(Value<'a>, Life<'a>)>,
    /// The pairs that must share a buffer, and those that had better.
    ties: Vec<[Value<'a>; 2]>,
    wishes: Vec<[Value<'a>; 2]>,
    moves: HashMap<Op<'a>, Vec<[Value<'a>; 2]>>,
}

impl<'a> Plan<'a> {
    pub(super) fn of(kernel: Function<'a>) -> Self {
        kernel.descendants().into_iter().for_each(copy_permuted_arguments);
        let mut planner = Planner::default();
        kernel.body().into_iter().for_each(|body| planner.block(body));

        let span = |group: &Group<'a>| {
            let times = group.lives.iter().flat_map(|life| [life.start / 2, life.end / 2]);
            (times.clone().min(), times.max())
        };
        let mut groups = planner.groups();
        groups.sort_by_cached_key(span);
        let (mut buffers, mut bytes) = (HashMap::new(), 0);
        // The ranges of bytes in use, in order, each with the end of its life.
        let mut taken: Vec<(u64, u64, Option<usize>)> = Vec::new();
        for group in groups {
            let ((start, end), element) = (span(&group), stored_element(group.tiles[0]));
            let (mut shape, is_turned) = (matrix_of(group.tiles[0]).0, is_turned(group.tiles[0]));
            shape.rotate_left(is_turned.into());
            let size = buffer_bytes(shape, element);
            taken.retain(|it| it.2 >= start);
            let after = |nth: usize| nth.checked_sub(1).map_or(0, |last| taken[last].1);
            let gap = (0..taken.len()).find(|&nth| after(nth) + size <= taken[nth].0);
            let (nth, offset) = gap.map_or((taken.len(), after(taken.len())), |it| (it, after(it)));
            taken.insert(nth, (offset, offset + size, end));
            bytes = bytes.max(offset + size);
            let buffer = Buffer { offset, element, shape, is_turned };
            buffers.extend(group.tiles.into_iter().map(|tile| (tile, buffer)));
        }
        Self { buffers, moves: planner.moves, bytes }
    }
}

/// The values that an op of control flow passes on, and those that receive them.
fn passed(op: Op<'_>) -> impl Iterator<Item = [Value<'_>; 2]> {
    let owner = op.parent().filter(|_| op.regions().is_empty()).unwrap_or(op);
    let arguments = |region: usize| owner.regions()[region].entry().map(Block::arguments);
    let receivers = match (owner.name(), op.name()) {
        (_, scf::If) => Vec::new(),
        (scf::If, _) | (_, scf::Condition) => owner.results(),
        _ => arguments(0).unwrap_or_default(),
    };
    let pairs = op.operands().into_iter().rev().zip(receivers.into_iter().rev());
    pairs.map(<[_; 2]>::from).filter(|[source, _]| is_tile(source))
}

/// The moves of one op happen in turn, so none may read an argument that another one overwrites.
fn copy_permuted_arguments(op: Op<'_>) {
    if !op.is::<scf::Yield>() || !op.parent().is_some_and(|it| it.is::<scf::For>()) {
        return;
    }
    let kept: Vec<_> = passed(op).filter(|[source, target]| source == target).collect();
    for (position, tile) in op.operands().into_iter().enumerate().filter(|(_, it)| is_tile(it)) {
        if tile.as_argument().map(|it| it.0) == op.block() && !kept.contains(&[tile; 2]) {
            op.set_operand(position, Builder::before(op).apply(arith::Bitcast, &[tile]));
        }
    }
}

impl<'a> Planner<'a> {
    fn block(&mut self, block: Block<'a>) {
        self.now += 2;
        self.define(block.arguments(), self.now);
        block.ops().into_iter().for_each(|op| self.op(op));
    }

    fn define(&mut self, values: Vec<Value<'a>>, start: usize) {
        for value in values.into_iter().filter(is_tile) {
            self.tiles.push(value);
            self.lives.insert(value, Life { start, end: start, value });
        }
    }

    fn op(&mut self, op: Op<'a>) {
        self.now += 2;
        if is_control(op) {
            return self.control(op);
        }
        op.regions().into_iter().flat_map(|it| it.blocks()).for_each(|inner| self.block(inner));
        if needs_buffer(op) {
            self.read_operands(op);
            self.define(op.results(), self.now + 1);
        }
        if let Some(op) = op.cast::<Mma>().filter(|op| !is_filled(op.addend())) {
            self.wishes.push([op.addend(), op.sum()]);
        }
    }

    /// An op may write over an operand only if it reads each element just where it writes.
    fn read_operands(&mut self, op: Op<'a>) {
        for (position, tile) in op.operands().into_iter().enumerate().filter(|(_, it)| is_tile(it))
        {
            let is_in_step = !reads_buffer(op, position) || op.is::<Mma>() && position == 0;
            let is_stored = |maker| self.lives.contains_key(&tile) && !is_free(maker);
            let computes = |earlier| op.operand(earlier) == tile && !reads_buffer(op, earlier);
            match tile.defining_op().filter(|&it| !reads_buffer(op, position) && !is_stored(it)) {
                Some(_) if (0..position).any(computes) => {}
                Some(formula) => self.read_operands(formula),
                None => self.read(tile, self.now + usize::from(!is_in_step)),
            }
        }
    }

    fn read(&mut self, tile: Value<'a>, time: usize) {
        let Some(life) = self.lives.get_mut(&tile) else { return };
        life.end = life.end.max(time);
        if let Some((_, outer)) = self.loops.iter_mut().find(|(start, _)| *start >= life.start) {
            outer.push(tile);
        }
    }

    fn control(&mut self, op: Op<'a>) {
        let (moves, time): (Vec<_>, _) = (passed(op).collect(), self.now + 1);
        for &[source, target] in &moves {
            self.writes.push((target, Life { start: time, end: time, value: source }));
            if !is_filled(source) {
                self.read(source, time);
                self.wishes.push([source, target]);
            }
        }
        self.moves.insert(op, moves);

        let mut blocks: Vec<_> = op.regions().into_iter().filter_map(|it| it.entry()).collect();
        if op.is::<scf::If>() {
            // A tile that the shorter arm only passes on can then be overwritten in the other.
            blocks.sort_by_key(|block| block.ops().len());
            blocks.into_iter().for_each(|block| self.block(block));
        } else if let Some(last) = blocks.last() {
            let pairs = last.arguments().into_iter().rev().zip(op.results().into_iter().rev());
            self.ties.extend(pairs.map(<[_; 2]>::from).filter(|[it, _]| is_tile(it)));
            self.loops.push((time, Vec::new()));
            blocks.into_iter().for_each(|block| self.block(block));
            for tile in self.loops.pop().into_iter().flat_map(|(_, outer)| outer) {
                self.read(tile, self.now + 1);
            }
        }
        self.now += 2;
        self.define(op.results(), self.now);
    }

    fn groups(&self) -> Vec<Group<'a>> {
        let mut numbers: HashMap<_, _> = self.tiles.iter().copied().zip(0..).collect();
        let alone = |&tile| Group { tiles: vec![tile], lives: vec![self.lives[&tile]] };
        let mut groups: Vec<_> = self.tiles.iter().map(alone).collect();
        for (target, write) in &self.writes {
            let group: usize = numbers[target];
            groups[group].lives.push(*write);
        }
        let clash =
            |x: &Life<'a>, y: &Life<'a>| x.start <= y.end && y.start <= x.end && x.value != y.value;
        // A loop's own moves come later than those into it, and matter more.
        let wishes = self.wishes.iter().rev().map(|pair| (pair, false));
        for (pair, must) in self.ties.iter().map(|pair| (pair, true)).chain(wishes) {
            let mut pair = pair.map(|tile| numbers[&tile]);
            pair.sort_by_key(|&it| groups[it].tiles.len());
            let [small, large] = pair.map(|it| &groups[it].lives);
            if pair[0] != pair[1]
                && (must || !small.iter().any(|x| large.iter().any(|y| clash(x, y))))
            {
                let Group { tiles, lives } = std::mem::take(&mut groups[pair[0]]);
                numbers.extend(tiles.iter().map(|&tile| (tile, pair[1])));
                groups[pair[1]].tiles.extend(tiles);
                groups[pair[1]].lives.extend(lives);
            }
        }
        groups.retain(|group| !group.tiles.is_empty());
        groups
    }
}
