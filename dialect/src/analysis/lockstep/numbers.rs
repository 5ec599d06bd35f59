//! Constant folding for each thread of a block at once.

use std::rc::Rc;

use oven_bridge::ir::{FloatFormat, Op, Type};
use oven_stock::{arith, math};

use crate::ops::{
    self, BlockId, BlockSize, FloorDivide, LaneId, Modulo, ThreadId, WARP_LANES, WarpId,
};

/// What a value is in each thread: a sign-extended integer, or the bits of a float as an `f64`.
#[derive(Clone, Default)]
pub(super) enum Numbers {
    #[default]
    Unknown,
    Same(i64),
    Each(Rc<[Option<i64>]>),
}

impl Numbers {
    pub(super) fn get(&self, thread: usize) -> Option<i64> {
        match self {
            Self::Unknown => None,
            Self::Same(number) => Some(*number),
            Self::Each(numbers) => numbers[thread],
        }
    }

    /// The result of `number` for each of so many threads, or for one if no input tells them apart.
    pub(super) fn from(
        inputs: &[Self],
        threads: usize,
        number: impl Fn(usize) -> Option<i64>,
    ) -> Self {
        match inputs.iter().any(|input| matches!(input, Self::Each(_))) {
            true => Self::Each((0..threads).map(number).collect()),
            false => number(0).map_or(Self::Unknown, Self::Same),
        }
    }

    /// Takes the numbers of some threads, out of so many, from `other`.
    pub(super) fn update(&mut self, other: &Self, some: &[usize], threads: usize) {
        if some.len() == threads {
            *self = other.clone();
        } else if some.iter().any(|&thread| self.get(thread) != other.get(thread)) {
            let mut all: Vec<_> = (0..threads).map(|thread| self.get(thread)).collect();
            some.iter().for_each(|&thread| all[thread] = other.get(thread));
            *self = Self::Each(all.into());
        }
    }
}

/// A number, as each kind of op reads it.
#[derive(Clone, Copy)]
pub(super) struct Operand {
    pub(super) signed: i64,
    bits: u32,
}

impl Operand {
    pub(super) fn new(signed: i64, bits: u32) -> Self {
        Self { signed, bits }
    }

    pub(super) fn unsigned(self) -> u64 {
        self.signed.cast_unsigned() & (u64::MAX >> (64 - self.bits))
    }

    fn float(self) -> f64 {
        f64::from_bits(self.signed.cast_unsigned())
    }

    fn shift(self) -> Option<u64> {
        Some(self.unsigned()).filter(|&count| count < self.bits.into())
    }
}

/// The bits that a value of this type has here, if the type is one that is followed.
pub(super) fn width(ty: Type<'_>) -> Option<u32> {
    let is_float = matches!(ty.float_format(), Some(FloatFormat::F32 | FloatFormat::F64));
    let bits = ty.integer_bits().or((is_float || ty.is_index()).then_some(64));
    bits.filter(|bits| (1..=64).contains(bits))
}

pub(super) fn wrapped(number: i64, bits: u32) -> i64 {
    number << (64 - bits) >> (64 - bits)
}

fn from_float(number: f64) -> Option<i64> {
    number.is_finite().then(|| number.to_bits().cast_signed())
}

/// The first result of an op without regions, in the first block of a grid.
pub(super) fn fold(op: Op<'_>, operands: &[Numbers], shape: [usize; 3]) -> Option<Numbers> {
    let (ty, threads) = (op.result(0).ty(), shape.iter().product());
    let (bits, is_single) = (width(ty)?, ty.float_format() == Some(FloatFormat::F32));
    let fitted = |number: i64| match is_single {
        true => from_float(f64::from(Operand::new(number, 64).float() as f32)),
        false => Some(wrapped(number, bits)),
    };
    match (op.name(), operands) {
        (arith::Constant, _) => {
            let value = op.attribute("value")?;
            // MLIR prints a float in decimal only if it reads back the same.
            let float = || from_float(value.to_string().split(' ').next()?.parse().ok()?);
            value.as_integer().or_else(float).and_then(fitted).map(Numbers::Same)
        }
        (_, []) => position(op, shape),
        (arith::Select, [condition, x, y]) => Some(Numbers::from(operands, threads, |thread| {
            if condition.get(thread)? != 0 { x } else { y }.get(thread)
        })),
        (name, [x, y] | [x @ y]) => {
            let (function, from) = (function(op)?, width(op.operand(0).ty())?);
            let absorbing = match name {
                arith::AndI | arith::MulI => Some(0),
                arith::OrI => Some(-1),
                _ if operands.iter().any(|it| matches!(it, Numbers::Unknown)) => return None,
                _ => None,
            };
            Some(Numbers::from(operands, threads, |thread| match (x.get(thread), y.get(thread)) {
                (Some(x), Some(y)) => {
                    fitted(function(Operand::new(x, from), Operand::new(y, from))?)
                }
                (x, y) => x.or(y).filter(|&known| Some(known) == absorbing),
            }))
        }
        _ => None,
    }
}

fn position(op: Op<'_>, shape: [usize; 3]) -> Option<Numbers> {
    let (threads, lanes) = (shape.iter().product(), WARP_LANES as usize);
    let digit = |unit: usize, base: usize| match base {
        1 => Numbers::Same(0),
        _ => Numbers::Each((0..threads).map(|it| Some((it / unit % base) as i64)).collect()),
    };
    let along = |axis: usize| digit(shape[..axis].iter().product(), shape[axis]);
    let size = |axis: usize| Numbers::Same(shape[axis] as i64);
    (op.cast::<ThreadId>().map(|id| along(id.dimension() as usize)))
        .or_else(|| op.cast::<BlockSize>().map(|op| size(op.dimension() as usize)))
        .or_else(|| op.is::<BlockId>().then_some(Numbers::Same(0)))
        .or_else(|| op.is::<LaneId>().then(|| digit(1, lanes)))
        .or_else(|| op.is::<WarpId>().then(|| digit(lanes, threads)))
}

