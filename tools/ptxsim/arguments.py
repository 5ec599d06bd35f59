"""What a launch takes, and the bytes that a kernel gets for it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy import ndarray as Array
from numpy.lib.array_utils import byte_bounds
from numpy.lib.stride_tricks import as_strided

from .errors import LaunchError


@dataclass(frozen=True)
class Pointer:
    """So many bytes from an array's first element. It reaches all of the array, wherever it is."""

    array: Array
    offset: int


Argument = Array | Pointer | np.generic | bytes | tuple["Argument", ...]

# Gives the device's address of the first element of an array, which has this name in messages.
Locate = Callable[[Array, str], int]


def pack(arg: Argument, name: str, locate: Locate) -> tuple[bytes, int]:
    """An argument's bytes and their alignment."""
    if isinstance(arg, np.ndarray):
        return locate(arg, name).to_bytes(8, "little"), 8
    if isinstance(arg, Pointer):
        return (locate(arg.array, name) + arg.offset).to_bytes(8, "little"), 8
    if isinstance(arg, np.generic):
        return np.asarray(arg).tobytes(), arg.dtype.alignment
    if isinstance(arg, bytes):
        return arg, 1
    if not isinstance(arg, tuple):
        raise LaunchError(f"{name} is a {type(arg).__name__}; pass a NumPy scalar or array")
    image, widest = b"", 1
    for i, member in enumerate(arg):
        part, align = pack(member, f"{name}.{i}", locate)
        image += bytes(-len(image) % align) + part
        widest = max(widest, align)
    return image + bytes(-len(image) % widest), widest


def arrays_in(args: Iterable[Argument]) -> Iterator[Array]:
    for arg in args:
        if isinstance(arg, tuple):
            yield from arrays_in(arg)
        elif isinstance(arg, np.ndarray | Pointer):
            yield arg.array if isinstance(arg, Pointer) else arg


def span(array: Array) -> Array:
    """The bytes from an array's lowest element to its highest."""
    if not array.size:
        return np.empty(0, np.uint8)
    low, high = byte_bounds(array)
    corner = tuple(slice(-1, None) if s < 0 else slice(1) for s in array.strides)
    return as_strided(array[(*corner, ...)].reshape(1).view(np.uint8), (high - low,), (1,))


def owner(array: Array) -> Array:
    """What stands for the allocation, which on a device is aligned to 256 bytes."""
    return array.base if isinstance(array.base, np.ndarray) else array
