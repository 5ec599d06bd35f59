use oven_dialect::builder::{DType, Type};
use ruff_python_ast::{self as ast, Expr, ExprAttribute, UnaryOp};

use super::Frame;
use super::host::Query;
use super::views::as_array;
use crate::constant::Constant;
use crate::fault::{Result, refuse};
use crate::object::{Object, is_table};
use crate::precision::Typed;
use crate::sequence::{Kind, Sequence};
use crate::typing::own_type;

impl Frame<'_, '_> {
    pub(super) fn expression(&mut self, expression: &Expr) -> Result<Object> {
        self.located(expression, |frame| {
            frame.evaluate(expression).and_then(|it| frame.unstored(it))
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
                ast::Number::Complex { .. } => refuse!("a kernel cannot use complex numbers"),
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
            Expr::Attribute(attribute) => match self.resolve(Query::Attribute(expression))? {
                Some(object) => object,
                None => self.attribute(attribute)?,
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
                self.unary(unary.op, &operand)?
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
            Expr::Named(_) => {
                refuse!("a kernel cannot use `:=`"; "assign in a statement before this")
            }
            Expr::Lambda(_) => {
                refuse!("a kernel cannot use `lambda`"; "define a function at the top level")
            }
            Expr::ListComp(_) | Expr::Generator(_) | Expr::SetComp(_) | Expr::DictComp(_) => {
                refuse!("a kernel cannot use a comprehension"; "write out the items, or fill an `ol.local` array in a loop")
            }
            Expr::FString(_) => refuse!("an f-string can stand only in `print` or `assert`"),
            Expr::Dict(_) | Expr::Set(_) => refuse!("a kernel cannot use a dictionary or a set"),
            _ => refuse!("a kernel cannot use this kind of expression"),
        })
    }

    /// The items of `*expression`, or any other expression as the only item.
    pub(super) fn unpack_starred(&mut self, expression: &Expr) -> Result<Vec<Object>> {
        match expression {
            Expr::Starred(starred) => {
                self.argument(&starred.value)?.apply(|object| self.iterate(object))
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

    fn attribute(&mut self, syntax: &ExprAttribute) -> Result<Object> {
        let (owner, name) = (self.expression(&syntax.value)?, &syntax.attr.id);
        self.attribute_of(owner, name)
    }

    pub(super) fn attribute_of(&mut self, owner: Object, name: &ast::name::Name) -> Result<Object> {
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
            (_, Some(ty)) if name == "dtype" => Ok(ty.dtype_object()),
            _ => refuse!("{owner} has no attribute `{name}`"),
        }
    }
}
