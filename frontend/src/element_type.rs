//! What a launch tells the compiler of the elements of a structured or a complex array.

use std::collections::BTreeMap;
use std::fmt;
use std::rc::Rc;

use oven_dialect::builder::DType;
use ruff_python_ast::name::Name;

use crate::layout::{Contents, Layout, MAX_BYTES, MAX_NESTING};
use crate::record::{Class, ClassId, Field, FieldOptions, Form};
use crate::{ArgumentType, ArrayArgument};

/// The type of an element, or of one of its fields.
///
/// Its text is a type such as `f32` or `c64`, or fields with their offsets in bytes, as in
/// `{mass:f64@0,id:i32@8}`. The items of a subarray are fields without names.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum ElementType {
    /// A number or a bool.
    Scalar(DType),
    /// With the type of its parts.
    Complex(DType),
    /// Each field with its name and its offset.
    Fields(Vec<(String, ElementType, u32)>),
}

impl ElementType {
    /// Reads a complex type, or fields with the size of the whole, as in `{x:f32@0,y:f32@4}/8`.
    /// It gives that size too.
    pub fn parse_sized(text: &str) -> Option<(Self, u32)> {
        let (element, size) = match text.rsplit_once('/') {
            Some((fields, size)) => (Self::parse(fields, 0)?, size.parse().ok()?),
            None => match Self::parse(text, 0)? {
                complex @ Self::Complex(part) => (complex, 2 * part.bytes() as u32),
                _ => return None,
            },
        };
        let leaves = element.layout(0).leaves();
        let fits = leaves.iter().all(|&(offset, dtype)| offset + dtype.bytes() as u32 <= size);
        (fits && !leaves.is_empty() && size <= MAX_BYTES).then_some((element, size))
    }

    fn parse(text: &str, depth: usize) -> Option<Self> {
        let Some(fields) = text.strip_prefix('{').filter(|_| depth < MAX_NESTING) else {
            return match text {
                "c64" | "complex64" => Some(Self::Complex(DType::F32)),
                "c128" | "complex128" => Some(Self::Complex(DType::F64)),
                _ => DType::ALL.into_iter().find(|it| it.to_string() == text).map(Self::Scalar),
            };
        };
        let field = |text: &str| {
            let (name, rest) = text.split_once(':')?;
            let (ty, offset) = rest.rsplit_once('@')?;
            let offset = offset.parse().ok().filter(|&offset| offset < MAX_BYTES)?;
            Some((name.into(), Self::parse(ty, depth + 1)?, offset))
        };
        let fields = ArgumentType::split(fields.strip_suffix('}')?).into_iter().map(field);
        fields.collect::<Option<_>>().map(Self::Fields)
    }

    /// The type of an array of these with `rank` dimensions. `spread` has the bits that are set in
    /// its address or in a stride, in bytes.
    pub fn array(self, size: u32, rank: usize, spread: u64) -> ArgumentType {
        let layout = self.layout(0);
        let unit = 1 << (spread | u64::from(size | layout.alignment())).trailing_zeros();
        ArgumentType::Records(self, size, ArrayArgument::new(layout.unit(unit), rank + 1))
    }

    pub(crate) fn layout(&self, offset: u32) -> Layout {
        let contents = match self {
            &Self::Scalar(dtype) => Contents::Scalar(dtype),
            &Self::Complex(dtype) => Contents::Complex(dtype),
            Self::Fields(fields) => {
                let parts = fields.iter().map(|(_, ty, at)| ty.layout(offset + at)).collect();
                match fields.iter().all(|field| field.0.is_empty()) {
                    true => Contents::Items(parts),
                    false => Contents::Record(structured(fields.iter().map(|it| &it.0)), parts),
                }
            }
        };
        Layout { offset, contents }
    }
}

/// The class of a record of which only the names of the fields are known.
pub(crate) fn structured<'n>(names: impl IntoIterator<Item = &'n String>) -> Rc<Class> {
    let field = |name: &String| Field {
        name: Name::new(name),
        annotation: None,
        default: None,
        options: FieldOptions::default(),
    };
    Rc::new(Class {
        id: ClassId::Structured,
        name: "record".into(),
        ancestors: Vec::new(),
        form: Form::Tuple,
        fields: names.into_iter().map(field).collect(),
        members: BTreeMap::new(),
    })
}

impl fmt::Display for ElementType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Scalar(dtype) => dtype.fmt(f),
            Self::Complex(part) => write!(f, "c{}", 2 * part.bits()),
            Self::Fields(fields) => {
                let fields = fields.iter().map(|(name, ty, at)| format!("{name}:{ty}@{at}"));
                write!(f, "{{{}}}", Vec::from_iter(fields).join(","))
            }
        }
    }
}
