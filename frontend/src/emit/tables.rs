//! Indices that count from either end: into tuples, the tables made of them, and vectors.

use oven_dialect::builder::{DType, Number, Operand, Places, Type, Value};

use super::Frame;
use crate::fault::{Fault, Result, refuse};
use crate::object::Object;
use crate::precision::Typed;
use crate::sequence::{Kind, Sequence};
use crate::typing::join_numbers;

impl Frame<'_, '_> {
    /// The number, if the operand is a literal or a scalar constant.
    pub(super) fn known(&self, operand: Operand) -> Option<Number> {
        match operand {
            Operand::Literal(number) => Some(number),
            Operand::Value(value) => {
                self.b.as_constant(value).filter(|_| value.ty() == value.dtype().into())
            }
        }
    }

    /// A compile-time integer that fits `T`, with or without a type. `role` names it in the error.
    pub(super) fn fixed<T: TryFrom<i128>>(&self, object: &Object, role: &str) -> Result<T> {
        match object.as_number().and_then(|operand| self.known(operand)) {
            Some(Number::Integer(number)) => {
                T::try_from(number).map_err(|_| Fault::new(format!("{role} cannot be {number}")))
            }
            _ if let Some(Operand::Value(_)) = object.as_number() => refuse!(
                "{role} must be known at compile time";
                "use a literal, a module-level constant or an `ol.constexpr` parameter"
            ),
            _ => refuse!("{role} must be an integer, not {object}"),
        }
    }

    /// The index as counted from the start. `missing` gives the error for a constant out of range.
    fn position(
        &self,
        index: Operand,
        length: usize,
        missing: impl FnOnce(i128) -> String,
    ) -> Result<Operand> {
        let length = length as i128;
        match (index, self.known(index)) {
            (_, Some(Number::Integer(index))) if (-length..length).contains(&index) => {
                Ok(index.rem_euclid(length).into())
            }
            (_, Some(Number::Integer(index))) => Err(Fault::new(missing(index))),
            (Operand::Value(mut index), _) if index.dtype().is_signed() => {
                if index.dtype().bits() < 32 {
                    index = self.b.convert(index, DType::I32)?;
                }
                Ok(self.b.select(self.b.less(index, 0)?, self.b.add(index, length)?, index)?.into())
            }
            _ => Ok(index),
        }
    }

    fn item_position(&self, index: Operand, length: usize) -> Result<Operand> {
        self.position(index, length, |index| format!("a tuple of {length} has no item {index}"))
    }

    pub(super) fn lane_number(&self, vector: Value, index: &Object) -> Result<Operand> {
        let (index, ty) = (self.integer(index, "a lane's number")?, vector.ty());
        self.position(index, ty.lanes().unwrap_or_default(), |lane| {
            format!("a {ty} has no lane {lane}")
        })
    }

    pub(super) fn table_item(&self, table: Value, index: &Object) -> Result<Object> {
        let Type::Array(_, shape, _) = table.ty() else { unreachable!("a table is an array") };
        let position = self.item_position(self.integers(index, "an index")?, shape[0] as usize)?;
        if let Operand::Value(tile) = position
            && tile.ty().tile_shape().is_some()
        {
            return Ok(self
                .b
                .gather(Places { memory: table, indices: &[tile], mask: None })?
                .into());
        }
        self.element_or_slice(table, vec![position])
    }

    /// `name` is what a fault calls the tuple, if it has one.
    pub(super) fn tuple_item(
        &mut self,
        items: &Sequence,
        index: &Object,
        name: Option<&str>,
    ) -> Result<Object> {
        let number = self.integers(index, "an index")?;
        if let Operand::Literal(_) = number {
            let position = self.item_position(number, items.len())?;
            let Operand::Literal(Number::Integer(position)) = position else {
                unreachable!("an integer literal stays one")
            };
            return Ok(items[position as usize].clone());
        }
        if items.is_empty() {
            refuse!("an empty tuple has no items");
        }
        // Records have a table for each field.
        if items.iter().any(|item| item.is_complex() || item.as_record().is_some())
            && items.iter().all(|it| it.as_sequence().is_none() || it.as_record().is_some())
        {
            self.charge_items(items.len());
            return self.partwise(items, &mut |frame, column| match column {
                [first, ..]
                    if first.as_number().is_none() && column.iter().all(|it| it == first) =>
                {
                    Ok(first.clone())
                }
                _ => frame.tuple_item_of_numbers(
                    &Sequence::new(Kind::Tuple, column.iter().cloned()),
                    index,
                    name,
                ),
            });
        }
        self.tuple_item_of_numbers(items, index, name)
    }

    fn tuple_item_of_numbers(
        &mut self,
        items: &Sequence,
        index: &Object,
        name: Option<&str>,
    ) -> Result<Object> {
        let number = self.integers(index, "an index")?;
        if let Some(&table) = self.tables.get(items) {
            self.mark_unspelled(table);
            return self.table_item(table, index);
        }
        let (shape, numbers) = leaves(items)?;
        self.charge_items(numbers.len());
        let ty = self.typed(&numbers, join_numbers(&numbers)?);
        match numbers.iter().map(|&number| self.known(number)).collect::<Option<Vec<_>>>() {
            Some(table) => {
                numbers.iter().try_for_each(|&number| self.note_conversion(number, ty))?;
                let dtype = ty.held().dtype();
                let table =
                    ty.tag(self.b.at(self.prologue, || self.b.table(dtype, &shape, &table))?);
                self.tables.insert(items.clone(), table);
                self.mark_unspelled(table);
                self.table_item(table, index)
            }
            None if index.holds_tile() => refuse!("a tile can index only a tuple of constants"),
            None if shape.len() == 1 => {
                let position = self.item_position(number, items.len())?;
                if let Operand::Value(position) = position {
                    self.b.check_index(position, items.len(), name.unwrap_or("tuple"))?;
                }
                self.choose(position, &numbers, ty)
            }
            None => refuse!("a run-time index into nested tuples needs constants in them"),
        }
    }

    fn choose(&self, index: Operand, numbers: &[Operand], ty: Typed) -> Result<Object> {
        let (index, mut chosen) =
            (self.b.convert(index, DType::I64)?, self.coerce(numbers[0], ty)?);
        for (position, &number) in (1_i64..).zip(&numbers[1..]) {
            chosen =
                self.b.select(self.b.equal(index, position)?, self.coerce(number, ty)?, chosen)?;
        }
        Ok(chosen.into())
    }
}

/// The shape of nested tuples, and their numbers in row-major order.
fn leaves(items: &[Object]) -> Result<(Vec<u32>, Vec<Operand>)> {
    let (mut shape, mut leaves) = (vec![items.len() as u32], items.to_vec());
    while let Some(Object::Tuple(first)) = leaves.first() {
        let length = first.len();
        if !leaves.iter().all(|row| matches!(row, Object::Tuple(row) if row.len() == length)) {
            refuse!("a run-time index needs rows of one length");
        }
        shape.push(length as u32);
        leaves = leaves.iter().flat_map(Object::items).cloned().collect();
    }
    Ok((shape, leaves.iter().map(Object::number).collect::<Result<_>>()?))
}
