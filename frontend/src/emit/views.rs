//! Arrays as NumPy has them: their attributes, their slices, and the threads that a shape launches.

use oven_dialect::builder::{
    self, BinaryOp, Builder, DType, Operand, Subscript, Type, Value, ViewType,
};
use ruff_python_ast::Expr;

use super::Frame;
use super::arguments::{Argument, Arguments};
use crate::compound::Form;
use crate::constant::Constant;
use crate::fault::{Result, refuse};
use crate::object::Object;
use crate::precision::{Origin, Typed};
use crate::sequence::{Kind, Sequence};

/// `ol.array`, with as much of its element type and rank as the subscript gives.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(crate) struct ArrayType {
    pub(crate) element: Option<DType>,
    pub(crate) rank: Option<usize>,
}

impl ArrayType {
    /// The type of a parameter of which nothing else is known.
    pub(crate) fn complete(self) -> Option<Type> {
        Some(Type::View(self.element?, ViewType::of_rank(self.rank?).ok()?))
    }

    pub(crate) fn accepts(self, ty: Type) -> bool {
        ViewType::of(ty).is_some_and(|view| self.rank.is_none_or(|rank| rank == view.rank()))
            && self.element.is_none_or(|element| element == ty.dtype())
    }
}

impl std::fmt::Display for ArrayType {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match (self.element, self.rank) {
            (Some(element), Some(rank)) => write!(f, "array[{element}, {rank}]"),
            (Some(element), None) => write!(f, "array[{element}]"),
            _ => f.write_str("array"),
        }
    }
}

/// A view, or a shared or local array that is not annotated as a pointer.
pub(super) fn as_array(object: &Object) -> Option<(Value, ViewType)> {
    let memory = object.as_memory().filter(|&it| Typed::of(it).origin != Origin::Pointer)?;
    Some((memory, ViewType::of(memory.ty())?))
}

pub(super) fn is_view(object: &Object) -> bool {
    matches!(object.as_memory().map(Value::ty), Some(Type::View(..)))
}

/// Whether a subscript has more in it than indices.
pub(super) fn is_slicing(index: &Expr) -> bool {
    parts(index)
        .iter()
        .any(|it| matches!(it, Expr::Slice(_) | Expr::NoneLiteral(_) | Expr::EllipsisLiteral(_)))
}

fn takes_axis(subscript: &Subscript) -> bool {
    !matches!(subscript, Subscript::NewAxis)
}

fn parts(index: &Expr) -> &[Expr] {
    index.as_tuple_expr().map_or(std::slice::from_ref(index), |tuple| &tuple.elts)
}

impl Frame<'_, '_> {
    /// `ol.array[T]` or `ol.array[T, N]`.
    pub(super) fn array_type(&self, index: &Object) -> Result<Object> {
        let (element, rank) = match index.items() {
            [element] => (element, None),
            [element, rank] => (element, Some(self.fixed(rank, "a number of dimensions")?)),
            _ => refuse!(
                "`ol.array` takes a type and a number of dimensions, as in `ol.array[ol.f32, 2]`"
            ),
        };
        rank.map(ViewType::of_rank).transpose()?;
        if element.is_element_type() {
            return Form::ArrayType
                .of([element.clone(), rank.map_or(Object::NONE, Object::integer)]);
        }
        Ok(Object::ArrayType(ArrayType { element: Some(element.dtype_argument()?), rank }))
    }

    pub(super) fn array_attribute(
        &self,
        array: Value,
        ty: ViewType,
        name: &str,
    ) -> Result<Option<Object>> {
        let each = |number: fn(&Builder, Value, usize) -> builder::Result<Value>| {
            let plain = |axis| Ok(self.plain(number(self.b, array, axis)?));
            (0..ty.rank()).map(plain).collect::<Result<Vec<_>>>()
        };
        let shape = || each(Builder::length);
        Ok(Some(match name {
            "shape" => Sequence::new(Kind::Tuple, shape()?).into(),
            "strides" => Sequence::new(Kind::Tuple, each(Builder::stride)?).into(),
            "ndim" => Object::integer(ty.rank()),
            "size" => {
                let argument = |object| Argument { object, span: self.span(self.current) };
                let times =
                    |all, length| self.binary(BinaryOp::Mul, &argument(all), &argument(length));
                shape()?.into_iter().try_fold(Object::integer(1), times)?
            }
            "T" => self.b.transposed_view(array)?.into(),
            "ptr" => self.b.start(array)?.into(),
            _ => return Ok(None),
        }))
    }

    /// A constant as Python's own integer, which may stand in a shape.
    fn plain(&self, number: Value) -> Object {
        self.fixed::<i64>(&number.into(), "").map_or(number.into(), Object::integer)
    }

