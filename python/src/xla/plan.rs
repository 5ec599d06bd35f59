//! A launch on the stand-ins of `oven.jax`, whose device and batch are known only when JAX lowers it.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::RangeInclusive;

use oven::{Options, Target};
use oven_abi::DType;
use oven_abi::limits::{self, MAX_GRID};
use oven_runtime::{Backend, Launch};
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyTuple};
use sha2::{Digest, Sha256};

use super::program::{Operand, Source, Variant};
use crate::instance::Instance;
use crate::launch::arrays::{Place, dtype_named};
use crate::launch::call::Launcher;
use crate::launch::description::Leaves;
use crate::launch::host::Visit;
use crate::launch::variants::open;

const WIDEST: u64 = Options::WIDEST_ACCESS as u64;

/// Two are equal if they do the same, which lets JAX's caches find them.
#[pyclass(frozen, module = "oven._native")]
pub(crate) struct Plan {
    instance: Py<Instance>,
    launch: Launch,
    is_flat: bool,
    has_views: bool,
    parameters: Vec<Parameter>,
    /// What assumptions are tested on.
    words: Vec<u64>,
    /// The position of each parameter that the kernel writes, and of its operand.
    #[pyo3(get)]
    written: Vec<(usize, usize)>,
    /// Each operand that is a number, with the type that is loaded and its stand-in's value in that.
    #[pyo3(get)]
    numbers: Vec<(usize, String, Vec<u8>)>,
}

#[derive(PartialEq, Eq, Hash)]
struct Parameter {
    name: String,
    source: Source,
    role: Role,
}

#[derive(PartialEq, Eq, Hash)]
enum Role {
    Number {
        is_specialised: bool,
    },
    /// A number that the kernel loads from its operand, and perhaps checks against a range.
    Loaded(Option<RangeInclusive<i64>>),
    /// The kernel's pointer is `shift` bytes from the operand's start.
    Array {
        shift: u64,
        element_bytes: u64,
    },
}

#[pymethods]
impl Plan {
    #[new]
    fn new(
        launcher: &Launcher,
        positional: &Bound<'_, PyTuple>,
        named: &Bound<'_, PyDict>,
    ) -> PyResult<Self> {
        let (py, mut leaves) = (positional.py(), Leaves::default());
        let _visit = Visit::begin(py);
        if !launcher.runs() {
            return Err(PyTypeError::new_err("`check` cannot be traced; give it NumPy's arrays"));
        }
        let call = launcher.call_with(positional, Some(named), &mut leaves)?;
        let Launch { grid, block, .. } = call.launch;
        if !grid.contains(&0) {
            limits::check_launch(grid, block, None).map_err(PyValueError::new_err)?;
        }
        let (mut parameters, mut written, mut numbers) = (Vec::new(), Vec::new(), Vec::new());
        for (position, it) in call.instance.parameters().iter().enumerate() {
            let (name, bytes) = (it.name.clone(), it.dtype.bytes() as u64);
            let operand = match leaves.objects.get(position) {
                Some((object, _)) => object.getattr_opt(intern!(py, "oven_operand"))?,
                None => None,
            };
            let operand = operand.map(|it| it.extract()).transpose()?;
            let (source, role) = match (operand, call.arrays.iter().find(|it| it.0 == position)) {
                (Some(operand), Some((_, array))) => {
                    written.extend(it.is_written.then_some((position, operand)));
                    let (alignment, view) = (it.alignment.into(), array.view().cloned());
                    let shift = array.pointer().wrapping_sub(array.address);
                    let source =
                        Source::Memory { operand, bytes: array.bytes as u64, alignment, view };
                    (source, Role::Array { shift, element_bytes: bytes })
                }
                (Some(operand), None) => {
                    let range = checked_range(&leaves.objects[position].0, it.dtype)?;
                    let stored = if range.is_some() { DType::I64 } else { it.dtype };
                    let value = call.arguments[position].bits().to_le_bytes();
                    numbers.push((operand, stored.to_string(), value[..stored.bytes()].into()));
                    let bytes = stored.bytes() as u64;
                    (
                        Source::Memory { operand, bytes, alignment: 1, view: None },
                        Role::Loaded(range),
                    )
                }
                (None, None) => {
                    let is_specialised = call.specialised.iter().any(|it| it.0 == position);
                    let bits = call.arguments[position].bits();
                    (Source::Number { bits, bytes }, Role::Number { is_specialised })
                }
                (None, Some(_)) => {
                    let fault = format!("`{name}` must be given an array of JAX or NumPy");
                    return Err(PyTypeError::new_err(fault));
                }
            };
            parameters.push(Parameter { name, source, role });
        }
        Ok(Self {
            instance: call.instance.compiler.bind(py).cast::<Instance>()?.clone().unbind(),
            launch: call.launch.clone(),
            is_flat: call.is_flat,
            has_views: call.has_views,
            parameters,
            words: call.words().into_vec(),
            written,
            numbers,
        })
    }

    #[getter]
    fn name(&self) -> &str {
        &self.instance.get().kernel.name
    }

    #[getter]
    fn prints(&self) -> bool {
        self.instance.get().kernel.prints
    }

    #[getter]
    fn is_empty(&self) -> bool {
        self.launch.grid.contains(&0)
    }

    /// The name of the parameter that takes an operand.
    fn name_of(&self, wanted: usize) -> Option<&str> {
        let takes = |it: &&Parameter| matches!(it.source, Source::Memory { operand, .. } if operand == wanted);
        self.parameters.iter().find(takes).map(|it| it.name.as_str())
    }

