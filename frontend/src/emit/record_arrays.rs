//! Arrays of records and of complex numbers: their elements, and the arrays of their fields.

use std::rc::Rc;

use oven_dialect::builder::{DType, Operand, Subscript, Type, Value, ViewType};
use ruff_python_ast::name::Name;
use ruff_python_ast::{Expr, ExprSubscript};

use super::Frame;
use super::arguments::Argument;
use super::subscripts::Item;
use super::views::is_slicing;
use crate::compound::Form;
use crate::constant::Constant;
use crate::fault::{Fault, Result, refuse};
use crate::layout::{Contents, Layout, MAX_BYTES, MAX_NESTING};
use crate::names::vocabulary::Builtin;
use crate::object::Object;
use crate::record::{ClassId, Instance, Site};
use crate::sequence::{Kind, Sequence};

/// What `Kind::Array` describes.
#[derive(Clone)]
pub(super) struct RecordArray {
    pub(super) layout: Rc<Layout>,
    /// A view, or a shared or local array, with the dimension of units last.
    pub(super) units: Value,
}

impl From<RecordArray> for Object {
    fn from(RecordArray { layout, units }: RecordArray) -> Self {
        Sequence::new(Kind::Array(layout), [units.into()]).into()
    }
}

impl RecordArray {
    pub(super) fn of(object: &Object) -> Option<Self> {
        let Kind::Array(layout) = object.parts()?.kind() else { return None };
        Some(Self { layout, units: object.parts()?[0].as_memory()? })
    }

    /// Whether an object suits an annotation, if either is about records or complex numbers.
    pub(super) fn fits(object: &Object, kind: &Object) -> Option<bool> {
        let array = Self::of(object);
        let Some((Form::ArrayType, [element, rank])) = kind.as_compound() else {
            let (Object::ArrayType(ty), Some(array)) = (kind, array) else { return None };
            let has_type =
                ty.element.is_none_or(|it| array.layout.contents == Contents::Scalar(it));
            return Some(has_type && ty.rank.is_none_or(|rank| rank == array.rank()));
        };
        Some(array.is_some_and(|array| {
            let has_type = match (element, &array.layout.contents) {
                (Object::Class(wanted), Contents::Record(own, _)) => {
                    own.field_names().eq(wanted.field_names())
                }
                (&Object::Builtin(Builtin::Complex(wanted)), &Contents::Complex(own)) => {
                    wanted.is_none_or(|it| it == own)
                }
                _ => false,
            };
            has_type && [Object::NONE, Object::integer(array.rank())].contains(rank)
        }))
    }

    fn view(&self) -> ViewType {
        ViewType::of(self.units.ty()).expect("the units are an array")
    }

    pub(super) fn rank(&self) -> usize {
        self.view().rank() - 1
    }

    /// Whether a subscript gives one element, and not a part or a field of the array.
    fn has_element_at(&self, index: &Object) -> bool {
        !matches!(index, Object::Constant(Constant::None | Constant::Str(_)))
            && index.items().len() == self.rank()
    }

    fn with(&self, units: Value) -> Object {
        Self { units, ..self.clone() }.into()
    }
}

/// What an attribute is taken from or assigned in.
pub(super) enum Owner {
    /// The attribute is a field of an element, and so itself an element of the array of that field.
    Element(Item),
    Object(Object),
}

/// The field that `e.name` or `e["name"]` names, and `e`.
pub(super) fn field_step(expression: &Expr) -> Option<(&Expr, Name)> {
    match expression {
        Expr::Attribute(attribute) => Some((&attribute.value, attribute.attr.id.clone())),
        Expr::Subscript(item) => {
            Some((&item.value, item.slice.as_string_literal_expr()?.value.to_str().into()))
        }
        _ => None,
    }
}

/// Whether it is a chain of fields after a subscript, such as `a[i].position.x`.
pub(super) fn may_be_in_element(expression: &Expr) -> bool {
    field_step(expression).is_some_and(|(owner, _)| match field_step(owner) {
        Some(_) => may_be_in_element(owner),
        None => owner.is_subscript_expr(),
    })
}

