//! Sources, and compiling them without a launch.

use std::path::PathBuf;

use oven::{Cache, Define, Emit, Options, Target};
use oven_abi::over::is_always_flat;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyString;

use crate::launch::description::{Description, Leaves};
use crate::launch::host::Visit;
use crate::{background, diagnostics, snapshot};

#[pyclass(frozen, module = "oven._native")]
pub(crate) struct Source(pub(crate) oven::Source);

/// What `oven.compile` may be told besides the target.
#[derive(FromPyObject)]
pub(crate) struct Settings {
    kernel: Option<String>,
    defines: Vec<String>,
    block: Option<[u32; 3]>,
    fma: bool,
    fast_math: bool,
    cache: bool,
    line_info: bool,
    checked: bool,
    pub(crate) description: Option<Py<Description>>,
}

impl Settings {
    pub(crate) fn options(&self, emit: Emit, target: Option<Target>) -> PyResult<Options> {
        let mut options =
            Options::new(emit).fma(self.fma).fast_math(self.fast_math).checked(self.checked);
        options = options.line_info(self.line_info).cache(Cache::of_user().filter(|_| self.cache));
        options = self.kernel.iter().fold(options, Options::kernel);
        options = self.block.into_iter().fold(options, Options::block);
        options = target.into_iter().fold(options, Options::target);
        if let Some(Description { types, rank }) = self.description.as_ref().map(Py::get) {
            options =
                types.iter().fold(options, |it, (name, ty)| it.argument_type(name, ty.clone()));
            options = rank.iter().fold(options, |it, &rank| it.over(rank, is_always_flat(rank)));
        }
        self.defines.iter().try_fold(options, |options, text| Ok(options.define(define(text)?)))
    }
}

fn define(text: &str) -> PyResult<Define> {
    text.parse().map_err(PyValueError::new_err)
}

#[pymethods]
impl Source {
    #[staticmethod]
    fn of_text(name: String, text: String, folder: PathBuf) -> Self {
        Self(oven::Source::detect(name, text, &folder))
    }

    #[staticmethod]
    fn of_file(path: PathBuf) -> PyResult<Self> {
        Ok(Self(oven::Source::read(path)?))
    }

    #[staticmethod]
    fn of_snapshot(record: &Bound<'_, PyAny>) -> PyResult<Self> {
        Ok(Self(snapshot::snapshot(record)?.into()))
    }

    /// Without `emit`, gives what the target loads. Returns the output's kind and its bytes.
    fn compile(
        &self,
        py: Python<'_>,
        target: Option<&str>,
        emit: Option<&str>,
        settings: Settings,
    ) -> PyResult<(String, Vec<u8>)> {
        let _visit = Visit::begin(py);
        let target: Option<Target> =
            target.map(str::parse).transpose().map_err(PyValueError::new_err)?;
        let emit = emit.map(str::parse).transpose().map_err(PyValueError::new_err)?;
        let emit = emit.or(target.map(Target::loadable)).unwrap_or(Emit::Mlir);
        let options = settings.options(emit, target)?;
        let compiled = background::compile_here(py, || oven::compile(&self.0, &options))?;
        diagnostics::warn(py, &compiled.warnings)?;
        Ok((emit.to_string(), compiled.bytes))
    }
}

/// For `oven.compile`. Each type is given by its text or by an example.
#[pyfunction]
pub(crate) fn describe(
    py: Python<'_>,
    types: Vec<(String, Bound<'_, PyAny>)>,
    rank: Option<usize>,
) -> PyResult<Description> {
    let _visit = Visit::begin(py);
    let describe = |(name, value): (String, Bound<'_, PyAny>)| {
        let ty = match value.cast::<PyString>() {
            Ok(text) => text.to_str()?.parse().map_err(PyValueError::new_err)?,
            Err(_) => Leaves::default().add(&value, &name, false, 0)?,
        };
        Ok((name, ty))
    };
    Ok(Description { types: types.into_iter().map(describe).collect::<PyResult<_>>()?, rank })
}

#[pyfunction]
pub(crate) fn cache_get(key: &[u8]) -> Option<Vec<u8>> {
    Cache::of_user()?.get(key)
}

#[pyfunction]
pub(crate) fn cache_put(key: &[u8], value: &[u8]) {
    Cache::of_user().into_iter().for_each(|cache| cache.put(key, value));
}