    fn __eq__(&self, other: &Self) -> bool {
        self.instance.is(&other.instance)
            && (&self.launch, self.is_flat) == (&other.launch, other.is_flat)
            && self.parameters == other.parameters
    }

    fn __hash__(&self) -> u64 {
        let mut hasher = DefaultHasher::new();
        (self.instance.as_ptr(), self.launch.grid, &self.parameters).hash(&mut hasher);
        hasher.finish()
    }

    /// The bytes of a [`Variant`]. On a GPU its grid holds the last dimension of any batch. The CPU
    /// gets each launch by itself, so that it checks each against its own part of the arrays.
    fn compile(&self, py: Python<'_>, chip: &str, operands: Vec<Operand>) -> PyResult<Vec<u8>> {
        let is_gpu = matches!(chip.parse().map_err(PyValueError::new_err)?, Target::Gpu(_));
        let (mut arguments, mut specialised, mut loaded) = (Vec::new(), Vec::new(), Vec::new());
        let (mut aligned, mut layouts, mut steps) = (Vec::new(), Vec::new(), Vec::new());
        for Parameter { name, source, role } in &self.parameters {
            let mut source = source.clone();
            match (&mut source, role) {
                (Source::Number { bits, .. }, Role::Number { is_specialised: true }) => {
                    specialised.push((name.clone(), *bits));
                }
                (Source::Memory { .. }, Role::Loaded(range)) => loaded.push((name, range)),
                (
                    Source::Memory { operand, alignment, view, .. },
                    &Role::Array { shift, element_bytes },
                ) => {
                    // XLA's own arrays start at a multiple of the widest access.
                    let spread = operands[*operand].strides.iter().fold(0, |all, it| all | it);
                    let is_aligned = is_gpu && (spread | shift).is_multiple_of(WIDEST);
                    if is_gpu && !spread.is_multiple_of(*alignment) {
                        return Err(PyValueError::new_err(format!(
                            "on a GPU each `{name}` of a batch must start at a multiple of {alignment} bytes, for the kernel's accesses of that size; pad it"
                        )));
                    }
                    *alignment = if is_aligned {
                        WIDEST
                    } else if is_gpu {
                        *alignment
                    } else {
                        1
                    };
                    aligned.extend(is_aligned.then(|| name.clone()));
                    if let Some((_, rows)) = view.as_ref().and_then(|it| it.strides.split_last()) {
                        let is_whole =
                            |&row: &i64| (row as u64 * element_bytes).is_multiple_of(WIDEST);
                        let last = 1u8.checked_shl(rows.len() as u32).unwrap_or(0);
                        layouts.push((name.clone(), last, is_aligned && rows.iter().all(is_whole)));
                    }
                }
                _ => {}
            }
            if let Source::Memory { operand, .. } = source {
                let step = operands[operand].strides.last().filter(|&&step| is_gpu && step > 0);
                steps.extend(step.map(|&step| (name.clone(), step)));
            }
            arguments.push(source);
        }

        let (instance, Launch { grid, block, .. }) = (self.instance.get(), self.launch.clone());
        let stacked = if steps.is_empty() { 1 } else { MAX_GRID[2] / grid[2].max(1) };
        let build = |assumes| {
            let options = instance.options_for_views(&layouts, self.is_flat, assumes);
            let mut options =
                loaded.iter().fold(options, |it, &(name, range)| it.loaded(name, range.clone()));
            if stacked > 1 {
                options = options.batched(grid[2], steps.clone());
            }
            let request = (chip.into(), block, true, specialised.clone(), aligned.clone());
            instance.compile(py, options, request)
        };
        let (mut code, mut kernel) = build(self.has_views)?;
        if !kernel.assumptions.iter().all(|it| it.holds(|at| self.words[at], grid, block)) {
            (code, kernel) = build(false)?;
        }
        let variant = Variant {
            code: &code,
            digest: &Sha256::digest(&code),
            symbol: &kernel.symbol,
            launch: self.launch.clone(),
            stacked: stacked.into(),
            arguments,
        };
        Ok(variant.write())
    }
}

/// The values of an integer operand that fit its parameter, unless all do. They are those of an `i64`,
/// as which a `u64` that is too large for it is negative.
fn checked_range(
    stand_in: &Bound<'_, PyAny>,
    parameter: DType,
) -> PyResult<Option<RangeInclusive<i64>>> {
    let own = stand_in.getattr(intern!(stand_in.py(), "oven_type"))?;
    let own = dtype_named(own.extract()?);
    let Some(own) = own.filter(|it| !it.is_float() && !parameter.is_float()) else {
        return Ok(None);
    };
    let (own, allowed) = (own.range(), parameter.range());
    let both = *own.start().max(allowed.start())..=*own.end().min(allowed.end());
    Ok((both != own).then(|| *both.start() as i64..=*both.end() as i64))
}

/// The chip of a GPU, by its index among those of CUDA or else of HIP.
#[pyfunction]
pub(crate) fn gpu_chip(is_cuda: bool, index: u32) -> PyResult<String> {
    let backend = if is_cuda { Backend::Cuda } else { Backend::Hip };
    Ok(open(Place(backend, index))?.chip().into())
}

#[pyfunction]
pub(crate) fn cpu_level() -> usize {
    oven_runtime::cpu_level()
}
