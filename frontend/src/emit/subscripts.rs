//! `a[i]`, on memory, vectors, tuples and types.

use oven_dialect::builder::{DType, Operand, Type, Value};
use ruff_python_ast::{Expr, ExprSubscript};

use super::Frame;
use super::arguments::{Argument, Arguments};
use super::iterables::is_array;
use super::record_arrays::RecordArray;
use super::views::{as_array, is_slicing, is_view};
use crate::fault::{Fault, Result, refuse};
use crate::names::vocabulary::{Builtin, Iteration, conversion_to};
use crate::object::{Object, is_table};
use crate::precision::{Origin, Typed};
use crate::typing::own_type;

/// A subscript whose parts have been evaluated.
pub(super) struct Item {
    pub(super) base: Argument,
    pub(super) index: Argument,
}

impl Frame<'_, '_> {
    pub(super) fn item(&mut self, syntax: &ExprSubscript) -> Result<Item> {
        let mut base = self.argument(&syntax.value)?;
        let compound = self.compound_type(&base.object, &syntax.slice);
        if let Object::Builtin(Builtin::Iteration(
            Iteration::Tuple | Iteration::List | Iteration::Dict,
        )) = base.object
        {
            base.object =
                Object::foreign(&self.session.files.get(self.file).text_at(base.span.range));
        }
        if let Some(item) = self.record_slice(&base, syntax)? {
            return Ok(item);
        }
        if let Some(tile) = base.object.as_tile() {
            // Nothing can be assigned to a part of a tile, so the part itself stands for the index.
            let object = self.part_of_tile(tile, &syntax.slice)?.into();
            return Ok(Item { base, index: Argument { object, span: self.span(syntax) } });
        }
        if let Some((array, ty)) = as_array(&base.object)
            && is_slicing(&syntax.slice)
        {
            self.name_view(&base)?;
            let view = Argument {
                object: self.sliced(array, ty, &syntax.slice)?.into(),
                span: self.span(syntax),
            };
            return Ok(Item {
                index: Argument { object: Object::NONE, ..view.clone() },
                base: view,
            });
        }
        if let Expr::Slice(slice) = &*syntax.slice
            && !is_array(&base.object)
            && !matches!(base.object, Object::Foreign(..))
        {
            return Ok(Item { base, index: self.slice_object(slice)? });
        }
        // A subscripted type stands for its index. Most, as `list[float]`, are only the host's.
        let index = if matches!(base.object, Object::Foreign(..)) {
            compound.map_or_else(|| base.clone(), |object| Argument { object, span: base.span })
        } else {
            self.argument(&syntax.slice)?
        };
        Ok(Item { base, index })
    }

    pub(super) fn get_item(&mut self, item @ Item { base, index }: &Item) -> Result<Object> {
        match &base.object {
            array if let Some(array) = RecordArray::of(array) => {
                self.record_array_item(&array, item)
            }
            record if let Some(found) = self.record_item(record, index)? => Ok(found),
            _ if base.object.form().or(index.object.form()).is_some() => {
                self.compound_item(base, index)
            }
            tile if tile.as_tile().is_some() && matches!(index.object, Object::Value(_)) => {
                Ok(index.object.clone())
            }
            &Object::Value(vector) if vector.ty().lanes().is_some() => {
                let lane = index.apply(|lane| self.lane_number(vector, lane))?;
                let value = index.apply(|_| Ok(self.b.lane(vector, lane)?))?;
                self.name_vector(value, lane, base).map(|()| value.into())
            }
            Object::Tuple(items) => {
                let name = self.name_of(base);
                let item = index.apply(|index| self.tuple_item(items, index, name.as_deref()))?;
                if let Some((&table, name)) = self.tables.get(items).zip(name) {
                    self.b.name(table, &name)?;
                }
                Ok(item)
            }
            &Object::Value(row) if is_table(row.ty()) => {
                index.apply(|index| self.table_item(row, index))
            }
            Object::Type(Type::Pointer(..))
            | Object::ArrayType(_)
            | Object::Builtin(Builtin::VectorType) => {
                index.apply(|index| self.subscripted_type(&base.object, index))
            }
            Object::Foreign(..) => Ok(index.object.clone()),
            _ if index.object.holds_tile() => self.gathered(base, index).map(Object::from),
            view if is_view(view) && index.object == Object::NONE => Ok(view.clone()),
            _ => {
                let (memory, indices) = self.access(base, index)?;
                self.element_or_slice(memory, indices)
            }
        }
    }

    /// `ol.ptr[T]` or `ol.vec[T, N]`.
    pub(super) fn subscripted_type(&self, generic: &Object, index: &Object) -> Result<Object> {
        Ok(match (generic, index.items()) {
            (Object::ArrayType(_), _) => self.array_type(index)?,
            (Object::Type(_), _) => Object::Type(Type::pointer(index.dtype_argument()?)),
            (_, [Object::FLOAT, lanes]) => Object::FloatVector(self.fixed(lanes, "a width")?),
            (_, [dtype, lanes]) => {
                Object::Type(Type::Vector(dtype.dtype_argument()?, self.fixed(lanes, "a width")?))
            }
            _ => refuse!("`ol.vec` takes a type and a width, as in `ol.vec[ol.f32, 4]`"),
        })
    }

    /// What a fault calls the indexed object, if the source gives it a name.
    fn name_of(&self, base: &Argument) -> Option<String> {
        let text = self.session.files.get(base.span.file).text_at(base.span.range);
        (!text.contains([',', '[', '\n'])).then(|| text.to_string())
    }

