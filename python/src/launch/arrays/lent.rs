//! Arrays that are read before their parameters are known, since their types choose the instance.

use oven::{ArgumentType, ElementType};
use oven_abi::DType;
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::ffi;
use pyo3::prelude::*;
use smallvec::SmallVec;

use super::{Array, KeepAlive, Layout, Place, Strided, View, dtype_named};
use crate::launch::signature::Parameter;

pub(super) type Numbers = SmallVec<[i64; 4]>;

/// An array of any type, shape and strides.
pub(crate) struct Lent<'py> {
    pub(crate) dtype: DType,
    pub(crate) shape: Numbers,
    /// Its type, if it has records or complex numbers. All else here is then of their units.
    pub(crate) records: Option<ArgumentType>,
    /// In bytes. Without these, it is in row-major order.
    strides: Option<Numbers>,
    /// That of its first element.
    address: u64,
    is_read_only: bool,
    place: Option<Place>,
    stream: Option<usize>,
    keep_alive: KeepAlive<'py>,
}

impl<'py> Lent<'py> {
    /// `None` if the object is no array.
    pub(crate) fn of(object: &Bound<'py, PyAny>, name: &str) -> PyResult<Option<Self>> {
        if let Some(lent) = Self::of_buffer(object) {
            return Ok(Some(lent));
        }
        let (layout, torch) = match Layout::of(object, name, true) {
            Err(error) if error.is_instance_of::<PyTypeError>(object.py()) => return Ok(None),
            other => other?,
        };
        let lacked = || {
            PyTypeError::new_err(format!(
                "`{name}` is an array of {}, which kernels lack",
                &*layout.dtype
            ))
        };
        let mut dtype = dtype_named(&layout.dtype);
        let ((mut shape, mut strides), mut records) = (layout.shape_and_strides(name)?, None);
        if dtype.is_none()
            && let Some((element, size)) = ElementType::parse_sized(&layout.dtype)
        {
            let spread = strides.iter().flatten().fold(layout.address, |all, &it| all | it as u64);
            records = Some(element.array(size, shape.len(), spread));
        }
        if let Some(ArgumentType::Records(_, size, units)) = &records {
            let unit = units.dtype.bytes() as i64;
            dtype = Some(units.dtype);
            shape.push(i64::from(*size) / unit);
            strides.iter_mut().for_each(|strides| strides.push(unit));
        }
        let dtype = dtype.ok_or_else(lacked)?;
        layout.check_memory(name)?;
        Ok(Some(Self {
            dtype,
            shape,
            records,
            strides,
            address: layout.address,
            is_read_only: layout.is_read_only,
            place: layout.place()?,
            stream: layout.stream,
            keep_alive: layout.keep_alive(object, torch),
        }))
    }

    fn of_buffer(object: &Bound<'py, PyAny>) -> Option<Self> {
        let (view, dtype) = View::of(object, ffi::PyBUF_STRIDES)?;
        let ((shape, strides), buffer) = (view.shape_and_strides(), view.buffer());
        Some(Self {
            dtype,
            shape,
            records: None,
            strides,
            address: buffer.buf.expose_provenance() as u64,
            is_read_only: buffer.readonly != 0,
            place: Some(Place::CPU),
            stream: None,
            keep_alive: KeepAlive::Buffer(view),
        })
    }

    /// As the argument of the `ol.array` parameter that was compiled for its type.
    pub(crate) fn into_array(self, parameter: &Parameter) -> PyResult<Array<'py>> {
        let Self { dtype, shape, strides, address, place, stream, keep_alive, .. } = self;
        let is_written = parameter.is_written;
        let strided = match self.is_read_only && is_written {
            true => Err(super::READ_ONLY.into()),
            false => Strided::of_scalars(dtype, is_written, &shape, strides.as_deref()),
        };
        let strided = strided
            .map_err(|fault| PyValueError::new_err(format!("`{}` {fault}", parameter.name)))?;
        let (address, bytes) = (address.wrapping_sub(strided.first), strided.bytes);
        let strided = Some(Box::new(strided));
        Array { address, bytes, strided, place, stream, is_written, keep_alive }.accepted(parameter)
    }
}
