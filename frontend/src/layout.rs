//! How a record or a complex number lies in memory.
//!
//! An array of them is one view with a further, last, dimension, whose elements are the units in which
//! a record is aligned.

use std::fmt;
use std::rc::Rc;

use oven_dialect::builder::DType;

use crate::record::Class;

pub(crate) const MAX_NESTING: usize = 16;
pub(crate) const MAX_BYTES: u32 = 4096;

/// A part of an element, or all of it.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) struct Layout {
    /// In bytes, from the element's start.
    pub(crate) offset: u32,
    pub(crate) contents: Contents,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) enum Contents {
    Scalar(DType),
    /// With the type of its parts.
    Complex(DType),
    Record(Rc<Class>, Vec<Layout>),
    /// What NumPy calls a subarray. It is read as a tuple.
    Items(Vec<Layout>),
}

impl Layout {
    /// Its scalars in order, each with its offset.
    pub(crate) fn leaves(&self) -> Vec<(u32, DType)> {
        match self.contents {
            Contents::Scalar(dtype) => vec![(self.offset, dtype)],
            Contents::Complex(dtype) => {
                vec![(self.offset, dtype), (self.offset + dtype.bytes() as u32, dtype)]
            }
            Contents::Record(_, ref parts) | Contents::Items(ref parts) => {
                parts.iter().flat_map(Self::leaves).collect()
            }
        }
    }

    /// That of its widest scalar.
    pub(crate) fn alignment(&self) -> u32 {
        self.leaves().iter().map(|leaf| leaf.1.bytes() as u32).max().unwrap_or(1)
    }

    /// Where the next element would start in C.
    pub(crate) fn end(&self) -> u32 {
        let ends = self.leaves().into_iter().map(|(offset, dtype)| offset + dtype.bytes() as u32);
        ends.max().unwrap_or(self.offset).next_multiple_of(self.alignment())
    }

    pub(crate) fn moved(mut self, bytes: u32) -> Self {
        self.offset += bytes;
        if let Contents::Record(_, parts) | Contents::Items(parts) = &mut self.contents {
            *parts = parts.drain(..).map(|part| part.moved(bytes)).collect();
        }
        self
    }

    /// Parts that start at 0, one after another as C lays out a `struct`.
    pub(crate) fn in_order(parts: Vec<Self>) -> Vec<Self> {
        let mut end: u32 = 0;
        let place = |part: Self| {
            let start = end.next_multiple_of(part.alignment());
            end = start + part.end();
            part.moved(start)
        };
        parts.into_iter().map(place).collect()
    }

    /// The element type of a view whose units have so many bytes. With one type of scalar that they
    /// fit it is that, so that each is an element of the view.
    pub(crate) fn unit(&self, bytes: u32) -> DType {
        let leaves = self.leaves();
        let fits = |&(offset, dtype): &(u32, DType)| {
            dtype == leaves[0].1 && dtype.bytes() as u32 == bytes && offset.is_multiple_of(bytes)
        };
        match leaves.first() {
            Some(&(_, dtype)) if leaves.iter().all(fits) => dtype,
            _ => DType::integer(8 * bytes, false).unwrap_or(DType::U8),
        }
    }

    /// A record's field, or `real` or `imag`.
    pub(crate) fn field(&self, name: &str) -> Option<Self> {
        match (&self.contents, name) {
            (Contents::Record(class, fields), _) => Some(fields[class.position(name)?].clone()),
            (&Contents::Complex(dtype), "real" | "imag") => {
                let offset = self.leaves()[usize::from(name == "imag")].0;
                Some(Self { offset, contents: Contents::Scalar(dtype) })
            }
            _ => None,
        }
    }
}

impl fmt::Display for Layout {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.contents {
            Contents::Scalar(dtype) => dtype.fmt(f),
            Contents::Complex(dtype) => write!(f, "c{}", 2 * dtype.bits()),
            Contents::Record(class, _) => class.fmt(f),
            Contents::Items(items) => write!(f, "tuples of {}", items.len()),
        }
    }
}
