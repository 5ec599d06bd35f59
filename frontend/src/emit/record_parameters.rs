//! Records and complex numbers, and arrays of them, as the parameters of a kernel.

use std::rc::Rc;

use oven_dialect::builder::{Axis, DType, Type, ViewType};

use super::Frame;
use super::parameters::{Declared, Leaf};
use super::record_arrays::RecordArray;
use crate::compound::Form;
use crate::element_type::structured;
use crate::fault::{Result, refuse};
use crate::layout::{Contents, Layout, MAX_NESTING};
use crate::names::vocabulary::Builtin;
use crate::object::Object;
use crate::record::{Class, Site};
use crate::{ArgumentType as Given, ArrayArgument};

impl Frame<'_, '_> {
    /// `None` if neither the annotation nor the argument is one of those.
    pub(super) fn record_parameters(
        &mut self,
        leaf: Leaf<'_>,
        declared: &Declared,
    ) -> Result<Option<Object>> {
        Ok(Some(match (declared, leaf.given) {
            (Declared::Named(Object::Class(class)), _) => self.record_parameter(leaf, class)?,
            (Declared::Any, Some(Given::Record(names, _))) => {
                self.record_parameter(leaf, &structured(names))?
            }
            (Declared::Tuple(_) | Declared::Repeated(_), Some(Given::Record(_, fields))) => self
                .parameters_of(
                    Leaf { given: Some(&Given::Tuple(fields.clone())), ..leaf },
                    declared,
                )?,
            (&Declared::Named(Object::Builtin(Builtin::Complex(dtype))), _)
            | (Declared::Any, Some(&Given::Complex(dtype))) => {
                self.complex_parameter(leaf, dtype)?
            }
            (Declared::Named(kind), Some(Given::None)) if kind.form() == Some(Form::ArrayType) => {
                Object::NONE
            }
            (Declared::Named(kind), _)
                if let Some((Form::ArrayType, [element, rank])) = kind.as_compound() =>
            {
                let rank =
                    (*rank != Object::NONE).then(|| self.fixed(rank, "a rank")).transpose()?;
                self.record_array_parameter(leaf, Some(element), rank)?
            }
            (&Declared::Named(Object::ArrayType(array)), Some(Given::Records(..))) => {
                match array.element {
                    Some(dtype) => return Err(self.mismatch(leaf, &format!("an array of {dtype}"))),
                    None => self.record_array_parameter(leaf, None, array.rank)?,
                }
            }
            _ => return Ok(None),
        }))
    }

    fn record_parameter(&mut self, leaf: Leaf<'_>, class: &Rc<Class>) -> Result<Object> {
        let given: Vec<_> = match leaf.given {
            None => vec![None; class.fields.len()],
            Some(Given::Tuple(items)) if items.len() == class.fields.len() => {
                items.iter().map(Some).collect()
            }
            Some(Given::Record(names, items)) if class.field_names().eq(names) => {
                items.iter().map(Some).collect()
            }
            _ => return Err(self.mismatch(leaf, &format!("a {class}"))),
        };
        if leaf.name.matches('[').count() > MAX_NESTING {
            refuse!("records are nested over the limit of {MAX_NESTING} deep");
        }
        let mut declared = Vec::new();
        for field in &class.fields {
            declared.push(
                match field.annotation.as_ref().map(|it| self.deferred(it)).transpose()? {
                    None | Some(Object::Foreign(..)) => Declared::Any,
                    Some(kind) => Declared::of(&kind)?,
                },
            );
        }
        let fields = self.items_of(leaf, declared.iter().zip(given))?;
        Ok(self.record(class, fields.items().to_vec())?.with_sites(&mut |_| [Site::Host].into()))
    }

    fn complex_parameter(&mut self, leaf: Leaf<'_>, dtype: Option<DType>) -> Result<Object> {
        let part = Declared::Named(dtype.map_or(Object::FLOAT, |dtype| Object::Type(dtype.into())));
        let parts = match leaf.given {
            Some(Given::Float | Given::Scalar(_)) => self.parameters_of(leaf, &part)?,
            Some(Given::Tuple(pair)) if pair.len() == 2 => {
                self.items_of(leaf, pair.iter().map(|it| (&part, Some(it))))?
            }
            None | Some(Given::Complex(_)) => {
                self.items_of(leaf, [(&part, None); 2].into_iter())?
            }
            _ => return Err(self.mismatch(leaf, "a complex number")),
        };
        match parts.items() {
            [re, im] => Ok(Object::complex([re.clone(), im.clone()])),
            _ => self.on_complex(&[&parts], |z| z[0]),
        }
    }