impl Frame<'_, '_> {
    /// How a kernel lays out the elements of a type by itself: as C would.
    pub(super) fn layout_of(&mut self, kind: &Object, depth: usize) -> Result<Layout> {
        let contents = match kind {
            Object::Builtin(Builtin::Complex(dtype)) => {
                Contents::Complex(dtype.unwrap_or(DType::F32))
            }
            Object::Class(_) if depth == MAX_NESTING => {
                refuse!("records are nested over the limit of {MAX_NESTING} deep")
            }
            Object::Class(class) => {
                let mut fields = Vec::new();
                for field in &class.fields {
                    let Some(annotation) = &field.annotation else {
                        refuse!("the field `{}` of {class} has no type", field.name; "write a class that derives from `NamedTuple`")
                    };
                    let kind = self.deferred(annotation)?;
                    fields.push(self.layout_of(&kind, depth + 1)?);
                }
                Contents::Record(class.clone(), Layout::in_order(fields))
            }
            _ => Contents::Scalar(kind.dtype_argument()?),
        };
        let layout = Layout { offset: 0, contents };
        if !(1..=MAX_BYTES).contains(&layout.end()) {
            refuse!("a record in an array must have from 1 to {MAX_BYTES} bytes");
        }
        Ok(layout)
    }

    /// `ol.local` or `ol.smem` with a record or a complex number for its type.
    pub(super) fn record_storage(
        &mut self,
        builtin: Builtin,
        arguments: &super::arguments::Arguments,
    ) -> Result<Option<Object>> {
        let Ok([shape, Some(kind)]) = arguments.clone().optional(["shape", "dtype"]) else {
            return Ok(None);
        };
        if !matches!(builtin, Builtin::Local | Builtin::Smem) || !kind.object.is_element_type() {
            return Ok(None);
        }
        let Some(shape) = shape.filter(|it| it.object != Object::NONE) else {
            refuse!("an array of {} needs a shape", kind.object)
        };
        let layout = Rc::new(kind.apply(|kind| self.layout_of(kind, 0))?);
        let count = Object::integer(layout.end() / layout.alignment());
        let shape = Object::tuple(shape.object.items().iter().cloned().chain([count]))?;
        let unit = Object::Type(layout.unit(layout.alignment()).into());
        let units = self.call_with(&Object::Builtin(builtin), [shape, unit])?.memory()?;
        Ok(Some(RecordArray { layout, units }.into()))
    }

    /// `a.name`, for an array `a`.
    pub(super) fn record_array_attribute(
        &mut self,
        array: &RecordArray,
        name: &str,
    ) -> Result<Option<Object>> {
        let (rank, units) = (array.rank(), array.units);
        let leading = |name| -> Result<Vec<Object>> {
            Ok(self
                .array_attribute(units, array.view(), name)?
                .map_or_else(Vec::new, |all| all.items()[..rank].to_vec()))
        };
        Ok(Some(match name {
            "shape" => Object::tuple(leading(name)?)?,
            "ndim" => Object::integer(rank),
            "size" => {
                let times = |all, length| {
                    self.binary(
                        oven_dialect::builder::BinaryOp::Mul,
                        &self.implied(&all),
                        &self.implied(&length),
                    )
                };
                leading("shape")?.into_iter().try_fold(Object::integer(1), times)?
            }
            "T" => array
                .with(self.b.permuted_view(units, &Vec::from_iter((0..rank).rev().chain([rank])))?),
            "dtype" => match &array.layout.contents {
                &Contents::Scalar(dtype) => Object::Type(dtype.into()),
                &Contents::Complex(dtype) => Object::Builtin(Builtin::Complex(Some(dtype))),
                Contents::Record(class, _) => Object::Class(class.clone()),
                Contents::Items(_) => return Ok(None),
            },
            _ => {
                return array
                    .layout
                    .field(name)
                    .map(|field| self.field_array(array, field))
                    .transpose();
            }
        }))
    }

