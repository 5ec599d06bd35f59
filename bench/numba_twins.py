"""The kernels of bench/oven for numba-cuda. They are only compiled, to time that."""

import math
from typing import Any

from numba import cuda, float32, uint32

Array = Any
ALL, LOWEST = 0xFFFFFFFF, -3.4028234663852886e38


def vector_add(a: Array, b: Array, c: Array, n: int) -> None:
    i = cuda.grid(1) * 4
    for k in range(4):
        if i + k < n:
            c[i + k] = a[i + k] + b[i + k]


def saxpy(alpha: float, x: Array, y: Array, n: int) -> None:
    for i in range(cuda.grid(1), n, cuda.gridsize(1)):
        y[i] = alpha * x[i] + y[i]


def sigmoid(x: Array, y: Array, n: int) -> None:
    i = cuda.grid(1)
    if i < n:
        y[i] = float32(1) / (float32(1) + math.exp(-x[i]))


def gelu(x: Array, y: Array, n: int) -> None:
    i = cuda.grid(1)
    if i < n:
        v = x[i]
        inner = float32(0.7978845608) * (v + float32(0.044715) * v * v * v)
        y[i] = float32(0.5) * v * (float32(1) + math.tanh(inner))


def stencil2d(src: Array, dst: Array, rows: int, cols: int) -> None:
    c, r = cuda.grid(2)
    if r >= rows or c >= cols:
        return
    i = r * cols + c
    v = src[i]
    if 0 < r < rows - 1 and 0 < c < cols - 1:
        v = float32(0.2) * (v + src[i - 1] + src[i + 1] + src[i - cols] + src[i + cols])
    dst[i] = v


def transpose(src: Array, dst: Array, rows: int, cols: int) -> None:
    tile = cuda.shared.array((32, 33), float32)
    tx, ty = cuda.threadIdx.x, cuda.threadIdx.y
    row0, col0 = cuda.blockIdx.y * 32, cuda.blockIdx.x * 32
    for j in range(0, 32, 8):
        r, c = row0 + ty + j, col0 + tx
        if r < rows and c < cols:
            tile[ty + j, tx] = src[r * cols + c]
    cuda.syncthreads()
    for j in range(0, 32, 8):
        r, c = row0 + tx, col0 + ty + j
        if r < rows and c < cols:
            dst[c * rows + r] = tile[tx, ty + j]


def matmul_naive(a: Array, b: Array, c: Array, m: int, n: int, k: int) -> None:
    col, row = cuda.grid(2)
    if row < m and col < n:
        acc = float32(0)
        for i in range(k):
            acc += a[row * k + i] * b[i * n + col]
        c[row * n + col] = acc


def matmul_tiled(a: Array, b: Array, c: Array, m: int, n: int, k: int) -> None:
    a_tile, b_tile = cuda.shared.array((32, 32), float32), cuda.shared.array((32, 32), float32)
    tx, ty = cuda.threadIdx.x, cuda.threadIdx.y
    col, row = cuda.blockIdx.x * 32 + tx, cuda.blockIdx.y * 32 + ty
    acc = float32(0)
    for k0 in range(0, k, 32):
        a_tile[ty, tx] = a[row * k + k0 + tx] if row < m and k0 + tx < k else float32(0)
        b_tile[ty, tx] = b[(k0 + ty) * n + col] if k0 + ty < k and col < n else float32(0)
        cuda.syncthreads()
        for i in range(32):
            acc += a_tile[ty, i] * b_tile[i, tx]
        cuda.syncthreads()
    if row < m and col < n:
        c[row * n + col] = acc


@cuda.jit(device=True)
def warp_sum(v: float) -> float:
    for d in (16, 8, 4, 2, 1):
        v += cuda.shfl_xor_sync(ALL, v, d)
    return v


@cuda.jit(device=True)
def warp_max(v: float) -> float:
    for d in (16, 8, 4, 2, 1):
        v = max(v, cuda.shfl_xor_sync(ALL, v, d))
    return v


@cuda.jit(device=True)
def gathered(v: float, part: Array, absent: float) -> Any:
    lane = cuda.threadIdx.x % 32
    if lane == 0:
        part[cuda.threadIdx.x // 32] = v
    cuda.syncthreads()
    return part[lane] if lane < 8 else float32(absent)


def reduce_sum(x: Array, total: Array, n: int) -> None:
    acc = float32(0)
    for i in range(cuda.grid(1), n, cuda.gridsize(1)):
        acc += x[i]
    acc = gathered(warp_sum(acc), cuda.shared.array(8, float32), 0.0)
    if cuda.threadIdx.x < 32:
        acc = warp_sum(acc)
        if cuda.threadIdx.x == 0:
            cuda.atomic.add(total, 0, acc)


def softmax(x: Array, y: Array, rows: int, cols: int) -> None:
    if cuda.blockIdx.x >= rows:
        return
    start, top, total = cuda.blockIdx.x * cols, float32(LOWEST), float32(0)
    for c in range(cuda.threadIdx.x, cols, 256):
        top = max(top, x[start + c])
    top = warp_max(gathered(warp_max(top), cuda.shared.array(8, float32), LOWEST))
    for c in range(cuda.threadIdx.x, cols, 256):
        total += math.exp(x[start + c] - top)
    scale = float32(1) / warp_sum(gathered(warp_sum(total), cuda.shared.array(8, float32), 0.0))
    for c in range(cuda.threadIdx.x, cols, 256):
        y[start + c] = math.exp(x[start + c] - top) * scale


def layernorm(
    x: Array, gamma: Array, beta: Array, y: Array, rows: int, cols: int, eps: float
) -> None:
    if cuda.blockIdx.x >= rows:
        return
    start, total, squares = cuda.blockIdx.x * cols, float32(0), float32(0)
    for c in range(cuda.threadIdx.x, cols, 256):
        total += x[start + c]
    mean = warp_sum(gathered(warp_sum(total), cuda.shared.array(8, float32), 0.0)) / float32(cols)
    for c in range(cuda.threadIdx.x, cols, 256):
        d = x[start + c] - mean
        squares += d * d
    squares = warp_sum(gathered(warp_sum(squares), cuda.shared.array(8, float32), 0.0))
    rstd = float32(1) / math.sqrt(squares / float32(cols) + eps)
    for c in range(cuda.threadIdx.x, cols, 256):
        y[start + c] = (x[start + c] - mean) * rstd * gamma[c] + beta[c]


def histogram(data: Array, bins: Array, n: int) -> None:
    counts, t = cuda.shared.array(256, uint32), cuda.threadIdx.x
    counts[t] = 0
    cuda.syncthreads()
    for i in range(cuda.grid(1), n, cuda.gridsize(1)):
        cuda.atomic.add(counts, data[i], 1)
    cuda.syncthreads()
    cuda.atomic.add(bins, t, counts[t])
