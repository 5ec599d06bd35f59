//! Python's numbers as a kernel's.

use oven::builder::{DType, Number};
use pyo3::exceptions::{PyOverflowError, PyTypeError};
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyBool, PyFloat, PyInt};

pub(crate) enum Scalar<'py> {
    Number(Number),
    /// An integer of over 128 bits.
    Huge(Bound<'py, PyAny>),
}

impl<'py> Scalar<'py> {
    /// The number that the argument of this name is, if it is one.
    pub(crate) fn of(object: &Bound<'py, PyAny>, name: &str) -> PyResult<Option<Self>> {
        static PLAIN_NUMBER: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
        if let Some(scalar) = Self::of_plain(object) {
            return Ok(Some(scalar));
        }
        let plain_number = PLAIN_NUMBER.import(object.py(), "oven._scalars", "plain_number")?;
        Ok(Self::of_plain(&plain_number.call1((object, name))?))
    }

    fn of_plain(object: &Bound<'py, PyAny>) -> Option<Self> {
        if let Ok(truth) = object.cast_exact::<PyBool>() {
            return Some(Self::Number(truth.is_true().into()));
        }
        if !object.is_instance_of::<PyInt>() {
            return Some(Self::Number(object.cast::<PyFloat>().ok()?.value().into()));
        }
        let integer = object.extract::<i64>().map(i128::from).or_else(|_| object.extract());
        Some(integer.map_or_else(|_| Self::Huge(object.clone()), |it| Self::Number(it.into())))
    }
}

/// The bits of an argument for a parameter of this type. A float may be rounded, and nothing else
/// may change.
pub(crate) fn bits(object: &Bound<'_, PyAny>, name: &str, dtype: DType) -> PyResult<u64> {
    // The commonest case, which needs no 128-bit arithmetic.
    if dtype == DType::I32
        && object.is_exact_instance_of::<PyInt>()
        && let Ok(integer) = object.extract::<i32>()
    {
        return Ok(integer.cast_unsigned().into());
    }
    let too_large =
        |what| PyOverflowError::new_err(format!("`{name}` is {what}, which does not fit {dtype}"));
    match Scalar::of(object, name)? {
        Some(Scalar::Number(number)) if dtype.is_float() || !matches!(number, Number::Float(_)) => {
            fitted_bits(number, dtype).ok_or_else(|| too_large(number.to_string()))
        }
        Some(Scalar::Huge(integer)) => {
            let bits = integer.extract().ok().and_then(|it| fitted_bits(Number::Float(it), dtype));
            let width = integer.call_method0("bit_length")?;
            bits.ok_or_else(|| too_large(format!("an integer of {width} bits")))
        }
        _ => Err(PyTypeError::new_err(format!(
            "`{name}` must be a number of type {dtype}, not {}",
            object.get_type().name()?
        ))),
    }
}

fn fitted_bits(number: Number, dtype: DType) -> Option<u64> {
    // An 8-bit float saturates, where any other overflows.
    if dtype.is_storage_only()
        && let Number::Float(largest) = Number::Float(f64::INFINITY).converted(dtype)
        && matches!(number.converted(DType::F64), Number::Float(value) if value.abs() > largest)
    {
        return None;
    }
    Some(number.fitted(dtype).ok()?.to_bits(dtype))
}
