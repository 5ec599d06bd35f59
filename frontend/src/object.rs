//! What an expression stands for while a kernel is being compiled.

use std::fmt;
use std::rc::Rc;
use std::sync::Arc;

use num_traits::ToPrimitive;
use oven_dialect::builder::{DType, Number, Operand, Space, Type, Value};

use crate::compound::Form;
use crate::constant::Constant;
use crate::emit::views::ArrayType;
use crate::fault::{Fault, Result};
use crate::names::vocabulary::{Builtin, is_built_in};
use crate::precision::Typed;
use crate::record::Class;
use crate::sequence::{Kind, Sequence};
use crate::snapshot::Unusable;

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) enum Object {
    Constant(Constant),
    /// Known only when the kernel runs.
    Value(Value),
    /// A tile that more than one variable or item may hold, so that `ol.mma` cannot change it.
    Aliased(Value),
    /// A tuple or a list.
    Tuple(Sequence),
    /// A closure, a dictionary, a range or an iterator.
    Compound(Sequence),
    /// A scalar, vector or pointer type.
    Type(Type),
    /// `ol.vec[float, N]`, with its lanes.
    FloatVector(usize),
    ArrayType(ArrayType),
    /// That of a record.
    Class(Rc<Class>),
    Function(FunctionId),
    Builtin(Builtin),
    /// What calling `ol.kernel` with options gives.
    KernelMark(KernelOptions),
    /// A module, by its dotted name.
    Module(Rc<str>),
    /// Something of the host's, by its dotted name. It may stand in an annotation, and nowhere else.
    Foreign(Rc<str>, Option<Arc<Unusable>>),
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(crate) struct KernelOptions {
    pub(crate) block: Option<[u32; 3]>,
    pub(crate) restrict: bool,
}

/// A `def` at the top level of a file. A number past the last statement is that of a nested scope.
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

impl From<Sequence> for Object {
    fn from(sequence: Sequence) -> Self {
        match sequence.kind() {
            Kind::Compound(_) | Kind::Array(_) => Self::Compound(sequence),
            Kind::Record(instance) if !instance.class.is_tuple() => Self::Compound(sequence),
            _ => Self::Tuple(sequence),
        }
    }
}

/// Whether it is the type of a constant table's row. That is a tuple, which has no address.
pub(crate) fn is_table(ty: Type) -> bool {
    matches!(ty, Type::Array(.., Space::Constant))
}

impl Object {
    pub(crate) const NONE: Self = Self::Constant(Constant::None);
    pub(crate) const FLOAT: Self = Self::Builtin(Builtin::Convert(DType::F32));

    pub(crate) fn integer(value: impl Into<num_bigint::BigInt>) -> Self {
        Self::Constant(Constant::Int(value.into()))
    }

    pub(crate) fn bool(value: bool) -> Self {
        Self::Constant(Constant::Bool(value))
    }

    pub(crate) fn foreign(name: &str) -> Self {
        Self::Foreign(name.into(), None)
    }

    pub(crate) fn as_sequence(&self) -> Option<&Sequence> {
        if let Self::Tuple(sequence) = self { Some(sequence) } else { None }
    }

    pub(crate) fn as_constant(&self) -> Option<&Constant> {
        if let Self::Constant(constant) = self { Some(constant) } else { None }
    }

    pub(crate) fn as_dtype(&self) -> Option<DType> {
        if let Type::Scalar(dtype) = self.as_type()? { Some(dtype) } else { None }
    }

    pub(crate) fn as_type(&self) -> Option<Type> {
        match *self {
            Self::Type(ty) => Some(ty),
            Self::Builtin(Builtin::Convert(dtype)) => Some(dtype.into()),
            Self::FloatVector(lanes) => Some(Type::Vector(DType::F32, lanes)),
            _ => None,
        }
    }

    /// Whether it is a type that says `float`, and so names no width.
    pub(crate) fn is_plain_float(&self) -> bool {
        matches!(*self, Self::FLOAT | Self::FloatVector(_))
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
        let is_raw = |memory: &Value| !is_table(memory.ty()) && memory.ty().decayed().is_some();
        self.as_memory().filter(is_raw).ok_or_else(|| match self {
            Self::Value(view) if let Type::View(..) = view.ty() => self
                .is_not("a pointer")
                .help("slice it, as in `a[i:]`, or take its raw start with `a.ptr`"),
            Self::Value(row) if is_table(row.ty()) => {
                Fault::new("a row of a constant table is not a pointer")
                    .help("index it, as in `row[i]`")
            }
            _ if self.holds_tile() => {
                self.is_not("a pointer").help("a tile reaches memory by `ol.store_tile`")
            }
            Self::Value(_) => self
                .is_not("a pointer")
                .help("a kernel's parameter needs the annotation `ol.array` or `ol.ptr`"),
            _ => self.is_not("a pointer"),
        })
    }

    /// The scalar, the vector or the literal, if it is one.
    pub(crate) fn as_number(&self) -> Option<Operand> {
        Some(match self {
            Self::Value(value) | Self::Aliased(value) if value.ty().is_numeric() => {
                Operand::Value(*value)
            }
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
            Some(Type::Array(..) | Type::View(..)) => {
                self.is_not("a number").help("give an index for each dimension")
            }
            Some(_) => self.is_not("a number").help("read an element, as in `p[i]`"),
            None if self.is_complex() => {
                self.is_not("a real number").help("take its `.real`, or use `cmath`")
            }
            None => self.is_not("a number"),
        })
    }

    /// A string. `role` says in the error what it should be.
    pub(crate) fn text(&self, role: &str) -> Result<Rc<str>> {
        match self {
            Self::Constant(Constant::Str(text)) => Ok(text.clone()),
            _ => Err(self.is_not(role)),
        }
    }

    /// A tuple's items, or anything else as the only item.
    pub(crate) fn items(&self) -> &[Self] {
        if let Self::Tuple(items) = self { items } else { std::slice::from_ref(self) }
    }

    /// Whether each run-time value in it satisfies the test.
    pub(crate) fn all_values(&self, test: &impl Fn(Value) -> bool) -> bool {
        match self {
            Self::Value(value) | Self::Aliased(value) => test(*value),
            Self::Tuple(items) | Self::Compound(items) => {
                items.is_compile_time() || items.iter().all(|item| item.all_values(test))
            }
            _ => true,
        }
    }

    pub(crate) fn as_tile(&self) -> Option<Value> {
        match *self {
            Self::Value(value) | Self::Aliased(value) => value.ty().tile_shape().map(|_| value),
            _ => None,
        }
    }

    pub(crate) fn holds_tile(&self) -> bool {
        !self.all_values(&|value| value.ty().tile_shape().is_none())
    }

    pub(crate) fn is_compile_time(&self) -> bool {
        self.all_values(&|_| false)
    }

    pub(crate) fn is_not(&self, expected: &str) -> Fault {
        match self {
            Self::Foreign(name, Some(why)) => Fault::new(format!("a kernel cannot use `{name}`"))
                .help(format!("`{}` is {}; {}", why.name, why.kind, why.remedy)),
            Self::Foreign(name, None) => {
                let usable =
                    "`oven.language`, `math`, some built-ins, and .py files beside its own";
                let help = match name.rsplit_once('.') {
                    Some((module, _)) if !is_built_in(module) => {
                        let file = module.replace('.', "/");
                        format!("no `{file}.py` was found, and it can use only {usable}")
                    }
                    _ => format!("it can use {usable}"),
                };
                Fault::new(format!("a kernel cannot use `{name}`")).help(help)
            }
            _ => Fault::new(format!("expected {expected}, but this is {self}")),
        }
    }
}

impl fmt::Display for Object {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Constant(constant) => write!(f, "`{constant}`"),
            Self::Value(value) | Self::Aliased(value) => {
                write!(f, "a value of type {}", Typed::of(*value).ty)
            }
            _ if let Some((class, _)) = self.as_record() => write!(f, "a {class}"),
            Self::Compound(parts) if let Kind::Array(layout) = parts.kind() => {
                write!(f, "an array of {layout}")
            }
            Self::Class(class) => write!(f, "the class {class}"),
            Self::Builtin(Builtin::Complex(_)) => f.write_str("a complex type"),
            Self::Tuple(items) => write!(f, "a tuple of {}", items.len()),
            Self::Compound(_) => f.write_str(self.form().map_or("", Form::description)),
            Self::Type(ty) => write!(f, "the type {ty}"),
            Self::ArrayType(ty) => write!(f, "the type {ty}"),
            Self::FloatVector(lanes) => write!(f, "the type {}", Type::Vector(DType::F32, *lanes)),
            Self::Function(_) | Self::Builtin(_) | Self::KernelMark(_) => f.write_str("a function"),
            Self::Module(name) => write!(f, "the module `{name}`"),
            Self::Foreign(name, _) => write!(f, "`{name}`"),
        }
    }
}
