//! `kernel[grid, block]`, and calling that.

use std::sync::Arc;

use oven_runtime::{Argument, Device, Launch, Stream};
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyTuple};
use pyo3::{PyTraverseError, PyVisit};

use super::arrays::{Array, Place};
use super::dispatch::{Dispatcher, Few};
use super::signature::Signature;
use super::variants::{Instance, Variant, open};
use super::{errors, scalars, trial};

/// What becomes of a call.
type Action = fn(Python<'_>, &Call<'_>) -> PyResult<()>;

#[pyclass(frozen, module = "oven._native")]
pub(crate) struct Launcher {
    kernel: Py<Dispatcher>,
    action: Action,
    grid: [u32; 3],
    block: Option<[u32; 3]>,
    shared_bytes: Option<u32>,
}

/// A launch whose arguments have been accepted.
pub(crate) struct Call<'py> {
    pub(crate) instance: Arc<Instance>,
    pub(crate) launch: Launch,
    pub(crate) place: Place,
    pub(crate) arguments: Few<Argument<'static>>,
    /// With the positions of their parameters.
    pub(crate) arrays: Few<(usize, Array<'py>)>,
    pub(crate) specialised: Few<(usize, u64)>,
    /// Whether no two arrays overlap.
    pub(crate) is_apart: bool,
}

fn shape(object: &Bound<'_, PyAny>, what: &str) -> PyResult<[u32; 3]> {
    let wrong = || {
        PyValueError::new_err(format!(
            "the {what} must be an integer from 0 or up to three of them, not {object:?}"
        ))
    };
    let mut shape = [1; 3];
    if !object.is_instance_of::<PyTuple>()
        && let Ok(length) = object.extract()
    {
        shape[0] = length;
        return Ok(shape);
    }
    let count = object.len().ok().filter(|count| (1..=3).contains(count)).ok_or_else(wrong)?;
    for (position, length) in shape.iter_mut().enumerate().take(count) {
        *length = object.get_item(position).and_then(|item| item.extract()).map_err(|_| wrong())?;
    }
    Ok(shape)
}

impl Launcher {
    pub(crate) fn new(
        kernel: &Bound<'_, Dispatcher>,
        given: &Bound<'_, PyAny>,
        action: Action,
    ) -> PyResult<Self> {
        let parts: Few<_> = given
            .cast::<PyTuple>()
            .map_or_else(|_| [given.clone()].into_iter().collect(), |parts| parts.iter().collect());
        if !(1..=3).contains(&parts.len()) {
            return Err(PyTypeError::new_err(
                "a launch is kernel[grid, block] or kernel[grid, block, shared_bytes]",
            ));
        }
        let bytes = |bytes: &Bound<'_, PyAny>| {
            bytes.extract().map_err(|_| {
                PyValueError::new_err(format!(
                    "the shared memory must be a number of bytes, not {bytes:?}"
                ))
            })
        };
        Ok(Self {
            kernel: kernel.clone().unbind(),
            action,
            grid: shape(&parts[0], "grid")?,
            block: parts
                .get(1)
                .filter(|block| !block.is_none())
                .map(|block| shape(block, "block"))
                .transpose()?,
            shared_bytes: parts.get(2).map(bytes).transpose()?,
        })
    }

    fn geometry(&self, kernel: &Signature) -> Result<Launch, String> {
        let name = &kernel.name;
        let block = self
            .block
            .or(kernel.block)
            .ok_or_else(|| format!("{name} needs a block shape, as in {name}[grid, block]"))?;
        if let Some(fixed) = kernel.block.filter(|&fixed| fixed != block) {
            return Err(format!(
                "{name} fixes blocks of {fixed:?}, not {block:?}; a grid of two dimensions alone is {name}[(x, y),]"
            ));
        }
        if kernel.uses_launch_shared && self.shared_bytes.is_none() {
            return Err(format!(
                "{name} has shared memory that the launch sizes: use {name}[grid, block, shared_bytes]"
            ));
        }
        Ok(Launch::new(self.grid, block).with_shared_bytes(self.shared_bytes.unwrap_or(0)))
    }

    fn call<'py>(
        &self,
        positional: &Bound<'py, PyTuple>,
        named: Option<&Bound<'py, PyDict>>,
    ) -> PyResult<Call<'py>> {
        let (instance, objects) =
            Dispatcher::bind(self.kernel.bind(positional.py()), positional, named)?;
        let launch = self.geometry(&instance.signature).map_err(PyValueError::new_err)?;
        let (mut arguments, mut specialised) = (Few::new(), Few::new());
        let (mut arrays, mut is_apart) = (Few::<(usize, Array<'py>)>::new(), true);
        for (position, (parameter, (object, is_specialised))) in
            instance.parameters().iter().zip(&objects).enumerate()
        {
            let name = &parameter.name;
            match parameter.is_pointer {
                false => {
                    let bits = scalars::bits(object, name, parameter.dtype)?;
                    arguments.push(scalars::argument(bits, parameter.dtype));
                    specialised.extend(is_specialised.then_some((position, bits)));
                }
                true if !is_specialised => {
                    let array = Array::of(object, parameter)?;
                    if let Some((first, other)) =
                        arrays.first().filter(|(_, other)| other.place != array.place)
                    {
                        let first = &instance.parameters()[*first].name;
                        return Err(PyValueError::new_err(format!(
                            "`{name}` is on {}, but `{first}` is on {}",
                            array.place, other.place
                        )));
                    }
                    let overlaps = |(_, other): &(usize, Array<'py>)| {
                        array.address.max(other.address) < array.range().end.min(other.range().end)
                    };
                    is_apart &= !arrays.iter().any(overlaps);
                    arguments.push(array.address.into());
                    arrays.push((position, array));
                }
                true => {
                    return Err(PyTypeError::new_err(format!(
                        "`{name}` is no number, so it cannot be specialised"
                    )));
                }
            }
        }
        let place = arrays.first().map_or(Place::CPU, |(_, array)| array.place);
        Ok(Call { instance, launch, place, arguments, arrays, specialised, is_apart })
    }
}