    fn record_array_parameter(
        &mut self,
        leaf: Leaf<'_>,
        element: Option<&Object>,
        rank: Option<usize>,
    ) -> Result<Object> {
        let name = leaf.name;
        let own = |frame: &mut Self, element: &Object, rank: usize| -> Result<_> {
            let layout = frame.layout_of(element, 0)?;
            let units = ArrayArgument::new(layout.unit(layout.alignment()), rank + 1);
            Ok((layout.end(), layout, units))
        };
        let (size, layout, units) = match (leaf.given, element, rank) {
            (Some(Given::Records(given, size, units)), ..) => match element
                .map(|it| self.conformed(given.layout(0), it))
                .transpose()?
            {
                Some(None) => {
                    return Err(self.mismatch(leaf, &format!("an array of {}", name_of(element))));
                }
                layout => (*size, layout.flatten().unwrap_or_else(|| given.layout(0)), *units),
            },
            (Some(Given::Array(new)), Some(element), _) if new.is_convertible => {
                own(self, element, new.rank)?
            }
            (None, Some(element), Some(rank)) => own(self, element, rank)?,
            (None, ..) => {
                refuse!("the rank of `{name}` is not known without an argument"; "annotate it as in `ol.array[T, 1]`")
            }
            _ => return Err(self.mismatch(leaf, &format!("an array of {}", name_of(element)))),
        };
        let given = units.rank.saturating_sub(1);
        if let Some(wanted) = rank.filter(|&wanted| wanted != given) {
            let noun = if wanted == 1 { "dimension" } else { "dimensions" };
            return Err(
                self.refuse_argument(format!("`{name}` must have {wanted} {noun}, not {given}"))
            );
        }
        let last = Axis { length: Some(size / units.dtype.bytes() as u32), has_unit_stride: true };
        let view = ViewType::new(&[vec![Axis::default(); given], vec![last]].concat())?;
        let units = self.b.parameter(name, Type::View(units.dtype, view))?;
        Ok(RecordArray { layout: layout.into(), units }.into())
    }

    /// An array's layout with the annotation's classes in it, unless its fields are others. They may lie
    /// in any order, and `int`, `float` and `complex` take any width.
    fn conformed(&mut self, given: Layout, kind: &Object) -> Result<Option<Layout>> {
        let fits = match (kind, &given.contents) {
            (Object::Class(class), Contents::Record(own, _))
                if own.fields.len() == class.fields.len() =>
            {
                let mut fields = Vec::new();
                for field in &class.fields {
                    let kind = field.annotation.as_ref().map(|it| self.deferred(it)).transpose()?;
                    let found = given
                        .field(&field.name)
                        .map(|it| self.conformed(it, &kind.unwrap_or(Object::NONE)));
                    let Some(layout) = found.transpose()?.flatten() else { return Ok(None) };
                    fields.push(layout);
                }
                return Ok(Some(Layout {
                    contents: Contents::Record(class.clone(), fields),
                    ..given
                }));
            }
            (&Object::Builtin(Builtin::Complex(wanted)), &Contents::Complex(own)) => {
                wanted.is_none_or(|it| it == own)
            }
            (&Object::Builtin(Builtin::Convert(wanted)), &Contents::Scalar(own)) => {
                (wanted.is_float(), wanted.is_integer()) == (own.is_float(), own.is_integer())
            }
            (&Object::Type(wanted), &Contents::Scalar(own)) => wanted == own.into(),
            _ => kind.as_dtype().is_none() && !kind.is_element_type(),
        };
        Ok(fits.then_some(given))
    }
}

fn name_of(element: Option<&Object>) -> String {
    match element {
        Some(Object::Class(class)) => format!("{class}, with its fields' names and types"),
        Some(Object::Builtin(Builtin::Complex(Some(part)))) => format!("c{}", 2 * part.bits()),
        _ => "complex numbers".into(),
    }
}
