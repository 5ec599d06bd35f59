//! PyTorch's tensors. The protocols would name no stream, and refuse one that requires a gradient.

use pyo3::exceptions::{PyException, PyValueError};
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyTuple, PyType};

use super::{Dimensions, Layout, Numbers};
use crate::launch::tracing;

/// `torch`, if the object is one of its tensors. Oven never imports it.
pub(super) fn library_of<'py>(object: &Bound<'py, PyAny>) -> Option<Bound<'py, PyAny>> {
    let py = object.py();
    let torch = tracing::torch(py)?;
    let class = torch.getattr(intern!(py, "Tensor")).ok()?.cast_into::<PyType>().ok()?;
    object.get_type().is_subclass(&class).ok()?.then_some(torch)
}

/// Refuses a tensor whose elements are not simply what its storage holds. Only a memref needs the
/// shape and the strides.
pub(super) fn layout<'py>(
    tensor: &Bound<'py, PyAny>,
    torch: &Bound<'py, PyAny>,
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
    torch: &Bound<'py, PyAny>,
    is_memref: bool,
) -> PyResult<Result<Layout<'py>, String>> {
    static TORCH_TYPE: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
    let (py, class) = (tensor.py(), tensor.get_type());
    let (plain, hook) = (torch.getattr(intern!(py, "Tensor"))?, intern!(py, "__torch_dispatch__"));
    if !class.is(&plain) && !class.getattr(hook)?.is(plain.getattr(hook)?) {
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
        let hip = torch.getattr(intern!(py, "version"))?.getattr(intern!(py, "hip"))?;
        backend = if hip.is_truthy()? { intern!(py, "hip") } else { intern!(py, "cuda") };
        let index = place.getattr(intern!(py, "index"))?;
        (device, stream) = (index.extract()?, current_stream(torch, &index)?.extract()?);
    }

    let number = |object: &Bound<'py, PyAny>, method| object.call_method0(method)?.extract::<u64>();
    let storage = tensor.call_method0(intern!(py, "untyped_storage"))?;
    let (start, room) =
        (number(&storage, intern!(py, "data_ptr"))?, number(&storage, intern!(py, "nbytes"))?);
    let size = number(tensor, intern!(py, "element_size"))?;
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
    let dtype = TORCH_TYPE.import(py, "oven._arrays", "torch_type_name")?;
    Ok(Ok(Layout {
        address: if start == 0 { 0 } else { start.wrapping_add(skipped) },
        length: length as usize,
        dtype: dtype.call1((tensor.getattr(intern!(py, "dtype"))?,))?.extract()?,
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

/// Makes a backward pass that has saved the tensor, or a view of it, raise PyTorch's usual error.
pub(super) fn increment_version(
    tensor: &Bound<'_, PyAny>,
    torch: &Bound<'_, PyAny>,
) -> PyResult<()> {
    let py = tensor.py();
    let graph = torch.getattr(intern!(py, "autograd"))?.getattr(intern!(py, "graph"))?;
    graph.call_method1(intern!(py, "increment_version"), (tensor,)).map(drop)
}