    /// A scalar that is aligned gives a plain array, which atomics and vectors take too.
    fn field_array(&self, array: &RecordArray, field: Layout) -> Result<Object> {
        match field.contents {
            Contents::Scalar(dtype) if is_aligned(array.units, field.offset, dtype) => {
                Ok(self.b.field_view(array.units, field.offset, dtype)?.into())
            }
            _ => Ok(RecordArray { layout: field.into(), ..array.clone() }.into()),
        }
    }

    pub(super) fn record_array_length(&self, array: &RecordArray) -> Result<Object> {
        if array.rank() == 0 {
            refuse!("an array without dimensions has no length"; "read its element with `a[()]`");
        }
        self.view_length(array.units)
    }

    /// A subscript with `:`, `...` or `None` in it.
    pub(super) fn record_slice(
        &mut self,
        base: &Argument,
        syntax: &ExprSubscript,
    ) -> Result<Option<Item>> {
        let Some(array) = RecordArray::of(&base.object).filter(|_| is_slicing(&syntax.slice))
        else {
            return Ok(None);
        };
        self.name_units(&array, base)?;
        let units = self.sliced(array.units, ViewType::of_rank(array.rank())?, &syntax.slice)?;
        let base = Argument { object: array.with(units), span: self.span(syntax) };
        Ok(Some(Item { index: Argument { object: Object::NONE, ..base.clone() }, base }))
    }

    fn name_units(&self, array: &RecordArray, base: &Argument) -> Result<()> {
        self.name_view(&Argument { object: array.units.into(), span: base.span })
    }

    fn record_indices(
        &self,
        array: &RecordArray,
        Item { base, index }: &Item,
    ) -> Result<Vec<Operand>> {
        self.name_units(array, base)?;
        let indices = index.apply(|index| self.coordinates(array.units, index))?;
        if indices.len() > array.rank() {
            refuse!(
                "this array has a rank of {}, but {} indices are given",
                array.rank(),
                indices.len()
            );
        }
        Ok(indices)
    }

    pub(super) fn record_array_item(&mut self, array: &RecordArray, item: &Item) -> Result<Object> {
        match &item.index.object {
            Object::Constant(Constant::None) => return Ok(item.base.object.clone()),
            Object::Constant(Constant::Str(name)) => {
                let field = array.layout.field(name);
                let missing = || Fault::new(format!("{} has no field `{name}`", array.layout));
                return self.field_array(array, field.ok_or_else(missing)?);
            }
            _ => {}
        }
        let indices = self.record_indices(array, item)?;
        if indices.len() < array.rank() {
            let subscripts = Vec::from_iter(indices.into_iter().map(Subscript::Index));
            return Ok(array.with(self.b.subview(array.units, &subscripts)?));
        }
        let scalars = array
            .layout
            .leaves()
            .into_iter()
            .map(|leaf| self.load_leaf(array.units, &indices, leaf));
        let scalars =
            scalars.map(|scalar| self.unstored(scalar?.into())).collect::<Result<Vec<_>>>()?;
        self.charge_items(scalars.len());
        Ok(assembled(&array.layout, &mut scalars.into_iter()))
    }

    pub(super) fn set_record_array_item(
        &mut self,
        array: &RecordArray,
        item: &Item,
        value: &Argument,
    ) -> Result<()> {
        if !array.has_element_at(&item.index.object) {
            let object = self.record_array_item(array, item)?;
            return self.assign_to_all(&Argument { object, span: item.base.span }, value);
        }
        let indices = self.record_indices(array, item)?;
        let scalars = value.apply(|object| taken_apart(&array.layout, object))?;
        for (leaf, object) in array.layout.leaves().into_iter().zip(scalars) {
            let scalar = self.stored(&Argument { object, span: value.span }, leaf.1)?;
            self.store_leaf(scalar, array.units, &indices, leaf.0)?;
        }
        Ok(())
    }

