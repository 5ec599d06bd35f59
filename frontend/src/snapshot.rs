//! A kernel of a running Python program, with the values that its names have there.
//!
//! It is plain data, since a compilation must not need the GIL: it may outlive an interrupted launch,
//! and a thread that forks holds the GIL while it waits for compilations to end.

use std::collections::HashMap;
use std::sync::Arc;

use num_bigint::BigInt;

pub use crate::names::outline::{HeaderExpression, Outline};
pub use crate::record::{Binding, FieldOptions};

/// A kernel, and all that it may reach.
#[derive(Debug)]
pub struct Snapshot {
    /// The kernel, and then its helpers.
    pub functions: Vec<Function>,
    /// The text of their files by name, for diagnostics.
    pub files: HashMap<String, String>,
    /// The option of `@ol.kernel`.
    pub block: Value,
    /// Likewise.
    pub restrict: bool,
    /// Whether calls of `print` are left out, arguments and all.
    pub is_silent: bool,
    /// The classes of the records that it may use.
    pub classes: Vec<Class>,
    /// Their annotations, defaults and attributes.
    pub class_values: Vec<Value>,
}

/// A named tuple or a dataclass, with all that it inherits.
#[derive(Debug)]
pub struct Class {
    /// Its name.
    pub name: String,
    /// The positions of its bases in [`Snapshot::classes`].
    pub ancestors: Vec<usize>,
    /// A dataclass's `frozen`, `eq` and `order`.
    pub dataclass: Option<[bool; 3]>,
    /// In order.
    pub fields: Vec<Field>,
    /// By name, each with how it is called and its position in [`Snapshot::functions`].
    pub methods: HashMap<String, (Binding, usize)>,
    /// The others, by their positions in [`Snapshot::class_values`].
    pub attributes: HashMap<String, usize>,
}

/// A field of a [`Class`]. The numbers are positions in [`Snapshot::class_values`].
#[derive(Debug)]
pub struct Field {
    /// Its name.
    pub name: String,
    /// Its annotation.
    pub annotation: Option<usize>,
    /// Its default, or the function that makes that.
    pub default: Option<usize>,
    /// What `dataclasses.field` says of it.
    pub options: FieldOptions,
}

/// The lines of a file that define a function.
#[derive(Debug)]
pub struct Excerpt {
    /// The file's name.
    pub file: String,
    /// The number of the first line.
    pub line: u32,
    /// The lines, indented as in the file.
    pub text: String,
}

/// A function with its own scope. Its [`Outline`] says what that must hold.
#[derive(Debug)]
pub struct Function {
    /// Its definition, whose decorators are ignored.
    pub source: Excerpt,
    /// Its globals and the variables of its closure, and their attributes, as in `config.tile`.
    pub scope: HashMap<String, Value>,
    /// By parameter. A kernel has the objects that a launch gives its `constexpr` parameters too.
    pub defaults: HashMap<String, Value>,
    /// By parameter or `return`. The text of any other is evaluated in the scope.
    pub annotations: HashMap<String, Value>,
}

/// An object of the program.
#[derive(Debug)]
pub enum Value {
    /// `None`.
    None,
    /// A `bool`.
    Bool(bool),
    /// An `int`.
    Int(BigInt),
    /// A `float`.
    Float(f64),
    /// A `complex`.
    Complex(f64, f64),
    /// The class with this position in [`Snapshot::classes`].
    Class(usize),
    /// An instance of such a class, with its fields.
    Record(usize, Vec<Value>),
    /// A `str`.
    Str(String),
    /// A `tuple`.
    Tuple(Vec<Value>),
    /// A `list`.
    List(Vec<Value>),
    /// The keys and values of a `dict`.
    Dictionary(Vec<[Value; 2]>),
    /// What the compiler supplies, by its full name, as in `oven.language.f32`, `math` or `max`.
    Builtin(String),
    /// A type and a number of it, such as a NumPy scalar.
    Typed(Box<[Value; 2]>),
    /// A generic type and its subscript, as in `ol.ptr[ol.i8]`.
    Subscripted(Box<[Value; 2]>),
    /// The function with this position in [`Snapshot::functions`].
    Function(usize),
    /// Anything else. It is an error only where the compiled part of a kernel uses it.
    Unusable(Arc<Unusable>),
}

/// Why a kernel cannot use an object.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Unusable {
    /// How the user has written it.
    pub name: String,
    /// What it is, as in "a dict".
    pub kind: String,
    /// What to do instead.
    pub remedy: String,
}
