"""Loops that Numba shares among the cores."""

import math
from typing import Any

import numpy as np
from numba import float32, get_num_threads, njit, prange

Array = Any
parallel = njit(parallel=True)
# Numba vectorises a sum only if it may reorder it, as a GPU kernel does.
summing = njit(parallel=True, fastmath={"reassoc"})


def convert(array: Array) -> Array:
    return array


@parallel
def vector_add(a: Array, b: Array, c: Array, n: int) -> None:
    for i in prange(n):
        c[i] = a[i] + b[i]


@parallel
def saxpy(alpha: float, x: Array, y: Array, n: int) -> None:
    for i in prange(n):
        y[i] += float32(alpha) * x[i]


@parallel
def sigmoid(x: Array, y: Array, n: int) -> None:
    for i in prange(n):
        y[i] = float32(1) / (float32(1) + math.exp(-x[i]))


@parallel
def gelu(x: Array, y: Array, n: int) -> None:
    for i in prange(n):
        inner = float32(0.7978845608) * (x[i] + float32(0.044715) * x[i] * x[i] * x[i])
        y[i] = float32(0.5) * x[i] * (float32(1) + math.tanh(inner))


@parallel
def transpose(src: Array, dst: Array, rows: int, cols: int) -> None:
    for band in prange((rows + 31) // 32):
        for c in range(cols):
            for r in range(32 * band, min(32 * band + 32, rows)):
                dst[c, r] = src[r, c]


@summing
def reduce_sum(x: Array, total: Array, n: int) -> None:
    partial = float32(0)
    for i in prange(n):
        partial += x[i]
    total[0] += partial


@summing
def softmax(x: Array, y: Array, rows: int, cols: int) -> None:
    for r in prange(rows):
        top, mass = x[r].max(), float32(0)
        for c in range(cols):
            y[r, c] = math.exp(x[r, c] - top)
            mass += y[r, c]
        for c in range(cols):
            y[r, c] /= mass


@summing
def layernorm(
    x: Array, gamma: Array, beta: Array, y: Array, rows: int, cols: int, eps: float
) -> None:
    for r in prange(rows):
        total, spread = float32(0), float32(0)
        for c in range(cols):
            total += x[r, c]
        mean = total / float32(cols)
        for c in range(cols):
            spread += (x[r, c] - mean) * (x[r, c] - mean)
        scale = float32(1 / math.sqrt(spread / cols + eps))
        for c in range(cols):
            y[r, c] = (x[r, c] - mean) * scale * gamma[c] + beta[c]


@parallel
def histogram(data: Array, bins: Array, n: int) -> None:
    parts = get_num_threads()
    counts = np.zeros((parts, 256), np.uint32)
    for part in prange(parts):
        for value in data[part * n // parts : (part + 1) * n // parts]:
            counts[part, value] += 1
    for part in range(parts):
        bins += counts[part]
