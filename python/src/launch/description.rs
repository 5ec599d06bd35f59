//! The types of the arguments that their annotations leave open: arrays, tuples and `None`.

use oven::builder::{DType, Number};
use oven::{ArgumentType, ArrayArgument};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyBool, PyComplex, PyFloat, PyInt, PyTuple};
use pyo3::{ffi, intern};
use smallvec::SmallVec;

use super::arrays::{Lent, is_plain_tensor};
use super::dispatch::{Few, Key};
use super::scalars::Scalar;

const MAX_DEPTH: usize = 16;

/// What `_instantiate` passes on to the compiler.
#[pyclass(frozen, module = "oven._native")]
pub(crate) struct Description {
    pub(crate) types: Vec<(String, ArgumentType)>,
    /// That of the shape in `kernel.over(shape)`.
    pub(crate) rank: Option<usize>,
}

/// The arguments of a compiled kernel's own parameters.
#[derive(Default)]
pub(crate) struct Leaves<'py> {
    /// Each with whether it is specialised.
    pub(crate) objects: Few<(Bound<'py, PyAny>, bool)>,
    /// The arrays that have been read to learn their types, by position.
    pub(crate) lent: SmallVec<[(usize, Lent<'py>); 4]>,
}

impl<'py> Leaves<'py> {
    /// Adds the leaves of an argument, and gives its type. That says nothing of an array's strides.
    pub(crate) fn add(
        &mut self,
        value: &Bound<'py, PyAny>,
        name: &str,
        is_specialised: bool,
        depth: usize,
    ) -> PyResult<ArgumentType> {
        if value.is_none() {
            return Ok(ArgumentType::None);
        }
        let record = fields_of(value)?;
        if let Some(items) = record.as_ref().map(|it| &it.1).or(value.cast::<PyTuple>().ok()) {
            if depth == MAX_DEPTH {
                return Err(PyTypeError::new_err(format!(
                    "`{name}` is nested over the limit of {MAX_DEPTH} deep"
                )));
            }
            let item = |(position, item): (usize, Bound<'py, PyAny>)| {
                // Only an error needs the name, and a plain number has none here.
                let name = match plain_number(&item) {
                    Some(_) => String::new(),
                    None => ArgumentType::item_name(name, position),
                };
                self.add(&item, &name, is_specialised, depth + 1)
            };
            let items = items.iter().enumerate().map(item).collect::<PyResult<_>>()?;
            return Ok(match record {
                Some((names, _)) => ArgumentType::Record(names, items),
                None => ArgumentType::Tuple(items),
            });
        }
        let position = self.objects.len();
        self.objects.push((value.clone(), is_specialised));
        if let Some(number) = plain_number(value) {
            return Ok(number);
        }
        let lent = if value.is_instance_of::<PyComplex>() { None } else { Lent::of(value, name)? };
        let Some(mut lent) = lent else {
            let ty = other(value, name)?;
            if let ArgumentType::Complex(_) = ty {
                self.objects[position].0 = value.getattr("real")?;
                self.objects.push((value.getattr("imag")?, is_specialised));
            }
            return Ok(ty);
        };
        let plain = || ArgumentType::Array(ArrayArgument::new(lent.dtype, lent.shape.len()));
        let ty = lent.records.take().unwrap_or_else(plain);
        self.lent.push((position, lent));
        Ok(ty)
    }
}

/// The names and the values of a named tuple's or a dataclass's fields.
fn fields_of<'py>(
    value: &Bound<'py, PyAny>,
) -> PyResult<Option<(Vec<String>, Bound<'py, PyTuple>)>> {
    static PARTS_OF: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
    // SAFETY: the GIL is held, and the type is alive.
    let flags = unsafe { ffi::PyType_GetFlags(value.get_type().as_type_ptr()) };
    // Numbers, plain tuples and NumPy's arrays are of no class that Python code has made. Looking
    // for an attribute that a tensor lacks would take as long as reading the tensor.
    if flags & ffi::Py_TPFLAGS_HEAPTYPE == 0
        || is_plain_tensor(value)
        || !(value.is_instance_of::<PyTuple>()
            || value.hasattr(intern!(value.py(), "__dataclass_fields__"))?)
    {
        return Ok(None);
    }
    PARTS_OF.import(value.py(), "oven._classes", "parts_of")?.call1((value,))?.extract()
}

fn plain_number(value: &Bound<'_, PyAny>) -> Option<ArgumentType> {
    if value.is_exact_instance_of::<PyFloat>() {
        return Some(ArgumentType::Float);
    }
    let dtype = if value.is_exact_instance_of::<PyBool>() { DType::Bool } else { DType::I32 };
    value.is_instance_of::<PyInt>().then_some(ArgumentType::Scalar(dtype))
}

/// The type of what is neither an array nor one of Python's own numbers.
fn other(value: &Bound<'_, PyAny>, name: &str) -> PyResult<ArgumentType> {
    static LANGUAGE_NAME: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
    let language_name = LANGUAGE_NAME.import(value.py(), "oven._identity", "language_name")?;
    let own: Option<String> = language_name.call1((value.get_type(),))?.extract()?;
    if let Some(own) = own.and_then(|name| name.parse().ok()) {
        return Ok(own);
    }
    if value.is_instance_of::<PyComplex>() {
        return Ok(ArgumentType::Complex(None));
    }
    Ok(match Scalar::of(value, name)? {
        Some(Scalar::Number(Number::Float(_))) => ArgumentType::Float,
        Some(_) => ArgumentType::Scalar(DType::I32),
        None => ArgumentType::Unusable(value.get_type().name()?.to_string()),
    })
}

/// Adds words that tell any two types from [`Leaves::add`] apart.
pub(super) fn add_to_key(key: &mut Key, ty: &ArgumentType) {
    match ty {
        ArgumentType::None => key.push(0),
        ArgumentType::Float => key.push(1),
        &ArgumentType::Scalar(dtype) => key.push(2 | (dtype as u64) << 8),
        ArgumentType::Array(array) => {
            key.push(3 | (array.dtype as u64) << 8 | (array.rank as u64) << 16);
        }
        ArgumentType::Tuple(items) => {
            key.push(4 | (items.len() as u64) << 8);
            items.iter().for_each(|item| add_to_key(key, item));
        }
        ArgumentType::Unusable(_) => key.push(5),
        ArgumentType::Complex(part) => key.push(6 | part.map_or(0, |it| it.bits() as u64) << 8),
        ArgumentType::Record(names, items) => {
            add_text(key, 7, &names.join(","));
            items.iter().for_each(|item| add_to_key(key, item));
        }
        ArgumentType::Records(element, size, units) => {
            add_text(key, 8, &format!("{element}/{size}"));
            add_to_key(key, &ArgumentType::Array(*units));
        }
    }
}

fn add_text(key: &mut Key, tag: u64, text: &str) {
    let word = |bytes: &[u8]| bytes.iter().fold(0, |word, &byte| word << 8 | u64::from(byte));
    key.push(tag | (text.len() as u64) << 8);
    key.extend(text.as_bytes().chunks(8).map(word));
}
