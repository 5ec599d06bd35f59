//! How each value differs between the lanes that are active where it is defined.

use std::collections::{HashMap, HashSet};

use oven_bridge::ir::{Op, Type, Value};
use oven_dialect::analysis::{conditions, influenced};
use oven_dialect::ops::{
    self, Ballot, BlockId, BlockSize, GridSize, LaneId, Load, Local, Probe, Shuffle, ThreadId,
    VLoad, WarpId, atomic_element,
};
use oven_stock::{arith, constant_integer, llvm, scf, ub, vector};

use super::calls::functions::LANEWISE;
use super::tiles::workspace_bytes;
use crate::common::addressing::{Addressing, lane_distance};

/// Beyond this, 32-bit offsets could wrap within a gang far from the end of their range.
const MAX_OFFSET_STRIDE: i64 = 1024;

/// On a shift that turns a distance between two addresses into elements. No such distance wraps.
pub(super) const WHOLE_ELEMENTS: &str = "whole_elements";

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Shape {
    /// Each lane's integer exceeds the last one's by this, wrapping. For a pointer it is in bytes.
    Affine(i64),
    Varying,
}

pub(super) const UNIFORM: Shape = Shape::Affine(0);

impl Shape {
    pub(super) fn stride(self) -> Option<i64> {
        if let Self::Affine(stride) = self { Some(stride) } else { None }
    }

    pub(super) fn join(self, other: Self) -> Self {
        if self == other { self } else { Self::Varying }
    }

    pub(super) fn plus(self, other: Self) -> Self {
        self.stride()
            .zip(other.stride())
            .map_or(Self::Varying, |(a, b)| Self::Affine(a.wrapping_add(b)))
    }

    fn times(self, factor: i64) -> Self {
        self.stride().map_or(Self::Varying, |stride| Self::Affine(stride.wrapping_mul(factor)))
    }

    /// The shape of what an offset of this shape and type adds to an address.
    pub(super) fn as_offset(self, ty: Type<'_>, bytes: u64) -> Self {
        let is_exact = match (self.stride(), ty.integer_bits()) {
            (Some(0), _) | (_, None | Some(64)) => true,
            (Some(stride), Some(32)) => (1..=MAX_OFFSET_STRIDE).contains(&stride),
            _ => false,
        };
        if is_exact { self.times(bytes as i64) } else { Self::Varying }
    }
}

/// Whether the op computes each lane of its result from the same lane of its operands.
pub(super) fn is_elementwise(op: Op<'_>) -> bool {
    matches!(op.dialect(), "arith" | "math")
        || matches!(
            op.name(),
            ops::ToInteger | llvm::AddrSpaceCast | llvm::IntToPtr | llvm::PtrToInt | ub::Poison
        )
}

/// Whether the op gives equal results for equal operands, and does nothing else.
pub(super) fn is_pure(op: Op<'_>) -> bool {
    is_elementwise(op)
        || op.dialect() == "index"
        || op.attribute(LANEWISE).is_some()
        || matches!(op.name(), llvm::Bitcast | llvm::GEP | llvm::AddressOf | llvm::Constant)
        || matches!(
            op.name(),
            vector::Extract
                | vector::Insert
                | vector::Broadcast
                | vector::FromElements
                | vector::Shuffle
        )
}

/// Whether the op gives a thread's position, or a size of the launch.
pub(super) fn is_position(op: Op<'_>) -> bool {
    op.is::<ThreadId>()
        || op.is::<BlockId>()
        || op.is::<BlockSize>()
        || op.is::<GridSize>()
        || op.is::<LaneId>()
        || op.is::<WarpId>()
}

/// Whether the op casts an integer or an index without extending it.
pub(super) fn keeps_low_bits(op: Op<'_>) -> bool {
    let bits = |value: Value<'_>| value.ty().scalar().integer_bits().unwrap_or(64);
    matches!(op.name(), arith::TruncI | arith::IndexCast | arith::IndexCastUI)
        && bits(op.result(0)) <= bits(op.operand(0))
}

/// Whether a mask makes no difference to the op itself.
pub(super) fn is_free(op: Op<'_>) -> bool {
    is_pure(op) || matches!(op.name(), scf::If | scf::Yield)
}

