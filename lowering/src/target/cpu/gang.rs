//! How the values and the masks of a gang are held.

use std::cell::RefCell;
use std::collections::HashMap;

use oven_bridge::ir::{Attribute, Block, Builder, Type, Value};
use oven_dialect::ArrayType;
use oven_stock::arith::CmpIPredicate;
use oven_stock::{Stock, arith, llvm, vector};

use super::entry::launch::Launch;
use super::shapes::{Shape, Shapes, UNIFORM};
use crate::target::Simd;

/// One scalar of every thread: lane 0's if it is affine, and else a vector of all.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Lanes<'a> {
    pub(super) value: Value<'a>,
    pub(super) shape: Shape,
}

impl<'a> Lanes<'a> {
    pub(super) fn uniform(value: Value<'a>) -> Self {
        Self { value, shape: UNIFORM }
    }

    pub(super) fn varying(value: Value<'a>) -> Self {
        Self { value, shape: Shape::Varying }
    }
}

/// A value of the kernel: one entry for a scalar, and one for each component of a vector.
pub(super) type Parts<'a> = Vec<Lanes<'a>>;

/// Where code goes, and the lanes for which it runs. At least one does, so a uniform load or
/// division is one that some thread makes.
#[derive(Clone, Copy)]
pub(super) struct MaskedBuilder<'a> {
    pub(super) b: Builder<'a>,
    /// An integer with a bit for each active lane, or `None` if all are known to be.
    pub(super) mask: Option<Value<'a>>,
}

/// Writes the code of one function.
pub(super) struct Gang<'a> {
    pub(super) lanes: usize,
    pub(super) simd: Simd,
    pub(super) entry: Block<'a>,
    pub(super) shapes: Shapes<'a>,
    /// What only a kernel has.
    pub(super) launch: Option<Launch<'a>>,
    pub(super) values: HashMap<Value<'a>, Parts<'a>>,
    /// Parts that have a packed form, by the first of them.
    pub(super) packed: HashMap<Value<'a>, (Parts<'a>, Value<'a>)>,
    /// What each vector that was made of an affine value stands for.
    pub(super) affine: RefCell<HashMap<Value<'a>, Lanes<'a>>>,
    pub(super) scratch: RefCell<HashMap<(usize, Type<'a>), Value<'a>>>,
    /// A mask that may well have all lanes, since no copy of its code is for that case.
    pub(super) untested: Option<Value<'a>>,
    /// The weight of the ops that may yet get a second, unmasked copy.
    pub(super) budget: usize,
    /// Whether the kernel is short enough for forms that are faster but take more code.
    pub(super) is_small: bool,
}

/// The type of one thread's part of a value.
pub(super) fn part_type(ty: Type<'_>) -> Type<'_> {
    ArrayType::of(ty).map_or(ty.scalar(), |array| array.pointer_type())
}

pub(super) fn zero<'a>(b: Builder<'a>, ty: Type<'a>) -> Value<'a> {
    if ty.scalar().address_space().is_some() {
        llvm::Zero::build(b, ty).result()
    } else {
        b.zero(ty)
    }
}

/// Any lane that is poison gets some value, so that it cannot spoil what is made of all lanes.
pub(super) fn frozen<'a>(b: Builder<'a>, vector: Value<'a>) -> Value<'a> {
    llvm::Freeze::build(b, vector).result()
}

/// The elements of two vectors, numbered as one, that `picks` chooses.
pub(super) fn shuffle<'a>(
    b: Builder<'a>,
    pair: [Value<'a>; 2],
    picks: impl Iterator<Item = usize>,
) -> Value<'a> {
    let picks: Vec<_> = picks.map(|pick| pick as i64).collect();
    if picks.iter().copied().eq(0..pair[0].ty().lanes().unwrap_or(0) as i64) {
        return pair[0];
    }
    let ty = pair[0].ty().scalar().vector(picks.len());
    vector::Shuffle::build(b, pair[0], pair[1], &picks, ty).result()
}

