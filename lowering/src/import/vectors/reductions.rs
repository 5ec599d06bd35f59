//! Sums and products. Each combines its elements in row-major order, starting from the accumulator,
//! so that every target gives the same bits.

use oven_bridge::Failed;
use oven_bridge::ir::{Attribute, Builder, Op, Value};
use oven_stock::vector::CombiningKind;
use oven_stock::{Stock, arith, vector};

use super::Results;
use super::elements::{Elements, count, positions, shape_of};

/// A contraction becomes an op for each of its products.
const MAX_PRODUCTS: usize = 1 << 16;

#[derive(Clone, Copy)]
struct Combiner<'a> {
    b: Builder<'a>,
    kind: CombiningKind,
}

impl<'a> Combiner<'a> {
    fn new(b: Builder<'a>, kind: Option<CombiningKind>) -> Self {
        Self { b, kind: kind.unwrap_or(CombiningKind::ADD) }
    }

    fn combine(self, x: Value<'a>, y: Value<'a>) -> Value<'a> {
        let name = match (self.kind, x.ty().is_float()) {
            (CombiningKind::ADD, true) => arith::AddF,
            (CombiningKind::ADD, false) => arith::AddI,
            (CombiningKind::MUL, true) => arith::MulF,
            (CombiningKind::MUL, false) => arith::MulI,
            (CombiningKind::MINUI, _) => arith::MinUI,
            (CombiningKind::MINSI, _) => arith::MinSI,
            (CombiningKind::MAXUI, _) => arith::MaxUI,
            (CombiningKind::MAXSI, _) => arith::MaxSI,
            (CombiningKind::MINNUMF, _) => arith::MinNumF,
            (CombiningKind::MAXNUMF, _) => arith::MaxNumF,
            (CombiningKind::MINIMUMF, _) => arith::MinimumF,
            (CombiningKind::MAXIMUMF, _) => arith::MaximumF,
            (CombiningKind::AND, _) => arith::AndI,
            (CombiningKind::OR, _) => arith::OrI,
            (CombiningKind::XOR, _) => arith::XOrI,
        };
        self.b.apply(name, &[x, y])
    }

    /// What a reduction gives when its mask leaves no element.
    fn identity(self, like: Value<'a>) -> Value<'a> {
        let (b, ty) = (self.b, like.ty());
        let greatest = || b.shrui(b.integer(ty, -1), b.integer(ty, 1));
        match self.kind {
            CombiningKind::ADD | CombiningKind::MAXUI | CombiningKind::OR | CombiningKind::XOR => {
                b.zero(ty)
            }
            CombiningKind::MUL if ty.is_float() => b.float(ty, 1.0),
            CombiningKind::MUL => b.integer(ty, 1),
            CombiningKind::MINUI | CombiningKind::AND => b.integer(ty, -1),
            CombiningKind::MINSI => greatest(),
            CombiningKind::MAXSI => b.xori(greatest(), b.integer(ty, -1)),
            CombiningKind::MINNUMF | CombiningKind::MAXNUMF => b.float(ty, f64::NAN),
            CombiningKind::MINIMUMF => b.float(ty, f64::INFINITY),
            CombiningKind::MAXIMUMF => b.float(ty, f64::NEG_INFINITY),
        }
    }

    /// Combines a product with a total. A sum of floats is fused.
    fn accumulate(self, total: Value<'a>, [x, y]: [Value<'a>; 2]) -> Value<'a> {
        if self.kind == CombiningKind::ADD && total.ty().is_float() {
            return self.b.fma(x, y, total);
        }
        self.combine(total, product(self.b, x, y))
    }
}

fn product<'a>(b: Builder<'a>, x: Value<'a>, y: Value<'a>) -> Value<'a> {
    Combiner { b, kind: CombiningKind::MUL }.combine(x, y)
}

/// Replaces a total, unless the mask leaves out this position.
fn update<'a>(
    b: Builder<'a>,
    total: &mut Value<'a>,
    new: Value<'a>,
    mask: Option<&Elements<'a>>,
    at: &[i64],
) {
    *total = mask.map_or(new, |mask| b.select(mask.at(at), new, *total));
}

