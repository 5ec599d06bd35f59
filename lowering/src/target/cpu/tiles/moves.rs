//! One routine loads, stores, transposes and packs: it moves a rectangle between two matrices.

use oven_bridge::ir::{Builder, FloatFormat, Type, Value};
use oven_dialect::ops::scalar_bytes;
use oven_stock::arith::CmpIPredicate;
use oven_stock::{Stock, arith, constant_integer};

use super::matrix::{Matrix, padded, pitch};
use super::routines::{Routines, butterfly, load, repeat, spread, store};

/// The most vectors of a row that are moved without a loop.
const MAX_UNROLLED: usize = 16;
/// The longest side of a square that is transposed in registers.
const MAX_SQUARE: usize = 16;

/// The matrices have one shape. The target's elements may be wider.
#[derive(Clone, Copy)]
pub(super) struct Move<'a> {
    pub(super) source: Matrix<'a>,
    pub(super) target: Matrix<'a>,
    /// The first row and column that are moved, and those after the last, as `i64`.
    pub(super) start: [Value<'a>; 2],
    pub(super) end: [Value<'a>; 2],
    /// The bits that the rest of the target gets, as an integer. The target is then dense along
    /// one axis.
    pub(super) fill: Option<Value<'a>>,
    pub(super) is_unsigned: bool,
}

/// A scalar or a vector with wider elements.
pub(super) fn widen<'a>(
    b: Builder<'a>,
    x: Value<'a>,
    to: Type<'a>,
    is_unsigned: bool,
) -> Value<'a> {
    let (from, wide) = (x.ty().scalar(), x.ty().with_scalar(to));
    match from.float_format() {
        _ if from == to => x,
        // An 8-bit float converts only to `f32`.
        Some(format) if format.bits() == 8 => {
            let single = wide.with_scalar(b.context().float_type(FloatFormat::F32));
            b.cast(arith::ExtF, b.cast(arith::ExtF, x, single), wide)
        }
        Some(_) => b.cast(arith::ExtF, x, wide),
        None => b.cast(if is_unsigned { arith::ExtUI } else { arith::ExtSI }, x, wide),
    }
}