/// Vectors of one type, end to end.
pub(super) fn concatenate<'a>(b: Builder<'a>, mut vectors: Vec<Value<'a>>) -> Value<'a> {
    let length = |vector: Value<'a>| vector.ty().lanes().unwrap_or(1);
    let total = vectors.len() * length(vectors[0]);
    while vectors.len() > 1 {
        let join = |pair: &[Value<'a>]| {
            shuffle(b, [pair[0], pair[pair.len() - 1]], 0..2 * length(pair[0]))
        };
        vectors = vectors.chunks(2).map(join).collect();
    }
    shuffle(b, [vectors[0]; 2], 0..total)
}

impl<'a> Gang<'a> {
    pub(super) fn new(
        entry: Block<'a>,
        simd: Simd,
        shapes: Shapes<'a>,
        launch: Option<Launch<'a>>,
    ) -> Self {
        let (values, packed, affine, scratch) = Default::default();
        Self {
            lanes: shapes.lanes,
            simd,
            entry,
            shapes,
            launch,
            values,
            packed,
            affine,
            scratch,
            untested: None,
            budget: 0,
            is_small: false,
        }
    }

    pub(super) fn launch(&self) -> &Launch<'a> {
        self.launch.as_ref().expect("a function that needs a launch is inlined into its kernel")
    }

    pub(super) fn launch_mut(&mut self) -> &mut Launch<'a> {
        self.launch.as_mut().expect("a function that needs a launch is inlined into its kernel")
    }

    pub(super) fn parts(&self, value: Value<'a>) -> Parts<'a> {
        self.values[&value].clone()
    }

    pub(super) fn scalar(&self, value: Value<'a>) -> Lanes<'a> {
        self.values[&value][0]
    }

    /// `0, step, 2 * step, ...`
    pub(super) fn steps(&self, b: Builder<'a>, ty: Type<'a>, step: i64) -> Value<'a> {
        let lanes: Vec<_> =
            (0..self.lanes as i64).map(|i| Attribute::integer(ty, i.wrapping_mul(step))).collect();
        arith::Constant::build(b, Attribute::dense_vector(&lanes), ty.vector(self.lanes)).result()
    }

    /// Every lane's value.
    pub(super) fn vector(&self, b: Builder<'a>, Lanes { value, shape }: Lanes<'a>) -> Value<'a> {
        let Shape::Affine(stride) = shape else { return value };
        let (ty, context) = (value.ty(), b.context());
        let splat = vector::Broadcast::build(b, value, ty.vector(self.lanes)).result();
        let vector = match ty.address_space() {
            _ if stride == 0 => splat,
            Some(_) => b.byte_offset(splat, self.steps(b, context.integer_type(64), stride)),
            None => b.addi(splat, self.steps(b, ty, stride)),
        };
        self.affine.borrow_mut().insert(vector, Lanes { value, shape });
        vector
    }

    /// The types in which these values of the kernel cross a branch or go round a loop.
    pub(super) fn carried_types(&self, values: &[Value<'a>]) -> Vec<Type<'a>> {
        let of = |&value: &Value<'a>| {
            let ty = part_type(value.ty());
            let ty =
                if self.shapes.get(value) == Shape::Varying { ty.vector(self.lanes) } else { ty };
            vec![ty; value.ty().lanes().unwrap_or(1)]
        };
        values.iter().flat_map(of).collect()
    }

    /// What `sources` hold, in the shapes of `targets`.
    pub(super) fn carry(
        &self,
        b: Builder<'a>,
        sources: &[Parts<'a>],
        targets: &[Value<'a>],
    ) -> Vec<Value<'a>> {
        let pairs = sources
            .iter()
            .zip(targets)
            .flat_map(|(parts, &target)| parts.iter().map(move |&p| (p, target)));
        let held = |(part, target)| {
            if self.shapes.get(target) == Shape::Varying {
                self.vector(b, part)
            } else {
                part.value
            }
        };
        pairs.map(held).collect()
    }

    /// The reverse of `carry`: `targets` now hold these values.
    pub(super) fn bind(&mut self, targets: &[Value<'a>], carried: &[Value<'a>]) {
        let mut carried = carried.iter();
        for &target in targets {
            let (shape, count) = (self.shapes.get(target), target.ty().lanes().unwrap_or(1));
            self.values.insert(
                target,
                carried.by_ref().take(count).map(|&value| Lanes { value, shape }).collect(),
            );
        }
    }

    pub(super) fn all_parts(&self, values: &[Value<'a>]) -> Vec<Parts<'a>> {
        values.iter().map(|&value| self.parts(value)).collect()
    }

    pub(super) fn mask_type(&self, b: Builder<'a>) -> Type<'a> {
        b.context().integer_type(self.lanes as u32)
    }

    pub(super) fn no_lanes(&self, b: Builder<'a>) -> Value<'a> {
        b.zero(self.mask_type(b))
    }

    pub(super) fn active(&self, MaskedBuilder { b, mask }: MaskedBuilder<'a>) -> Value<'a> {
        mask.unwrap_or_else(|| b.integer(self.mask_type(b), -1))
    }

    /// The active lanes in which a bool is true.
    pub(super) fn where_true(&self, at: MaskedBuilder<'a>, condition: Lanes<'a>) -> Value<'a> {
        let (b, active) = (at.b, self.active(at));
        if condition.shape == UNIFORM {
            return b.select(condition.value, active, self.no_lanes(b));
        }
        let bools = self.vector(b, condition);
        let count = |b: Builder<'a>| {
            vec![b.andi(b.cast(llvm::Bitcast, frozen(b, bools), active.ty()), active)]
        };
        let vote = (self.is_small && self.may_have_all(at)).then(|| self.likely_vote(b, bools));
        let Some((truth, is_certain)) = vote.flatten() else { return count(b)[0] };
        let agreed = if truth { active } else { self.no_lanes(b) };
        // Without the hint, LLVM would compute both arms and select.
        let is_open = b.unlikely(b.xori(is_certain, b.integer(is_certain.ty(), 1)));
        b.if_else(is_open, &[active.ty()], count, |_| vec![agreed])[0]
    }

    /// A mask as a vector of bools.
    pub(super) fn bools(&self, b: Builder<'a>, mask: Value<'a>) -> Value<'a> {
        self.repeated_bools(b, mask, 1)
    }

    /// The same, with each lane's bool so many times.
    pub(super) fn repeated_bools(
        &self,
        b: Builder<'a>,
        mask: Value<'a>,
        times: usize,
    ) -> Value<'a> {
        let (context, lanes) =
            (b.context(), (0..self.lanes * times).map(|element| element / times));
        if self.simd == Simd::Avx512 {
            let bools = b.cast(llvm::Bitcast, mask, context.integer_type(1).vector(self.lanes));
            return shuffle(b, [bools; 2], lanes);
        }
        // Without mask registers, LLVM often turns that cast into an insertion for each lane.
        let word = context.integer_type(32);
        let bits: Vec<_> =
            lanes.map(|lane| Attribute::integer(word, (1_i32 << lane).into())).collect();
        let ty = word.vector(bits.len());
        let bits = arith::Constant::build(b, Attribute::dense_vector(&bits), ty).result();
        let masks = vector::Broadcast::build(b, b.cast(arith::ExtUI, mask, word), ty).result();
        b.cmpi(CmpIPredicate::Eq, b.andi(masks, bits), bits)
    }

    /// The lowest lane of a mask that has one, as an `index`.
    pub(super) fn first_lane(&self, b: Builder<'a>, mask: Value<'a>) -> Value<'a> {
        b.cast(arith::IndexCastUI, b.cttz(mask), b.context().index_type())
    }

    pub(super) fn any(&self, b: Builder<'a>, mask: Value<'a>) -> Value<'a> {
        b.cmpi(CmpIPredicate::Ne, mask, self.no_lanes(b))
    }

    pub(super) fn all(&self, b: Builder<'a>, mask: Value<'a>) -> Value<'a> {
        b.cmpi(CmpIPredicate::Eq, mask, b.integer(mask.ty(), -1))
    }
}

/// The lanes of `mask` that are not in `subset`, which lies within it.
pub(super) fn without<'a>(b: Builder<'a>, mask: Value<'a>, subset: Value<'a>) -> Value<'a> {
    b.xori(mask, subset)
}
