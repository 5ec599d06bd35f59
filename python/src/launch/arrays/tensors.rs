//! PyTorch's tensors. The protocols would name no stream, and refuse one that requires a gradient.

use std::sync::Mutex;

use pyo3::exceptions::{PyException, PyValueError};
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyString, PyTuple, PyType};

use super::{Dimensions, Layout, Name, Numbers};
use crate::launch::dlpack::{DEVICE_CPU, DEVICE_CUDA, DEVICE_ROCM, Exchange, Placement};
use crate::launch::tracing;
use crate::launch::versions::lock;

/// What a launch would otherwise look up in `torch` for each tensor.
pub(super) struct Torch {
    module: Py<PyAny>,
    tensor: Py<PyType>,
    parameter: Py<PyAny>,
    exchange: Option<Exchange>,
    increment_version: Py<PyAny>,
    types: Mutex<Vec<KnownType>>,
}

/// A dtype that has been met, with Oven's name for it and its bytes.
type KnownType = (Py<PyAny>, &'static str, u64);

static KNOWN: Mutex<Option<&Torch>> = Mutex::new(None);

/// Whether it is a `Tensor` or a `Parameter`, once a launch has had a tensor.
pub(crate) fn is_plain_tensor(object: &Bound<'_, PyAny>) -> bool {
    lock(&KNOWN).is_some_and(|it| it.is_plain(object))
}

impl Torch {
    /// `None` unless the object is a tensor. Oven never imports `torch`.
    pub(super) fn of(object: &Bound<'_, PyAny>) -> Option<&'static Self> {
        let (py, known) = (object.py(), *lock(&KNOWN));
        if known.is_some_and(|it| it.is_plain(object)) {
            return known;
        }
        let module = tracing::torch(py)?;
        let torch = match known.filter(|it| it.module.is(&module)) {
            Some(known) => known,
            None => {
                let torch: &Self = Box::leak(Box::new(Self::new(module).ok()?));
                *lock(&KNOWN).insert(torch)
            }
        };
        object.get_type().is_subclass(torch.tensor.bind(py)).ok()?.then_some(torch)
    }

    fn new(module: Bound<'_, PyAny>) -> PyResult<Self> {
        let graph = module.getattr("autograd")?.getattr("graph")?;
        let tensor = module.getattr("Tensor")?.cast_into::<PyType>()?;
        Ok(Self {
            exchange: Exchange::of(&tensor),
            tensor: tensor.unbind(),
            parameter: module.getattr("nn")?.getattr("Parameter")?.unbind(),
            increment_version: graph.getattr("increment_version")?.unbind(),
            types: Mutex::default(),
            module: module.unbind(),
        })
    }

    fn is_plain(&self, object: &Bound<'_, PyAny>) -> bool {
        let class = object.get_type_ptr().cast();
        class == self.tensor.as_ptr() || class == self.parameter.as_ptr()
    }

    /// Any other subclass may redefine what DLPack would read behind its back.
    fn exchanged(&self, tensor: &Bound<'_, PyAny>) -> Option<Placement> {
        let exchange = self.exchange.as_ref().filter(|_| self.is_plain(tensor))?;
        // SAFETY: both classes are tensors.
        let placement = unsafe { exchange.read(tensor) };
        placement.filter(|it| matches!(it.device[0], DEVICE_CPU | DEVICE_CUDA | DEVICE_ROCM))
    }

    /// The name and the bytes of a tensor's elements.
    fn element(&self, tensor: &Bound<'_, PyAny>) -> PyResult<(&'static str, u64)> {
        let py = tensor.py();
        let dtype = tensor.getattr(intern!(py, "dtype"))?;
        if let Some(&(_, name, size)) = lock(&self.types).iter().find(|it| it.0.is(&dtype)) {
            return Ok((name, size));
        }
        let name = py.import("oven._arrays")?.call_method1("torch_type_name", (&dtype,))?;
        let name = &*name.extract::<String>()?.leak();
        let size = tensor.call_method0("element_size")?.extract()?;
        lock(&self.types).push((dtype.unbind(), name, size));
        Ok((name, size))
    }

    /// Makes a backward pass that has saved the tensor, or a view of it, raise PyTorch's usual error.
    pub(super) fn increment_version(&self, tensor: &Bound<'_, PyAny>) -> PyResult<()> {
        self.increment_version.call1(tensor.py(), (tensor,)).map(drop)
    }
}

/// Refuses a tensor whose elements are not simply what its storage holds. A pointer's must
/// be contiguous, which the caller checks.
pub(super) fn layout<'py>(
    tensor: &Bound<'py, PyAny>,
    torch: &Torch,
    name: &str,
    is_memref: bool,
) -> PyResult<Layout<'py>> {
    let py = tensor.py();
    let fault = match read(tensor, torch, is_memref) {
        Ok(Ok(layout)) => return Ok(layout),
        Ok(Err(fault)) => fault,
        // As those do that are sparse, MKL-DNN's, all zeros, or wrapped by a transform of `torch.func`.
        Err(error) if error.is_instance_of::<PyException>(py) => format!(
            "has no storage that a kernel can use; pass an ordinary dense tensor. PyTorch says: {}",
            error.value(py)
        ),
        Err(error) => return Err(error),
    };
    Err(PyValueError::new_err(format!("`{name}` {fault}")))
}