    pub(super) fn view_length(&self, view: Value) -> Result<Object> {
        if ViewType::of(view.ty()).is_some_and(|ty| ty.rank() == 0) {
            refuse!("an array without dimensions has no length"; "read its element with `a[()]`");
        }
        Ok(self.plain(self.b.length(view, 0)?))
    }

    /// The parts of a subscript with `:`, `...` or `None` in it, for so many dimensions.
    pub(super) fn subscripts(&mut self, rank: usize, index: &Expr) -> Result<Vec<Subscript>> {
        let (mut subscripts, mut ellipsis) = (Vec::new(), None);
        for part in parts(index) {
            self.located(part, |frame| {
                match part {
                    Expr::EllipsisLiteral(_) if ellipsis.is_some() => {
                        refuse!("a subscript can have only one `...`")
                    }
                    Expr::EllipsisLiteral(_) => ellipsis = Some(subscripts.len()),
                    Expr::Slice(slice) => {
                        let [start, stop, step] = [&slice.lower, &slice.upper, &slice.step]
                            .map(|bound| frame.slice_bound(bound.as_deref()));
                        subscripts.push(Subscript::Slice([start?, stop?, step?]));
                    }
                    _ => {
                        for item in frame.unpack_starred(part)? {
                            subscripts.push(match item {
                                Object::Constant(Constant::None) => Subscript::NewAxis,
                                _ => Subscript::Index(frame.integer(&item, "an index")?),
                            });
                        }
                    }
                }
                Ok(())
            })?;
        }
        if let Some(at) = ellipsis {
            let spare = rank.saturating_sub(subscripts.iter().filter(|it| takes_axis(it)).count());
            subscripts.splice(at..at, vec![Subscript::ALL; spare]);
        }
        Ok(subscripts)
    }

    /// The view that such a subscript gives.
    pub(super) fn sliced(&mut self, array: Value, ty: ViewType, index: &Expr) -> Result<Value> {
        let mut subscripts = self.subscripts(ty.rank(), index)?;
        for (axis, subscript) in subscripts.iter_mut().filter(|it| takes_axis(it)).enumerate() {
            if let Subscript::Index(index) = subscript
                && axis < ty.rank()
            {
                *index = self.view_index(array, axis, *index)?;
            }
        }
        Ok(self.b.subview(array, &subscripts)?)
    }

    fn slice_bound(&mut self, bound: Option<&Expr>) -> Result<Option<Operand>> {
        let given = bound.map(|bound| self.argument(bound)).transpose()?;
        let integer = |bound: Argument| bound.apply(|it| self.integer(it, "a slice's bound"));
        super::memory::given(given).map(integer).transpose()
    }

    /// One index for each dimension, or for the leading ones.
    pub(super) fn coordinates(&self, array: Value, index: &Object) -> Result<Vec<Operand>> {
        let rank = ViewType::of(array.ty()).map_or(0, ViewType::rank);
        let coordinate = |(axis, item)| {
            let index = self.integer(item, "an index")?;
            if axis < rank { self.view_index(array, axis, index) } else { Ok(index) }
        };
        index.items().iter().enumerate().map(coordinate).collect()
    }

    /// Under `kernel.over`, adds the shape's parameters and ends the threads that lie outside it.
    pub(super) fn cover_shape(&mut self) -> Result<()> {
        let Some(over) = self.session.options.over else { return Ok(()) };
        let length = |axis| self.b.parameter(&format!("over.{axis}"), DType::I64);
        let shape = (0..over.rank).map(length).collect::<std::result::Result<Vec<_>, _>>()?;
        self.position = Some(self.b.position_within(&shape, over.is_flat)?);
        Ok(())
    }

    /// `ol.position(n)`.
    pub(super) fn thread_position(&self, arguments: Arguments) -> Result<Object> {
        let [rank] = arguments.exactly(["n"])?;
        let rank: usize = rank.apply(|rank| self.fixed(rank, "a number of dimensions"))?;
        let position = match (self.session.options.over, &self.position) {
            (None, _) => self.b.grid_position(rank)?,
            (Some(over), _) if over.rank != rank => {
                refuse!(
                    "the launch is over a shape of length {}, but this asks for {rank}",
                    over.rank
                )
            }
            (_, Some(position)) => position.clone(),
            (Some(over), None) if !over.is_flat || rank == 0 => self.b.grid_position(rank)?,
            (_, None) => refuse!(
                "a helper cannot ask for the position in a shape that does not fit a grid";
                "pass it from the kernel"
            ),
        };
        Ok(Sequence::new(Kind::Tuple, position.into_iter().map(Object::from)).into())
    }
}
