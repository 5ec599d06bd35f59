"""Warp's kernels, with a thread for each element or row. On the CPU, Warp uses one core."""

from collections.abc import Callable
from typing import Any

import warp as wp

wp.config.log_level = wp.LOG_WARNING
wp.config.enable_backward = False

Vector: Any = wp.array(dtype=float)
Matrix: Any = wp.array2d(dtype=float)
Bytes: Any = wp.array(dtype=wp.uint8)
Counts: Any = wp.array(dtype=wp.uint32)


def convert(array: Any) -> Any:
    return wp.array(array, device="cpu", copy=False)


def over(*sizes: str) -> Callable[[Any], Callable[..., None]]:
    """The arguments of these names give the launch's shape."""

    def launcher(function: Any) -> Callable[..., None]:
        kernel = wp.kernel(function)
        return lambda **given: wp.launch(
            kernel, [given[size] for size in sizes], list(given.values()), device="cpu"
        )

    return launcher


@over("n")
def vector_add(a: Vector, b: Vector, c: Vector, n: int) -> None:
    i = wp.tid()
    c[i] = a[i] + b[i]


@over("n")
def saxpy(alpha: float, x: Vector, y: Vector, n: int) -> None:
    i = wp.tid()
    y[i] = alpha * x[i] + y[i]


@over("n")
def sigmoid(x: Vector, y: Vector, n: int) -> None:
    i = wp.tid()
    y[i] = 1.0 / (1.0 + wp.exp(-x[i]))


@over("n")
def gelu(x: Vector, y: Vector, n: int) -> None:
    i = wp.tid()
    v = x[i]
    y[i] = 0.5 * v * (1.0 + wp.tanh(0.7978845608 * (v + 0.044715 * v * v * v)))


@over("rows", "cols")
def transpose(src: Matrix, dst: Matrix, rows: int, cols: int) -> None:
    r, c = wp.tid()
    dst[c, r] = src[r, c]


@over("n")
def reduce_sum(x: Vector, total: Vector, n: int) -> None:
    wp.atomic_add(total, 0, x[wp.tid()])


@over("rows")
def softmax(x: Matrix, y: Matrix, rows: int, cols: int) -> None:
    r = wp.tid()
    top, mass = float(x[r, 0]), float(0)
    for c in range(cols):
        top = wp.max(top, x[r, c])
    for c in range(cols):
        y[r, c] = wp.exp(x[r, c] - top)
        mass += y[r, c]
    for c in range(cols):
        y[r, c] = y[r, c] / mass


@over("rows")
def layernorm(
    x: Matrix, gamma: Vector, beta: Vector, y: Matrix, rows: int, cols: int, eps: float
) -> None:
    r = wp.tid()
    mean, spread = float(0), float(0)
    for c in range(cols):
        mean += x[r, c]
    mean /= float(cols)
    for c in range(cols):
        spread += (x[r, c] - mean) * (x[r, c] - mean)
    scale = 1.0 / wp.sqrt(spread / float(cols) + eps)
    for c in range(cols):
        y[r, c] = (x[r, c] - mean) * scale * gamma[c] + beta[c]


@over("n")
def histogram(data: Bytes, bins: Counts, n: int) -> None:
    wp.atomic_add(bins, int(data[wp.tid()]), wp.uint32(1))
