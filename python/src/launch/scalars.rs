//! Python's numbers as a kernel's.

use oven::builder::{DType, Number};
use oven_runtime::Argument;
use pyo3::exceptions::{PyOverflowError, PyTypeError};
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyFloat, PyInt};

/// The number that an object is: a bool, or whatever has `__index__` or is a real number.
pub(crate) fn number(object: &Bound<'_, PyAny>) -> Option<Number> {
    if let Ok(float) = object.cast_exact::<PyFloat>() {
        return Some(float.value().into());
    }
    if let Ok(truth) = object.cast_exact::<PyBool>() {
        return Some(truth.is_true().into());
    }
    if let Ok(integer) = object.extract::<i64>() {
        return Some(integer.into());
    }
    // An array of one element can become a number too, but is surely meant for another parameter.
    let is_scalar = object.is_instance_of::<PyInt>() || object.len().is_err();
    let integer = || object.extract::<i128>().ok().map(Number::from);
    let truth = || object.extract::<bool>().ok().map(Number::from);
    is_scalar.then(|| {
        integer().or_else(truth).or_else(|| object.extract::<f64>().ok().map(Number::from))
    })?
}

/// The bits of an argument for a parameter of this type.
pub(crate) fn bits(object: &Bound<'_, PyAny>, name: &str, dtype: DType) -> PyResult<u64> {
    let number =
        number(object).filter(|number| dtype.is_float() || !matches!(number, Number::Float(_)));
    let Some(number) = number else {
        return Err(PyTypeError::new_err(format!(
            "`{name}` must be a number of type {dtype}, not {}",
            object.get_type().name()?
        )));
    };
    let too_large =
        |_| PyOverflowError::new_err(format!("`{name}` is {number}, which does not fit {dtype}"));
    Ok(number.fitted(dtype).map_err(too_large)?.to_bits(dtype))
}

pub(crate) fn argument(bits: u64, dtype: DType) -> Argument<'static> {
    match dtype.bits() {
        ..=8 => (bits as u8).into(),
        16 => (bits as u16).into(),
        32 => (bits as u32).into(),
        _ => bits.into(),
    }
}