    /// A pointer to a scalar's first piece, and the number of its pieces. One that is not aligned is
    /// accessed as several narrower integers.
    fn pieces(
        &self,
        units: Value,
        indices: &[Operand],
        (offset, dtype): (u32, DType),
    ) -> Result<(Value, u32)> {
        let start = self.b.element_address(units, indices.iter().copied().chain([0.into()]))?;
        let alignment = 1 << (offset | units.dtype().bytes() as u32).trailing_zeros();
        let piece = DType::integer(8 * alignment, false)
            .filter(|_| !is_aligned(units, offset, dtype))
            .unwrap_or(dtype);
        let first =
            self.b.advance(self.b.reinterpret(start, piece)?, offset / piece.bytes() as u32)?;
        Ok((first, (dtype.bytes() / piece.bytes()) as u32))
    }

    fn load_leaf(
        &self,
        units: Value,
        indices: &[Operand],
        (offset, dtype): (u32, DType),
    ) -> Result<Value> {
        let b = self.b;
        if dtype == units.dtype() && is_aligned(units, offset, dtype) {
            return Ok(b.load_element(
                units,
                [indices, &[(offset / dtype.bytes() as u32).into()]].concat(),
            )?);
        }
        match self.pieces(units, indices, (offset, dtype))? {
            (first, 1) => Ok(b.load(first, 0)?),
            (first, count) => {
                let pieces = (0..count)
                    .map(|at| b.load(first, at))
                    .collect::<std::result::Result<Vec<_>, _>>()?;
                Ok(b.bitcast(b.vector(pieces)?, dtype)?)
            }
        }
    }

    fn store_leaf(
        &self,
        scalar: Value,
        units: Value,
        indices: &[Operand],
        offset: u32,
    ) -> Result<()> {
        let (b, dtype) = (self.b, scalar.dtype());
        if dtype == units.dtype() && is_aligned(units, offset, dtype) {
            return Ok(b.store_element(
                scalar,
                units,
                [indices, &[(offset / dtype.bytes() as u32).into()]].concat(),
            )?);
        }
        match self.pieces(units, indices, (offset, dtype))? {
            (first, 1) => Ok(b.store(scalar, first, 0)?),
            (first, count) => {
                let pieces = b.bitcast(scalar, Type::Vector(first.dtype(), count as usize))?;
                Ok((0..count).try_for_each(|at| b.store(b.lane(pieces, at)?, first, at))?)
            }
        }
    }

    /// Evaluates all of `e.name` but the last step. A field of an element is accessed by itself, since
    /// other threads may be writing the rest.
    pub(super) fn owner_of(&mut self, expression: &Expr) -> Result<Owner> {
        let Some((syntax, name)) = field_step(expression) else { refuse!("this is no attribute") };
        let item = match syntax {
            _ if may_be_in_element(syntax) => {
                match self.located(syntax, |frame| frame.owner_of(syntax))? {
                    Owner::Element(item) => item,
                    Owner::Object(owner) => {
                        return self
                            .located(syntax, |frame| frame.step(&owner, syntax))
                            .map(Owner::Object);
                    }
                }
            }
            Expr::Subscript(subscript) => self.located(syntax, |frame| frame.item(subscript))?,
            _ => return self.expression(syntax).map(Owner::Object),
        };
        let is_element = |array: &RecordArray| array.has_element_at(&item.index.object);
        if let Some(array) = RecordArray::of(&item.base.object).filter(is_element)
            && let Some(field) = array.layout.field(&name)
        {
            let base = Argument {
                object: RecordArray { layout: field.into(), ..array }.into(),
                ..item.base
            };
            return Ok(Owner::Element(Item { base, ..item }));
        }
        self.located(syntax, |frame| frame.get_item(&item).and_then(|it| frame.unstored(it)))
            .map(Owner::Object)
    }

