"""Checks a launch without its tensors' memory, and finds which of them the kernel writes."""

import math
from typing import Any, NamedTuple

import torch

from .._arrays import Abstract, torch_type_name
from .._autotune import Autotuned
from .._tuner import Over
from .launch import Launch


class Accesses(NamedTuple):
    arrays: set[int]
    """The `id` of each tensor that is an array to the kernel. Any other is a number."""
    written: set[int]
    has_other_arrays: bool
    prints: bool


class _Tensor(Abstract):
    def __init__(self, tensor: torch.Tensor) -> None:
        shape, strides = [hint(it) for it in tensor.shape], [hint(it) for it in tensor.stride()]
        is_known = None not in shape and None not in strides
        super().__init__(
            torch_type_name(tensor.dtype),
            tensor.element_size(),
            [2 if it is None else it for it in shape],
            strides if is_known else None,
        )
        self.tensor = tensor

    def item(self) -> Any:
        """One without dimensions may be a number, of which only the kind is known."""
        dtype = self.tensor.dtype
        return 1j if dtype.is_complex else 1.0 if dtype.is_floating_point else 1

    def __index__(self) -> Any:
        return self.item() if math.prod(self.shape) == 1 else None


def hint(number: Any) -> Any:
    """The value in the call that is traced, unless it depends on data. This adds no guard."""
    return number.node.hint if isinstance(number, torch.SymInt | torch.SymFloat) else number


def _example(value: Any) -> Any:
    if isinstance(value, torch.Tensor):
        return _Tensor(value)
    if isinstance(value, torch.SymBool):
        return True
    if isinstance(value, torch.SymInt | torch.SymFloat):
        kind = int if isinstance(value, torch.SymInt) else float
        return kind(1 if hint(value) is None else hint(value))
    return value


def accesses(launch: Launch) -> Accesses:
    """It raises what the launch would, for the types, the shapes and the strides."""
    kernel, sizes, is_over, positional, named = example = launch.map(_example)
    if isinstance(kernel, Autotuned):
        found, prints = kernel._current().accesses(
            Over(*sizes) if is_over else sizes, positional, named
        )
    else:
        found, prints = example.launcher()._accesses(*positional, **named)
    tensors = [(id(it.tensor), is_written) for it, is_written in found if isinstance(it, _Tensor)]
    written = {it for it, is_written in tensors if is_written}
    return Accesses({it for it, _ in tensors}, written, len(tensors) < len(found), prints)
