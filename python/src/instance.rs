//! A kernel with its `constexpr` parameters settled, as a launch asks about it.

use oven::builder::Type;
use oven::{Emit, InstructionSet, Options, Target};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::compiling::{Settings, Source};
use crate::{background, diagnostics};

#[pyclass(frozen, module = "oven._native")]
pub(crate) struct Instance {
    pub(crate) source: Py<Source>,
    pub(crate) options: Options,
    kernel: oven::Kernel,
    /// The names of all that the source and the options leave, of which it is the first.
    #[pyo3(get)]
    kernels: Vec<String>,
}

/// The dictionaries that `launch::signature` reads.
#[derive(IntoPyObject)]
struct Signature {
    name: String,
    parameters: Vec<Parameter>,
    block: Option<[u32; 3]>,
    uses_launch_shared: bool,
    reads_grid: [bool; 3],
    has_atomics: bool,
}

#[derive(IntoPyObject)]
struct Parameter {
    name: String,
    dtype: Option<String>,
    is_pointer: bool,
    layout: Option<String>,
    is_written: bool,
    alignment: u32,
    has_narrow_offsets: bool,
}

#[pymethods]
impl Instance {
    #[new]
    fn new(py: Python<'_>, source: Py<Source>, settings: Settings) -> PyResult<Self> {
        let options = settings.options(Emit::So, Some(Target::Cpu(InstructionSet::Host)))?;
        let request = (source.get().0.clone(), options.clone());
        let kernels = background::compile(py, move || oven::kernels(&request.0, &request.1))?;
        let names = kernels.iter().map(|kernel| kernel.name.clone()).collect();
        let kernel = kernels.into_iter().next();
        let kernel = kernel.ok_or_else(|| PyValueError::new_err("there is no kernel"))?;
        Ok(Self { source, options, kernel, kernels: names })
    }

    #[getter]
    fn signature(&self) -> Signature {
        let describe = |parameter: &oven::Parameter| Parameter {
            name: parameter.name.clone(),
            dtype: parameter.ty.map(|ty| ty.dtype().to_string()),
            is_pointer: matches!(parameter.ty, Some(Type::Pointer(..))),
            layout: parameter.layout.as_ref().map(ToString::to_string),
            is_written: parameter.is_written,
            alignment: parameter.alignment,
            has_narrow_offsets: parameter.has_narrow_offsets,
        };
        let oven::Kernel {
            name,
            parameters,
            block,
            uses_launch_shared,
            reads_grid,
            has_atomics,
            ..
        } = self.kernel.clone();
        let parameters = parameters.iter().map(describe).collect();
        Signature { name, parameters, block, uses_launch_shared, reads_grid, has_atomics }
    }

    /// The code for one kind of launch, and the kernel's symbol in it.
    fn build(
        &self,
        py: Python<'_>,
        chip: &str,
        block: [u32; 3],
        is_apart: bool,
        specialised: Vec<(String, u64)>,
        aligned: Vec<String>,
    ) -> PyResult<(Vec<u8>, String)> {
        let target: Target = chip.parse().map_err(PyValueError::new_err)?;
        let options = self.options.clone().target(target).emit(target.loadable());
        let options = aligned.into_iter().fold(options, Options::aligned);
        let options = specialised
            .iter()
            .fold(options.block(block).restrict(is_apart), |options, (name, bits)| {
                options.argument(name, *bits)
            });
        let source = self.source.get().0.clone();
        let mut compiled = background::compile(py, move || oven::compile(&source, &options))?;
        diagnostics::warn(py, &compiled.warnings)?;
        Ok((compiled.bytes, compiled.kernels.remove(0).symbol))
    }
}
