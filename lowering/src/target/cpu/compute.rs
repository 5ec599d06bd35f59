//! The ops that have no regions.

use oven_bridge::Failed;
use oven_bridge::ir::{Builder, FloatFormat, Op, Type, Value};
use oven_dialect::ops::{Barrier, Fence, Probe, ToInteger, convergence_scope};
use oven_stock::arith::{CmpFPredicate, CmpIPredicate};
use oven_stock::{Stock, arith, cf, constant_integer, llvm, vector};

use super::calls::functions::LANEWISE;
use super::calls::helpers::OUT_OF_LINE;
use super::calls::sharing::delimited;
use super::gang::{Gang, Lanes, MaskedBuilder, Parts, frozen, part_type, zero};
use super::memory::updates::can_combine;
use super::shapes::{Shape, UNIFORM, is_elementwise, is_pure};
use super::tiles::{ONLY_TESTED, is_routine};
use crate::common::addressing::Addressing;
use crate::scalar::DIVISIONS;
use crate::target::is_foreign;

impl<'a> Gang<'a> {
    pub(super) fn compute(&mut self, at: MaskedBuilder<'a>, op: Op<'a>) -> Result<(), Failed> {
        delimited(at.b, op, self.simd, || self.write_op(at, op))
    }

    fn write_op(&mut self, at: MaskedBuilder<'a>, op: Op<'a>) -> Result<(), Failed> {
        let is_flat =
            |value: &Value<'a>| value.ty().lanes().is_some() || value.ty().scalar() == value.ty();
        let is_for_gpu = matches!(op.dialect(), "gpu" | "memref") || is_foreign(op, &self.simd);
        if is_for_gpu || !op.regions().is_empty() || !op.results().iter().all(is_flat) {
            return Err(op.error("cannot be lowered for the CPU"));
        }
        let b = at.b;
        self.check_bounds(at, op);
        let is_uniform = op.results().iter().all(|&result| self.shapes.get(result) == UNIFORM);
        let results = if op.attribute(ONLY_TESTED).is_some() {
            self.unused_results(b, op)
        } else if let Some(lanes) = self.launch.as_ref().and_then(|launch| launch.value_of(b, op)) {
            self.clear_local(b, op, lanes);
            vec![vec![lanes]]
        } else if op.is::<Barrier>() {
            self.launch().barrier(b, op, self.active(at));
            Vec::new()
        } else if convergence_scope(op).is_some() {
            self.collective(at, op)?.into_iter().map(|lanes| vec![lanes]).collect()
        } else if let Some(probe) = op.cast::<Probe>() {
            vec![self.probe(at, probe)]
        } else if op.is::<cf::Assert>() {
            self.assertion(at, op);
            Vec::new()
        } else if let Some(update) = op.cast().filter(|_| can_combine(op)) {
            self.combine_updates(at, update);
            self.unused_results(b, op)
        } else if is_routine(op) {
            // All threads have the same operands, even where their shapes do not show that.
            let shared = |x| match self.scalar(x) {
                Lanes { value, shape: Shape::Varying } => b.extract_lane(value, 0),
                Lanes { value, .. } => value,
            };
            copy_with(b, op, &Vec::from_iter(op.operands().into_iter().map(shared)));
            Vec::new()
        } else if op.is::<Fence>() {
            b.clone_op(op);
            Vec::new()
        } else if let Some(addressing) = Addressing::of(op) {
            self.access(at, op, self.address(b, &addressing))?
        } else if is_uniform && is_pure(op) {
            let operands: Vec<_> =
                op.operands().into_iter().map(|x| self.of_uniform(b, x)).collect();
            copy_with(b, op, &operands)
                .results()
                .into_iter()
                .map(|x| Lanes::of_uniform(b, x))
                .collect()
        } else if op.attribute(OUT_OF_LINE).is_some() {
            self.call_helper(at, op)
        } else if op.attribute(LANEWISE).is_some() {
            let operands = op.operands().into_iter().map(|x| self.vector(b, self.scalar(x)));
            let operands: Vec<_> = operands.chain([self.active(at)]).collect();
            let call =
                b.call(&self.launch().copies[&op], &operands, &self.carried_types(&op.results()));
            vec![vec![Lanes::varying(call.result(0))]]
        } else if is_elementwise(op) && (!is_division(op) || fits_doubles(op)) {
            self.elementwise(b, op)
        } else if let Some(parts) = self.rearranged(b, op) {
            vec![parts]
        } else if op.is::<llvm::Bitcast>() && op.result(0).ty().scalar().address_space().is_none() {
            let (result, packed) = (op.result(0), frozen(b, self.pack(b, op.operand(0))));
            let ty = result.ty().scalar().vector(self.lanes * result.ty().lanes().unwrap_or(1));
            vec![self.unpack(b, result, b.cast(llvm::Bitcast, packed, ty))]
        } else {
            self.lane_by_lane(at, op)?
        };
        self.values.extend(op.results().into_iter().zip(results));
        Ok(())
    }

