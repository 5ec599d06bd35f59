//! The ops that have no regions.

use oven_bridge::Failed;
use oven_bridge::ir::{Attribute, Builder, Op, Type, Value};

use super::gang::{Gang, Lanes, Parts, Site, part_type, zero};
use super::shapes::{Shape, UNIFORM, addressing, is_elementwise, is_pure};
use crate::ops::Barrier;
use crate::stock::{IntPredicate, Stock, constant_integer};

const DIVISIONS: [&str; 7] =
    ["divsi", "divui", "remsi", "remui", "ceildivsi", "ceildivui", "floordivsi"];

impl<'a> Gang<'a> {
    pub(super) fn compute(&mut self, site: Site<'a>, op: Op<'a>) -> Result<(), Failed> {
        let is_flat =
            |value: &Value<'a>| value.ty().lanes().is_some() || value.ty().scalar() == value.ty();
        let is_vendors = matches!(op.dialect(), "gpu" | "nvvm" | "rocdl" | "memref")
            || op.attribute("intrin").and_then(Attribute::as_str).is_some_and(|name| {
                name.starts_with("llvm.nvvm.") || name.starts_with("llvm.amdgcn.")
            });
        if is_vendors || !op.regions().is_empty() || !op.results().iter().all(is_flat) {
            return Err(op.error("cannot be lowered for the CPU"));
        }
        let results = if let Some(lanes) =
            self.storage.get(&op).copied().or_else(|| self.launch.position(op))
        {
            self.clear_local(site.b, op, lanes);
            vec![vec![lanes]]
        } else if op.is::<Barrier>() {
            self.launch.barrier(site.b, self.barriers[&op], self.active(site));
            Vec::new()
        } else if let Some((base, offsets)) = addressing(op) {
            self.access(site, op, self.address(site.b, base, &offsets))?
        } else if op.results().iter().all(|&result| self.shapes.get(result) == UNIFORM)
            && is_pure(op)
        {
            let operands: Vec<_> =
                op.operands().into_iter().map(|x| self.of_lane(site.b, x, None)).collect();
            let split =
                |result| components(site.b, result).into_iter().map(Lanes::uniform).collect();
            copy_with(site.b, op, &operands).results().into_iter().map(split).collect()
        } else if is_elementwise(op) {
            self.elementwise(site, op)
        } else if let Some(parts) = self.rearranged(site.b, op) {
            vec![parts]
        } else {
            self.lane_by_lane(site, op)?
        };
        self.values.extend(op.results().into_iter().zip(results));
        Ok(())
    }

