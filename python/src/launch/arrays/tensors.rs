//! PyTorch's tensors. The protocols would name no stream, and refuse one that requires a gradient.

use std::sync::Mutex;

use pyo3::exceptions::{PyException, PyValueError};
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyString, PyTuple, PyType};

use super::{Dimensions, Layout, Numbers};
use crate::launch::tracing;
use crate::launch::versions::lock;

/// What a launch would otherwise look up in `torch` for each tensor.
pub(super) struct Torch {
    module: Py<PyAny>,
    tensor: Py<PyType>,
    increment_version: Py<PyAny>,
    types: Mutex<Vec<KnownType>>,
}

/// A dtype that has been met, with Oven's name for it and its bytes.
type KnownType = (Py<PyAny>, Py<PyString>, u64);

impl Torch {
    /// `None` unless the object is a tensor. Oven never imports `torch`.
    pub(super) fn of(object: &Bound<'_, PyAny>) -> Option<&'static Self> {
        static KNOWN: Mutex<Option<&Torch>> = Mutex::new(None);
        let (py, known) = (object.py(), *lock(&KNOWN));
        if known.is_some_and(|it| object.is_exact_instance(it.tensor.bind(py))) {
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
        Ok(Self {
            tensor: module.getattr("Tensor")?.extract()?,
            increment_version: graph.getattr("increment_version")?.unbind(),
            types: Mutex::default(),
            module: module.unbind(),
        })
    }

    /// The name and the bytes of a tensor's elements.
    fn element<'py>(&self, tensor: &Bound<'py, PyAny>) -> PyResult<(Bound<'py, PyString>, u64)> {
        let py = tensor.py();
        let dtype = tensor.getattr(intern!(py, "dtype"))?;
        if let Some((_, name, size)) = lock(&self.types).iter().find(|it| it.0.is(&dtype)) {
            return Ok((name.bind(py).clone(), *size));
        }
        let name = py.import("oven._arrays")?.call_method1("torch_type_name", (&dtype,))?;
        let name = name.cast_into::<PyString>()?;
        let size = tensor.call_method0("element_size")?.extract()?;
        lock(&self.types).push((dtype.unbind(), name.clone().unbind(), size));
        Ok((name, size))
    }

    /// Makes a backward pass that has saved the tensor, or a view of it, raise PyTorch's usual error.
    pub(super) fn increment_version(&self, tensor: &Bound<'_, PyAny>) -> PyResult<()> {
        self.increment_version.call1(tensor.py(), (tensor,)).map(drop)
    }
}

/// Refuses a tensor whose elements are not simply what its storage holds. Only a memref needs the
/// shape and the strides.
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
    let (mut backend, mut device, mut stream) = (intern!(py, "cpu"), None, None);
    if !tensor.getattr(intern!(py, "is_cpu"))?.is_truthy()? {
        let place = tensor.getattr(intern!(py, "device"))?;
        if !tensor.getattr(intern!(py, "is_cuda"))?.is_truthy()? {
            return Ok(Err(format!("is on {place}, where no kernel can run")));
        }
        let torch = torch.module.bind(py);
        let hip = torch.getattr(intern!(py, "version"))?.getattr(intern!(py, "hip"))?;
        backend = if hip.is_truthy()? { intern!(py, "hip") } else { intern!(py, "cuda") };
        let index = place.getattr(intern!(py, "index"))?;
        (device, stream) = (index.extract()?, current_stream(torch, &index)?.extract()?);
    }

    let number = |object: &Bound<'py, PyAny>, method| object.call_method0(method)?.extract::<u64>();
    let storage = tensor.call_method0(intern!(py, "untyped_storage"))?;
    let (start, room) =
        (number(&storage, intern!(py, "data_ptr"))?, number(&storage, intern!(py, "nbytes"))?);
    let (dtype, size) = torch.element(tensor)?;
    let skipped = number(tensor, intern!(py, "storage_offset"))?.saturating_mul(size);
    let (length, reach, is_contiguous, dimensions) = if is_memref {
        if tensor.call_method0(intern!(py, "is_conj"))?.is_truthy()? {
            return Ok(
                Err("is a conjugated view of its storage; pass its `resolve_conj()`".into()),
            );
        }
        let shape = numbers(&tensor.getattr(intern!(py, "shape"))?)?;
        let mut strides = numbers(&tensor.call_method0(intern!(py, "stride"))?)?;
        let far = |(&size, &stride): (&i64, &i64)| {
            (size as u64).saturating_sub(1).saturating_mul(stride as u64)
        };
        let reach = shape.iter().zip(&strides).map(far).fold(1, u64::saturating_add);
        let length = shape.iter().map(|&it| it as u64).fold(1, u64::saturating_mul);
        strides.iter_mut().for_each(|it| *it = it.saturating_mul(size as i64));
        (length, reach, false, Some(Dimensions::Read(shape, strides)))
    } else {
        let length = number(tensor, intern!(py, "numel"))?;
        (length, length, tensor.call_method0(intern!(py, "is_contiguous"))?.is_truthy()?, None)
    };
    let needed = skipped.saturating_add(reach.saturating_mul(size));
    if (is_contiguous || is_memref) && length > 0 && needed > room {
        return Ok(Err(format!(
            "needs {needed} bytes of its storage, which has been freed or shrunk to {room}"
        )));
    }
    if tensor.call_method0(intern!(py, "is_neg"))?.is_truthy()? {
        return Ok(Err("is a negated view of its storage; pass its `resolve_neg()`".into()));
    }
    Ok(Ok(Layout {
        address: if start == 0 { 0 } else { start.wrapping_add(skipped) },
        length: length as usize,
        dtype: dtype.try_into()?,
        is_contiguous,
        is_read_only: false,
        backend: backend.clone().try_into()?,
        device,
        stream,
        owner: storage,
        dimensions,
    }))
}

fn numbers(tuple: &Bound<'_, PyAny>) -> PyResult<Numbers> {
    tuple.cast::<PyTuple>()?.iter_borrowed().map(|it| it.extract()).collect()
}

/// The public way makes a `Stream`, which takes longer than all the rest of a launch.
fn current_stream<'py>(
    torch: &Bound<'py, PyAny>,
    device: &Bound<'py, PyAny>,
) -> PyResult<Bound<'py, PyAny>> {
    let py = torch.py();
    let core = torch.getattr(intern!(py, "_C"));
    if let Ok(raw) = core.and_then(|it| it.getattr(intern!(py, "_cuda_getCurrentRawStream"))) {
        return raw.call1((device,));
    }
    let cuda = torch.getattr(intern!(py, "cuda"))?;
    cuda.call_method1(intern!(py, "current_stream"), (device,))?.getattr(intern!(py, "cuda_stream"))
}