pub(super) struct Shapes<'a> {
    shapes: HashMap<Value<'a>, Shape>,
    pub(super) lanes: usize,
    /// Whether a gang lies in one row of its block, from a multiple of its size.
    pub(super) in_rows: bool,
    changed: bool,
}

impl<'a> Shapes<'a> {
    /// Starts from the best shapes, and widens them until the loops agree.
    pub(super) fn of(kernel: Op<'a>, parameters: Shape, lanes: usize, in_rows: bool) -> Self {
        let shapes = kernel.defined_values().into_iter().map(|value| (value, parameters)).collect();
        Self { shapes, lanes, in_rows, changed: true }.settled(kernel)
    }

    /// For a helper that the same gangs run.
    pub(super) fn of_helper(&self, helper: Op<'a>, parameters: &[Shape]) -> Self {
        let shapes = helper.defined_values().into_iter().zip(parameters.iter().copied()).collect();
        Self { shapes, changed: true, ..*self }.settled(helper)
    }

    fn settled(mut self, function: Op<'a>) -> Self {
        while std::mem::take(&mut self.changed) {
            function.children().into_iter().for_each(|op| self.visit(op));
        }
        self
    }

    pub(super) fn of_thread_ids(&self) -> [Shape; 3] {
        if self.in_rows { [1, 0, 0].map(Shape::Affine) } else { [Shape::Varying; 3] }
    }

    /// For the code of one lane.
    pub(super) fn all_alike(values: impl Iterator<Item = Value<'a>>, lanes: usize) -> Self {
        let shapes = values.map(|value| (value, UNIFORM)).collect();
        Self { shapes, lanes, in_rows: false, changed: false }
    }

    pub(super) fn of_address(&self, Addressing { base, offsets, .. }: &Addressing<'a>) -> Shape {
        let steps =
            offsets.iter().map(|&(offset, unit)| self.get(offset).as_offset(offset.ty(), unit));
        steps.fold(self.get(*base), Shape::plus)
    }

    pub(super) fn get(&self, value: Value<'a>) -> Shape {
        self.shapes.get(&value).copied().unwrap_or(Shape::Varying)
    }