    /// A failed check of a view's index names it as the source does.
    pub(super) fn name_view(&self, view: &Argument) -> Result<()> {
        let text = self.session.files.get(view.span.file).text_at(view.span.range);
        let named = view.object.as_memory().filter(|_| text.len() <= 40 && !text.contains('\n'));
        named.map_or(Ok(()), |memory| Ok(self.b.name(memory, &text)?))
    }

    fn name_vector(&self, access: Value, lane: Operand, vector: &Argument) -> Result<()> {
        match lane {
            Operand::Value(_) if let Some(name) = self.name_of(vector) => {
                Ok(self.b.name(access, &name)?)
            }
            _ => Ok(()),
        }
    }

    pub(super) fn element_or_slice(&self, memory: Value, indices: Vec<Operand>) -> Result<Object> {
        Ok(Object::Value(match memory.ty() {
            Type::Array(_, shape, _) if indices.len() < shape.len() => {
                self.b.slice(memory, indices)?
            }
            Type::View(_, view) if indices.len() < view.rank() => self.b.slice(memory, indices)?,
            _ => self.b.load_element(memory, indices)?,
        }))
    }

    pub(super) fn set_item(
        &mut self,
        syntax: &ExprSubscript,
        item @ Item { base, index }: &Item,
        value: &Argument,
    ) -> Result<()> {
        match (&base.object, &*syntax.value) {
            (array, _) if let Some(array) = RecordArray::of(array) => {
                self.set_record_array_item(&array, item, value)
            }
            (record, _) if record.defines("__setitem__") => {
                let positional = vec![index.clone(), value.clone()];
                self.special(record, "__setitem__", Arguments { positional, ..Arguments::NONE })
                    .map(drop)
            }
            (&Object::Value(vector), Expr::Name(name)) if vector.ty().lanes().is_some() => {
                let lane = index.apply(|lane| self.lane_number(vector, lane))?;
                // A float that has a width gives it to a vector that has none.
                let (own, number) = (Typed::of(vector), value.apply(Object::number)?);
                let ty = self.typed(&[vector.into(), number], own.ty);
                let new = self.stored(value, Typed { ty: own.ty.dtype().into(), ..ty })?;
                let changed = self.b.with_lane(self.coerce(vector.into(), ty)?, lane, new)?;
                self.name_vector(changed, lane, base)?;
                self.note_update(&name.id, vector, changed);
                self.bind(&name.id, changed.into());
                Ok(())
            }
            (Object::Value(vector), _) if vector.ty().lanes().is_some() => {
                refuse!("a lane can be assigned only through the vector's own name")
            }
            (Object::Value(row), _) if is_table(row.ty()) => {
                refuse!("a constant table cannot be written"; "use an `ol.local` array")
            }
            (tile, _) if tile.as_tile().is_some() => {
                refuse!("a tile's elements cannot be assigned"; "make a new tile with `ol.where`")
            }
            (Object::Compound(_), _) => refuse!("{} cannot be changed", base.object),
            (view, _) if is_view(view) && index.object == Object::NONE => {
                self.set_part(base, value)
            }
            (Object::Tuple(_), _) => {
                refuse!("a tuple or a list cannot be changed"; "use an `ol.local` array")
            }
            _ if index.object.holds_tile() => self.scatter(base, index, value),
            (array, _)
                if as_array(array)
                    .is_some_and(|(_, ty)| ty.rank() > index.object.items().len()) =>
            {
                let part = Argument { object: self.get_item(item)?, span: self.span(syntax) };
                self.set_part(&part, value)
            }
            _ => self.set_element(item, value),
        }
    }

    fn set_part(&mut self, part: &Argument, value: &Argument) -> Result<()> {
        match part.object.as_memory().filter(|_| value.object.as_tile().is_some()) {
            Some(part) => self.store_in_part(part, value),
            None => self.assign_to_all(part, value),
        }
    }

    pub(super) fn set_element(&self, Item { base, index }: &Item, value: &Argument) -> Result<()> {
        let (memory, indices) = self.access(base, index)?;
        Ok(self.b.store_element(self.stored(value, memory.dtype())?, memory, indices)?)
    }

    /// A value as a store converts it.
    pub(super) fn stored(&self, value: &Argument, to: impl Into<Typed>) -> Result<Value> {
        let to = to.into();
        value.apply(|object| {
            let (number, dtype) = (object.number()?, to.ty.dtype());
            if own_type(number).dtype().is_float() && !dtype.is_float() {
                let conversion = conversion_to(dtype);
                refuse!("a float cannot be stored as {dtype}"; "convert it with `{conversion}(x)`, or divide with `//`");
            }
            self.coerce(number, to)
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

    /// The memory and the indices of an access.
    fn access(&self, base: &Argument, index: &Argument) -> Result<(Value, Vec<Operand>)> {
        if let Some(view) = base.object.as_memory().filter(|_| is_view(&base.object)) {
            self.name_view(base)?;
            return Ok((view, index.apply(|index| self.coordinates(view, index))?));
        }
        if base.object == Object::NONE {
            let help = "use an optional argument only under a test such as `if a is not None`";
            return Err(Fault::new("this is `None`, which has no items").help(help).at(base.span));
        }
        let (memory, indices) = (base.apply(Object::memory)?, self.indices(index)?);
        if Typed::of(memory).origin == Origin::Pointer {
            let is_row = matches!(memory.ty(), Type::Array(_, shape, _) if shape.len() == 1);
            return Ok((if is_row { self.b.address(memory)? } else { memory }, indices));
        }
        Ok((memory, index.apply(|_| self.array_indices(memory, indices))?))
    }
}
