//! `kernel[grid, block]` and `kernel.over(shape)`, and calling those.

use std::borrow::Cow;
use std::sync::Arc;

use oven_abi::layout::WORDS_BEFORE_POINTER;
use oven_runtime::{Argument, Device, Interrupt, Launch, Stream};
use pyo3::exceptions::{PyException, PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyTuple};
use pyo3::{PyTraverseError, PyVisit};
use smallvec::SmallVec;

use super::arrays::{Array, Place, deciding, gather, hold_capsules};
use super::description::Leaves;
use super::dispatch::{Dispatcher, Few};
use super::geometry::Geometry;
use super::host::{Visit, interruptible};
use super::shape::Shape;
use super::variants::{Instance, Variant, open};
use super::{errors, scalars, tracing, trial};

/// What becomes of a call.
type Action = fn(Python<'_>, &Call<'_>) -> PyResult<()>;

type Access<'py> = (Option<Bound<'py, PyAny>>, bool);

#[pyclass(frozen, module = "oven._native")]
pub(crate) struct Launcher {
    #[pyo3(get, name = "_kernel")]
    kernel: Py<Dispatcher>,
    action: Action,
    /// `None` if its sizes may be symbolic.
    extent: Option<Extent>,
    /// The subscript or the three arguments of `over`, if a tracer may take the launch.
    #[pyo3(get, name = "_sizes")]
    sizes: Option<Py<PyAny>>,
    #[pyo3(get, name = "_is_over")]
    is_over: bool,
}

/// Which threads a launch has.
#[derive(Clone)]
pub(crate) enum Extent {
    Grid(Geometry),
    Over(Shape),
}

impl Extent {
    fn of(sizes: &Bound<'_, PyAny>, is_over: bool) -> PyResult<Self> {
        if !is_over {
            return Self::of_subscript(sizes);
        }
        let (shape, block, bytes): (_, Option<_>, Option<_>) = sizes.extract()?;
        Self::of_shape(&shape, block.as_ref(), bytes.as_ref())
    }

    pub(crate) fn of_subscript(given: &Bound<'_, PyAny>) -> PyResult<Self> {
        let _visit = Visit::without_floats(given.py());
        Geometry::of(given).map(Self::Grid)
    }

    pub(crate) fn of_shape(
        shape: &Bound<'_, PyAny>,
        block: Option<&Bound<'_, PyAny>>,
        shared_bytes: Option<&Bound<'_, PyAny>>,
    ) -> PyResult<Self> {
        let _visit = Visit::without_floats(shape.py());
        Shape::of(shape)?.configured(block, shared_bytes).map(Self::Over)
    }
}

/// A launch whose arguments have been accepted.
pub(crate) struct Call<'py> {
    pub(crate) instance: Arc<Instance>,
    pub(crate) launch: Launch,
    pub(crate) place: Place,
    /// A memref's is only its memory, until [`with_views`](Self::with_views).
    pub(crate) arguments: Few<Argument<'static>>,
    /// With the positions of their parameters.
    pub(crate) arrays: Few<(usize, Array<'py>)>,
    pub(crate) specialised: Few<(usize, u64)>,
    /// Whether no two arrays overlap.
    pub(crate) is_apart: bool,
    /// Whether the kernel has an `ol.array` parameter, or the launch a shape.
    pub(crate) has_views: bool,
    /// As for [`oven_abi::over::Cover`].
    pub(crate) is_flat: bool,
}

impl Launcher {
    pub(crate) fn new(kernel: &Bound<'_, Dispatcher>, extent: Extent, action: Action) -> Self {
        let is_over = matches!(extent, Extent::Over(_));
        Self { kernel: kernel.clone().unbind(), action, extent: Some(extent), sizes: None, is_over }
    }

    /// One that runs the kernel, unless it is traced.
    pub(super) fn as_written(
        kernel: &Bound<'_, Dispatcher>,
        sizes: Bound<'_, PyAny>,
        is_over: bool,
    ) -> PyResult<Self> {
        let is_known = !tracing::may_be_symbolic(&sizes)?;
        let extent = is_known.then(|| Extent::of(&sizes, is_over)).transpose()?;
        let (kernel, sizes) = (kernel.clone().unbind(), Some(sizes.unbind()));
        Ok(Self { kernel, action: run, extent, sizes, is_over })
    }

