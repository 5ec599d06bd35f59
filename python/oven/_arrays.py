"""Where the elements of another library's array are."""

import contextlib
import math
import sys
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from . import _native

_SPECIAL_NAMES = {"bfloat16": "bf16", "float8_e4m3fn": "f8e4m3", "float8_e5m2": "f8e5m2"}
_DLPACK_DEVICES = {1: "cpu", 2: "cuda", 3: "cpu", 10: "hip", 11: "cpu", 13: "cuda"}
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
    device: int | None = None
    stream: int | None = None


def dtype_name(name: str) -> str:
    """Oven's name for a type of NumPy or PyTorch, if it has one."""
    stem = name.rstrip("0123456789")
    short = {"float": "f", "int": "i", "uint": "u"}.get(stem)
    return short + name[len(stem) :] if short else _SPECIAL_NAMES.get(name, name)


def layout_of(array: Any, parameter: str) -> Layout:
    torch = sys.modules.get("torch")
    if isinstance(array, np.ndarray):
        return _of_numpy(array)
    if torch and isinstance(array, torch.Tensor):
        return _of_torch(array, torch, parameter)
    if interface := getattr(array, "__cuda_array_interface__", None):
        return _of_cuda_interface(array, interface)
    if hasattr(array, "__dlpack__"):
        return _of_dlpack(array, parameter)
    with contextlib.suppress(TypeError, ValueError):
        if (view := memoryview(array)).ndim:
            return _of_numpy(np.asarray(view))
    raise TypeError(f"`{parameter}` must be an array, not {type(array).__name__}")


def _numpy_name(dtype: np.dtype[Any]) -> str:
    return dtype_name(dtype.name) if dtype.isnative else f"{dtype.name} with its bytes swapped"


def _is_row_major(shape: Sequence[int], strides: Sequence[int] | None, unit: int) -> bool:
    if strides is None or 0 in shape:
        return True
    steps = [unit * math.prod(shape[after:]) for after in range(1, len(shape) + 1)]
    return all(
        n == 1 or stride == step for n, stride, step in zip(shape, strides, steps, strict=True)
    )


def _of_numpy(array: np.ndarray[Any, Any]) -> Layout:
    flags, dtype = array.flags, _numpy_name(array.dtype)
    return Layout(
        array.ctypes.data, array.size, dtype, flags.c_contiguous, not flags.writeable, "cpu", array
    )


def _of_torch(tensor: Any, torch: Any, parameter: str) -> Layout:
    """The protocols name no stream, and refuse a tensor that requires a gradient."""
    dtype = dtype_name(str(tensor.dtype).removeprefix("torch."))
    is_plain = tensor.layout == torch.strided and tensor.is_contiguous() and not tensor.is_neg()
    layout = Layout(
        tensor.data_ptr() if is_plain else 0, tensor.numel(), dtype, is_plain, False, "cpu", tensor
    )
    device = tensor.device
    if device.type == "cpu":
        return layout
    if device.type != "cuda":
        raise ValueError(f"`{parameter}` is on {device}, where no kernel can run")
    stream = torch.cuda.current_stream(device).cuda_stream
    return layout._replace(
        backend="hip" if torch.version.hip else "cuda", device=device.index, stream=stream
    )


def _of_cuda_interface(array: object, interface: dict[str, Any]) -> Layout:
    (address, is_read_only), shape = interface["data"], interface["shape"]
    # The interface's own spelling has no name for `bfloat16`.
    dtype = getattr(array, "dtype", None)
    dtype = dtype if isinstance(dtype, np.dtype) else np.dtype(interface["typestr"])
    is_plain = (
        _is_row_major(shape, interface.get("strides"), dtype.itemsize)
        and interface.get("mask") is None
    )
    # 1 stands for the default stream.
    stream = 0 if interface.get("stream") == 1 else interface.get("stream")
    return Layout(
        address,
        math.prod(shape),
        _numpy_name(dtype),
        is_plain,
        is_read_only,
        "gpu",
        array,
        stream=stream,
    )


def _of_dlpack(array: Any, parameter: str) -> Layout:
    kind, device = array.__dlpack_device__()
    if not (backend := _DLPACK_DEVICES.get(kind)):
        raise ValueError(
            f"`{parameter}` is on a device of DLPack's type {kind}, where no kernel can run"
        )
    try:
        capsule = array.__dlpack__(stream=_DLPACK_STREAMS[backend], max_version=(1, 0))
    except TypeError:  # Before version 1.
        capsule = array.__dlpack__(stream=_DLPACK_STREAMS[backend])
    address, shape, strides, (code, bits, lanes), is_read_only = _native.read_dlpack(capsule)
    name = _DLPACK_TYPES.get(code) if lanes == 1 else None
    dtype = dtype_name(name.format(bits)) if name else f"DLPack's type {(code, bits, lanes)}"
    is_plain, stream = _is_row_major(shape, strides, 1), None if backend == "cpu" else 0
    return Layout(
        address, math.prod(shape), dtype, is_plain, is_read_only, backend, capsule, device, stream
    )
