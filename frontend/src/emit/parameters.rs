//! The parameters of a kernel, from their annotations and the types of their arguments.
//!
//! `None` becomes a constant, and a tuple one parameter for each leaf.

use oven_dialect::builder::{Axis, DType, Type, ViewType};
use ruff_python_ast::name::UnqualifiedName;
use ruff_python_ast::{Expr, Operator, ParameterWithDefault};

use super::annotations::Constexprs;
use super::host::Query;
use super::views::ArrayType;
use super::{Frame, Session};
use crate::constant::Constant;
use crate::fault::{Fault, Result, Span, refuse};
use crate::files::unquoted;
use crate::modules::globals::END_OF_FILE;
use crate::names::vocabulary::{self, Builtin};
use crate::object::{FunctionId, Object};
use crate::precision::Typed;
use crate::sequence::{Kind, Sequence};
use crate::{ArgumentType, ArrayArgument};

/// What an annotation says of an argument.
#[derive(Clone, PartialEq, Eq)]
pub(super) enum Declared {
    /// Nothing, as for the items of a plain `tuple`.
    Any,
    /// What any other annotation names.
    Named(Object),
    Optional(Box<Self>),
    Tuple(Vec<Self>),
    /// `tuple[T, ...]`.
    Repeated(Box<Self>),
}

impl Declared {
    pub(super) const CONSTEXPR: Self = Self::Named(Object::Builtin(Builtin::Constexpr));

    /// A snapshot holds a tuple's type as a tuple, with a string for `...`, and a union as a list.
    pub(super) fn of(object: &Object) -> Result<Self> {
        let all = |items: &[Object]| items.iter().map(Self::of).collect::<Result<Vec<_>>>();
        Ok(match object {
            Object::Tuple(items) if items.kind() == Kind::List => Self::union(all(items)?)?,
            Object::Tuple(items) if let [item, Object::Constant(Constant::Str(_))] = &items[..] => {
                Self::Repeated(Self::of(item)?.into())
            }
            Object::Tuple(items) if items.kind() == Kind::Tuple => Self::Tuple(all(items)?),
            _ if is_tuple_class(object) => Self::Repeated(Self::Any.into()),
            _ => Self::Named(object.clone()),
        })
    }

    fn union(mut members: Vec<Self>) -> Result<Self> {
        members.retain(|member| *member != Self::Named(Object::NONE));
        match <[_; 1]>::try_from(members) {
            Ok([member]) => Ok(Self::Optional(member.into())),
            Err(_) => {
                refuse!("a kernel cannot use a union of types"; "only `X | None` can annotate a parameter")
            }
        }
    }

    /// The annotation that an argument of this type would have.
    fn by_argument(given: &ArgumentType) -> Self {
        match *given {
            ArgumentType::Scalar(dtype) => Self::Named(Object::Type(dtype.into())),
            ArgumentType::Float => Self::Named(Object::FLOAT),
            ArgumentType::Tuple(_) => Self::Repeated(Self::Any.into()),
            _ => Self::Named(Object::ArrayType(ArrayType::default())),
        }
    }
}

fn is_tuple_class(object: &Object) -> bool {
    vocabulary::python("tuple").as_ref() == Some(object) || *object == Object::foreign("tuple")
}

/// `Optional` for `typing.Optional` too.
fn last_name(syntax: &Expr) -> Option<&str> {
    UnqualifiedName::from_expr(syntax)?.segments().last().copied()
}

/// A parameter, or an item of one.
#[derive(Clone, Copy)]
pub(super) struct Leaf<'a> {
    pub(super) name: &'a str,
    pub(super) given: Option<&'a ArgumentType>,
    pub(super) span: Span,
}

impl Session<'_> {
    /// What the annotation of a kernel's parameter says. Without one it is an `int`, unless its default
    /// is `None` or a tuple.
    pub(super) fn declared(
        &mut self,
        id: FunctionId,
        parameter: &ParameterWithDefault,
        constexprs: &Constexprs,
    ) -> Result<Declared> {
        let is_optional = parameter.default().is_some_and(Expr::is_none_literal_expr);
        let Some(annotation) = parameter.annotation() else {
            let is_open = is_optional || parameter.default().is_some_and(Expr::is_tuple_expr);
            return Ok(
                match is_open && self.options.argument_types.contains_key(parameter.name().as_str())
                {
                    true => Declared::Any,
                    false => Declared::Named(Object::Type(DType::I32.into())),
                },
            );
        };
        let declared = self.during(id.file, id.statement, |frame| {
            frame.bindings.extend(constexprs.iter().cloned());
            frame.located(annotation, |frame| {
                match frame.resolve(Query::Annotation(parameter.name()))? {
                    Some(known) => Declared::of(&known),
                    None => frame.declared(annotation),
                }
            })
        })?;
        let is_optional = is_optional && declared != Declared::CONSTEXPR;
        Ok(if is_optional { Declared::Optional(declared.into()) } else { declared })
    }
}

