//! What annotations name, and what they do to a value.

use std::slice;

use oven_dialect::builder::{DType, Operand, Type};
use ruff_python_ast::name::Name;
use ruff_python_ast::{Expr, ExprSubscript};

use super::host::Query;
use super::paths::Binding;
use super::record_arrays::RecordArray;
use super::views::{as_array, is_view};
use super::{Frame, Session};
use crate::fault::{Result, refuse};
use crate::files::unquoted;
use crate::modules::globals::END_OF_FILE;
use crate::names::vocabulary::{Builtin, conversion_to};
use crate::object::{FunctionId, Object};
use crate::precision::{Origin, Typed};
use crate::typing::own_type;

/// The `constexpr` parameters so far, which are the only ones that an annotation can name.
pub(super) type Constexprs = Vec<(Name, Binding)>;

fn has_inner_quotes(generic: &ExprSubscript) -> bool {
    match &*generic.slice {
        Expr::Tuple(tuple) => tuple.iter().any(Expr::is_string_literal_expr),
        item => item.is_string_literal_expr(),
    }
}

/// Makes `ol.ptr["T"]` into `ol.ptr[T]`. Text that is no expression stays, since a host's type may
/// hold any.
fn without_inner_quotes(mut generic: ExprSubscript) -> ExprSubscript {
    let items = match &mut *generic.slice {
        Expr::Tuple(tuple) => &mut tuple.elts[..],
        item => slice::from_mut(item),
    };
    for item in items {
        if let Some(Ok(inner)) = item.as_string_literal_expr().map(unquoted) {
            *item = inner;
        }
    }
    generic
}

impl Session<'_> {
    /// The annotation of a parameter or a result, which Python evaluates at the `def`.
    pub(super) fn signature_annotation(
        &mut self,
        id: FunctionId,
        parameter: &str,
        annotation: &Expr,
        constexprs: &Constexprs,
    ) -> Result<Object> {
        self.during(id.file, self.files.scope_of_header(id), |frame| {
            frame.bindings.extend(constexprs.iter().cloned());
            frame.located(annotation, |frame| {
                let known = frame.resolve(Query::Annotation(parameter))?;
                known.map_or_else(|| frame.annotation(annotation), Ok)
            })
        })
    }
}

impl Frame<'_, '_> {
    /// What an annotation names. One that only a type checker understands is foreign.
    pub(super) fn annotation(&mut self, annotation: &Expr) -> Result<Object> {
        let visible = self.visible;
        let is_postponed = self.session.files.get(self.file).globals.postpones_annotations;
        if is_postponed || annotation.is_string_literal_expr() {
            self.visible = END_OF_FILE;
        }
        let kind = match annotation {
            Expr::StringLiteral(quoted) => {
                self.charge_items(quoted.value.len());
                let inner = unquoted(quoted).map_err(|fault| fault.at(self.span(quoted)));
                inner.and_then(|inner| self.annotation(&inner))
            }
            Expr::BinOp(_) => Ok(Object::foreign("a union of types")),
            Expr::Subscript(generic) if has_inner_quotes(generic) => {
                self.visible = END_OF_FILE;
                self.charge_items(generic.range.len().into());
                self.expression(&without_inner_quotes(generic.clone()).into())
            }
            _ => self.expression(annotation),
        };
        self.visible = visible;
        kind
    }

    /// The object as a name with this annotation holds it.
    pub(super) fn annotated(&mut self, object: Object, kind: &Object) -> Result<Object> {
        if let &Object::Builtin(Builtin::Complex(dtype)) = kind {
            return self.annotated_complex(&object, dtype);
        }
        if let Some(fits) = RecordArray::fits(&object, kind) {
            return if fits {
                Ok(object)
            } else {
                Err(object.is_not("the array that its annotation names"))
            };
        }
        let wanted = match *kind {
            Object::Type(Type::Vector(dtype, _)) => Some(dtype),
            _ => kind.as_dtype(),
        };
        if let Some(dtype) = wanted.filter(|dtype| !dtype.is_float())
            && own_type(object.number()?).dtype().is_float()
        {
            refuse!(
                "this is a float, but the annotation says {dtype}";
                "convert it with `{}(x)`, or divide with `//`", conversion_to(dtype)
            );
        }
        match (kind, kind.as_dtype()) {
            (_, Some(dtype)) => {
                let number = object.number()?;
                let ty = own_type(number).with_dtype(dtype);
                let ty = if kind.is_plain_float() {
                    self.annotated_float(number, ty)
                } else {
                    ty.into()
                };
                // It stays a constant, which each of its uses rounds if that needs only 32 bits.
                if let (Operand::Literal(literal), Origin::Python | Origin::Narrow) =
                    (number, ty.origin)
                {
                    let wide = Typed { origin: Origin::Python, ..ty };
                    return Ok(wide.tag(self.b.constant(wide.held(), literal)?).into());
                }
                let held = self.coerce(number, ty)?.into();
                self.mark_annotated(number, &held);
                self.unstored(held)
            }
            (&Object::FloatVector(lanes), _) => {
                let (number, ty) = (object.number()?, Type::Vector(DType::F32, lanes));
                let held = self.convert_number(number, self.annotated_float(number, ty))?;
                self.mark_annotated(number, &held);
                Ok(held)
            }
            (&Object::Type(ty @ Type::Vector(..)), _) => self.unstored(self.convert(&object, ty)?),
            (Object::ArrayType(ty), _)
                if !as_array(&object).is_some_and(|(it, _)| ty.accepts(it.ty())) =>
            {
                Err(object.is_not(&format!("an {ty}")))
            }
            (Object::Type(_), _) if is_view(&object) => object.memory().map(Object::from),
            (&Object::Type(ty), _)
                if object.as_memory().is_none_or(|memory| memory.dtype() != ty.dtype()) =>
            {
                Err(object.is_not(&format!("a {ty}")))
            }
            (Object::Type(_), _)
                if let Some(array) = object.as_memory()
                    && let ty @ Type::Array(..) = array.ty()
                    && ty.is_writable_memory() =>
            {
                Ok(Typed { ty, origin: Origin::Pointer }.tag(array).into())
            }
            (Object::Builtin(Builtin::Constexpr), _) if !object.is_compile_time() => {
                refuse!("an `ol.constexpr` needs a value that is known at compile time")
            }
            _ => Ok(object),
        }
    }
}
