//! What a launch must know of a kernel: the `signature` of an instance.

use oven::builder::DType;
use oven_runtime::Layout;
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub(crate) struct Signature {
    pub(crate) name: String,
    pub(crate) parameters: Vec<Parameter>,
    pub(crate) block: Option<[u32; 3]>,
    pub(crate) uses_launch_shared: bool,
    pub(crate) reads_grid: [bool; 3],
    pub(crate) has_atomics: bool,
    pub(crate) prints: bool,
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub(crate) struct Parameter {
    pub(crate) name: String,
    /// Its own type, or that of a pointer's elements.
    #[pyo3(from_py_with = dtype)]
    pub(crate) dtype: DType,
    pub(crate) is_pointer: bool,
    /// The type of a memref, which counts as a pointer.
    #[pyo3(from_py_with = layout)]
    pub(crate) layout: Option<Layout>,
    pub(crate) is_written: bool,
    pub(crate) alignment: u32,
    pub(crate) has_narrow_offsets: bool,
}

fn layout(text: &Bound<'_, PyAny>) -> PyResult<Option<Layout>> {
    let Some(text) = text.extract::<Option<String>>()? else { return Ok(None) };
    let unknown = || PyTypeError::new_err(format!("no argument can be of type {text}"));
    Layout::parse(&text).map(Some).ok_or_else(unknown)
}

fn dtype(name: &Bound<'_, PyAny>) -> PyResult<DType> {
    let name: String = name.extract()?;
    let found = DType::ALL.into_iter().find(|dtype| dtype.to_string() == name);
    found.ok_or_else(|| PyTypeError::new_err(format!("no argument can be of type {name}")))
}
