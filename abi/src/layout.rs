//! How a kernel takes a memref: as MLIR's own lowering does, with one argument for each field of the
//! descriptor. Those are the allocated pointer, which Oven ignores, the aligned pointer, the offset,
//! the sizes and the strides. Each has 8 bytes, and the numbers count elements.

use std::borrow::Cow;
use std::fmt;
use std::ops::Range;

use crate::{DType, View};

/// The arguments before the aligned pointer.
pub const WORDS_BEFORE_POINTER: usize = 1;

/// What a memref holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Element {
    /// Numbers or bools.
    Scalar(DType),
    /// Pairs of a real and an imaginary part.
    Complex(DType),
    /// Vectors of this many lanes, each padded to a power of two.
    Vector(DType, u32),
}

impl Element {
    /// The type of its scalars.
    pub fn dtype(self) -> DType {
        let (Self::Scalar(dtype) | Self::Complex(dtype) | Self::Vector(dtype, _)) = self;
        dtype
    }

    /// The number of its scalars.
    pub fn scalars(self) -> usize {
        match self {
            Self::Scalar(_) => 1,
            Self::Complex(_) => 2,
            Self::Vector(_, lanes) => lanes as usize,
        }
    }

    /// The bytes that hold its value.
    pub fn value_bytes(self) -> usize {
        self.scalars() * self.dtype().bytes()
    }

    /// The bytes from one to the next.
    pub fn bytes(self) -> usize {
        self.value_bytes().next_power_of_two()
    }

    fn parse(text: &str) -> Option<Self> {
        let dtype = |name: &str| DType::ALL.into_iter().find(|dtype| dtype.to_string() == name);
        if let Some(part) = between(text, "complex<", ">") {
            return dtype(part).map(Self::Complex);
        }
        let Some(vector) = between(text, "vector<", ">") else {
            return dtype(text).map(Self::Scalar);
        };
        let (lanes, scalar) = vector.split_once('x')?;
        Some(Self::Vector(dtype(scalar)?, lanes.parse().ok()?))
    }
}

impl fmt::Display for Element {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Scalar(dtype) => dtype.fmt(f),
            Self::Complex(dtype) => write!(f, "complex<{dtype}>"),
            Self::Vector(dtype, lanes) => write!(f, "vector<{lanes}x{dtype}>"),
        }
    }
}

/// What a memref parameter's type says of its argument. `None` stands for any number.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Layout {
    /// What it holds.
    pub element: Element,
    /// The elements from the aligned pointer to the first one.
    pub offset: Option<i64>,
    /// The length of each dimension.
    pub sizes: Vec<Option<i64>>,
    /// The stride of each dimension. Without these, the elements are adjacent in row-major order.
    pub strides: Option<Vec<Option<i64>>>,
}

/// A view as a kernel takes it. Its bytes count from the pointer that the view came with.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Descriptor {
    /// Where the aligned pointer is.
    pub shift: i64,
    /// The arguments after the aligned pointer.
    pub numbers: Vec<i64>,
    /// From the start of the lowest element to the end of the highest. It is empty if there are none.
    pub span: Range<i64>,
}

impl Layout {
    /// The arguments after the aligned pointer.
    pub fn words_after_pointer(&self) -> usize {
        1 + 2 * self.sizes.len()
    }

    /// All the arguments that stand for the memref.
    pub fn words(&self) -> usize {
        WORDS_BEFORE_POINTER + 1 + self.words_after_pointer()
    }

    /// Refuses a shape that the type does not have. The fault has no subject.
    pub fn check_sizes(&self, sizes: &[i64]) -> Result<(), String> {
        let fits =
            |(wanted, &size): (&Option<i64>, &i64)| wanted.map_or(size >= 0, |it| it == size);
        if sizes.len() == self.sizes.len() && self.sizes.iter().zip(sizes).all(fits) {
            return Ok(());
        }
        Err(format!("has the shape {sizes:?}, but needs {}", Numbers(&self.sizes)))
    }

    /// How a view is passed, if the type admits it. Any offset will do, since the aligned pointer
    /// moves to suit a fixed one. The fault has no subject.
    pub fn describe(&self, view: &View) -> Result<Descriptor, String> {
        let View { offset, sizes, strides } = view;
        self.check_sizes(sizes)?;
        if strides.len() != sizes.len() {
            return Err(format!("has {} sizes, but {} strides", sizes.len(), strides.len()));
        }
        let adjacent = || row_major_strides(sizes).into_iter().map(Some).collect();
        let wanted: Cow<'_, [_]> = self.strides.as_deref().map_or_else(adjacent, Cow::Borrowed);
        // No step is ever taken along a dimension of one element, or in an empty array.
        let fits = |at: usize| sizes[at] == 1 || wanted[at].is_none_or(|it| it == strides[at]);
        if !view.is_empty() && !(0..sizes.len()).all(fits) {
            return Err(format!("has the strides {strides:?}, but needs {}", Numbers(&wanted)));
        }
        let own_offset = self.offset.unwrap_or(*offset);
        let shift = offset.checked_sub(own_offset);
        let shift = shift.and_then(|it| it.checked_mul(self.element.bytes() as i64));
        let (shift, span) =
            shift.zip(view.span(self.element)).ok_or("is larger than any memory")?;
        let strides = wanted.iter().zip(strides).map(|(wanted, &own)| wanted.unwrap_or(own));
        let numbers = [own_offset].into_iter().chain(sizes.iter().copied()).chain(strides);
        Ok(Descriptor { shift, numbers: numbers.collect(), span })
    }