    pub(crate) fn extent(&self, py: Python<'_>) -> PyResult<Cow<'_, Extent>> {
        match &self.extent {
            Some(extent) => Ok(Cow::Borrowed(extent)),
            None => {
                Extent::of(&self.sizes.as_ref().into_pyobject(py)?, self.is_over).map(Cow::Owned)
            }
        }
    }

    /// Offers the launch to PyTorch. The GPU bundle's kernels cannot be traced.
    #[cold]
    fn is_taken(
        &self,
        positional: &Bound<'_, PyTuple>,
        named: Option<&Bound<'_, PyDict>>,
        is_refused: bool,
    ) -> PyResult<bool> {
        let kernel = self.kernel.bind(positional.py());
        match (&self.sizes, kernel.getattr_opt("_offer")?) {
            (Some(sizes), Some(offer)) => {
                offer.call1((sizes, self.is_over, positional, named, is_refused))?.is_truthy()
            }
            _ => Ok(false),
        }
    }

    fn call<'py>(
        &self,
        positional: &Bound<'py, PyTuple>,
        named: Option<&Bound<'py, PyDict>>,
    ) -> PyResult<Call<'py>> {
        self.call_with(positional, named, &mut Leaves::default())
    }

    /// Whether it runs the kernel, and does not check it.
    pub(crate) fn runs(&self) -> bool {
        std::ptr::fn_addr_eq(self.action, run as Action)
    }

    /// It leaves the argument of each parameter in `leaves`.
    pub(crate) fn call_with<'py>(
        &self,
        positional: &Bound<'py, PyTuple>,
        named: Option<&Bound<'py, PyDict>>,
        leaves: &mut Leaves<'py>,
    ) -> PyResult<Call<'py>> {
        let extent = self.extent(positional.py())?;
        let shape = if let Extent::Over(shape) = &*extent { Some(&shape.lengths) } else { None };
        let kernel = self.kernel.bind(positional.py());
        let instance =
            Dispatcher::bind(kernel, positional, named, shape.map(|it| it.len()), leaves)?;
        let launch = match &*extent {
            Extent::Grid(geometry) => geometry.launch(&instance.signature).map(|it| (it, false)),
            Extent::Over(shape) => shape.launch(&instance.signature),
        };
        let (launch, is_flat) = launch.map_err(PyValueError::new_err)?;
        let mut has_views = shape.is_some();
        let mut lent = (!leaves.lent.is_empty()).then(|| leaves.lent.drain(..));
        let (mut arguments, mut specialised) = (Few::new(), Few::new());
        let (mut arrays, mut is_apart) = (Few::<(usize, Array<'py>)>::new(), true);
        for (position, (parameter, (object, is_specialised))) in
            instance.parameters().iter().zip(&leaves.objects).enumerate()
        {
            let name = &parameter.name;
            match parameter.is_pointer {
                false => {
                    let bits = scalars::bits(object, name, parameter.dtype)?;
                    arguments.push(Argument::from_bits(bits, parameter.dtype));
                    if *is_specialised {
                        specialised.push((position, bits));
                    }
                }
                true if !is_specialised => {
                    let own = parameter
                        .layout
                        .as_ref()
                        .and_then(|_| lent.as_mut()?.find(|it| it.0 == position));
                    has_views |= own.is_some();
                    let array = match own {
                        Some((_, lent)) => lent.into_array(parameter)?,
                        None => Array::of(object, parameter)?,
                    };
                    let overlaps = |(_, other): &(usize, Array<'py>)| {
                        array.address.max(other.address) < array.range().end.min(other.range().end)
                    };
                    is_apart &= !arrays.iter().any(overlaps);
                    arguments.push(Argument::memory(array.address, array.bytes));
                    arrays.push((position, array));
                }
                true => {
                    return Err(PyTypeError::new_err(format!(
                        "`{name}` is no number, so it cannot be specialised"
                    )));
                }
            }
        }
        if let Some(shape) = shape {
            arguments.extend(shape.iter().map(|&length| Argument::from(length)));
        }
        let place = gather(&mut arrays, instance.parameters())?;
        Ok(Call {
            instance,
            launch,
            place,
            arguments,
            arrays,
            specialised,
            is_apart,
            has_views,
            is_flat,
        })
    }
}

#[pymethods]
impl Launcher {
    fn __traverse__(&self, visit: PyVisit<'_>) -> Result<(), PyTraverseError> {
        visit.call(&self.kernel)?;
        visit.call(&self.sizes)
    }

    #[pyo3(signature = (*positional, **named))]
    fn __call__(
        &self,
        positional: &Bound<'_, PyTuple>,
        named: Option<&Bound<'_, PyDict>>,
    ) -> PyResult<()> {
        let _visit = Visit::begin(positional.py());
        let py = positional.py();
        if tracing::is_in_torch_mode(py)? && self.is_taken(positional, named, false)? {
            return Ok(());
        }
        match &self.call(positional, named) {
            Ok(call) if call.launch.grid.contains(&0) => Ok(()),
            Ok(call) => (self.action)(py, call),
            // A fake tensor is refused for its lack of memory, so other launches need not look for one.
            Err(error)
                if error.is_instance_of::<PyException>(py)
                    && self.is_taken(positional, named, true)? =>
            {
                Ok(())
            }
            Err(error) => Err(error.clone_ref(py)),
        }
    }