/// Builds the first arm, the second or a branch between them, as far as the pairs are known to be equal.
fn if_equal<'a>(
    b: Builder<'a>,
    pairs: &[(Value<'a>, i64)],
    then: impl FnOnce(Builder<'a>) -> Vec<Value<'a>>,
    otherwise: impl FnOnce(Builder<'a>) -> Vec<Value<'a>>,
    results: usize,
) -> Vec<Value<'a>> {
    if pairs.iter().any(|&(x, number)| constant_integer(x).is_some_and(|it| it != number)) {
        return otherwise(b);
    }
    let open = pairs.iter().filter(|(x, _)| constant_integer(*x).is_none());
    let tests = open.map(|&(x, number)| b.cmpi(CmpIPredicate::Eq, x, b.i64(number)));
    match tests.reduce(|x, y| b.andi(x, y)) {
        Some(all) => b.if_else(all, &vec![b.context().integer_type(64); results], then, otherwise),
        None => then(b),
    }
}

fn nothing(_: Builder<'_>) -> Vec<Value<'_>> {
    Vec::new()
}

impl<'a> Move<'a> {
    pub(super) fn whole(b: Builder<'a>, source: Matrix<'a>, target: Matrix<'a>) -> Self {
        let (start, end) = ([b.i64(0); 2], source.shape.map(|length| b.i64(length.into())));
        let fill = Some(b.zero(b.context().integer_type(8 * scalar_bytes(target.element))));
        Self { source, target, start, end, fill, is_unsigned: false }
    }

    fn transposed(self) -> Self {
        let [source, target] = [self.source, self.target].map(Matrix::transposed);
        let [start, end] = [self.start, self.end].map(|[row, column]| [column, row]);
        Self { source, target, start, end, ..self }
    }

    pub(super) fn call(self, b: Builder<'a>, routines: &mut Routines<'a>) {
        // Vectors go along the target's rows.
        let turns = match self.fill {
            None if self.target.shape.contains(&1) => self.target.shape[1] == 1,
            _ => self.target.is_dense(0) && !self.target.is_dense(1),
        };
        let this = if turns { self.transposed() } else { self };
        let Self { source, target, start, end, fill, is_unsigned } = this;
        let name = format!(
            "move_{}_to_{}{}{}",
            source.kind(),
            if is_unsigned { "u" } else { "" },
            target.element,
            if target.is_padded { "_padded" } else { "" },
        );
        let values = [&source.values()[..], &target.values(), &start, &end, fill.as_slice()];
        let lanes = routines.lanes(target.element);
        routines.call(b, (name, source.size()), &values.concat(), |b, x| {
            let (source, target) = (source.with_values(x), target.with_values(&x[3..]));
            let (start, end, fill) = ([x[6], x[7]], [x[8], x[9]], x.get(10).copied());
            Self { source, target, start, end, fill, is_unsigned }.build(b, lanes);
        });
    }

    fn build(self, b: Builder<'a>, lanes: usize) {
        let count = |axis: usize| match [self.start[axis], self.end[axis]].map(constant_integer) {
            [Some(start), Some(end)] => b.i64((end - start).max(0)),
            _ => b.maxsi(b.subi(self.end[axis], self.start[axis]), b.i64(0)),
        };
        let (counts, shape) = ([0, 1].map(count), self.source.shape);
        if let Some(fill) = self.fill {
            // Stale padding could be subnormal, and so slow to compute with.
            let width = if self.target.is_padded { padded(shape[1]) } else { shape[1] };
            let is_whole = [(counts[0], shape[0].into()), (counts[1], width.into())];
            let clear = |b| {
                let pitch =
                    if self.target.is_padded { pitch(shape, self.target.element) } else { width };
                self.clear(b, fill, shape[0] as usize * pitch as usize, lanes);
                Vec::new()
            };
            if_equal(b, &is_whole, nothing, clear, 0);
        }

        let [source, target] = [self.source, self.target].map(|it| it.at(b, self.start));
        let this = Self { source, target, ..self };
        let lanes = lanes.min(1 << shape[1].ilog2());
        let side = lanes.min(MAX_SQUARE).min(1 << shape[0].ilog2());
        let neither = |b: Builder<'a>| vec![b.i64(0); 2];
        let unless_dense = |b: Builder<'a>| match side {
            1 => neither(b),
            _ => {
                let is_transposed = [(source.strides[0], 1), (target.strides[1], 1)];
                if_equal(b, &is_transposed, |b| this.by_squares(b, counts, side), neither, 2)
            }
        };
        let is_dense = [(source.strides[1], 1), (target.strides[1], 1)];
        let done = match lanes {
            1 => neither(b),
            _ => if_equal(b, &is_dense, |b| this.by_rows(b, counts, lanes), unless_dense, 2),
        };
        this.by_elements(b, counts, [done[0], done[1]]);
    }

    fn clear(self, b: Builder<'a>, fill: Value<'a>, count: usize, lanes: usize) {
        let lanes = lanes.min(1 << count.trailing_zeros());
        let fill = if lanes > 1 { spread(b, fill, lanes) } else { fill };
        let line = Matrix { strides: [b.i64(0), b.i64(1)], ..self.target };
        repeat(b, b.i64(count as i64), lanes, |b, at| store(b, fill, line.at(b, [at; 2]).start));
    }

    fn read(self, b: Builder<'a>, from: Matrix<'a>, lanes: usize) -> Value<'a> {
        let ty = if lanes == 1 { from.element } else { from.element.vector(lanes) };
        widen(b, load(b, from.start, ty), self.target.element, self.is_unsigned)
    }

    /// This and the next give the rows and columns that they have done.
    fn by_rows(self, b: Builder<'a>, counts: [Value<'a>; 2], lanes: usize) -> Vec<Value<'a>> {
        let rows = |b: Builder<'a>, end: Value<'a>, vectors: usize| {
            repeat(b, counts[0], 1, |b, row| {
                repeat(b, end, vectors * lanes, |b, column| {
                    let [from, to] = [self.source, self.target].map(|it| it.at(b, [row, column]));
                    for place in (0..vectors).map(|nth| [0, nth * lanes]) {
                        store(b, self.read(b, from.plus(b, place), lanes), to.plus(b, place).start);
                    }
                });
            });
            vec![counts[0], end]
        };
        let (width, some) =
            (self.source.shape[1] as usize, b.andi(counts[1], b.i64(-(lanes as i64))));
        let all = |b: Builder<'a>| {
            let vectors = (1..=MAX_UNROLLED).rfind(|&it| (width / lanes).is_multiple_of(it));
            rows(b, b.i64((width / lanes * lanes) as i64), vectors.unwrap_or(1))
        };
        if_equal(b, &[(counts[1], width as i64)], all, |b| rows(b, some, 1), 2)
    }

    fn by_squares(self, b: Builder<'a>, counts: [Value<'a>; 2], side: usize) -> Vec<Value<'a>> {
        let done = counts.map(|count| b.andi(count, b.i64(-(side as i64))));
        repeat(b, done[1], side, |b, column| {
            repeat(b, done[0], side, |b, row| {
                let [from, to] = [self.source, self.target].map(|it| it.at(b, [row, column]));
                let read = |nth| self.read(b, from.plus(b, [0, nth]), side);
                let mut lines: Vec<_> = (0..side).map(read).collect();
                for width in (0..side.ilog2()).map(|step| 1 << step) {
                    for low in (0..side).filter(|low| low & width == 0) {
                        [lines[low], lines[low + width]] =
                            butterfly(b, [lines[low], lines[low + width]], width);
                    }
                }
                for (nth, line) in lines.into_iter().enumerate() {
                    store(b, line, to.plus(b, [nth, 0]).start);
                }
            });
        });
        done.to_vec()
    }

    fn by_elements(self, b: Builder<'a>, counts: [Value<'a>; 2], done: [Value<'a>; 2]) {
        let has_all_columns = b.cmpi(CmpIPredicate::Eq, done[1], counts[1]);
        let first_row = b.select(has_all_columns, done[0], b.i64(0));
        repeat(b, b.subi(counts[0], first_row), 1, |b, nth| {
            let row = b.addi(first_row, nth);
            let first = b.select(b.cmpi(CmpIPredicate::Slt, row, done[0]), done[1], b.i64(0));
            repeat(b, b.subi(counts[1], first), 1, |b, nth| {
                let place = [row, b.addi(first, nth)];
                store(b, self.read(b, self.source.at(b, place), 1), self.target.at(b, place).start);
            });
        });
    }
}
