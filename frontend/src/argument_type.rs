//! What a launch tells the compiler of an argument.

use std::fmt;
use std::str::FromStr;

use oven_dialect::builder::DType;

use crate::ElementType;

const MAX_DEPTH: usize = 64;

/// The type of an argument, which settles what its parameter's annotation leaves open.
///
/// Its text is `None`, `float`, a type such as `i64`, an array such as `f32[:, ::1]`, where `::1` marks
/// a stride of 1, or a tuple of those in parentheses.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum ArgumentType {
    /// `None`, which is a constant and no parameter of the compiled kernel.
    None,
    /// A Python `float`, which has no width of its own.
    Float,
    /// Any other number, or a bool.
    Scalar(DType),
    /// An array.
    Array(ArrayArgument),
    /// A tuple, whose leaves are parameters named as in `pair[0]`.
    Tuple(Vec<ArgumentType>),
    /// A complex number, with the type of its parts unless it is Python's. It is passed as a pair.
    Complex(Option<DType>),
    /// A named tuple or a dataclass, with the names of its fields. It is passed as a tuple is.
    Record(Vec<String>, Vec<ArgumentType>),
    /// An array of records or complex numbers of so many bytes. It is passed as the array of their
    /// units of alignment, which has one more dimension. [`ElementType::array`] makes one.
    Records(ElementType, u32, ArrayArgument),
    /// Something that no kernel can take, by the name of its class.
    Unusable(String),
}

/// What is known of an array apart from its size.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct ArrayArgument {
    /// The type of its elements.
    pub dtype: DType,
    /// Whether the array is yet to be made, so that an annotation's element type overrides `dtype`.
    pub is_convertible: bool,
    /// The number of dimensions.
    pub rank: usize,
    /// Bit `n` is set if dimension `n` has a stride of 1.
    pub unit_strides: u8,
    /// Whether the last dimension has a stride of 1, and each row starts at a multiple of 16 bytes.
    pub is_aligned: bool,
}

impl ArrayArgument {
    /// One with any strides.
    pub fn new(dtype: DType, rank: usize) -> Self {
        Self { dtype, is_convertible: false, rank, unit_strides: 0, is_aligned: false }
    }

    pub(crate) fn has_unit_stride(self, axis: usize) -> bool {
        axis < 8 && self.unit_strides >> axis & 1 == 1
    }
}

impl ArgumentType {
    /// The name of the parameter for an item of the tuple with this name.
    pub fn item_name(tuple: &str, position: usize) -> String {
        format!("{tuple}[{position}]")
    }

    /// Calls `visit` for each array in an argument of this name, with the name of its parameter.
    pub fn for_each_array(&mut self, name: &str, visit: &mut dyn FnMut(&str, &mut ArrayArgument)) {
        match self {
            Self::Array(array) | Self::Records(.., array) => visit(name, array),
            Self::Tuple(items) | Self::Record(_, items) => {
                for (position, item) in items.iter_mut().enumerate() {
                    item.for_each_array(&Self::item_name(name, position), visit);
                }
            }
            _ => {}
        }
    }

    /// Splits text at the commas that are outside all brackets.
    pub fn split(text: &str) -> Vec<&str> {
        let mut depth = 0;
        let is_separator = |c: char| {
            depth += i32::from("([{".contains(c)) - i32::from(")]}".contains(c));
            c == ',' && depth == 0
        };
        text.split_terminator(is_separator).collect()
    }

    /// The text has no spaces.
    fn parse(text: &str, depth: usize) -> Option<Self> {
        if let Some(items) = text.strip_prefix('(').filter(|_| depth < MAX_DEPTH) {
            let items = Self::split(items.strip_suffix(')')?).into_iter();
            return items
                .map(|it| Self::parse(it, depth + 1))
                .collect::<Option<_>>()
                .map(Self::Tuple);
        }
        let dtype = |name| match name {
            "int" => Some(DType::I32),
            "float" => Some(DType::F32),
            _ => DType::ALL.into_iter().find(|dtype| dtype.to_string() == name),
        };
        let Some((element, axes)) = text.split_once('[') else {
            return match text {
                "None" => Some(Self::None),
                "float" => Some(Self::Float),
                "complex" => Some(Self::Complex(None)),
                "c64" => Some(Self::Complex(Some(DType::F32))),
                "c128" => Some(Self::Complex(Some(DType::F64))),
                _ => dtype(text).map(Self::Scalar),
            };
        };
        let axes = Self::split(axes.strip_suffix(']')?);
        if let Some((element, size)) = ElementType::parse_sized(element) {
            return axes
                .iter()
                .all(|&it| it == ":" || it == "::1")
                .then(|| element.array(size, axes.len(), 0));
        }
        let mut array = ArrayArgument::new(dtype(element)?, axes.len());
        for (axis, text) in axes.into_iter().enumerate() {
            match text {
                ":" => {}
                "::1" => array.unit_strides |= 1u8.checked_shl(axis as u32)?,
                _ => return None,
            }
        }
        Some(Self::Array(array))
    }
}

impl FromStr for ArgumentType {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        Self::parse(&text.replace(' ', ""), 0).ok_or_else(|| {
            format!("'{text}' is not an argument's type, such as f32[:, ::1], (int, int) or None")
        })
    }
}

/// As an error calls it.
impl fmt::Display for ArgumentType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::None => f.write_str("None"),
            Self::Float | Self::Scalar(_) => f.write_str("a number"),
            Self::Array(_) => f.write_str("an array"),
            Self::Tuple(items) => write!(f, "a tuple of {}", items.len()),
            Self::Complex(_) => f.write_str("a complex number"),
            Self::Record(names, _) => write!(f, "a record of {}", names.join(", ")),
            Self::Records(element, ..) => write!(f, "an array of {element}"),
            Self::Unusable(class) => f.write_str(class),
        }
    }
}
