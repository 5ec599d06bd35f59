"""What makes, reshapes, reduces and multiplies tiles, under NumPy's names."""

# mypy: disable-error-code=empty-body
from typing import Any

import numpy as np

from ._marks import only_on_device
from ._tiles import Shape


@only_on_device
def zeros(shape: Shape, dtype: Any = float) -> Any:
    """A tile of zeros."""


@only_on_device
def ones(shape: Shape, dtype: Any = float) -> Any:
    """A tile of ones."""


@only_on_device
def full(shape: Shape, fill_value: Any, dtype: Any = None) -> Any:
    """A tile with one value everywhere."""


@only_on_device
def zeros_like(t: Any, dtype: Any = None) -> Any:
    """A tile of zeros with the shape and type of `t`."""


@only_on_device
def arange(*bounds: int, dtype: Any = None) -> Any:
    """The numbers of a constant `range`, as a tile of one dimension."""


@only_on_device
def transpose(t: Any) -> Any:
    """The same as `t.T`."""


@only_on_device
def reshape(t: Any, *shape: Shape) -> Any:
    """The tile's elements in row-major order, in another shape."""


@only_on_device
def dot(a: Any, b: Any, acc: Any = None, tf32: bool = False) -> Any:
    """`a @ b`, plus any `acc`. `tf32` lets `f32` factors be rounded for tensor cores."""


@only_on_device
def sum(t: Any, axis: Shape | None = None, *, keepdims: bool = False) -> Any:
    """The sum, along an axis or in the whole tile."""


@only_on_device
def mean(t: Any, axis: Shape | None = None, *, keepdims: bool = False) -> Any:
    """The mean, along an axis or in the whole tile."""


@only_on_device
def min(t: Any, axis: Shape | None = None, *, keepdims: bool = False) -> Any:
    """The least element, along an axis or in the whole tile."""


@only_on_device
def max(t: Any, axis: Shape | None = None, *, keepdims: bool = False) -> Any:
    """The greatest element, along an axis or in the whole tile."""


@only_on_device
def argmin(t: Any, axis: Shape | None = None, *, keepdims: bool = False) -> Any:
    """The place of the first least element, along an axis or in the whole tile."""


@only_on_device
def argmax(t: Any, axis: Shape | None = None, *, keepdims: bool = False) -> Any:
    """The place of the first greatest element, along an axis or in the whole tile."""


@only_on_device
def any(t: Any, axis: Shape | None = None, *, keepdims: bool = False) -> Any:
    """Whether some element is true, along an axis or in the whole tile."""


@only_on_device
def all(t: Any, axis: Shape | None = None, *, keepdims: bool = False) -> Any:
    """Whether every element is true, along an axis or in the whole tile."""


def minimum(a: Any, b: Any) -> Any:
    """The smaller of two numbers, element by element. A NaN propagates."""
    return np.minimum(a, b)


def maximum(a: Any, b: Any) -> Any:
    """The larger of two numbers, element by element. A NaN propagates."""
    return np.maximum(a, b)