    fn all_uniform(&self, values: &[Value<'a>]) -> bool {
        values.iter().all(|&value| self.get(value) == UNIFORM)
    }

    /// Whether lanes may go different ways at an `scf` op.
    pub(super) fn diverges(&self, op: Op<'a>) -> bool {
        !self.all_uniform(&conditions(op))
    }

    fn widen(&mut self, value: Value<'a>, shape: Shape) {
        let old = self.shapes.get(&value).copied();
        let new = old.map_or(shape, |old| old.join(shape));
        self.changed |= old.is_some_and(|old| old != new);
        self.shapes.insert(value, new);
    }

    fn flow(&mut self, from: &[Value<'a>], to: &[Value<'a>]) {
        from.iter().zip(to).for_each(|(&from, &to)| self.widen(to, self.get(from)));
    }

    fn visit_region(&mut self, op: Op<'a>, region: usize) {
        op.regions()[region]
            .entry()
            .into_iter()
            .flat_map(|block| block.ops())
            .for_each(|op| self.visit(op));
    }

    fn visit(&mut self, op: Op<'a>) {
        let (operands, results) = (op.operands(), op.results());
        match op.name() {
            scf::If => {
                for arm in 0..2 {
                    self.visit_region(op, arm);
                    self.flow(&passed_on(op, arm), &results);
                }
            }
            scf::For => {
                let state = arguments(op, 0);
                self.flow(&[&operands[..1], &operands[3..]].concat(), &state);
                self.widen(state[0], self.get(state[0]).plus(self.get(operands[2])));
                self.visit_region(op, 0);
                self.flow(&passed_on(op, 0), &state[1..]);
                self.flow(&state[1..], &results);
            }
            scf::While => {
                self.flow(&operands, &arguments(op, 0));
                self.visit_region(op, 0);
                self.flow(&passed_on(op, 0)[1..], &arguments(op, 1));
                self.visit_region(op, 1);
                self.flow(&passed_on(op, 1), &arguments(op, 0));
                self.flow(&arguments(op, 1), &results);
            }
            _ => {
                return results
                    .into_iter()
                    .for_each(|result| self.widen(result, self.computed(op)));
            }
        }
        if self.diverges(op) {
            results.into_iter().for_each(|result| self.widen(result, Shape::Varying));
        }
    }

    fn computed(&self, op: Op<'a>) -> Shape {
        let uniform_if = |condition| if condition { UNIFORM } else { Shape::Varying };
        if let Some(addressing) = Addressing::of(op) {
            let address = self.of_address(&addressing);
            return if op.is::<Load>() || op.is::<VLoad>() {
                uniform_if(address == UNIFORM)
            } else {
                address
            };
        }
        if let Some(op) = op.cast::<ThreadId>() {
            return self.of_thread_ids()[op.dimension() as usize];
        }
        if let Some(local) = op.cast::<Local>() {
            return Shape::Affine(lane_distance(local));
        }
        if workspace_bytes(op).is_some() {
            return UNIFORM;
        }
        if op.is::<LaneId>() {
            return Shape::Affine(1);
        }
        if op.is::<Ballot>()
            || op.is::<Shuffle>()
            || op.is::<Probe>()
            || atomic_element(op).is_some()
        {
            return uniform_if(op.is::<Ballot>());
        }
        if self.all_uniform(&op.operands()) {
            return uniform_if(is_pure(op) || op.dialect() == "oven");
        }
        let (shape, constant) = (|i| self.get(op.operand(i)), |i| constant_integer(op.operand(i)));
        let is_thread_id = || self.in_rows && op.operand(0).defined_by::<ThreadId>().is_some();
        let affine = match op.name() {
            arith::AddI => Some(shape(0).plus(shape(1))),
            arith::SubI => Some(shape(0).plus(shape(1).times(-1))),
            arith::MulI => (0..2).find_map(|i| Some(shape(1 - i).times(constant(i)?))),
            arith::ShLI => constant(1)
                .filter(|count| (0..63).contains(count))
                .map(|count| shape(0).times(1 << count)),
            _ if keeps_low_bits(op) => Some(shape(0)),
            llvm::AddrSpaceCast | llvm::PtrToInt => Some(shape(0)),
            arith::Bitcast if op.operand(0).ty() == op.result(0).ty() => Some(shape(0)),
            arith::ExtSI | arith::ExtUI if is_thread_id() => Some(shape(0)),
            arith::ShRSI | arith::ShRUI if is_thread_id() => {
                constant(1).filter(|&count| count >= self.lanes.ilog2().into()).map(|_| UNIFORM)
            }
            arith::AndI if is_thread_id() => constant(1)
                .filter(|mask| mask.trailing_ones() >= self.lanes.ilog2())
                .map(|_| shape(0)),
            arith::ShRSI if op.attribute(WHOLE_ELEMENTS).is_some() => {
                let (stride, unit) = (shape(0).stride(), constant(1).map(|count| 1 << count));
                stride
                    .zip(unit)
                    .filter(|(x, unit)| x % unit == 0)
                    .map(|(x, unit)| x / unit)
                    .map(Shape::Affine)
            }
            // Steps that leave the low bits alone change nothing that the mask keeps.
            arith::AndI => (shape(0).stride().zip(constant(1)))
                .filter(|(stride, mask)| stride.trailing_zeros() + mask.leading_zeros() >= 64)
                .map(|_| UNIFORM),
            _ => None,
        };
        affine.unwrap_or(Shape::Varying)
    }
}

/// These values, and all that depend on them.
pub(super) fn influenced_by(mut pending: Vec<Value<'_>>) -> HashSet<Value<'_>> {
    let mut found = HashSet::new();
    while let Some(value) = pending.pop() {
        if found.insert(value) {
            pending.extend(value.uses().into_iter().flat_map(|(user, at)| influenced(user, at)));
        }
    }
    found
}

/// The arguments of an op's region.
pub(super) fn arguments(op: Op<'_>, region: usize) -> Vec<Value<'_>> {
    op.regions()[region].entry().map(|block| block.arguments()).unwrap_or_default()
}

/// The operands of the terminator of an op's region.
pub(super) fn passed_on(op: Op<'_>, region: usize) -> Vec<Value<'_>> {
    op.regions()[region]
        .entry()
        .and_then(|block| block.terminator())
        .map(Op::operands)
        .unwrap_or_default()
}