    /// Assigns to `e.name` or `e["name"]`, given `e`.
    pub(super) fn set_step(
        &mut self,
        owner: &Owner,
        target: &Expr,
        value: &Argument,
    ) -> Result<()> {
        match (owner, target, field_step(target)) {
            (Owner::Element(item), ..) if let Some(array) = RecordArray::of(&item.base.object) => {
                self.set_record_array_item(&array, item, value)
            }
            (Owner::Object(owner), Expr::Attribute(field), _) => {
                self.set_field(owner, &field.attr.id, value)
            }
            (Owner::Object(owner), Expr::Subscript(syntax), Some((_, name))) => {
                let item =
                    Item { base: self.implied(owner), index: self.implied(&Object::string(&name)) };
                self.set_item(syntax, &item, value)
            }
            _ => refuse!("a kernel cannot assign to this"),
        }
    }

    /// The last step of `e.name` or `e["name"]`, given `e`.
    pub(super) fn step(&mut self, owner: &Object, expression: &Expr) -> Result<Object> {
        match (expression, field_step(expression)) {
            (Expr::Subscript(item), Some((_, name))) => {
                let base = Argument { object: owner.clone(), span: self.span(&*item.value) };
                self.get_item(&Item {
                    base,
                    index: Argument {
                        object: Object::string(&name),
                        span: self.span(&*item.slice),
                    },
                })
            }
            (_, Some((_, name))) => self.attribute(owner.clone(), &name),
            (_, None) => refuse!("this is no attribute"),
        }
    }
}

impl Object {
    /// Whether an array of this type is a [`RecordArray`].
    pub(super) fn is_element_type(&self) -> bool {
        matches!(self, Self::Class(_) | Self::Builtin(Builtin::Complex(_)))
    }
}

fn is_aligned(units: Value, offset: u32, dtype: DType) -> bool {
    dtype.bytes() <= units.dtype().bytes() && offset.is_multiple_of(dtype.bytes() as u32)
}

fn assembled(layout: &Layout, scalars: &mut impl Iterator<Item = Object>) -> Object {
    let mut next = || scalars.next().expect("there is a scalar for each leaf");
    let (kind, parts) = match &layout.contents {
        Contents::Scalar(_) => return next(),
        Contents::Complex(_) => return Object::complex([next(), next()]),
        Contents::Record(class, fields) => {
            (Kind::Record(Instance::new(class, || [Site::Element].into())), fields)
        }
        Contents::Items(items) => (Kind::Tuple, items),
    };
    Sequence::new(kind, parts.iter().map(|part| assembled(part, scalars))).into()
}

/// As in NumPy, a tuple will do for a record, and a real number for a complex one.
fn taken_apart(layout: &Layout, object: &Object) -> Result<Vec<Object>> {
    let (class, layouts) = match &layout.contents {
        Contents::Scalar(_) => return Ok(vec![object.clone()]),
        Contents::Complex(_) => return Ok(object.complex_parts().into()),
        Contents::Record(class, fields) => (Some(class), fields),
        Contents::Items(items) => (None, items),
    };
    let parts = match (object.as_record(), class) {
        (Some((own, fields)), Some(class)) if own != *class && own.id != ClassId::Structured => {
            let by_name = class.field_names().map(|name| Some(fields[own.position(name)?].clone()));
            let by_name =
                by_name.collect::<Option<Vec<_>>>().filter(|_| fields.len() == layouts.len());
            by_name.ok_or_else(|| object.is_not(&format!("a record with the fields of {class}")))?
        }
        (Some((_, fields)), _) => fields.to_vec(),
        _ => object
            .as_sequence()
            .ok_or_else(|| object.is_not(&format!("a tuple or {layout}")))?
            .to_vec(),
    };
    if parts.len() != layouts.len() {
        refuse!("the element has {} fields, but this has {}", layouts.len(), parts.len());
    }
    let parts = layouts.iter().zip(&parts).map(|(layout, part)| taken_apart(layout, part));
    Ok(parts.collect::<Result<Vec<_>>>()?.concat())
}
