use oven_dialect::builder::{DType, Type};
use ruff_python_ast::name::Name;
use ruff_python_ast::{self as ast, Expr, UnaryOp};

use super::host::Query;
use super::record_arrays::{Owner, may_be_in_element};
use super::views::as_array;
use super::{Frame, dictionaries};
use crate::compound::Form;
use crate::constant::Constant;
use crate::fault::{Result, refuse};
use crate::object::{Object, is_table};
use crate::precision::Typed;
use crate::sequence::{Kind, Sequence};
use crate::typing::own_type;

impl Frame<'_, '_> {
    pub(super) fn expression(&mut self, expression: &Expr) -> Result<Object> {
        self.located(expression, |frame| {
            let object = frame.holding_results(|frame| frame.evaluate(expression))?;
            frame.note_temporary(&object);
            frame.unstored(object)
        })
    }

    /// The 8-bit floats are only for storage, and a kernel sees each as an `f32`.
    pub(super) fn unstored(&self, object: Object) -> Result<Object> {
        match object {
            Object::Value(x) if x.ty().is_numeric() && x.dtype().is_storage_only() => {
                Ok(self.b.convert(x, DType::F32)?.into())
            }
            _ => Ok(object),
        }
    }

    fn evaluate(&mut self, expression: &Expr) -> Result<Object> {
        Ok(match expression {
            Expr::Name(name) => {
                self.updates.note_read(name.range);
                self.variable(&name.id)?
            }
            Expr::NumberLiteral(literal) => match &literal.value {
                ast::Number::Int(value) => Constant::integer_literal(&value.to_string())?.into(),
                ast::Number::Float(value) => Constant::float(*value).into(),
                &ast::Number::Complex { real, imag } => Object::complex_constant(real, imag),
            },
            Expr::BooleanLiteral(literal) => Object::bool(literal.value),
            Expr::NoneLiteral(_) => Object::NONE,
            Expr::StringLiteral(literal) => {
                self.charge_bytes(literal.value.len());
                Constant::Str(literal.value.to_str().into()).into()
            }
            Expr::Tuple(ast::ExprTuple { elts, .. }) | Expr::List(ast::ExprList { elts, .. }) => {
                let parts = elts.iter().map(|item| self.unpack_starred(item));
                let kind = if expression.is_list_expr() { Kind::List } else { Kind::Tuple };
                Sequence::limited(kind, parts.collect::<Result<Vec<_>>>()?.into_iter().flatten())?
                    .into()
            }
            _ if may_be_in_element(expression) => match self.owner_of(expression)? {
                Owner::Element(item) => self.get_item(&item)?,
                Owner::Object(owner) => self.step(&owner, expression)?,
            },
            Expr::Attribute(attribute) => match self.resolve(Query::Attribute(expression))? {
                Some(object) => object,
                None => {
                    let owner = self.expression(&attribute.value)?;
                    self.attribute(owner, &attribute.attr.id)?
                }
            },
            Expr::Subscript(subscript) => {
                let item = self.item(subscript)?;
                self.get_item(&item)?
            }
            Expr::Call(call) => self.call(call)?,
            Expr::BinOp(_) => self.term(expression)?.value.object,
            Expr::UnaryOp(unary) if unary.op == UnaryOp::Not => self.condition(expression)?.into(),
            Expr::UnaryOp(unary) => {
                let operand = self.argument(&unary.operand)?;
                self.unary_on_any(unary.op, &operand)?
            }
            Expr::BoolOp(chain) => {
                self.short_circuit(chain.op, chain.values.len(), |frame, index| {
                    frame.expression(&chain.values[index])
                })?
            }
            Expr::Compare(chain) => self.comparison_chain(chain)?,
            Expr::If(choice) => self.if_expression(choice)?,
            Expr::Slice(_) => {
                refuse!("a kernel cannot slice with `:`"; "move a pointer with `p + n`")
            }
            Expr::Named(named) => {
                let mut value = self.argument(&named.value)?;
                self.keep(&mut value.object, |_| false);
                self.assign(&named.target, &value)?;
                self.expression(&named.target)?
            }
            Expr::Lambda(lambda) => self.lambda(lambda)?,
            Expr::ListComp(_) | Expr::Generator(_) | Expr::DictComp(_) => {
                self.comprehension(expression)?
            }
            Expr::Dict(dictionary) => self.dictionary_display(dictionary)?,
            Expr::FString(_) => refuse!("an f-string can stand only in `print` or `assert`"),
            Expr::Set(_) | Expr::SetComp(_) => {
                refuse!("a kernel cannot use a set"; "write a tuple")
            }
            _ => refuse!("a kernel cannot use this kind of expression"),
        })
    }

    /// The items of `*expression`, or any other expression as the only item.
    pub(super) fn unpack_starred(&mut self, expression: &Expr) -> Result<Vec<Object>> {
        match expression {
            Expr::Starred(starred) => {
                self.argument(&starred.value)?.apply(|object| self.listed(object))
            }
            _ => Ok(vec![self.expression(expression)?]),
        }
    }

    /// The items of a tuple or a table's row, or the lanes of a vector.
    pub(super) fn iterate(&self, object: &Object) -> Result<Vec<Object>> {
        match object {
            Object::Tuple(items) => {
                self.charge_items(items.len());
                Ok(items.to_vec())
            }
            &Object::Value(vector) if let Some(lanes) = vector.ty().lanes() => {
                (0..lanes as u32).map(|lane| Ok(self.b.lane(vector, lane)?.into())).collect()
            }
            &Object::Value(row)
                if let Type::Array(_, shape, _) = row.ty()
                    && is_table(row.ty()) =>
            {
                (0..shape[0])
                    .map(|index| self.element_or_slice(row, vec![i128::from(index).into()]))
                    .collect()
            }
            _ => Err(object.is_not("a tuple or a vector")),
        }
    }

    pub(super) fn attribute(&mut self, owner: Object, name: &Name) -> Result<Object> {
        if let Some(found) = self.record_attribute(&owner, name)? {
            return Ok(found);
        }
        if let Some(tile) = owner.as_tile().filter(|_| name != "dtype") {
            return self.tile_attribute(tile, name);
        }
        if let Some((array, ty)) = as_array(&owner)
            && let Some(found) = self.array_attribute(array, ty, name)?
        {
            return Ok(found);
        }
        let number = owner.as_number().map(|number| self.typed(&[number], own_type(number)));
        let dtype = owner.as_memory().map(Typed::of).or(number);
        match (&owner, dtype) {
            (Object::Module(module), _) => self.attribute_of_module(module, name),
            (Object::Foreign(owner, why), _) => {
                Ok(Object::Foreign(format!("{owner}.{name}").into(), why.clone()))
            }
            _ if owner.form() == Some(Form::Dictionary) => dictionaries::method(owner, name),
            (_, Some(ty)) if name == "dtype" => Ok(ty.dtype_object()),
            _ => refuse!("{owner} has no attribute `{name}`"),
        }
    }
}
