//! The ops that do something for each element of a tile, which they must not do for its padding.

use oven_bridge::ir::{Builder, Op, Value};
use oven_dialect::ops::kinds::Route;
use oven_dialect::ops::{
    AssertTile, AtomicScatter, AtomicUpdate, Gather, Load, Scatter, Store, Threefry, ThreefryTile,
    WarpBarrier,
};
use oven_stock::{Stock, arith, cf, constant_integer};

use super::split::Splitter;

impl<'a> Splitter<'_, 'a> {
    /// The thread's elements of the result, if the op is one of those.
    pub(super) fn indexed(&self, b: Builder<'a>, op: Op<'a>) -> Option<Vec<Value<'a>>> {
        Some(if let Some(op) = op.cast::<Gather>() {
            let element = op.tile().ty().scalar();
            self.where_masked(b, op.mask(), &[b.zero(element)], |b, nth| {
                let indices = self.indices(b, *op, 0, nth);
                Load::build(b, op.base(), indices, element).results()
            })
        } else if let Some(op) = op.cast::<Scatter>() {
            self.written_once(b, op.mask(), &[], |b, nth| {
                let indices = self.indices(b, *op, 1, nth);
                Store::build(b, self.elements[&op.tile()][nth], op.base(), indices).results()
            })
        } else if let Some(op) = op.cast::<AtomicScatter>() {
            let (element, order) = (op.tile().ty().scalar(), op.order());
            self.written_once(b, op.mask(), &[b.zero(element)], |b, nth| {
                let [x, at] = [op.tile(), op.offsets()].map(|tile| self.elements[&tile][nth]);
                let (base, update, unsigned) = (op.base(), op.update(), op.unsigned());
                AtomicUpdate::build(b, base, vec![at], x, update, order, unsigned, element)
                    .results()
            })
        } else if let Some(op) = op.cast::<AssertTile>() {
            let yes = b.integer(op.condition().ty().scalar(), 1);
            let each = self.elements[&op.condition()].iter().zip(self.reality(b, op.condition()));
            let holds = each.map(|(&x, is_real)| is_real.map_or(x, |it| b.select(it, x, yes)));
            cf::Assert::build(b, holds.fold(yes, |all, x| b.andi(all, x)), &op.message());
            Vec::new()
        } else {
            let op = op.cast::<ThreefryTile>()?;
            self.elements[&op.counters()].iter().map(|&x| two_words(b, op.key(), x)).collect()
        })
    }

    /// The nth element's indices, which are the operands between the base and the mask.
    fn indices(&self, b: Builder<'a>, op: Op<'a>, base: usize, nth: usize) -> Vec<Value<'a>> {
        let tiles = &op.operands()[base + 1..op.operand_count() - 1];
        let mut indices: Vec<_> = tiles.iter().map(|tile| self.elements[tile][nth]).collect();
        self.swizzles.redirect(b, (op, base), &mut indices);
        indices
    }

    /// For each of the thread's elements that may be padding, whether it is not.
    fn reality(&self, b: Builder<'a>, tile: Value<'a>) -> Vec<Option<Value<'a>>> {
        let [rows, columns] = (self.distribution_of(tile).layout(b, tile))
            .map(|axis| Vec::from_iter(axis.indices().map(|index| axis.is_real(b, index))));
        rows.iter().flat_map(|&row| columns.iter().map(move |&it| both(b, row, it))).collect()
    }

    fn where_masked(
        &self,
        b: Builder<'a>,
        mask: Value<'a>,
        otherwise: &[Value<'a>],
        access: impl Fn(Builder<'a>, usize) -> Vec<Value<'a>>,
    ) -> Vec<Value<'a>> {
        let types: Vec<_> = otherwise.iter().map(|value| value.ty()).collect();
        let one = |(nth, (&holds, is_real))| {
            let holds = Some(holds).filter(|&it| constant_integer(it).is_none_or(|it| it == 0));
            match both(b, is_real, holds) {
                Some(it) => b.if_else(it, &types, |b| access(b, nth), |_| otherwise.to_vec()),
                None => access(b, nth),
            }
        };
        self.elements[&mask].iter().zip(self.reality(b, mask)).enumerate().flat_map(one).collect()
    }

    /// The lanes of a row all hold its one element, but only the first writes it.
    fn written_once(
        &self,
        b: Builder<'a>,
        mask: Value<'a>,
        otherwise: &[Value<'a>],
        access: impl Fn(Builder<'a>, usize) -> Vec<Value<'a>>,
    ) -> Vec<Value<'a>> {
        let all = |b| self.where_masked(b, mask, otherwise, &access);
        let distribution = self.distribution_of(mask);
        let Some(is_first) = distribution.is_first_holder(b, mask) else { return all(b) };
        let zeros = otherwise.repeat(self.elements[&mask].len());
        let types: Vec<_> = zeros.iter().map(|value| value.ty()).collect();
        WarpBarrier::build(b);
        let results = b.if_else(is_first, &types, all, |_| zeros.clone());
        WarpBarrier::build(b);
        let first = distribution.first_lane_of_row(b);
        results.into_iter().map(|x| distribution.exchange(b, x, Route::Lane, first)).collect()
    }
}

fn both<'a>(b: Builder<'a>, x: Option<Value<'a>>, y: Option<Value<'a>>) -> Option<Value<'a>> {
    x.into_iter().chain(y).reduce(|x, y| b.andi(x, y))
}

pub(crate) fn two_words<'a>(b: Builder<'a>, key: Value<'a>, counter: Value<'a>) -> Value<'a> {
    let (word, half) = (key.ty().scalar(), b.i64(32));
    let [low, high] = [counter, b.shrui(counter, half)].map(|x| b.cast(arith::TruncI, x, word));
    let words = b.vector_of(&[low, high, b.i32(0), b.i32(0)]);
    let words = Threefry::build(b, key, words, key.ty()).words();
    let [low, high] = [0, 1].map(|at| b.cast(arith::ExtUI, b.extract_lane(words, at), half.ty()));
    b.ori(low, b.shli(high, half))
}