    /// Zeros, since an op that gets two copies hands on all its results.
    fn unused_results(&mut self, b: Builder<'a>, op: Op<'a>) -> Vec<Parts<'a>> {
        let results = op.results();
        let zeros = self.carried_types(&results).into_iter().map(|ty| zero(b, ty));
        self.bind(&results, &Vec::from_iter(zeros));
        self.all_parts(&results)
    }

    fn elementwise(&mut self, b: Builder<'a>, op: Op<'a>) -> Vec<Parts<'a>> {
        let (first, operands) = (op.result(0), op.operands());
        let (shape, count) = (self.shapes.get(first), first.ty().lanes().unwrap_or(1));
        let is_cheap_to_pack = |&x: &Value<'a>| {
            let parts = self.parts(x);
            x.ty().lanes().is_some()
                && (self.packed_form(x).is_some() || parts.iter().all(|part| part.shape == UNIFORM))
        };
        if shape == Shape::Varying && count > 1 && operands.iter().all(is_cheap_to_pack) {
            let inputs: Vec<_> = operands.iter().map(|&x| self.pack(b, x)).collect();
            let results =
                op.results().into_iter().zip(apply(b, op, &inputs, Some(self.lanes * count)));
            return results.map(|(result, packed)| self.unpack(b, result, packed)).collect();
        }
        let (operands, lanes) =
            (self.all_parts(&operands), (shape == Shape::Varying).then_some(self.lanes));
        let mut results = vec![Parts::new(); op.result_count()];
        for component in 0..count {
            let parts = operands.iter().map(|parts| parts[component.min(parts.len() - 1)]);
            let inputs: Vec<_> =
                parts.map(|part| lanes.map_or(part.value, |_| self.vector(b, part))).collect();
            for (parts, value) in results.iter_mut().zip(apply(b, op, &inputs, lanes)) {
                parts.push(Lanes { value, shape });
            }
        }
        results
    }

    /// The ops that only move the components of vectors.
    fn rearranged(&self, b: Builder<'a>, op: Op<'a>) -> Option<Parts<'a>> {
        let operands = self.all_parts(&op.operands());
        let varying = |part| Lanes::varying(self.vector(b, part));
        let fixed =
            || usize::try_from(*op.attribute("static_position")?.as_i64_array()?.first()?).ok();
        let is_component = |component: usize| {
            let index = self.vector(b, operands[operands.len() - 1][0]);
            b.cmpi(CmpIPredicate::Eq, index, b.integer(index.ty(), component as i64))
        };
        let pick = |component, new, old| {
            Lanes::varying(b.select(
                is_component(component),
                self.vector(b, new),
                self.vector(b, old),
            ))
        };
        let parts = match (op.name(), &operands[..]) {
            (vector::FromElements, _) => operands.concat(),
            (vector::Broadcast, [scalar]) if scalar.len() == 1 => {
                scalar.repeat(op.result(0).ty().lanes()?)
            }
            (vector::Extract, [vector]) => vec![*vector.get(fixed()?)?],
            (vector::Extract, [vector, _]) => {
                vec![
                    vector
                        .iter()
                        .enumerate()
                        .skip(1)
                        .fold(vector[0], |old, (i, &new)| pick(i, new, old)),
                ]
            }
            (vector::Insert, [scalar, vector]) => {
                let mut parts = vector.clone();
                *parts.get_mut(fixed()?)? = scalar[0];
                parts
            }
            (vector::Insert, [scalar, vector, _]) => {
                vector.iter().enumerate().map(|(i, &old)| pick(i, scalar[0], old)).collect()
            }
            _ => return None,
        };
        Some(parts.into_iter().map(varying).collect())
    }

    /// Runs any other op, such as a call of an external function, once for each active lane.
    fn lane_by_lane(
        &mut self,
        at: MaskedBuilder<'a>,
        op: Op<'a>,
    ) -> Result<Vec<Parts<'a>>, Failed> {
        let (b, results) = (at.b, op.results());
        let fits_a_lane = |ty: Type<'a>| {
            ty.is_index() || ty.is_float() || ty.integer_bits().or(ty.address_space()).is_some()
        };
        let mut values = op.operands().into_iter().chain(op.results());
        let fits =
            |value: Value<'a>| fits_a_lane(part_type(value.ty())) && value.ty().lanes() != Some(1);
        if op.is::<llvm::Alloca>() || !values.all(fits) {
            return Err(op.error("cannot be lowered for the CPU"));
        }
        let input = |x: Value<'a>| {
            x.ty().lanes().map_or(self.scalar(x), |_| Lanes::varying(self.pack(b, x)))
        };
        let inputs: Vec<_> = op.operands().into_iter().map(input).collect();
        let outputs: Vec<_> =
            results.iter().map(|x| x.ty().lanes().map_or(part_type(x.ty()), |_| x.ty())).collect();
        let packed = self.each_lane(at, &inputs, &outputs, |b, operands| {
            self.at_any_alignment(b, op, operands, |operands| copy_with(b, op, operands).results())
        });
        Ok(results
            .into_iter()
            .zip(packed)
            .map(|(result, packed)| self.unpack(b, result, packed))
            .collect())
    }
}

