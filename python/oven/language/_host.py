"""The vocabulary on the host's numbers. Each call launches a small kernel on the CPU, so that
there is one definition of each function."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

import oven.language as ol
from oven._native import in_default_mode


@functools.cache
def _kernel(
    function: Callable[..., Any], types: tuple[Any, ...], result: Any, lanes: tuple[int, ...]
) -> Any:
    """It takes three operands, whatever the function does. `lanes` are theirs and the result's."""
    (A, B, C), count = (*types, *types, *types)[:3], len(types)

    def operand(p: Any, width: Any) -> Any:
        return p[ol.get_bid_x()] if width == 1 else ol.vload(p, width * ol.get_bid_x(), width)

    @ol.kernel(block=1)
    def on_host(out: ol.ptr[result], a: ol.ptr[A], b: ol.ptr[B], c: ol.ptr[C]) -> None:  # type: ignore[valid-type]
        if count == 1:
            value = function(operand(a, lanes[0]))
        elif count == 2:
            value = function(operand(a, lanes[0]), operand(b, lanes[1]))
        else:
            value = function(operand(a, lanes[0]), operand(b, lanes[1]), operand(c, lanes[2]))
        ol.store(value, out, lanes[-1] * ol.get_bid_x())

    return on_host


def _run(
    function: Callable[..., Any],
    arrays: list[Any],
    result: Any,
    shape: tuple[int, ...],
    lanes: tuple[int, ...],
) -> Any:
    arrays, out = [np.array(array, order="C") for array in arrays], np.empty(shape, result)
    kernel = _kernel(function, tuple(array.dtype.type for array in arrays), out.dtype.type, lanes)
    kernel[out.size // lanes[-1]](out, *(arrays * 3)[:3])
    return out[()]


def _is_plain(value: object) -> bool:
    return type(value) in (bool, int, float)


def _own_type(value: Any) -> Any:
    """A Python integer has the type of a literal, and a Python float keeps its precision."""
    fits = (
        dtype
        for dtype in (np.int32, np.int64)
        if np.iinfo(dtype).min <= value <= np.iinfo(dtype).max
    )
    return next(fits, np.uint64) if type(value) is int else np.asarray(value).dtype


def each(function: Callable[..., Any], *values: Any, result: Any = None, dtype: Any = None) -> Any:
    """Applies a function to each element of operands that have been broadcast.

    With `dtype`, they all get that type first. The result has the first one's unless that is given.
    """
    arrays = np.broadcast_arrays(
        *in_default_mode(lambda: [np.asarray(it, dtype or _own_type(it)) for it in values])
    )
    return _run(function, list(arrays), result or arrays[0].dtype, arrays[0].shape, (1,) * 4)


def on_floats(function: Callable[..., Any], *values: Any, result: Any = None) -> Any:
    typed = [np.asarray(value).dtype for value in values if not _is_plain(value)]
    floats = [dtype for dtype in typed if dtype.kind not in "biu"]
    dtype = np.result_type(*floats) if floats else np.float32 if typed else np.float64
    outcome = each(function, *values, result=result, dtype=dtype)
    return outcome if typed else outcome.item()


def on_integers(function: Callable[..., Any], *values: Any) -> Any:
    typed = [np.asarray(value).dtype for value in values if not _is_plain(value)]
    outcome = each(function, *values, dtype=np.result_type(*(typed or map(_own_type, values))))
    return outcome if typed else outcome.item()


def on_vectors(
    function: Callable[..., Any], *values: Any, result: Any, shape: tuple[int, ...]
) -> Any:
    """For one call whose operands are vectors or scalars."""
    lanes = [np.size(value) for value in values]
    return _run(function, list(values), result, shape, (*lanes, int(np.prod(shape))))
