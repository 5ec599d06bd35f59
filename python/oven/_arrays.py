"""Where the elements of another library's array are. `tensors.rs` reads PyTorch's."""

import functools
import math
import sys
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.lib.format import descr_to_dtype

from . import _native

_SPECIAL_NAMES = {"bfloat16": "bf16", "float8_e4m3fn": "f8e4m3", "float8_e5m2": "f8e5m2"}
# 3 and 11 are pinned memory of the host.
_DLPACK_DEVICES = {1: "cpu", 2: "cuda", 3: "cpu", 10: "hip", 11: "cpu", 13: "cuda"}
_DLPACK_MANAGED = 13
_DLPACK_TYPES = {0: "int{}", 1: "uint{}", 2: "float{}", 4: "bfloat{}", 5: "complex{}", 6: "bool"}
_DLPACK_TYPES |= {10: "float8_e4m3fn", 12: "float8_e5m2"}
# What DLPack calls each driver's default stream.
_DLPACK_STREAMS = {"cpu": None, "cuda": 1, "hip": 0}


class Layout(NamedTuple):
    address: int
    length: int
    dtype: str
    is_contiguous: bool
    is_read_only: bool
    backend: str
    owner: object
    """What keeps the memory alive."""
    dimensions: tuple[Sequence[int], Sequence[int] | None, int] | None
    """The shape, any strides, and their unit in bytes. It is `None` if some elements are masked."""
    device: int | None = None
    """On a GPU, `None` leaves it to the driver to tell from the address."""
    stream: int | None = None


class Abstract:
    """An array of which only the type, the shape and the strides are known, for `_accesses`."""

    def __init__(
        self, dtype: str, item_size: int, shape: Sequence[int], strides: Sequence[int] | None = None
    ) -> None:
        """The strides count elements."""
        self.dtype, self.item_size, self.shape, self.strides = dtype, item_size, shape, strides

    def layout(self) -> Layout:
        """Its address is aligned for any access, and is never used."""
        shape, strides = self.shape, self.strides
        is_plain, dimensions = _is_row_major(shape, strides, 1), (shape, strides, self.item_size)
        return Layout(2**40, math.prod(shape), self.dtype, is_plain, False, "cpu", self, dimensions)


def dtype_name(name: str) -> str:
    """Oven's name for a type of NumPy or PyTorch, if it has one."""
    stem = name.rstrip("0123456789")
    short = {"float": "f", "int": "i", "uint": "u"}.get(stem)
    return short + name[len(stem) :] if short else _SPECIAL_NAMES.get(name, name)


@functools.cache
def torch_type_name(dtype: object) -> str:
    return dtype_name(str(dtype).removeprefix("torch."))


def layout_of(array: Any, parameter: str) -> Layout:
    """It asks every protocol, since an old DLPack capsule cannot say that it is read-only."""
    if isinstance(array, np.ndarray):
        return _of_numpy(array)
    if isinstance(array, Abstract):
        return array.layout()
    answers, errors = [], []
    for protocol in _of_cuda_interface, _of_dlpack, _of_buffer, _of_array_interface:
        try:
            layout = protocol(array)
        except Exception as error:
            errors.append(error)
            continue
        if layout and protocol is _of_cuda_interface and layout.stream is not None:
            return layout
        if layout:
            answers.append(layout)
    if not answers and isinstance(array, getattr(sys.modules.get("jax.core"), "Tracer", ())):
        raise ValueError(f"`{parameter}` is traced by JAX, so the launch needs `oven.jax.call`")
    if not answers and errors:
        raise ValueError(f"`{parameter}` does not lend its memory: {errors[0]}") from errors[0]
    if not answers or isinstance(array, np.generic):
        raise TypeError(f"`{parameter}` must be an array, not {type(array).__name__}")
    # No protocol says so of JAX's `bfloat16`, but all its arrays are immutable.
    is_immutable = isinstance(array, getattr(sys.modules.get("jax"), "Array", ()))
    # Without a stream, the CUDA interface may give an array that is still being computed.
    best = min(answers, key=lambda it: it.backend == "gpu" and it.stream is None)
    is_read_only = is_immutable or any(it.is_read_only for it in answers)
    return best._replace(is_read_only=True) if is_read_only else best


def _numpy_name(dtype: np.dtype[Any]) -> str:
    if dtype.names and dtype.isnative:
        return f"{_element_text(dtype)}/{dtype.itemsize}"
    return dtype_name(dtype.name) if dtype.isnative else f"{dtype.name} with its bytes swapped"