/// An op of one operand gets it twice.
type Function = fn(Operand, Operand) -> Option<i64>;

fn integer_comparison(predicate: arith::CmpIPredicate) -> Function {
    use arith::CmpIPredicate::*;
    match predicate {
        Eq => |x, y| Some((x.signed == y.signed).into()),
        Ne => |x, y| Some((x.signed != y.signed).into()),
        Slt => |x, y| Some((x.signed < y.signed).into()),
        Sle => |x, y| Some((x.signed <= y.signed).into()),
        Sgt => |x, y| Some((x.signed > y.signed).into()),
        Sge => |x, y| Some((x.signed >= y.signed).into()),
        Ult => |x, y| Some((x.unsigned() < y.unsigned()).into()),
        Ule => |x, y| Some((x.unsigned() <= y.unsigned()).into()),
        Ugt => |x, y| Some((x.unsigned() > y.unsigned()).into()),
        Uge => |x, y| Some((x.unsigned() >= y.unsigned()).into()),
    }
}

/// The unordered ones are like the ordered, as a NaN is never known.
fn float_comparison(predicate: arith::CmpFPredicate) -> Option<Function> {
    use arith::CmpFPredicate::*;
    Some(match predicate {
        OEQ | UEQ => |x, y| Some((x.float() == y.float()).into()),
        OGT | UGT => |x, y| Some((x.float() > y.float()).into()),
        OGE | UGE => |x, y| Some((x.float() >= y.float()).into()),
        OLT | ULT => |x, y| Some((x.float() < y.float()).into()),
        OLE | ULE => |x, y| Some((x.float() <= y.float()).into()),
        ONE | UNE => |x, y| Some((x.float() != y.float()).into()),
        _ => return None,
    })
}

fn function(op: Op<'_>) -> Option<Function> {
    let is_exact = || op.attribute("fastmath").is_none_or(|it| it.to_string().contains("none"));
    let is_float = op.result(0).ty().is_float();
    let is_unsigned =
        op.cast().is_some_and(FloorDivide::unsigned) || op.cast().is_some_and(Modulo::unsigned);
    let name = match op.name() {
        ops::FloorDivide | ops::Modulo if is_float => return None,
        ops::FloorDivide if is_unsigned => arith::DivUI,
        ops::Modulo if is_unsigned => arith::RemUI,
        name => name,
    };
    Some(match name {
        arith::CmpI => integer_comparison(op.cast().and_then(arith::CmpI::predicate)?),
        arith::CmpF => float_comparison(op.cast().and_then(arith::CmpF::predicate)?)?,
        arith::ExtSI | arith::TruncI | arith::IndexCast | arith::ExtF => |x, _| Some(x.signed),
        arith::ExtUI | arith::IndexCastUI => |x, _| Some(x.unsigned().cast_signed()),
        arith::AddI => |x, y| Some(x.signed.wrapping_add(y.signed)),
        arith::SubI => |x, y| Some(x.signed.wrapping_sub(y.signed)),
        arith::MulI => |x, y| Some(x.signed.wrapping_mul(y.signed)),
        arith::DivSI => |x, y| x.signed.checked_div(y.signed),
        arith::RemSI => |x, y| x.signed.checked_rem(y.signed),
        arith::DivUI => |x, y| x.unsigned().checked_div(y.unsigned()).map(u64::cast_signed),
        arith::RemUI => |x, y| x.unsigned().checked_rem(y.unsigned()).map(u64::cast_signed),
        ops::FloorDivide => |x, y| (y.signed > 0).then(|| x.signed.div_euclid(y.signed)),
        ops::Modulo => |x, y| (y.signed > 0).then(|| x.signed.rem_euclid(y.signed)),
        ops::Power => |x, y| Some(x.signed.wrapping_pow(y.signed.try_into().ok()?)),
        arith::AndI => |x, y| Some(x.signed & y.signed),
        arith::OrI => |x, y| Some(x.signed | y.signed),
        arith::XOrI => |x, y| Some(x.signed ^ y.signed),
        arith::ShLI => |x, y| Some(x.signed << y.shift()?),
        arith::ShRSI => |x, y| Some(x.signed >> y.shift()?),
        arith::ShRUI => |x, y| Some((x.unsigned() >> y.shift()?).cast_signed()),
        arith::MinSI => |x, y| Some(x.signed.min(y.signed)),
        arith::MaxSI => |x, y| Some(x.signed.max(y.signed)),
        arith::MinUI => |x, y| Some(x.unsigned().min(y.unsigned()).cast_signed()),
        arith::MaxUI => |x, y| Some(x.unsigned().max(y.unsigned()).cast_signed()),
        math::AbsI => |x, _| Some(x.signed.wrapping_abs()),
        math::CtPop => |x, _| Some(x.unsigned().count_ones().into()),
        // These are exact in `f64`, or near enough that a second rounding to `f32` is right.
        arith::SIToFP => |x, _| from_float(i32::try_from(x.signed).ok()?.into()),
        arith::UIToFP => |x, _| from_float(u32::try_from(x.unsigned()).ok()?.into()),
        arith::AddF if is_exact() => |x, y| from_float(x.float() + y.float()),
        arith::SubF if is_exact() => |x, y| from_float(x.float() - y.float()),
        arith::MulF if is_exact() => |x, y| from_float(x.float() * y.float()),
        arith::DivF if is_exact() => |x, y| from_float(x.float() / y.float()),
        _ => return None,
    })
}
