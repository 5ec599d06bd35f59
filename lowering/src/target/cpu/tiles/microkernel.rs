//! The loops of a product. A micro-kernel takes a block of sums in registers through all the terms,
//! in order.

use oven_bridge::ir::{Builder, FloatFormat, Type, Value};
use oven_stock::arith::CmpIPredicate;
use oven_stock::{Stock, arith, llvm};

use super::matrix::Matrix;
use super::pairs::add_pairs;
use super::prefetch::Prefetcher;
use super::routines::{load, repeat, spread, store};
use crate::scalar::narrow::odd_sum;
use crate::target::Simd;

/// The fewest terms between two prefetches.
const MIN_STRETCH: usize = 16;

/// How a term joins its sum.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Step {
    Integer,
    Fused,
    /// Each factor is two `bf16` in an `i32`.
    Paired,
    /// The rest are for a processor without a fused multiply-add. Here the product is exact.
    Exact,
    /// The factors are `bf16` in `f64`. A sum of two numbers of 24 bits may be rounded to 53 first.
    Twice,
    /// The factors are `f32` in `f64`. Rounding twice is right unless the first gives a tie.
    Watched,
    /// For a block of sums that has met one.
    Odd,
}

impl Step {
    pub(super) fn of(simd: Simd, factor: Type<'_>, sum: Type<'_>) -> Self {
        use FloatFormat::{BF16, F32, F64};
        match [factor, sum].map(Type::float_format) {
            [_, None] => Self::Integer,
            _ if simd.has_fma() => Self::Fused,
            [Some(BF16), Some(F32)] => Self::Twice,
            [Some(F32), Some(F32)] => Self::Watched,
            [Some(F64), _] => Self::Fused,
            _ => Self::Exact,
        }
    }

    /// The type that it takes the factors in.
    pub(super) fn factor(self, sum: Type<'_>) -> Type<'_> {
        match self {
            Self::Paired => sum.context().integer_type(32),
            Self::Twice | Self::Watched | Self::Odd => sum.context().float_type(FloatFormat::F64),
            Self::Integer | Self::Fused | Self::Exact => sum,
        }
    }

    /// `ties` gets bits in the lanes where the result may be wrong.
    fn apply<'a>(
        self,
        b: Builder<'a>,
        [x, y, sum]: [Value<'a>; 3],
        ties: &mut [Value<'a>],
    ) -> Value<'a> {
        let wide = || b.cast(arith::ExtF, sum, x.ty());
        let narrow = |it| b.cast(arith::TruncF, it, sum.ty());
        match self {
            Self::Integer => b.addi(b.muli(x, y), sum),
            Self::Fused => b.fma(x, y, sum),
            Self::Paired => add_pairs(b, x, y, sum),
            Self::Exact | Self::Twice => narrow(b.addf(b.mulf(x, y), wide())),
            Self::Odd => narrow(odd_sum(b, b.mulf(x, y), wide())),
            Self::Watched => {
                // The exact sum lies between these two, so it rounds as they do if they agree.
                let near = b.addf(b.mulf(x, y), wide());
                let ends = [1.0 - f64::EPSILON, 1.0 + f64::EPSILON]
                    .map(|factor| narrow(b.mulf(near, b.float(x.ty(), factor))));
                let [low, high] = ends.map(|it| b.cast(arith::Bitcast, it, ties[0].ty()));
                ties[0] = b.ori(ties[0], b.xori(low, high));
                ends[0]
            }
        }
    }
}

/// The factors have the type of the step, and the right one has whole vectors in its rows.
#[derive(Clone, Copy)]
pub(super) struct Product<'s, 'a> {
    pub(super) left: Matrix<'a>,
    pub(super) right: Matrix<'a>,
    pub(super) sum: Matrix<'a>,
    /// A scalar, or the start of a matrix that lies like the sum.
    pub(super) addend: Value<'a>,
    pub(super) step: Step,
    pub(super) lanes: usize,
    pub(super) prefetcher: Prefetcher<'s, 'a>,
}

/// A length in pieces that differ by one at most, so that none is too short to hide the latency.
#[derive(Clone, Copy)]
struct Pieces {
    length: usize,
    count: usize,
}

impl Pieces {
    fn new(length: usize, longest: usize) -> Self {
        Self { length, count: length.div_ceil(longest) }
    }

    /// `body` gets the number, the start and the length of each.
    fn each<'a>(self, b: Builder<'a>, body: &dyn Fn(Builder<'a>, [Value<'a>; 2], usize)) {
        let (short, longer) = (self.length / self.count, self.length % self.count);
        let number = |it: usize| b.i64(it as i64);
        for (first, count, length) in [(0, longer, short + 1), (longer, self.count - longer, short)]
        {
            if count > 0 {
                let [first, start, step] = [first, first * (short + 1), length].map(number);
                repeat(b, number(count), 1, |b, nth| {
                    body(b, [b.addi(first, nth), b.addi(start, b.muli(nth, step))], length);
                });
            }
        }
    }
}