@functools.lru_cache(maxsize=256)
def _element_text(dtype: np.dtype[Any]) -> str:
    """As `element_type.rs` reads it."""
    if dtype.subdtype:
        base, (count, *rest) = dtype.subdtype
        item = np.dtype((base, tuple(rest)))
        parts = [("", item, at * item.itemsize) for at in range(min(count, 4097))]
    elif dtype.fields is not None:
        parts = [(name, *dtype.fields[name][:2]) for name in dtype.names or ()]
    else:
        return _numpy_name(dtype).replace("complex", "c")
    return "{" + ",".join(f"{name}:{_element_text(kind)}@{at}" for name, kind, at in parts) + "}"


def _is_row_major(shape: Sequence[int], strides: Sequence[int] | None, item_size: int) -> bool:
    if strides is None or 0 in shape:
        return True
    steps = [item_size * math.prod(shape[after:]) for after in range(1, len(shape) + 1)]
    return all(
        n == 1 or stride == step for n, stride, step in zip(shape, strides, steps, strict=True)
    )


def _of_numpy(array: np.ndarray[Any, Any]) -> Layout:
    flags, dtype = array.flags, _numpy_name(array.dtype)
    return Layout(
        array.ctypes.data,
        array.size,
        dtype,
        flags.c_contiguous,
        not flags.writeable,
        "cpu",
        array,
        (array.shape, array.strides, 1),
    )


def _of_buffer(array: Any) -> Layout | None:
    try:
        view = memoryview(array)
    except TypeError:
        return None
    return _of_numpy(np.asarray(view)) if view.ndim else None


def _of_array_interface(array: Any) -> Layout | None:
    interface = getattr(array, "__array_interface__", None)
    # In its other forms, the data is a buffer, which may be a copy.
    is_address = interface and isinstance(interface.get("data"), tuple)
    return _of_interface(array, interface, "cpu") if is_address else None


def _of_cuda_interface(array: Any) -> Layout | None:
    if not (interface := getattr(array, "__cuda_array_interface__", None)):
        return None
    # 1 stands for the default stream.
    stream = 0 if interface.get("stream") == 1 else interface.get("stream")
    return _of_interface(array, interface, "gpu")._replace(stream=stream)


def _of_interface(array: object, interface: Any, backend: str) -> Layout:
    (address, is_read_only), shape = interface["data"], interface["shape"]
    # The interface's own spelling has no name for `bfloat16`.
    dtype = getattr(array, "dtype", None)
    if not isinstance(dtype, np.dtype):
        # Only `descr` has the fields of a structured type.
        has_fields = interface["typestr"][1] == "V" and "descr" in interface
        dtype = descr_to_dtype(interface["descr" if has_fields else "typestr"])
    strides, is_masked = interface.get("strides"), interface.get("mask") is not None
    is_plain = not is_masked and _is_row_major(shape, strides, dtype.itemsize)
    length, name, owner = math.prod(shape), _numpy_name(dtype), (array, interface)
    return Layout(
        address or 0,
        length,
        name,
        is_plain,
        bool(is_read_only),
        backend,
        owner,
        None if is_masked else (shape, strides, 1),
    )


def _of_dlpack(array: Any) -> Layout | None:
    """The array's library makes the default stream wait until the array is ready."""
    if not hasattr(array, "__dlpack__"):
        return None
    kind, device = array.__dlpack_device__()
    if not (backend := _DLPACK_DEVICES.get(kind)):
        raise ValueError(f"it is on a device of DLPack's type {kind}, where no kernel can run")
    try:
        capsule = array.__dlpack__(stream=_DLPACK_STREAMS[backend], max_version=(1, 0))
    except TypeError:  # Before version 1.
        capsule = array.__dlpack__(stream=_DLPACK_STREAMS[backend])
    address, shape, strides, (code, bits, lanes), is_read_only = _native.read_dlpack(capsule)
    name = _DLPACK_TYPES.get(code) if lanes == 1 else None
    dtype = dtype_name(name.format(bits)) if name else f"DLPack's type {(code, bits, lanes)}"
    is_plain, stream = _is_row_major(shape, strides, 1), None if backend == "cpu" else 0
    # DLPack gives all managed memory the number 0.
    device = None if kind == _DLPACK_MANAGED else device
    return Layout(
        address,
        math.prod(shape),
        dtype,
        is_plain,
        is_read_only,
        backend,
        capsule,
        (shape, strides, bits // 8),
        device,
        stream,
    )