impl Frame<'_, '_> {
    fn declared(&mut self, syntax: &Expr) -> Result<Declared> {
        let is_tuple = |syntax| matches!(last_name(syntax), Some("tuple" | "Tuple"));
        match syntax {
            Expr::StringLiteral(quoted) => {
                self.visible = END_OF_FILE;
                self.charge_items(quoted.value.len());
                self.declared(&unquoted(quoted).map_err(|fault| fault.at(self.span(quoted)))?)
            }
            Expr::BinOp(union) if union.op == Operator::BitOr => {
                Declared::union(vec![self.declared(&union.left)?, self.declared(&union.right)?])
            }
            Expr::Subscript(generic) => {
                let one = std::slice::from_ref(&*generic.slice);
                let items = generic.slice.as_tuple_expr().map_or(one, |tuple| &tuple.elts);
                let mut all = |items: &[Expr]| -> Result<Vec<_>> {
                    items.iter().map(|item| self.declared(item)).collect()
                };
                match (last_name(&generic.value), items) {
                    (Some("Optional" | "Union"), _) => Declared::union(all(items)?),
                    (_, [item, Expr::EllipsisLiteral(_)]) if is_tuple(&generic.value) => {
                        Ok(Declared::Repeated(self.declared(item)?.into()))
                    }
                    _ if is_tuple(&generic.value) => all(items).map(Declared::Tuple),
                    _ => self.annotation(syntax).map(Declared::Named),
                }
            }
            _ if is_tuple(syntax) => Ok(Declared::Repeated(Declared::Any.into())),
            _ => match self.annotation(syntax)? {
                // A file's own name for a tuple's type has lost its subscript.
                alias if is_tuple_class(&alias) => {
                    refuse!("a kernel cannot use this name for a tuple's type"; "write it out, as in `tuple[int, int]`")
                }
                object => Declared::of(&object),
            },
        }
    }

    pub(super) fn entry_parameter(
        &mut self,
        id: FunctionId,
        parameter: &ParameterWithDefault,
        declared: &Declared,
    ) -> Result<Object> {
        if *declared == Declared::CONSTEXPR {
            return self.constexpr_value(id, parameter);
        }
        let name = parameter.name();
        let given = self.session.options.argument_types.get(name.as_str());
        self.parameters_of(Leaf { name, given, span: self.span(name) }, declared)
    }

    pub(super) fn parameters_of(&mut self, leaf: Leaf<'_>, declared: &Declared) -> Result<Object> {
        use ArgumentType as Given;
        if let Some(object) = self.record_parameters(leaf, declared)? {
            return Ok(object);
        }
        match (declared, leaf.given) {
            (
                Declared::Any
                | Declared::Optional(_)
                | Declared::Named(Object::ArrayType(_) | Object::Type(Type::Pointer(..))),
                Some(Given::None),
            ) => Ok(Object::NONE),
            (Declared::Optional(declared), _) => self.parameters_of(leaf, declared),
            (Declared::Any, Some(Given::Unusable(_))) => {
                Err(self.mismatch(leaf, "a number, an array, a tuple or None"))
            }
            (Declared::Any, Some(given)) => self.parameters_of(leaf, &Declared::by_argument(given)),
            (Declared::Tuple(items), None) => {
                self.items_of(leaf, items.iter().map(|it| (it, None)))
            }
            (Declared::Tuple(items), Some(Given::Tuple(given))) if given.len() == items.len() => {
                self.items_of(leaf, items.iter().zip(given.iter().map(Some)))
            }
            (Declared::Tuple(items), _) => {
                Err(self.mismatch(leaf, &format!("a tuple of {}", items.len())))
            }
            (Declared::Repeated(item), Some(Given::Tuple(given))) => {
                self.items_of(leaf, given.iter().map(|given| (&**item, Some(given))))
            }
            (Declared::Repeated(_), Some(_)) => Err(self.mismatch(leaf, "a tuple")),
            (Declared::Any | Declared::Repeated(_), None) => {
                Err(unknown_type(leaf, "tuple[int, int]", "(int, int)"))
            }
            (Declared::Named(kind), _) => {
                let ty = self.leaf_type(leaf, kind)?;
                Ok(ty.tag(self.b.parameter(leaf.name, ty.held())?).into())
            }
        }
    }