/// The sums of one run of the micro-kernel.
#[derive(Clone, Copy)]
struct Block<'a> {
    corner: [Value<'a>; 2],
    /// In rows and vectors.
    size: [usize; 2],
    /// Which it is of how many.
    number: Value<'a>,
    count: usize,
}

impl<'a> Product<'_, 'a> {
    pub(super) fn build(self, b: Builder<'a>, simd: Simd) {
        // Beside the sums, the registers hold a row of the right factor and an element of the left.
        let (sums, widest) = match self.step {
            Step::Watched => (8, 2),
            _ if simd.registers() == 32 => (24, 4),
            _ => (12, 2),
        };
        let [rows, columns] = self.sum.shape.map(|length| length as usize);
        let across = Pieces::new(columns.div_ceil(self.lanes), widest.max(sums / 2 / rows));
        let down = Pieces::new(rows, (sums / across.length.div_ceil(across.count)).min(12));
        // A panel of the right factor stays in the first cache, while the left one passes through.
        across.each(b, &|b, [panel, vector], width| {
            down.each(b, &|b, [nth, row], height| {
                let block = Block {
                    corner: [row, b.muli(vector, b.i64(self.lanes as i64))],
                    size: [height, width],
                    number: b.addi(b.muli(panel, b.i64(down.count as i64)), nth),
                    count: across.count * down.count,
                };
                self.block(b, block);
            });
        });
    }

    fn block(self, b: Builder<'a>, block: Block<'a>) {
        let Block { corner, size: [height, width], .. } = block;
        let places = || (0..height).flat_map(|y| (0..width).map(move |x| [y, x * self.lanes]));
        let sums = |b: Builder<'a>, step| {
            let mut first: Vec<_> = match self.addend.ty().address_space() {
                None => vec![spread(b, self.addend, self.lanes); height * width],
                Some(_) => {
                    let addend = Matrix { start: self.addend, ..self.sum }.at(b, corner);
                    let ty = addend.element.vector(self.lanes);
                    places().map(|place| load(b, addend.plus(b, place).start, ty)).collect()
                }
            };
            if step == Step::Watched {
                first.push(b.zero(b.context().integer_type(32).vector(self.lanes)));
            }
            Self { step, ..self }.add_all_terms(b, block, &first)
        };
        let mut found = sums(b, self.step);
        if let Some(ties) = found.pop_if(|_| self.step == Step::Watched) {
            let bits =
                b.cast(llvm::Bitcast, ties, b.context().integer_type(32 * self.lanes as u32));
            let has_tie = b.unlikely(b.cmpi(CmpIPredicate::Ne, bits, b.zero(bits.ty())));
            let types = Vec::from_iter(found.iter().map(|it| it.ty()));
            found = b.if_else(has_tie, &types, |b| sums(b, Step::Odd), |_| found);
        }
        let target = self.sum.at(b, corner);
        places().zip(found).for_each(|(place, sum)| store(b, sum, target.plus(b, place).start));
    }

    /// A burst of prefetches would stall it, so it stops for them as often as there are rows to fetch.
    fn add_all_terms(
        self,
        b: Builder<'a>,
        block: Block<'a>,
        state: &[Value<'a>],
    ) -> Vec<Value<'a>> {
        let depth = self.left.shape[1] as usize;
        let most = self.prefetcher.rows().div_ceil(block.count).min(depth / MIN_STRETCH);
        let stretches = (1..=most).rfind(|&it| depth.is_multiple_of(it)).unwrap_or(1);
        let [count, terms] = [stretches, depth / stretches].map(|it| b.i64(it as i64));
        b.unrolled_loop(Some(1), [b.i64(0), count, b.i64(1)], state, |b, nth, state| {
            let part = b.addi(b.muli(block.number, count), nth);
            self.prefetcher.fetch(b, part, block.count * stretches);
            self.add_terms(b, block, [b.muli(nth, terms), terms], state)
        })
    }

    /// The state is the sums, and then what the step keeps.
    fn add_terms(
        self,
        b: Builder<'a>,
        Block { corner: [row, column], size: [height, width], .. }: Block<'a>,
        [first, count]: [Value<'a>; 2],
        state: &[Value<'a>],
    ) -> Vec<Value<'a>> {
        let unrolling = if self.step == Step::Fused { 2 } else { 1 };
        b.unrolled_loop(Some(unrolling), [b.i64(0), count, b.i64(1)], state, |b, nth, state| {
            let k = b.addi(first, nth);
            let (left, right) = (self.left.at(b, [row, k]), self.right.at(b, [k, column]));
            let ty = right.element.vector(self.lanes);
            let read = |x| load(b, right.plus(b, [0, x * self.lanes]).start, ty);
            let (line, mut state) = (Vec::from_iter((0..width).map(read)), state.to_vec());
            let (sums, kept) = state.split_at_mut(height * width);
            for (y, sums) in sums.chunks_mut(width).enumerate() {
                let x = spread(b, load(b, left.plus(b, [y, 0]).start, left.element), self.lanes);
                for (sum, &y) in sums.iter_mut().zip(&line) {
                    *sum = self.step.apply(b, [x, y, *sum], kept);
                }
            }
            state
        })
    }
}
