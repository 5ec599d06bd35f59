//! What an expression stands for while a kernel is being compiled.

use std::fmt;
use std::rc::Rc;

use num_traits::ToPrimitive;
use oven_dialect::builder::{DType, Number, Operand, Type, Value};

use crate::constant::Constant;
use crate::fault::{Fault, Result, refuse};
use crate::names::vocabulary::Builtin;

pub(crate) const MAX_TUPLE_LENGTH: usize = 100_000;

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) enum Object {
    Constant(Constant),
    /// Known only when the kernel runs.
    Value(Value),
    Tuple(Rc<[Object]>),
    /// A scalar, vector or pointer type.
    Type(Type),
    Function(FunctionId),
    Builtin(Builtin),
    /// A module, by its dotted name.
    Module(Rc<str>),
    /// Something of the host's, by its dotted name. It may stand in an annotation, and nowhere else.
    Foreign(Rc<str>),
}

/// A `def` at the top level of a file.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct FunctionId {
    pub(crate) file: usize,
    pub(crate) statement: usize,
}

impl From<Value> for Object {
    fn from(value: Value) -> Self {
        Self::Value(value)
    }
}

impl From<Constant> for Object {
    fn from(constant: Constant) -> Self {
        Self::Constant(constant)
    }
}

impl Object {
    pub(crate) const NONE: Self = Self::Constant(Constant::None);

    pub(crate) fn integer(value: impl Into<num_bigint::BigInt>) -> Self {
        Self::Constant(Constant::Int(value.into()))
    }

    pub(crate) fn bool(value: bool) -> Self {
        Self::Constant(Constant::Bool(value))
    }

    /// The limit counts the items of nested tuples too, since repeating `a = (a, a)` doubles them.
    pub(crate) fn tuple(items: impl IntoIterator<Item = Self>) -> Result<Self> {
        let tuple = Self::Tuple(items.into_iter().take(MAX_TUPLE_LENGTH + 1).collect());
        let (mut pending, mut count) = (vec![tuple.items()], 0);
        while let Some(items) = pending.pop() {
            count += items.len();
            if count > MAX_TUPLE_LENGTH {
                refuse!("this tuple is over the limit of {MAX_TUPLE_LENGTH} items");
            }
            pending.extend(
                items.iter().filter(|item| matches!(item, Self::Tuple(_))).map(Self::items),
            );
        }
        Ok(tuple)
    }

    pub(crate) fn as_constant(&self) -> Option<&Constant> {
        if let Self::Constant(constant) = self { Some(constant) } else { None }
    }

    pub(crate) fn as_dtype(&self) -> Option<DType> {
        match self {
            Self::Type(Type::Scalar(dtype)) | Self::Builtin(Builtin::Convert(dtype)) => {
                Some(*dtype)
            }
            _ => None,
        }
    }

    pub(crate) fn dtype_argument(&self) -> Result<DType> {
        self.as_dtype().ok_or_else(|| self.is_not("a scalar type such as `ol.f32`"))
    }

    /// The pointer or the array, if it is one.
    pub(crate) fn as_memory(&self) -> Option<Value> {
        if let Self::Value(value) = *self {
            (!value.ty().is_numeric()).then_some(value)
        } else {
            None
        }
    }

    pub(crate) fn memory(&self) -> Result<Value> {
        self.as_memory().ok_or_else(|| match self {
            Self::Value(_) => {
                self.is_not("a pointer").help("a pointer parameter needs the annotation `ol.ptr`")
            }
            _ => self.is_not("a pointer"),
        })
    }

    /// The scalar, the vector or the literal, if it is one.
    pub(crate) fn as_number(&self) -> Option<Operand> {
        Some(match self {
            Self::Value(value) if value.ty().is_numeric() => Operand::Value(*value),
            Self::Constant(Constant::Bool(value)) => Number::Bool(*value).into(),
            Self::Constant(Constant::Float(bits)) => f64::from_bits(*bits).into(),
            // Only a float type has room for a larger one.
            Self::Constant(Constant::Int(value)) => match value.to_i128() {
                Some(value) => value.into(),
                None => value.to_f64().filter(|value| value.is_finite())?.into(),
            },
            _ => return None,
        })
    }

    pub(crate) fn number(&self) -> Result<Operand> {
        self.as_number().ok_or_else(|| match self.as_memory().map(Value::ty) {
            Some(Type::Array(..)) => {
                self.is_not("a number").help("give an index for each dimension")
            }
            Some(_) => self.is_not("a number").help("read an element, as in `p[i]`"),
            None => self.is_not("a number"),
        })
    }

    /// A compile-time integer that fits `T`. `role` names it in the error.
    pub(crate) fn fixed<T: TryFrom<i128>>(&self, role: &str) -> Result<T> {
        match self.as_number() {
            Some(Operand::Literal(Number::Integer(value))) => {
                T::try_from(value).map_err(|_| Fault::new(format!("{role} cannot be {value}")))
            }
            Some(Operand::Value(_)) => refuse!(
                "{role} must be known at compile time";
                "use a literal, a module-level constant or an `ol.constexpr` parameter"
            ),
            _ => refuse!("{role} must be an integer, not {self}"),
        }
    }

    /// A tuple's items, or anything else as the only item.
    pub(crate) fn items(&self) -> &[Self] {
        if let Self::Tuple(items) = self { items } else { std::slice::from_ref(self) }
    }

    /// Whether each run-time value in it satisfies the test.
    pub(crate) fn all_values(&self, test: &impl Fn(Value) -> bool) -> bool {
        match self {
            Self::Value(value) => test(*value),
            Self::Tuple(items) => items.iter().all(|item| item.all_values(test)),
            _ => true,
        }
    }

    pub(crate) fn is_compile_time(&self) -> bool {
        self.all_values(&|_| false)
    }

    pub(crate) fn is_not(&self, expected: &str) -> Fault {
        match self {
            Self::Foreign(name) => Fault::new(format!("a kernel cannot use `{name}`")).help(
                "it can use `oven.language`, `math`, some built-ins, and .py files beside its own",
            ),
            _ => Fault::new(format!("expected {expected}, but this is {self}")),
        }
    }
}

impl fmt::Display for Object {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Constant(constant) => write!(f, "`{constant}`"),
            Self::Value(value) => write!(f, "a value of type {}", value.ty()),
            Self::Tuple(items) => write!(f, "a tuple of {}", items.len()),
            Self::Type(ty) => write!(f, "the type {ty}"),
            Self::Function(_) | Self::Builtin(_) => f.write_str("a function"),
            Self::Module(name) => write!(f, "the module `{name}`"),
            Self::Foreign(name) => write!(f, "`{name}`"),
        }
    }
}