    /// A view of this shape that the type admits, for a new buffer. Each open stride steps over all
    /// the dimensions that have a fixed one or come later.
    pub fn arrange(&self, sizes: &[i64]) -> View {
        let mut view = View::row_major(sizes);
        if let Some(wanted) = &self.strides {
            view.strides = wanted.iter().map(|stride| stride.unwrap_or(0)).collect();
            let reach = view.reach().unwrap_or(0..0);
            let mut next = reach.end.saturating_sub(reach.start).max(1);
            for at in (0..sizes.len()).rev().filter(|&at| wanted[at].is_none()) {
                (view.strides[at], next) = (next, next.saturating_mul(sizes[at]));
            }
            view.offset = reach.start.saturating_neg().max(self.offset.unwrap_or(0));
        }
        view
    }

    /// The one view of a new buffer, if the type fixes every size and stride.
    pub fn fixed_view(&self) -> Option<View> {
        Some(self.arrange(&self.complete(&mut std::iter::empty())?.sizes))
    }

    /// The view that takes each open size, then each open stride, from `numbers`. It starts at its
    /// first element.
    pub fn complete(&self, numbers: &mut impl Iterator<Item = i64>) -> Option<View> {
        let mut fill = |known: &[Option<i64>]| -> Option<Vec<_>> {
            known.iter().map(|known| known.or_else(|| numbers.next())).collect()
        };
        let sizes = fill(&self.sizes)?;
        let strides = self.strides.as_deref().map_or_else(|| Some(row_major_strides(&sizes)), fill);
        Some(View { offset: 0, sizes, strides: strides? })
    }

    /// Reads what it displays, with or without the spaces.
    pub fn parse(text: &str) -> Option<Self> {
        let number =
            |word: &str| if word == "?" { Some(None) } else { word.parse().ok().map(Some) };
        let text = text.replace(' ', "");
        let inner = between(&text, "memref<", ">")?;
        let (mut rest, strided) = inner.split_once(',').unwrap_or((inner, ""));
        let mut sizes = Vec::new();
        while let Some((size, after)) = rest.split_once('x')
            && let Some(size) = number(size)
        {
            sizes.push(size);
            rest = after;
        }
        let plain = Self { element: Element::parse(rest)?, offset: Some(0), sizes, strides: None };
        if strided.is_empty() {
            return Some(plain);
        }
        let (strides, offset) = between(strided, "strided<[", ">")?.split_once(']')?;
        let offset = offset.strip_prefix(",offset:").map_or(Some(Some(0)), number)?;
        let strides: Vec<_> = strides.split_terminator(',').map(number).collect::<Option<_>>()?;
        (strides.len() == plain.sizes.len()).then_some(Self {
            offset,
            strides: Some(strides),
            ..plain
        })
    }
}

/// As MLIR writes the type, but with Oven's name for the scalars.
impl fmt::Display for Layout {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let sizes: String = self.sizes.iter().map(|&size| shown(size) + "x").collect();
        write!(f, "memref<{sizes}{}", self.element)?;
        match (self.strides.as_deref().map(Numbers), self.offset) {
            (None, _) => write!(f, ">"),
            (Some(strides), Some(0)) => write!(f, ", strided<{strides}>>"),
            (Some(strides), offset) => {
                write!(f, ", strided<{strides}, offset: {}>>", shown(offset))
            }
        }
    }
}

/// The strides of an array whose elements are adjacent, with the last index fastest.
pub fn row_major_strides(sizes: &[i64]) -> Vec<i64> {
    let stride = |at: usize| sizes[at + 1..].iter().copied().fold(1, i64::saturating_mul);
    (0..sizes.len()).map(stride).collect()
}

fn between<'t>(text: &'t str, opening: &str, closing: &str) -> Option<&'t str> {
    text.strip_prefix(opening)?.strip_suffix(closing)
}

fn shown(number: Option<i64>) -> String {
    number.map_or("?".into(), |number| number.to_string())
}

/// Shows `[4, ?]`.
pub struct Numbers<'n>(pub &'n [Option<i64>]);

impl fmt::Display for Numbers<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "[{}]", Vec::from_iter(self.0.iter().copied().map(shown)).join(", "))
    }
}