    /// Checks a launch on `oven._arrays.Abstract`s. Gives each that is an array's argument with
    /// whether the kernel may write it, and whether the kernel prints.
    #[pyo3(signature = (*positional, **named))]
    fn _accesses<'py>(
        &self,
        positional: &Bound<'py, PyTuple>,
        named: Option<&Bound<'py, PyDict>>,
    ) -> PyResult<(Vec<Access<'py>>, bool)> {
        let _visit = Visit::begin(positional.py());
        let Call { arrays, instance, .. } = self.call(positional, named)?;
        let accesses = arrays.iter().map(|(_, array)| (array.owner().cloned(), array.is_written));
        Ok((accesses.collect(), instance.signature.prints))
    }

    /// The launcher for one of an autotuned kernel's configurations.
    fn _configured(
        &self,
        py: Python<'_>,
        block: Option<&Bound<'_, PyAny>>,
        shared_bytes: Option<&Bound<'_, PyAny>>,
        is_grid: bool,
    ) -> PyResult<Self> {
        let _visit = Visit::without_floats(py);
        let extent = match &*self.extent(py)? {
            Extent::Grid(it) => Extent::Grid(it.configured(block, shared_bytes, is_grid)?),
            Extent::Over(it) => Extent::Over(it.clone().configured(block, shared_bytes)?),
        };
        Ok(Self::new(self.kernel.bind(py), extent, self.action))
    }

    /// The seconds that the launch takes, leaving its arrays as they were. `None` if the stream is
    /// being captured, where nothing can be timed.
    #[pyo3(signature = (*positional, **named))]
    fn _time(
        &self,
        positional: &Bound<'_, PyTuple>,
        named: Option<&Bound<'_, PyDict>>,
    ) -> PyResult<Option<f64>> {
        let _visit = Visit::begin(positional.py());
        let (py, call) = (positional.py(), self.call(positional, named)?);
        if call.launch.grid.contains(&0) {
            return Ok(None);
        }
        trial::time(py, &call, &*call.instance.variant(py, &call)?)
    }

    /// Where the launch would run.
    #[pyo3(signature = (*positional, **named))]
    fn _device(
        &self,
        positional: &Bound<'_, PyTuple>,
        named: Option<&Bound<'_, PyDict>>,
    ) -> PyResult<trial::Placement> {
        let _visit = Visit::begin(positional.py());
        let call = self.call(positional, named)?;
        let device = open(call.place)?;
        let first =
            deciding(&call.arrays).map(|(position, _)| &call.instance.parameters()[position]);
        Ok(trial::placement(&call, &device, first.map(|it| it.name.clone())))
    }
}

fn run(py: Python<'_>, call: &Call<'_>) -> PyResult<()> {
    let variant = call.instance.variant(py, call)?;
    let stream = call.stream(&variant.device).map_err(errors::of_runtime)?;
    call.arrays.iter().try_for_each(|(_, array)| array.announce_write())?;
    interruptible(py, call.starter(&variant, &stream))?;
    if call.place != Place::CPU {
        hold_capsules(&call.arrays, &stream).map_err(errors::of_runtime)?;
    }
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

    /// Its own arguments or stand-ins for those, with the view of each memref.
    #[inline]
    pub(crate) fn with_views<'s>(&'s self, plain: &'s [Argument<'s>]) -> Cow<'s, [Argument<'s>]> {
        let mut arguments = Cow::Borrowed(plain);
        for (position, array) in &self.arrays {
            if let Some(view) = array.view() {
                arguments.to_mut()[*position] = Argument::memref(plain[*position], view);
            }
        }
        arguments
    }

    /// The arguments as the code takes them, except that a memref's pointers and offset are 0.
    pub(crate) fn words(&self) -> SmallVec<[u64; 32]> {
        let (mut words, mut arrays) = (SmallVec::new(), self.arrays.iter().peekable());
        for (position, argument) in self.arguments.iter().enumerate() {
            match arrays.next_if(|it| it.0 == position).and_then(|(_, array)| array.view()) {
                Some(view) => {
                    words.extend_from_slice(&[0; WORDS_BEFORE_POINTER + 2]);
                    view.sizes.iter().chain(&view.strides).for_each(|&it| words.push(it as u64));
                }
                None => words.push(argument.bits()),
            }
        }
        words
    }

    /// What starts the kernel. It needs no GIL.
    pub(crate) fn starter<'s>(
        &'s self,
        variant: &'s Variant,
        stream: &'s Stream,
    ) -> impl Fn(&mut Interrupt<'_>) -> oven_runtime::Result<()> + Send + Sync + use<'s> {
        let (launch, arguments) = (&self.launch, self.with_views(&self.arguments));
        // SAFETY: the arguments have the parameters' types, and the arrays are kept alive. On the CPU,
        // a kernel stays inside them unless its user has turned the checks off.
        move |interrupt| unsafe {
            variant.kernel.launch_until(stream, launch, &arguments, interrupt)
        }
    }
}
