//! `a[i]`, on memory, vectors, tuples and types.

use oven_dialect::builder::{DType, Number, Operand, Type, Value};
use ruff_python_ast::{Expr, ExprSubscript};

use super::Frame;
use super::arguments::Argument;
use crate::fault::{Result, refuse};
use crate::names::vocabulary::Builtin;
use crate::object::Object;
use crate::typing::{join_numbers, own_type};

/// A subscript whose parts have been evaluated.
pub(super) struct Item {
    base: Argument,
    index: Argument,
}

impl Frame<'_, '_> {
    pub(super) fn item(&mut self, syntax: &ExprSubscript) -> Result<Item> {
        let base = self.argument(&syntax.value)?;
        // The subscript of a host's type, as in `tuple[float, ...]`, is no concern of ours.
        let index = if matches!(base.object, Object::Foreign(_)) {
            base.clone()
        } else {
            self.argument(&syntax.slice)?
        };
        Ok(Item { base, index })
    }

    pub(super) fn get_item(&mut self, Item { base, index }: &Item) -> Result<Object> {
        match &base.object {
            &Object::Value(vector) if vector.ty().lanes().is_some() => {
                index.apply(|lane| Ok(self.b.lane(vector, self.lane_number(vector, lane)?)?.into()))
            }
            Object::Tuple(items) => {
                index.apply(|index| self.tuple_item(&base.object, items, index))
            }
            Object::Type(Type::Pointer(..)) => {
                Ok(Object::Type(Type::pointer(index.apply(Object::dtype_argument)?)))
            }
            Object::Builtin(Builtin::VectorType) => index.apply(|index| match index.items() {
                [dtype, lanes] => {
                    Ok(Object::Type(Type::Vector(dtype.dtype_argument()?, lanes.fixed("a width")?)))
                }
                _ => refuse!("`ol.vec` takes a type and a width, as in `ol.vec[ol.f32, 4]`"),
            }),
            Object::Foreign(_) => Ok(base.object.clone()),
            _ => {
                let (memory, indices) = (base.apply(Object::memory)?, self.indices(index)?);
                self.element_or_slice(memory, indices)
            }
        }
    }

    fn element_or_slice(&self, memory: Value, indices: Vec<Operand>) -> Result<Object> {
        Ok(Object::Value(match memory.ty() {
            Type::Array(_, shape, _) if indices.len() < shape.len() => {
                self.b.slice(memory, indices)?
            }
            _ => self.b.load_element(memory, indices)?,
        }))
    }

    pub(super) fn set_item(
        &mut self,
        syntax: &ExprSubscript,
        Item { base, index }: &Item,
        value: &Argument,
    ) -> Result<()> {
        match (&base.object, &*syntax.value) {
            (&Object::Value(vector), Expr::Name(name)) if vector.ty().lanes().is_some() => {
                let lane = index.apply(|lane| self.lane_number(vector, lane))?;
                let changed =
                    self.b.with_lane(vector, lane, self.stored(value, vector.dtype().into())?)?;
                self.bind(&name.id, changed.into());
                Ok(())
            }
            (Object::Value(vector), _) if vector.ty().lanes().is_some() => {
                refuse!("a lane can be assigned only through the vector's own name")
            }
            (Object::Tuple(_), _) => {
                refuse!("a tuple or a list cannot be changed"; "use an `ol.local` array")
            }
            _ => {
                let (memory, indices) = (base.apply(Object::memory)?, self.indices(index)?);
                Ok(self.b.store_element(
                    self.stored(value, memory.dtype().into())?,
                    memory,
                    indices,
                )?)
            }
        }
    }

    /// A value as a store converts it.
    pub(super) fn stored(&self, value: &Argument, ty: Type) -> Result<Value> {
        value.apply(|object| {
            let (number, dtype) = (object.number()?, ty.dtype());
            if own_type(number).dtype().is_float() && !dtype.is_float() {
                let conversion = if dtype == DType::Bool { "bool".into() } else { format!("ol.{dtype}") };
                refuse!("a float cannot be stored as {dtype}"; "convert it with `{conversion}(x)`, or divide with `//`");
            }
            self.coerce(number, ty)
        })
    }

    /// A scalar integer. `role` names it in the error.
    pub(super) fn integer(&self, object: &Object, role: &str) -> Result<Operand> {
        let number = object.number()?;
        match own_type(number) {
            Type::Scalar(dtype) if dtype.is_integer() => Ok(number),
            Type::Scalar(DType::Bool) => {
                refuse!("{role} must be an integer, not a bool"; "convert it with `int(x)`")
            }
            Type::Scalar(_) => {
                refuse!("{role} must be an integer, not a float"; "use `//` instead of `/`, or `int(x)`")
            }
            other => refuse!("{role} must be an integer, not a {other}"),
        }
    }

    fn indices(&self, index: &Argument) -> Result<Vec<Operand>> {
        index.apply(|index| {
            index.items().iter().map(|item| self.integer(item, "an offset")).collect()
        })
    }

    fn lane_number(&self, vector: Value, index: &Object) -> Result<Operand> {
        let lanes = vector.ty().lanes().unwrap_or_default();
        Ok(match self.integer(index, "a lane's number")? {
            Operand::Literal(Number::Integer(lane)) => {
                from_either_end(lane, lanes).map_or(lane, |i| i as i128).into()
            }
            run_time => run_time,
        })
    }

    fn tuple_item(&self, tuple: &Object, items: &[Object], index: &Object) -> Result<Object> {
        let index = match self.integer(index, "an index")? {
            Operand::Value(index) => index,
            Operand::Literal(_) => {
                let position = index.fixed("an index")?;
                let Some(position) = from_either_end(position, items.len()) else {
                    refuse!("{tuple} has no item {position}")
                };
                return Ok(items[position].clone());
            }
        };
        let mut shape = vec![items.len() as u32];
        let mut leaves = items.to_vec();
        while let Some(Object::Tuple(first)) = leaves.first() {
            let length = first.len();
            if !leaves.iter().all(|row| matches!(row, Object::Tuple(row) if row.len() == length)) {
                refuse!("a run-time index needs rows of one length");
            }
            shape.push(length as u32);
            leaves = leaves.iter().flat_map(Object::items).cloned().collect();
        }
        let numbers = leaves.iter().map(Object::number).collect::<Result<Vec<_>>>()?;
        let ty = join_numbers(&numbers)?;
        let constant = |number: &Operand| match *number {
            Operand::Literal(number) => Some(number),
            Operand::Value(value) => self.b.as_constant(value).filter(|_| ty.lanes().is_none()),
        };
        match numbers.iter().map(constant).collect::<Option<Vec<_>>>() {
            Some(table) => {
                self.element_or_slice(self.b.table(ty.dtype(), &shape, &table)?, vec![index.into()])
            }
            None if shape.len() == 1 => self.choose(index, &numbers, ty),
            None => refuse!("a run-time index into nested tuples needs constants in them"),
        }
    }

    fn choose(&self, index: Value, numbers: &[Operand], ty: Type) -> Result<Object> {
        let (index, mut chosen) =
            (self.b.convert(index, DType::I64)?, self.coerce(numbers[0], ty)?);
        for (position, &number) in (1_i64..).zip(&numbers[1..]) {
            chosen =
                self.b.select(self.b.equal(index, position)?, self.coerce(number, ty)?, chosen)?;
        }
        Ok(chosen.into())
    }
}

/// As in Python, a negative constant counts from the end.
fn from_either_end(index: i128, length: usize) -> Option<usize> {
    let position = if index < 0 { index + length as i128 } else { index };
    usize::try_from(position).ok().filter(|&position| position < length)
}