fn read<'py>(
    tensor: &Bound<'py, PyAny>,
    torch: &Torch,
    is_memref: bool,
) -> PyResult<Result<Layout<'py>, String>> {
    let py = tensor.py();
    let placement = match torch.exchanged(tensor) {
        Some(placement) => placement,
        None => match placement_by_attributes(tensor, torch)? {
            Ok(placement) => placement,
            Err(fault) => return Ok(Err(fault)),
        },
    };
    let Placement { address, device: [kind, index], is_complex, shape, mut strides } = placement;
    let (backend, device, stream) = if kind == DEVICE_CPU {
        ("cpu", None, None)
    } else {
        let backend = if kind == DEVICE_ROCM { "hip" } else { "cuda" };
        (backend, Some(index as u32), Some(current_stream(torch.module.bind(py), index)?))
    };
    let storage = tensor.call_method0(intern!(py, "untyped_storage"))?;
    let start = number(&storage, intern!(py, "data_ptr"))?;
    let room = number(&storage, intern!(py, "nbytes"))?;
    let (dtype, size) = torch.element(tensor)?;

    let (mut length, mut reach, mut is_contiguous) = (1u64, 1u64, true);
    for (&count, stride) in shape.iter().zip(&mut strides).rev() {
        let (count, step) = (count as u64, *stride as u64);
        is_contiguous &= count == 1 || step == length;
        reach = reach.saturating_add(count.saturating_sub(1).saturating_mul(step));
        length = length.saturating_mul(count);
        *stride = stride.saturating_mul(size as i64);
    }
    is_contiguous |= length == 0;
    // PyTorch gives no address to a tensor that is empty, or whose storage has none.
    let skipped = match address.checked_sub(start).filter(|_| address != 0 && start != 0) {
        Some(skipped) => skipped,
        None => number(tensor, intern!(py, "storage_offset"))?.saturating_mul(size),
    };
    let needed = skipped.saturating_add(reach.saturating_mul(size));
    if (is_contiguous || is_memref) && length > 0 && needed > room {
        return Ok(Err(format!(
            "needs {needed} bytes of its storage, which has been freed or shrunk to {room}"
        )));
    }
    if is_complex && is_memref && tensor.call_method0(intern!(py, "is_conj"))?.is_truthy()? {
        return Ok(Err("is a conjugated view of its storage; pass its `resolve_conj()`".into()));
    }
    if tensor.call_method0(intern!(py, "is_neg"))?.is_truthy()? {
        return Ok(Err("is a negated view of its storage; pass its `resolve_neg()`".into()));
    }
    Ok(Ok(Layout {
        address: if start == 0 { 0 } else { start.wrapping_add(skipped) },
        length: length as usize,
        dtype: Name::Known(dtype),
        is_contiguous,
        is_read_only: false,
        backend: Name::Known(backend),
        device,
        stream,
        owner: storage,
        dimensions: Some(Dimensions::Read(shape, strides)),
    }))
}

/// For what DLPack has not described: a subclass, a tensor of an older PyTorch, or one to refuse. It
/// leaves the address to be found from the storage.
#[inline(never)]
fn placement_by_attributes(
    tensor: &Bound<'_, PyAny>,
    torch: &Torch,
) -> PyResult<Result<Placement, String>> {
    let (py, class) = (tensor.py(), tensor.get_type());
    let (plain, hook) = (torch.tensor.bind(py), intern!(py, "__torch_dispatch__"));
    if !class.is(plain) && !class.getattr(hook)?.is(plain.getattr(hook)?) {
        return Ok(Err(format!(
            "is a {}, whose `__torch_dispatch__` decides what its elements are; pass a plain tensor",
            class.name()?
        )));
    }
    if tensor.getattr(intern!(py, "is_nested"))?.is_truthy()? {
        return Ok(Err("is a nested tensor; pass its `values()`".into()));
    }
    let mut device = [DEVICE_CPU, 0];
    if !tensor.getattr(intern!(py, "is_cpu"))?.is_truthy()? {
        let place = tensor.getattr(intern!(py, "device"))?;
        if !tensor.getattr(intern!(py, "is_cuda"))?.is_truthy()? {
            return Ok(Err(format!("is on {place}, where no kernel can run")));
        }
        let version = torch.module.bind(py).getattr(intern!(py, "version"))?;
        let is_hip = version.getattr(intern!(py, "hip"))?.is_truthy()?;
        let index = place.getattr(intern!(py, "index"))?.extract()?;
        device = [if is_hip { DEVICE_ROCM } else { DEVICE_CUDA }, index];
    }
    Ok(Ok(Placement {
        address: 0,
        device,
        is_complex: torch.element(tensor)?.0.starts_with("complex"),
        shape: numbers(&tensor.getattr(intern!(py, "shape"))?)?,
        strides: numbers(&tensor.call_method0(intern!(py, "stride"))?)?,
    }))
}

fn number(object: &Bound<'_, PyAny>, method: &Bound<'_, PyString>) -> PyResult<u64> {
    object.call_method0(method)?.extract()
}

fn numbers(tuple: &Bound<'_, PyAny>) -> PyResult<Numbers> {
    tuple.cast::<PyTuple>()?.iter_borrowed().map(|it| it.extract()).collect()
}

/// The public way makes a `Stream`, which takes longer than all the rest of a launch.
fn current_stream(torch: &Bound<'_, PyAny>, device: i32) -> PyResult<usize> {
    let py = torch.py();
    let core = torch.getattr(intern!(py, "_C"));
    if let Ok(raw) = core.and_then(|it| it.getattr(intern!(py, "_cuda_getCurrentRawStream"))) {
        return raw.call1((device,))?.extract();
    }
    let cuda = torch.getattr(intern!(py, "cuda"))?;
    let stream = cuda.call_method1(intern!(py, "current_stream"), (device,))?;
    stream.getattr(intern!(py, "cuda_stream"))?.extract()
}