    pub(super) fn items_of<'a>(
        &mut self,
        tuple: Leaf<'_>,
        items: impl Iterator<Item = (&'a Declared, Option<&'a ArgumentType>)>,
    ) -> Result<Object> {
        let item = |(position, (declared, given))| {
            let name = &ArgumentType::item_name(tuple.name, position);
            self.parameters_of(Leaf { name, given, span: tuple.span }, declared)
        };
        let items = items.enumerate().map(item).collect::<Result<Vec<_>>>()?;
        Ok(Sequence::limited(Kind::Tuple, items)?.into())
    }

    /// A launch itself checks what it is given for a number or a pointer.
    fn leaf_type(&mut self, leaf: Leaf<'_>, kind: &Object) -> Result<Typed> {
        if let &Object::ArrayType(array) = kind {
            return match leaf.given {
                Some(&ArgumentType::Array(given)) => {
                    self.view_type(leaf, array, given).map(Into::into)
                }
                Some(_) => Err(self.mismatch(leaf, "an array")),
                None => (array.complete().map(Into::into))
                    .ok_or_else(|| unknown_type(leaf, "ol.array[ol.f32, 2]", "f32[:, :]")),
            };
        }
        let ty = kind.as_type().ok_or_else(|| kind.is_not("a type such as `ol.ptr` or `int`"))?;
        match (ty, leaf.given) {
            (
                Type::Pointer(..),
                Some(ArgumentType::Tuple(_) | ArgumentType::Record(..) | ArgumentType::Complex(_)),
            ) => Err(self.mismatch(leaf, "an array")),
            (
                _,
                Some(
                    ArgumentType::None
                    | ArgumentType::Tuple(_)
                    | ArgumentType::Record(..)
                    | ArgumentType::Complex(_),
                ),
            ) => Err(self.mismatch(leaf, &format!("a number of type {ty}"))),
            _ if kind.is_plain_float() => Ok(self.float_parameter(ty, leaf.span)),
            _ => Ok(ty.into()),
        }
    }

    fn view_type(
        &mut self,
        leaf: Leaf<'_>,
        wanted: ArrayType,
        given: ArrayArgument,
    ) -> Result<Type> {
        let (name, dtype, rank) = (leaf.name, wanted.element.unwrap_or(given.dtype), given.rank);
        if dtype != given.dtype && !given.is_convertible {
            let fault = format!("`{name}` must be an array of {dtype}, not of {}", given.dtype);
            return Err(self.refuse_argument(fault));
        }
        if let Some(wanted) = wanted.rank.filter(|&wanted| wanted != rank) {
            let noun = if wanted == 1 { "dimension" } else { "dimensions" };
            return Err(
                self.refuse_argument(format!("`{name}` must have {wanted} {noun}, not {rank}"))
            );
        }
        let axis = |at| Axis { length: None, has_unit_stride: given.has_unit_stride(at) };
        let mut view = ViewType::new(&Vec::from_iter((0..rank).map(axis)))
            .map_err(|error| self.refuse_argument(format!("`{name}`: {}", error.message)))?;
        view.is_aligned = given.is_aligned && rank > 0 && given.has_unit_stride(rank - 1);
        Ok(Type::View(dtype, view))
    }

    pub(super) fn mismatch(&mut self, Leaf { name, given, .. }: Leaf<'_>, wanted: &str) -> Fault {
        let given = given.map(ToString::to_string).unwrap_or_default();
        self.refuse_argument(format!("`{name}` must be {wanted}, not {given}"))
    }

    /// The fault is the caller's, and not the source's.
    pub(super) fn refuse_argument(&mut self, message: String) -> Fault {
        Fault::new(self.session.refused_argument.get_or_insert(message).as_str())
    }
}

fn unknown_type(Leaf { name, .. }: Leaf<'_>, annotation: &str, example: &str) -> Fault {
    let option = match name.contains('[') {
        true => "give the whole tuple's type with `--type`".into(),
        false => format!("give its type as in `--type '{name}={example}'`"),
    };
    Fault::new(format!("the type of `{name}` is not known without an argument"))
        .help(format!("annotate it as in `{annotation}`, or {option}"))
}