pub(super) fn reduce<'a>(
    b: Builder<'a>,
    op: Op<'a>,
    mask: Option<Value<'a>>,
) -> Option<Results<'a>> {
    let (operand, mask) =
        (|at| Elements::of(b, op.operand(at)), mask.map(|it| Elements::of(b, it)));
    let fold = |combiner: Combiner<'a>,
                source: &Elements<'a>,
                mut totals: Elements<'a>,
                reduced: &[i64],
                skipped| {
        for at in positions(&source.shape).skip(skipped) {
            let kept = (0..).zip(&at).filter(|(axis, _)| !reduced.contains(axis));
            let total = totals.at_mut(&Vec::from_iter(kept.map(|(_, &index)| index)));
            update(b, total, combiner.combine(*total, source.at(&at)), mask.as_ref(), &at);
        }
        vec![totals.scalars]
    };
    if let Some(op) = op.cast::<vector::Reduction>() {
        let (combiner, source) = (Combiner::new(b, op.kind()), operand(0));
        let given = op.acc().or_else(|| mask.as_ref().map(|_| combiner.identity(op.result())));
        let total = Elements::of(b, given.unwrap_or(source.scalars[0]));
        return Some(fold(combiner, &source, total, &[0], usize::from(given.is_none())));
    }
    if let Some(op) = op.cast::<vector::MultiDimReduction>() {
        return Some(fold(
            Combiner::new(b, op.kind()),
            &operand(0),
            operand(1),
            &op.reduction_dims()?,
            0,
        ));
    }
    if let Some(op) = op.cast::<vector::OuterProduct>() {
        let (combiner, left, right) = (Combiner::new(b, op.kind()), operand(0), operand(1));
        let totals = op.acc().map(|it| Elements::of(b, it));
        let element = |at: Vec<i64>| {
            let [x, y] = [left.at(&at), right.at(&at[1..])];
            let Some(mut total) = totals.as_ref().map(|all| all.at(&at)) else {
                return product(b, x, y);
            };
            let new = combiner.accumulate(total, [x, y]);
            update(b, &mut total, new, mask.as_ref(), &at);
            total
        };
        return Some(vec![positions(&shape_of(op.result().ty())).map(element).collect()]);
    }
    scan(b, op.cast()?)
}

/// As in MLIR's own lowering, an inclusive scan ignores the initial value, and the second result is
/// the last slice of the first.
fn scan<'a>(b: Builder<'a>, op: vector::Scan<'a>) -> Option<Results<'a>> {
    let [source, mut totals] = [op.source(), op.initial_value()].map(|it| Elements::of(b, it));
    let (combiner, axis) = (Combiner::new(b, op.kind()), op.reduction_dim()? as usize);
    let is_inclusive = op.inclusive()?.as_integer()? != 0;
    let element = |mut at: Vec<i64>| {
        let total = totals.at_mut(&[&at[..axis], &at[axis + 1..]].concat());
        if at[axis] > 0 {
            at[axis] -= i64::from(!is_inclusive);
            *total = combiner.combine(*total, source.at(&at));
        } else if is_inclusive {
            *total = source.at(&at);
        }
        *total
    };
    Some(vec![positions(&source.shape).map(element).collect(), totals.scalars])
}

pub(super) fn contract<'a>(
    b: Builder<'a>,
    op: vector::Contraction<'a>,
    mask: Option<Value<'a>>,
) -> Result<Vec<Value<'a>>, Failed> {
    let maps = op.indexing_maps().and_then(Attribute::as_list).unwrap_or_default();
    let maps = maps.into_iter().map(|map| map.as_projection()?.into_iter().collect());
    let maps: Option<Vec<Vec<usize>>> = maps.collect();
    let maps = maps.ok_or_else(|| op.error("needs maps that only choose dimensions"))?;
    let [mut left, mut right, mut totals] =
        [op.lhs(), op.rhs(), op.acc()].map(|it| Elements::of(b, it));

    let mut space = vec![1; maps.iter().flatten().max().map_or(0, |last| last + 1)];
    for (map, factor) in maps.iter().zip([&left, &right]) {
        map.iter().zip(&factor.shape).for_each(|(&axis, &length)| space[axis] = length);
    }
    if count(&space) > MAX_PRODUCTS {
        return Err(op.error(format!("has over {MAX_PRODUCTS} products for one thread")));
    }
    let ty = op.acc().ty().scalar();
    for x in left.scalars.iter_mut().chain(&mut right.scalars) {
        *x = match [x.ty(), ty].map(|it| (it.float_format().map(|it| it.bits()), it.integer_bits()))
        {
            _ if x.ty() == ty => continue,
            [(Some(from), _), (Some(to), _)] if from < to => b.cast(arith::ExtF, *x, ty),
            [(_, Some(from)), (_, Some(to))] if from < to => b.cast(arith::ExtSI, *x, ty),
            _ => return Err(op.error(format!("cannot widen {} to {ty}", x.ty()))),
        };
    }
    let (combiner, mask) = (Combiner::new(b, op.kind()), mask.map(|it| Elements::of(b, it)));
    for at in positions(&space) {
        let [i, j, k] = [0, 1, 2].map(|nth| Vec::from_iter(maps[nth].iter().map(|&axis| at[axis])));
        let total = totals.at_mut(&k);
        update(
            b,
            total,
            combiner.accumulate(*total, [left.at(&i), right.at(&j)]),
            mask.as_ref(),
            &at,
        );
    }
    Ok(totals.scalars)
}
