//! Payne and Hanek's reduction: multiplies an angle by 2/π in fixed point, dropping whole turns.

use crate::coefficients::{TWO_OVER_PI_WORDS_F32, TWO_OVER_PI_WORDS_F64};
use crate::{Expr, Float, Machine, Type};

type Word<'m, M> = Expr<'m, M, i64>;

/// Fixed-point angles count quarter turns with this many fraction bits, so they wrap at a turn.
const POINT: i64 = 62;

/// q and r, as `quadrant::reduce` gives them, for an `x` above 2 to the `HUGE_ANGLE_EXPONENT`.
#[inline(always)]
pub fn reduce_huge<M: Machine, F: Float>(x: Expr<M, F>) -> (Expr<M, i32>, Expr<M, F>) {
    let zero = F::from(0.0);
    let bits = x.abs().to_bits().resize::<i64>();
    let leading_one = 1 << F::FRACTION_BITS;
    let significand = (bits & (leading_one - 1)) | leading_one;
    // The bits of 2/π before this one add only whole turns.
    let start = (bits >> i64::from(F::FRACTION_BITS)) - i64::from(F::BIAS + F::HUGE_ANGLE_EXPONENT);
    let (magnitude, excess) = match F::TYPE {
        Type::F32 => (short_product(significand, start), None),
        _ => {
            let (magnitude, excess) = long_product(significand, start);
            (magnitude, Some(excess.to_float::<F>() * F::power_of_two(-64)))
        }
    };

    let is_negative = x.less_than(zero);
    let angle = is_negative.select(x.lift(0) - magnitude, magnitude);
    let excess = excess.map(|excess| is_negative.select(-excess, excess));
    let q = (angle + (1 << (POINT - 1))) >> POINT;
    let r = to_radians(angle - (q << POINT), excess);
    // x · 0 is NaN if x is infinite, and changes nothing otherwise.
    (q.resize(), x.fma(zero, r))
}

/// The fixed-point angle of an `f32`, for which 96 bits of 2/π are enough.
#[inline(always)]
fn short_product<'m, M: Machine>(significand: Word<'m, M>, start: Word<'m, M>) -> Word<'m, M> {
    let [high, low] = window(TWO_OVER_PI_WORDS_F32, start);
    significand * high + (significand * low.shr_unsigned(32)).shr_unsigned(32)
}

/// The fixed-point angle of an `f64`, and a signed word that continues it. The angle can come
/// within 2⁻⁶¹ of a quarter turn, which leaves nothing in the first word.
#[inline(always)]
fn long_product<'m, M: Machine>(
    significand: Word<'m, M>,
    start: Word<'m, M>,
) -> (Word<'m, M>, Word<'m, M>) {
    let [high, middle, low] = window(TWO_OVER_PI_WORDS_F64, start);
    let partial = significand * middle;
    let second = partial + high_product(significand, low);
    // The term just added is below 2⁵³, so the sum carried if it cleared the top bit. If that bit
    // is set, the word reads as negative, which the same unit makes up for.
    let carry = (partial | second).shr_unsigned(63);
    (significand * high + high_product(significand, middle) + carry, second)
}

/// The high word of an unsigned product, for a `short` factor below 2⁶³.
#[inline(always)]
fn high_product<'m, M: Machine>(short: Word<'m, M>, long: Word<'m, M>) -> Word<'m, M> {
    let halves = |word: Word<'m, M>| (word.shr_unsigned(32), word & 0xffff_ffff);
    let ((a, b), (c, d)) = (halves(short), halves(long));
    let (carried, kept) = halves(b * c + (b * d).shr_unsigned(32));
    a * c + carried + (a * d + kept).shr_unsigned(32)
}

/// `N` words of `table` from bit `start`, where the table has a power of two more words than that.
/// A barrel shifter picks them, so that no table need be in memory.
#[inline(always)]
fn window<M: Machine, const LENGTH: usize, const N: usize>(
    table: [u64; LENGTH],
    start: Word<M>,
) -> [Word<M>; N] {
    let mut words = table.map(|word| start.lift(word.cast_signed()));
    for stage in (0..(LENGTH - N).ilog2()).rev() {
        let stride = 1 << stage;
        let stays = (start & (64 << stage)).equals(0);
        for i in 0..stride + N {
            words[i] = stays.select(words[i], words[i + stride]);
        }
    }
    let offset = start & 63;
    std::array::from_fn(|i| funnel_shift(words[i], words[i + 1], offset))
}

/// Shifts `high` left by `count`, filling from the top of `low`.
#[inline(always)]
fn funnel_shift<'m, M: Machine>(
    high: Word<'m, M>,
    low: Word<'m, M>,
    count: Word<'m, M>,
) -> Word<'m, M> {
    // One shift by 64 - count would be out of range when count is 0.
    (high << count) | low.shr_unsigned(1).shr_unsigned(count ^ 63)
}

/// A fixed-point angle of at most half a quarter turn, plus any `excess` below its last bit, in
/// radians with one significant rounding.
#[inline(always)]
fn to_radians<'m, M: Machine, F: Float>(
    angle: Word<'m, M>,
    excess: Option<Expr<'m, M, F>>,
) -> Expr<'m, M, F> {
    let head = angle.to_float::<F>();
    let tail = (angle - head.to_integer::<i64>()).to_float::<F>();
    let tail = excess.map_or(tail, |excess| tail + excess);
    let [high, middle, _] = F::HALF_PI_PARTS.map(|part| part * F::power_of_two(-POINT as i32));
    head.fma(high, head.fma(middle, tail * high))
}
