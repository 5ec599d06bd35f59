//! Assignment to all of a view, as in `a[i, :] = 0` and `a[i] = row`.

use oven_dialect::builder::{Value, ViewType};
use ruff_python_ast::CmpOp;

use super::Frame;
use super::arguments::Argument;
use super::iterables::as_count;
use super::record_arrays::RecordArray;
use super::subscripts::Item;
use super::views::as_array;
use crate::fault::{Result, refuse};
use crate::object::{Object, is_table};
use crate::sequence::{Kind, Sequence};

/// A source with a constant size up to this is read before anything is written.
const MAX_HELD: u64 = 256;

/// The memory and the rank of an array of any kind.
fn memory_and_rank(object: &Object) -> Option<(Value, usize)> {
    match RecordArray::of(object) {
        Some(array) => Some((array.units, array.rank())),
        None => as_array(object).map(|(memory, ty)| (memory, ty.rank())),
    }
}

fn is_small(memory: Value, rank: usize) -> bool {
    let axes = ViewType::of(memory.ty()).map(ViewType::axes).unwrap_or_default();
    let times = |all: u64, length: Option<u32>| all.checked_mul(length?.max(1).into());
    axes[..rank].iter().map(|axis| axis.length).try_fold(1, times).is_some_and(|it| it <= MAX_HELD)
}

/// The dimensions of a source. As in NumPy, a tuple is one element of an array of records.
fn depth(source: &Object, has_records: bool) -> usize {
    match source {
        _ if let Some((_, rank)) = memory_and_rank(source) => rank,
        Object::Tuple(items) if !has_records || items.kind() == Kind::List => {
            1 + items.first().map_or(0, |first| depth(first, has_records))
        }
        Object::Value(row) => usize::from(row.ty().lanes().is_some() || is_table(row.ty())),
        _ => 0,
    }
}

impl Frame<'_, '_> {
    /// `target[...] = value`.
    pub(super) fn assign_to_all(&mut self, target: &Argument, value: &Argument) -> Result<()> {
        let mut source = value.clone();
        let base = |memory| self.b.base_of(memory);
        if let Some((from, rank)) = memory_and_rank(&value.object) {
            if is_small(from, rank) {
                source.object = self.read_all(&value.object)?;
            } else if memory_and_rank(&target.object).is_some_and(|it| base(it.0) == base(from)) {
                refuse!(
                    "these are parts of one array, so they may overlap";
                    "assign each element in a loop, in an order that reads it before it is written"
                );
            }
        }
        let shape = self.attribute(target.object.clone(), &"shape".into())?;
        self.assign_along(target, &[], shape.items(), &source)
    }

    /// The elements of an array of a constant shape, in lists.
    fn read_all(&mut self, source: &Object) -> Result<Object> {
        match memory_and_rank(source) {
            None => Ok(source.clone()),
            Some((_, 0)) => self.nth(source, &Object::tuple([])?),
            Some(_) => {
                let rows = self.listed(source)?;
                let rows = rows.iter().map(|row| self.read_all(row)).collect::<Result<Vec<_>>>()?;
                Ok(Sequence::limited(Kind::List, rows)?.into())
            }
        }
    }

    /// Assigns to the elements whose indices start so, along the dimensions with these lengths.
    fn assign_along(
        &mut self,
        target: &Argument,
        indices: &[Object],
        lengths: &[Object],
        source: &Argument,
    ) -> Result<()> {
        let records = RecordArray::of(&target.object);
        let Some((length, inner)) = lengths.split_first() else {
            let index = self.implied(&Object::tuple(indices.iter().cloned())?);
            let item = Item { base: target.clone(), index };
            return match records {
                Some(array) => self.set_record_array_item(&array, &item, source),
                None => self.set_element(&item, source),
            };
        };
        let assign_at = |frame: &mut Self, index: Object, object: Object| {
            let source = Argument { object, span: source.span };
            frame.assign_along(target, &[indices, &[index]].concat(), inner, &source)
        };
        let depth = depth(&source.object, records.is_some());
        if depth > lengths.len() {
            return source
                .apply(|_| refuse!("this has more dimensions than what it is assigned to"));
        }
        let mut repeated = (depth < lengths.len()).then(|| source.object.clone());
        if repeated.is_none() {
            let items = self.as_iterable(&source.object)?;
            let count = self.count(&items)?;
            if as_count(&count) == Some(1) {
                repeated = Some(self.nth(&items, &Object::integer(0))?);
            } else {
                let same = self.holds(CmpOp::Eq, &count, length)?;
                let expectation = "a slice has the shape of what is assigned to it";
                self.require(same, expectation, "the slice and its new value differ in shape")?;
                if let Object::Tuple(items) = items {
                    self.charge_items(items.len());
                    return items.iter().enumerate().try_for_each(|(index, item)| {
                        assign_at(self, Object::integer(index), item.clone())
                    });
                }
            }
        }
        let (b, mut outcome) = (self.b, Ok(()));
        b.for_each(self.indices_below(length)?, |index| {
            let item = repeated.map_or_else(|| self.nth(&source.object, &index.into()), Ok);
            outcome = item.and_then(|item| assign_at(self, index.into(), item));
            Ok(())
        })?;
        outcome
    }
}