/// Whether the op divides integers by something that LLVM cannot turn into a product.
/// No processor does that on vectors, and what an inactive lane holds might trap.
fn is_division(op: Op<'_>) -> bool {
    DIVISIONS.contains(&op.name())
        && constant_integer(op.operand(1)).is_none_or(|divisor| divisor <= 0)
}

/// Whether a division of doubles, truncated, gives the op's quotient exactly.
fn fits_doubles(op: Op<'_>) -> bool {
    matches!(op.name(), arith::DivSI | arith::DivUI | arith::RemSI | arith::RemUI)
        && op.result(0).ty().scalar().integer_bits().is_some_and(|bits| bits <= 32)
}

/// An elementwise op on scalars, or on vectors of this many lanes.
fn apply<'a>(
    b: Builder<'a>,
    op: Op<'a>,
    inputs: &[Value<'a>],
    lanes: Option<usize>,
) -> Vec<Value<'a>> {
    if is_division(op) {
        let (to, from) = match op.name() {
            arith::DivSI | arith::RemSI => (arith::SIToFP, arith::FPToSI),
            _ => (arith::UIToFP, arith::FPToUI),
        };
        let doubles = inputs[0].ty().with_scalar(b.context().float_type(FloatFormat::F64));
        let quotient = b.apply(arith::DivF, &[0, 1].map(|i| b.cast(to, inputs[i], doubles)));
        let quotient = b.cast(from, quotient, inputs[0].ty());
        let remainder = || b.subi(inputs[0], b.muli(quotient, inputs[1]));
        return vec![if matches!(op.name(), arith::DivSI | arith::DivUI) {
            quotient
        } else {
            remainder()
        }];
    }
    let held = |result: Value<'a>| lanes.into_iter().fold(part_type(result.ty()), Type::vector);
    if let Some(op) = op.cast::<ToInteger>()
        && inputs[0].ty().scalar().float_format().is_some_and(|format| format.bits() >= 32)
        && let Some(bits @ 8..=64) = op.result(0).ty().scalar().integer_bits()
        && lanes.is_some()
    {
        return vec![saturated(b, inputs[0], bits, op.unsigned())];
    }
    // Lane 0 of an affine value may be inactive, and so may overflow.
    let attributes = op.attributes().into_iter().filter(|&(name, _)| name != "overflowFlags");
    let copy = b.op(op.name()).operands(inputs.to_vec()).attributes(attributes);
    copy.results(op.results().into_iter().map(held)).build().results()
}

/// A vector of floats as the nearest integers towards zero, with 0 for a NaN. On x86, LLVM would
/// convert its own saturating intrinsic lane by lane.
fn saturated<'a>(b: Builder<'a>, x: Value<'a>, bits: u32, is_unsigned: bool) -> Value<'a> {
    let ty = x.ty().with_scalar(b.context().integer_type(bits));
    let half = 2f64.powi(bits as i32 - 1);
    let (name, [least, beyond], most) = match is_unsigned {
        true => (arith::FPToUI, [0.0, 2.0 * half], -1),
        false => (arith::FPToSI, [-half, half], i64::MAX >> (64 - bits)),
    };
    let at_least = |limit| b.cmpf(CmpFPredicate::OGE, x, b.float(x.ty(), limit));
    let mut outside = b.zero(ty);
    if !is_unsigned {
        let is_below = b.cmpf(CmpFPredicate::OLT, x, b.float(x.ty(), least));
        outside = b.select(is_below, b.integer(ty, !most), outside);
    }
    let converted = b.select(at_least(least), b.cast(name, x, ty), outside);
    b.select(at_least(beyond), b.integer(ty, most), converted)
}

/// The same op on other operands, with pointers in place of arrays.
fn copy_with<'a>(b: Builder<'a>, op: Op<'a>, operands: &[Value<'a>]) -> Op<'a> {
    let copy = b.clone_op(op);
    if op.dialect() == "arith" && op.attribute("overflowFlags").is_some() {
        // As in `apply`: the operands may be those of an inactive lane 0.
        copy.set_attribute("overflowFlags", b.context().parse_attribute("#arith.overflow<none>"));
    }
    operands
        .iter()
        .enumerate()
        .for_each(|(position, &operand)| copy.set_operand(position, operand));
    for result in copy.results().into_iter().filter(|result| result.ty().lanes().is_none()) {
        result.set_type(part_type(result.ty()));
    }
    copy
}
