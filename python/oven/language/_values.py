"""Memory, vectors and loops. On the host, a pointer or a vector is a NumPy array."""

import builtins
from typing import Any

import numpy as np

from ._types import f8e4m3, f8e5m2, f32, host_type, unstored


def load(p: Any, i: Any, mask: Any = None, fill: Any = 0) -> Any:
    """The element at a flat offset. A tile of them gives a tile, with `fill` outside `mask`."""
    if mask is not None:
        return np.where(mask, load(p, np.where(mask, i, 0)), fill)
    return unstored(p.flat[i])


def store(v: Any, p: Any, i: Any, mask: Any = None) -> None:
    """Writes an element, a vector or a tile at flat offsets. Only a tile takes a `mask`."""
    if mask is not None:
        raise RuntimeError("store() takes a mask only in a kernel")
    # NumPy's own conversion to fp8 does not saturate.
    convert = {it._on_host: it for it in (f8e4m3, f8e5m2)}.get(p.dtype.type)
    p.flat[np.arange(i, i + np.size(v))] = convert(v) if convert else v


def vload(p: Any, i: Any, width: int = 4, limit: Any = None) -> Any:
    """Adjacent elements, aligned to their size. Lanes at offsets from `limit` on are 0."""
    i += p.size * (i < 0)
    lanes = [p.flat[k] if limit is None or k < limit else 0 for k in builtins.range(i, i + width)]
    return unstored(np.array(lanes, p.dtype))


def vstore(v: Any, p: Any, i: Any, limit: Any = None) -> None:
    """Writes a vector, but not its lanes at offsets from `limit` on."""
    i += p.size * (i < 0)
    store(v if limit is None else v[: max(limit - i, 0)], p, i)


def local(shape: Any, dtype: Any = f32) -> Any:
    """An array of zeros for this thread alone."""
    return np.zeros(shape, host_type(dtype))


def vector(*lanes: Any) -> Any:
    """A vector of 2 to 16 numbers."""
    return np.array(lanes, np.result_type(*lanes))


def where(c: Any, a: Any, b: Any) -> Any:
    """`a` where `c` holds and else `b`, lane by lane."""
    return np.where(c, a, b)[()]


def bitcast(x: Any, T: Any) -> Any:
    """The same bits as another type of the same size. Lane 0 has the lowest."""
    literal = {int: np.int32, float: np.float32}.get(type(x))
    lanes = np.atleast_1d(np.array(x, literal))
    element, *width = getattr(T, "_oven_arguments", [T])
    dtype = np.dtype(host_type(element))
    size = dtype.itemsize * (width[0] if width else 1)
    if lanes.nbytes != size and (width or lanes.itemsize != size):
        raise TypeError(f"cannot bitcast {8 * lanes.nbytes} bits to {8 * size}")
    lanes = unstored(lanes.view(dtype))
    return lanes[0] if lanes.size == 1 else lanes


def range(*bounds: Any, unroll: int | None = None, stages: int | None = None) -> builtins.range:
    """Python's `range`, with hints to unroll the loop, and to load tiles for several iterations."""
    return builtins.range(*bounds)


def static_range(*bounds: int) -> builtins.range:
    """A `range` of constants that is unrolled, so that its variable is a constant."""
    return builtins.range(*bounds)


def target() -> str:
    """The constant "cuda", "hip" or "cpu". The host cannot know where a kernel will run."""
    raise RuntimeError(
        "ol.target() can only be called in a kernel or its helpers; "
        "in place of a constant that depends on it, write a function"
    )