#[pymethods]
impl Launcher {
    fn __traverse__(&self, visit: PyVisit<'_>) -> Result<(), PyTraverseError> {
        visit.call(&self.kernel)
    }

    #[pyo3(signature = (*positional, **named))]
    fn __call__(
        &self,
        positional: &Bound<'_, PyTuple>,
        named: Option<&Bound<'_, PyDict>>,
    ) -> PyResult<()> {
        let (py, call) = (positional.py(), self.call(positional, named)?);
        if call.launch.grid.contains(&0) {
            return Ok(());
        }
        (self.action)(py, &call)
    }

    /// The seconds that the launch takes, leaving its arrays as they were. `None` if the stream is
    /// being captured, where nothing can be timed.
    #[pyo3(signature = (*positional, **named))]
    fn _time(
        &self,
        positional: &Bound<'_, PyTuple>,
        named: Option<&Bound<'_, PyDict>>,
    ) -> PyResult<Option<f64>> {
        let (py, call) = (positional.py(), self.call(positional, named)?);
        if call.launch.grid.contains(&0) {
            return Ok(None);
        }
        trial::time(py, &call, &*call.instance.variant(py, &call)?).map_err(errors::of_runtime)
    }

    /// The device that the launch would run on, by the names of its maker and of its chip, and the
    /// parameter whose array decides that.
    #[pyo3(signature = (*positional, **named))]
    fn _device(
        &self,
        positional: &Bound<'_, PyTuple>,
        named: Option<&Bound<'_, PyDict>>,
    ) -> PyResult<(String, Option<String>)> {
        let call = self.call(positional, named)?;
        let device = open(call.place)?;
        let first = call.arrays.first().map(|&(position, _)| &call.instance.parameters()[position]);
        Ok((format!("{} {}", device.name(), device.chip()), first.map(|it| it.name.clone())))
    }
}

pub(super) fn run(py: Python<'_>, call: &Call<'_>) -> PyResult<()> {
    let variant = call.instance.variant(py, call)?;
    let stream = call.stream(&variant.device).map_err(errors::of_runtime)?;
    py.detach(call.starter(&variant, &stream)).map_err(errors::of_runtime)?;
    let follow = |other: Stream| other.wait(&stream.record()?);
    call.other_streams(&variant.device).try_for_each(follow).map_err(errors::of_runtime)
}

impl Call<'_> {
    /// The first stream that an array names, made to wait for the others.
    pub(crate) fn stream(&self, device: &Device) -> oven_runtime::Result<Stream> {
        let Some(first) = self.named_streams().next() else { return Ok(device.default_stream()) };
        // SAFETY: it is a live stream of this device, by the word of its array's library.
        let stream = unsafe { device.borrow_stream(first) };
        self.other_streams(device).try_for_each(|other| stream.wait(&other.record()?))?;
        Ok(stream)
    }

    fn other_streams(&self, device: &Device) -> impl Iterator<Item = Stream> {
        let first = self.named_streams().next();
        let others = self.named_streams().filter(move |&other| Some(other) != first);
        // SAFETY: as above.
        others.map(|other| unsafe { device.borrow_stream(other) })
    }

    fn named_streams(&self) -> impl Iterator<Item = usize> {
        self.arrays.iter().filter_map(|(_, array)| array.stream)
    }

    /// What starts the kernel. It needs no GIL.
    pub(crate) fn starter<'s>(
        &'s self,
        variant: &'s Variant,
        stream: &'s Stream,
    ) -> impl Fn() -> oven_runtime::Result<()> + Send + Sync + use<'s> {
        let (launch, arguments) = (&self.launch, &self.arguments[..]);
        // SAFETY: the arguments have the parameters' types, and the arrays are on loan. As with any
        // native code, a kernel that leaves its arrays may crash the process.
        move || unsafe { variant.kernel.launch_on(stream, launch, arguments) }
    }
}
