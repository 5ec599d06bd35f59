//! The oven ops that take a memref, which become the same ops on a pointer or an array.

use oven_bridge::Failed;
use oven_bridge::define::Constraint;
use oven_bridge::ir::{Builder, Op, Value};
use oven_dialect::attributes::UNCHECKED;
use oven_dialect::memref_type;
use oven_dialect::ops::kinds::Element;
use oven_dialect::ops::{self, Advance, CopyTile, Load, Mma, Store, VLoad, VStore};
use oven_stock::arith::CmpIPredicate;
use oven_stock::{Stock, constant_integer, llvm};

use super::Importer;
use super::view::View;

impl<'a> Importer<'a> {
    pub(super) fn oven_op(&mut self, op: Op<'a>) -> Result<Vec<Value<'a>>, Failed> {
        let (b, mut operands) = (Builder::before(op), op.operands());
        let matrices = if op.is::<Mma>() { 1..3 } else { 0..usize::from(op.is::<CopyTile>()) };
        for matrix in operands[matrices].iter_mut().filter(|it| it.ty().is_memref()) {
            *matrix = self
                .view(*matrix)?
                .array()
                .ok_or_else(|| op.error("needs a whole workgroup buffer"))?;
        }
        if let Some(position) = operands.iter().position(|it| memref_type(it.ty()).is_some()) {
            let view = self.view(operands[position])?;
            let rank = if op.is::<ops::Address>() { 0 } else { view.sizes().len() };
            let (indices, rest) = operands[position + 1..].split_at(rank);
            let is_checked = op.attribute(UNCHECKED.name).is_none();
            let place = match op.name() {
                ops::Load | ops::Store if !is_checked && Element::accepts(view.ty.element) => {
                    view.locate(b, indices).to_vec()
                }
                ops::Load => return Ok(vec![self.load(b, &view, indices)]),
                ops::Store => {
                    self.store(b, operands[0], &view, indices);
                    return Ok(Vec::new());
                }
                ops::Address => {
                    return Ok(vec![b.cast(
                        llvm::AddrSpaceCast,
                        view.locate(b, &[])[0],
                        op.result(0).ty(),
                    )]);
                }
                ops::VLoad | ops::VStore => {
                    let (leading, last) = indices.split_at(rank - 1);
                    self.check(b, &view, leading);
                    if constant_integer(view.strides()[rank - 1]) != Some(1) {
                        return Ok(self.lane_by_lane(op, &view, indices, rest.first().copied()));
                    }
                    let [pointer, row] = view.locate(b, leading);
                    vec![
                        Advance::build(b, pointer, row, view.ty.element, pointer.ty()).pointer(),
                        last[0],
                    ]
                }
                ops::LoadTile | ops::StoreTile | ops::CopyTile => {
                    self.check(b, &view, &indices[..rank - 2]);
                    window(b, &view, indices)
                }
                _ => {
                    self.check(b, &view, indices);
                    view.locate(b, indices).to_vec()
                }
            };
            operands = [&operands[..position], &place, rest].concat();
        }
        Ok(self.ir.remake(op, operands, op.results().into_iter().map(Value::ty)).results())
    }

    /// A vector access along a dimension whose elements may not be adjacent.
    fn lane_by_lane(
        &self,
        op: Op<'a>,
        view: &View<'a>,
        indices: &[Value<'a>],
        limit: Option<Value<'a>>,
    ) -> Vec<Value<'a>> {
        let (b, element, long) =
            (Builder::before(op), view.ty.element, op.context().integer_type(64));
        let stored = op.cast().map(VStore::value);
        let vector = stored.or(op.cast().map(VLoad::value)).map_or(element, Value::ty);
        let (last, leading) = indices.split_last().expect("the verifier needs a dimension");
        let lane = |lane: usize| {
            let at = b.addi(b.resize(*last, long), b.i64(lane as i64));
            let access = |b: Builder<'a>| {
                let [pointer, offset] = view.locate(b, &[leading, &[at]].concat());
                match stored {
                    Some(all) => {
                        Store::build(b, b.extract_lane(all, lane), pointer, vec![offset]).results()
                    }
                    None => Load::build(b, pointer, vec![offset], element).results(),
                }
            };
            let Some(limit) = limit else { return access(b) };
            let zeros = Vec::from_iter(stored.is_none().then(|| b.zero(element)));
            let is_inside = b.cmpi(CmpIPredicate::Slt, at, b.resize(limit, long));
            b.if_else(is_inside, &[element][..zeros.len()], access, |_| zeros.clone())
        };
        let lanes: Vec<_> = (0..vector.lanes().unwrap_or(1)).flat_map(lane).collect();
        Vec::from_iter(stored.is_none().then(|| b.vector_of(&lanes)))
    }
}

/// The operands of a tile's window: all that lies from these indices on in the last two dimensions.
fn window<'a>(b: Builder<'a>, view: &View<'a>, indices: &[Value<'a>]) -> Vec<Value<'a>> {
    let [row, column] = [indices.len() - 2, indices.len() - 1];
    let [rows, columns] = [row, column].map(|at| {
        let size = view.sizes()[at];
        b.subi(size, b.resize(indices[at], size.ty()))
    });
    let column_stride = Some(view.strides()[column]).filter(|&it| constant_integer(it) != Some(1));
    let window = view.locate(b, indices).into_iter().chain([view.strides()[row], rows, columns]);
    window.chain(column_stride).collect()
}
