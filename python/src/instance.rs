//! A kernel with its `constexpr` parameters settled, as a launch asks about it.

use oven::builder::Type;
use oven::{Emit, InstructionSet, Options, Target};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::compiling::{Settings, Source};
use crate::launch::description::Description;
use crate::launch::variants::Assumptions;
use crate::{background, diagnostics};

#[pyclass(frozen, module = "oven._native")]
pub(crate) struct Instance {
    pub(crate) source: Py<Source>,
    options: Options,
    description: Option<Py<Description>>,
    pub(crate) kernel: oven::Kernel,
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
    prints: bool,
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
        Ok(Self { source, options, description: settings.description, kernel, kernels: names })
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
            prints,
            ..
        } = self.kernel.clone();
        let parameters = parameters.iter().map(describe).collect();
        Signature { name, parameters, block, uses_launch_shared, reads_grid, has_atomics, prints }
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
        let request = (chip.into(), block, is_apart, specialised, aligned);
        let (code, kernel) = self.compile(py, self.options.clone(), request)?;
        Ok((code, kernel.symbol))
    }

    /// Likewise, given the unit strides of each `ol.array` and whether its rows are aligned. With
    /// `assumes`, the code lacks the bounds checks that follow from the assumptions.
    fn build_for_views(
        &self,
        py: Python<'_>,
        request: Request,
        layouts: Vec<(String, u8, bool)>,
        is_flat: bool,
        assumes: bool,
    ) -> PyResult<(Vec<u8>, String, Assumptions)> {
        let options = self.options_for_views(&layouts, is_flat, assumes);
        let (code, kernel) = self.compile(py, options, request)?;
        Ok((code, kernel.symbol, Assumptions(kernel.assumptions)))
    }
}

/// The arguments of `build`.
type Request = (String, [u32; 3], bool, Vec<(String, u64)>, Vec<String>);

impl Instance {
    /// Those for a launch, which matters only if it has a shape.
    pub(crate) fn options(&self, is_flat: bool) -> Options {
        let rank = self.description.as_ref().and_then(|it| it.get().rank);
        rank.into_iter().fold(self.options.clone(), |options, rank| options.over(rank, is_flat))
    }

    /// Likewise, for the arguments of `build_for_views`.
    pub(crate) fn options_for_views(
        &self,
        layouts: &[(String, u8, bool)],
        is_flat: bool,
        assumes: bool,
    ) -> Options {
        let mut options = self.options(is_flat).assume_bounds(assumes);
        for (name, mut ty) in self.description.iter().flat_map(|it| it.get().types.clone()) {
            ty.for_each_array(&name, &mut |leaf, array| {
                if let Some(&(_, unit_strides, is_aligned)) = layouts.iter().find(|it| it.0 == leaf)
                {
                    (array.unit_strides, array.is_aligned) = (unit_strides, is_aligned);
                }
            });
            options = options.argument_type(name, ty);
        }
        options
    }

    pub(crate) fn compile(
        &self,
        py: Python<'_>,
        options: Options,
        (chip, block, is_apart, specialised, aligned): Request,
    ) -> PyResult<(Vec<u8>, oven::Kernel)> {
        let target: Target = chip.parse().map_err(PyValueError::new_err)?;
        let options = options.target(target).emit(target.loadable());
        let options = aligned.into_iter().fold(options, Options::aligned);
        let options = specialised
            .iter()
            .fold(options.block(block).restrict(is_apart), |options, (name, bits)| {
                options.argument(name, *bits)
            });
        let source = self.source.get().0.clone();
        let mut compiled = background::compile(py, move || oven::compile(&source, &options))?;
        compiled.warnings.retain_for_launch();
        diagnostics::warn(py, &compiled.warnings)?;
        Ok((compiled.bytes, compiled.kernels.remove(0)))
    }
}