    fn elementwise(&self, site: Site<'a>, op: Op<'a>) -> Vec<Parts<'a>> {
        let (b, first) = (site.b, op.result(0));
        let (shape, operands) = (self.shapes.get(first), self.all_parts(&op.operands()));
        let is_division =
            op.name().strip_prefix("arith.").is_some_and(|name| DIVISIONS.contains(&name));
        let mut results = vec![Parts::new(); op.result_count()];
        for component in 0..first.ty().lanes().unwrap_or(1) {
            let parts = operands.iter().map(|parts| parts[component.min(parts.len() - 1)]);
            let is_varying = shape == Shape::Varying;
            let mut inputs: Vec<_> = parts
                .map(|part| if is_varying { self.vector(b, part) } else { part.value })
                .collect();
            if let Some(mask) = site
                .mask
                .filter(|_| is_division && constant_integer(op.operand(1)).is_none_or(|d| d <= 0))
            {
                // What an inactive lane holds might trap.
                inputs[1] = b.select(self.bools(b, mask), inputs[1], b.integer(inputs[1].ty(), 1));
            }
            let held = |result: Value<'a>| {
                if is_varying {
                    part_type(result.ty()).vector(self.lanes)
                } else {
                    part_type(result.ty())
                }
            };
            // Lane 0 of an affine value may be inactive, and so may overflow.
            let attributes =
                op.attributes().into_iter().filter(|&(name, _)| name != "overflowFlags");
            let copy = b
                .op(op.name())
                .operands(inputs)
                .attributes(attributes)
                .results(op.results().into_iter().map(held));
            for (parts, value) in results.iter_mut().zip(copy.build().results()) {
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
            b.compare_integers(IntPredicate::Eq, index, b.integer(index.ty(), component as i64))
        };
        let pick = |component, new, old| {
            Lanes::varying(b.select(
                is_component(component),
                self.vector(b, new),
                self.vector(b, old),
            ))
        };
        let parts = match (op.name(), &operands[..]) {
            ("vector.from_elements", _) => operands.concat(),
            ("vector.broadcast", [scalar]) if scalar.len() == 1 => {
                scalar.repeat(op.result(0).ty().lanes()?)
            }
            ("vector.extract", [vector]) => vec![*vector.get(fixed()?)?],
            ("vector.extract", [vector, _]) => {
                vec![
                    vector
                        .iter()
                        .enumerate()
                        .skip(1)
                        .fold(vector[0], |old, (i, &new)| pick(i, new, old)),
                ]
            }
            ("vector.insert", [scalar, vector]) => {
                let mut parts = vector.clone();
                *parts.get_mut(fixed()?)? = scalar[0];
                parts
            }
            ("vector.insert", [scalar, vector, _]) => {
                vector.iter().enumerate().map(|(i, &old)| pick(i, scalar[0], old)).collect()
            }
            _ => return None,
        };
        Some(parts.into_iter().map(varying).collect())
    }

    /// The value as one thread has it. Without a lane, it must be uniform.
    fn of_lane(&self, b: Builder<'a>, value: Value<'a>, lane: Option<Value<'a>>) -> Value<'a> {
        let scalar = |part: Lanes<'a>| match lane.filter(|_| part.shape != UNIFORM) {
            Some(lane) => b.extract_at(self.vector(b, part), lane),
            None => part.value,
        };
        let scalars: Vec<_> = self.parts(value).into_iter().map(scalar).collect();
        if value.ty().lanes().is_some() { b.vector_of(&scalars) } else { scalars[0] }
    }

    /// Runs any other op, such as a call of an external function, once for each active lane.
    fn lane_by_lane(&mut self, site: Site<'a>, op: Op<'a>) -> Result<Vec<Parts<'a>>, Failed> {
        let (b, results) = (site.b, op.results());
        let fits_a_lane = |ty: Type<'a>| {
            ty.is_index() || ty.is_float() || ty.integer_bits().or(ty.address_space()).is_some()
        };
        if op.name() == "llvm.alloca"
            || !results.iter().all(|result| fits_a_lane(part_type(result.ty())))
        {
            return Err(op.error("cannot be lowered for the CPU"));
        }
        let zeros = self.carried_types(&results).into_iter().map(|ty| zero(b, ty));
        let first: Vec<_> = [self.active(site)].into_iter().chain(zeros).collect();
        let last = b.while_loop(
            &first,
            |b, state| self.any(b, state[0]),
            |b, state| {
                let lane = b.cast(
                    "arith.index_castui",
                    b.apply("math.cttz", &state[..1]),
                    b.context().index_type(),
                );
                let operands: Vec<_> =
                    op.operands().into_iter().map(|x| self.of_lane(b, x, Some(lane))).collect();
                let scalars = copy_with(b, op, &operands)
                    .results()
                    .into_iter()
                    .flat_map(|x| components(b, x));
                let vectors = scalars
                    .zip(&state[1..])
                    .map(|(scalar, &vector)| b.insert_at(scalar, vector, lane));
                let below = b.apply("arith.subi", &[state[0], b.integer(state[0].ty(), 1)]);
                [b.apply("arith.andi", &[state[0], below])].into_iter().chain(vectors).collect()
            },
        );
        self.bind(&results, &last[1..]);
        Ok(self.all_parts(&results))
    }
}

/// The same op on other operands, with pointers in place of arrays.
fn copy_with<'a>(b: Builder<'a>, op: Op<'a>, operands: &[Value<'a>]) -> Op<'a> {
    let copy = b.clone_op(op);
    operands
        .iter()
        .enumerate()
        .for_each(|(position, &operand)| copy.set_operand(position, operand));
    for result in copy.results().into_iter().filter(|result| result.ty().lanes().is_none()) {
        result.set_type(part_type(result.ty()));
    }
    copy
}

fn components<'a>(b: Builder<'a>, value: Value<'a>) -> Vec<Value<'a>> {
    value
        .ty()
        .lanes()
        .map_or(vec![value], |count| (0..count).map(|i| b.extract_lane(value, i)).collect())
}
