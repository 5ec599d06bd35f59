//! A matrix that one warp holds, as the `gpu.subgroup_mma` ops have it.
//!
//! It lies as the operands of NVIDIA's `mma.sync` do. A *line* is a row, or a column of the right
//! operand, so the terms of a product run along the lines of both. Lane `4 * g + t` has lines `g`,
//! `g + 8` and so on, and in each the runs `t`, `t + 4` and so on.

use oven_bridge::ir::{Builder, FloatFormat, Type, Value};
use oven_dialect::ops::Shuffle;
use oven_dialect::ops::kinds::Route;
use oven_stock::{Stock, arith};

/// The lanes that share a line, and the lines that a warp holds side by side.
const LANES_PER_LINE: usize = 4;
const LINES_PER_WARP: usize = 8;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct FragmentLayout {
    pub(crate) lines: usize,
    pub(crate) length: usize,
}

impl FragmentLayout {
    /// The neighbours in a line that one lane holds.
    pub(crate) fn run(self) -> usize {
        if self.length.is_multiple_of(2 * LANES_PER_LINE) { 2 } else { 1 }
    }

    pub(crate) fn own_lines(self) -> usize {
        self.lines.div_ceil(LINES_PER_WARP)
    }

    pub(crate) fn own_length(self) -> usize {
        self.length.div_ceil(LANES_PER_LINE)
    }

    /// The elements that each lane holds.
    pub(crate) fn count(self) -> usize {
        self.own_lines().saturating_mul(self.own_length())
    }

    /// Whether some lanes hold places beyond the last line, and beyond the end of a line.
    pub(crate) fn padding(self) -> [bool; 2] {
        [!self.lines.is_multiple_of(LINES_PER_WARP), !self.length.is_multiple_of(LANES_PER_LINE)]
    }

    /// The line of each of the lane's elements, and its place there.
    pub(crate) fn coordinates<'a>(self, b: Builder<'a>, lane: Value<'a>) -> Vec<[Value<'a>; 2]> {
        let (first, places) = (b.shrui(lane, b.i32(2)), self.places(b, lane));
        let lines = (0..self.own_lines()).map(|nth| b.addi(first, number(b, nth * LINES_PER_WARP)));
        lines.flat_map(|line| places.iter().map(move |&place| [line, place])).collect()
    }

    fn places<'a>(self, b: Builder<'a>, lane: Value<'a>) -> Vec<Value<'a>> {
        let (run, member) = (self.run(), b.andi(lane, number(b, LANES_PER_LINE - 1)));
        let first = b.muli(member, number(b, run));
        let place = |nth| b.addi(first, number(b, nth / run * run * LANES_PER_LINE + nth % run));
        (0..self.own_length()).map(place).collect()
    }
}

fn number(b: Builder<'_>, number: usize) -> Value<'_> {
    b.i32(number as i32)
}

/// What one lane holds of a matrix.
pub(crate) struct Fragment<'a> {
    pub(crate) layout: FragmentLayout,
    pub(crate) is_unsigned: bool,
    /// Line by line.
    pub(crate) elements: Vec<Value<'a>>,
}

impl<'a> Fragment<'a> {
    pub(crate) fn element(&self) -> Type<'a> {
        self.elements[0].ty()
    }

    /// Its elements of its `nth` line.
    pub(crate) fn line(&self, nth: usize) -> &[Value<'a>] {
        &self.elements[nth * self.layout.own_length()..][..self.layout.own_length()]
    }

    /// The same in a type of its kind that is at least as wide.
    pub(crate) fn widened(&self, b: Builder<'a>, ty: Type<'a>) -> Self {
        let extension = match self.is_unsigned {
            _ if ty.is_float() => arith::ExtF,
            true => arith::ExtUI,
            false => arith::ExtSI,
        };
        let elements = self.elements.iter().map(|&x| b.cast(extension, x, ty)).collect();
        Self { elements, ..*self }
    }
}

/// The type in which a product of these is summed.
pub(crate) fn sum_type<'a>(operands: [&Fragment<'a>; 3]) -> Type<'a> {
    let (own, double) = (operands[2].element(), Some(FloatFormat::F64));
    let is_wide = operands.iter().any(|it| it.element().float_format() == double);
    let format = if is_wide { FloatFormat::F64 } else { FloatFormat::F32 };
    if own.is_float() { own.context().float_type(format) } else { own }
}

/// One multiply-add for each term in order, which gives the same bits on every target.
pub(crate) fn multiply<'a>(
    b: Builder<'a>,
    lane: Value<'a>,
    [left, right, addend]: [&Fragment<'a>; 3],
) -> Vec<Value<'a>> {
    let (ty, run) = (addend.element(), left.layout.run());
    let (left, right) = (left.widened(b, ty), right.widened(b, ty));
    // The first of the lanes that hold the left operand's rows, and each column of the right one.
    let row_lane = b.andi(lane, b.i32(-(LANES_PER_LINE as i32)));
    let column_lanes = addend.layout.places(b, lane).into_iter().map(|column| {
        b.muli(b.andi(column, number(b, LINES_PER_WARP - 1)), number(b, LANES_PER_LINE))
    });
    let column_lanes: Vec<_> = column_lanes.collect();

    let add_term = |b: Builder<'a>, member, sums: Vec<Value<'a>>, term: usize| {
        let fetch = |x, first| {
            Shuffle::build(b, x, b.ori(first, member), None, Route::Lane, false, ty).received()
        };
        // Of every 8 columns, a lane has the sums of two.
        let columns = column_lanes.iter().enumerate();
        let row =
            Vec::from_iter(columns.map(|(nth, &first)| fetch(right.line(nth / 2)[term], first)));
        let column = (0..left.layout.own_lines()).map(|nth| fetch(left.line(nth)[term], row_lane));
        let pairs = column.flat_map(|x| row.iter().map(move |&y| (x, y)));
        let add = |((x, y), sum)| {
            if ty.is_float() { b.fma(x, y, sum) } else { b.addi(b.muli(x, y), sum) }
        };
        pairs.zip(sums).map(add).collect()
    };
    (0..left.layout.own_length()).step_by(run).fold(addend.elements.clone(), |sums, first| {
        let members = LANES_PER_LINE.min(left.layout.length - first * LANES_PER_LINE);
        b.for_loop([0, members, 1].map(|it| number(b, it)), &sums, |b, member, sums| {
            (first..first + run).fold(sums.to_vec(), |sums, term| add_term(b, member, sums, term))
        })
    })
}
