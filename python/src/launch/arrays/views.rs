//! Arrays with any strides, for memref parameters.

use std::borrow::Cow;
use std::sync::LazyLock;

use oven_abi::DType;
use oven_abi::layout::{Element, Layout, row_major_strides};
use oven_runtime::View;

/// An array that a memref parameter admits.
pub(crate) struct Strided {
    /// It counts from the lowest element.
    pub(crate) view: View,
    /// The bytes from the lowest element to the first, to the aligned pointer, and to the end.
    pub(super) first: u64,
    pub(super) shift: i64,
    pub(super) bytes: usize,
}

/// Formatting a name takes as long as reading a tensor.
static NAMES: LazyLock<Vec<(DType, String)>> =
    LazyLock::new(|| DType::ALL.map(|it| (it, it.to_string())).into());

pub(crate) fn dtype_named(name: &str) -> Option<DType> {
    // The floats are last.
    NAMES.iter().rfind(|it| it.1 == name).map(|it| it.0)
}

/// What `oven._arrays` calls the type of an array of these.
pub(super) fn type_name(element: Element) -> Cow<'static, str> {
    match element {
        Element::Complex(part @ (DType::F16 | DType::F32 | DType::F64)) => {
            format!("complex{}", 2 * part.bits()).into()
        }
        Element::Complex(_) => element.to_string().into(),
        _ => {
            let name = NAMES.iter().find(|it| it.0 == element.dtype());
            name.map_or("", |it| &it.1).into()
        }
    }
}

impl Strided {
    /// `strides` count bytes, and are row-major if there are none. The fault has no subject.
    pub(super) fn new(
        layout: &Layout,
        is_written: bool,
        shape: &[i64],
        strides: Option<Vec<i64>>,
    ) -> Result<Self, String> {
        let element = layout.element;
        let (mut sizes, size) = (shape, element.bytes() as i64);
        let item =
            if let Element::Vector(dtype, _) = element { dtype.bytes() as i64 } else { size };
        let adjacent = || adjacent_strides(shape, item);
        let (mut strides, is_empty) = (strides.unwrap_or_else(adjacent), shape.contains(&0));
        if let Element::Vector(_, lanes) = element {
            let is_vector = |_: &_| strides.pop() == Some(item) || lanes == 1 || is_empty;
            sizes = shape.strip_suffix(&[lanes.into()]).filter(is_vector).ok_or_else(|| {
                format!(
                    "needs a last dimension of {lanes} adjacent numbers, to hold each {element}"
                )
            })?;
        }
        let strided = Self::of_elements(element, is_written, sizes, strides)?;
        let descriptor =
            layout.describe(&strided.view).map_err(|fault| format!("{fault}, as a {layout}"))?;
        Ok(Self { shift: descriptor.shift, ..strided })
    }

    /// Likewise for an `ol.array`, which admits any strides.
    pub(super) fn of_scalars(
        dtype: DType,
        is_written: bool,
        shape: &[i64],
        strides: Option<&[i64]>,
    ) -> Result<Self, String> {
        let strides =
            strides.map_or_else(|| adjacent_strides(shape, dtype.bytes() as i64), Vec::from);
        Self::of_elements(Element::Scalar(dtype), is_written, shape, strides)
    }

    /// Its pointer is at its first element.
    fn of_elements(
        element: Element,
        is_written: bool,
        sizes: &[i64],
        mut strides: Vec<i64>,
    ) -> Result<Self, String> {
        // An element's size is a power of two.
        let (size, shift) = (element.bytes() as i64, element.bytes().trailing_zeros());
        if sizes.len() != strides.len() || sizes.iter().any(|&length| length < 0) {
            return Err(format!(
                "has the shape {sizes:?} and {} strides, as no array can",
                strides.len()
            ));
        }
        let is_odd = |(&length, stride): (&i64, &i64)| length > 1 && stride & (size - 1) != 0;
        if sizes.iter().zip(&strides).any(is_odd) && !sizes.contains(&0) {
            return Err(format!(
                "has strides of {strides:?} bytes, but each must be a multiple of an element's {size}"
            ));
        }
        strides.iter_mut().for_each(|stride| *stride >>= shift);
        let mut view = View { offset: 0, sizes: sizes.into(), strides };
        let span = view.span(element).ok_or("is larger than any memory")?;
        let (before, bytes) = (-span.start, (span.end - span.start) as usize);
        view.offset = before >> shift;
        if is_written && view.may_overlap() {
            return Err(format!(
                "has {view}, so its elements overlap, but the kernel writes to it"
            ));
        }
        Ok(Self { view, first: before as u64, shift: before, bytes })
    }
}

fn adjacent_strides(shape: &[i64], item: i64) -> Vec<i64> {
    row_major_strides(shape).iter().map(|stride| stride.saturating_mul(item)).collect()
}
