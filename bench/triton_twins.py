"""The kernels of bench/oven in Triton, where a program has a tile in place of a thread."""

from collections.abc import Mapping
from typing import Any

import triton
import triton.language as tl
from triton.language.extra import libdevice


@triton.jit
def vector_add(a: tl.tensor, b: tl.tensor, c: tl.tensor, n: int, TILE: tl.constexpr) -> None:
    i = tl.program_id(0) * TILE + tl.arange(0, TILE)
    tl.store(c + i, tl.load(a + i, i < n) + tl.load(b + i, i < n), i < n)


@triton.jit
def saxpy(alpha: float, x: tl.tensor, y: tl.tensor, n: int, TILE: tl.constexpr) -> None:
    i = tl.program_id(0) * TILE + tl.arange(0, TILE)
    tl.store(y + i, alpha * tl.load(x + i, i < n) + tl.load(y + i, i < n), i < n)


@triton.jit
def sigmoid(x: tl.tensor, y: tl.tensor, n: int, TILE: tl.constexpr) -> None:
    i = tl.program_id(0) * TILE + tl.arange(0, TILE)
    tl.store(y + i, 1 / (1 + tl.exp(-tl.load(x + i, i < n))), i < n)


@triton.jit
def gelu(x: tl.tensor, y: tl.tensor, n: int, TILE: tl.constexpr) -> None:
    i = tl.program_id(0) * TILE + tl.arange(0, TILE)
    v = tl.load(x + i, i < n)
    inner = 0.7978845608 * (v + 0.044715 * v * v * v)
    tl.store(y + i, 0.5 * v * (1 + libdevice.tanh(inner)), i < n)


@triton.jit
def stencil2d(src: tl.tensor, dst: tl.tensor, rows: int, cols: int, TILE: tl.constexpr) -> None:
    r, c = tl.program_id(1), tl.program_id(0) * TILE + tl.arange(0, TILE)
    here = src + r * cols + c
    inside = (r > 0) & (r < rows - 1) & (c > 0) & (c < cols - 1)
    v = tl.load(here, c < cols)
    total = v + tl.load(here - 1, inside) + tl.load(here + 1, inside)
    total += tl.load(here - cols, inside) + tl.load(here + cols, inside)
    tl.store(dst + r * cols + c, tl.where(inside, 0.2 * total, v), c < cols)


@triton.jit
def transpose(src: tl.tensor, dst: tl.tensor, rows: int, cols: int, TILE: tl.constexpr) -> None:
    r = tl.program_id(1) * TILE + tl.arange(0, TILE)[:, None]
    c = tl.program_id(0) * TILE + tl.arange(0, TILE)[None, :]
    inside = (r < rows) & (c < cols)
    tl.store(dst + c * rows + r, tl.load(src + r * cols + c, inside), inside)


@triton.jit
def matmul_naive(
    a: tl.tensor, b: tl.tensor, c: tl.tensor, m: int, n: int, k: int, TILE: tl.constexpr
) -> None:
    row = tl.program_id(1) * TILE + tl.arange(0, TILE)[:, None]
    col = tl.program_id(0) * TILE + tl.arange(0, TILE)[None, :]
    total = tl.zeros((TILE, TILE), tl.float32)
    for i in range(k):
        total += tl.load(a + row * k + i, row < m) * tl.load(b + i * n + col, col < n)
    tl.store(c + row * n + col, total, (row < m) & (col < n))


@triton.jit
def matmul_tiled(
    a: tl.tensor, b: tl.tensor, c: tl.tensor, m: int, n: int, k: int, TILE: tl.constexpr
) -> None:
    down, across = tl.arange(0, TILE)[:, None], tl.arange(0, TILE)[None, :]
    row, col = tl.program_id(1) * TILE + down, tl.program_id(0) * TILE + across
    total = tl.zeros((TILE, TILE), tl.float32)
    for k0 in range(0, k, TILE):
        left = tl.load(a + row * k + k0 + across, (row < m) & (k0 + across < k), 0.0)
        right = tl.load(b + (k0 + down) * n + col, (k0 + down < k) & (col < n), 0.0)
        total = tl.dot(left, right, total, input_precision="ieee")
    tl.store(c + row * n + col, total, (row < m) & (col < n))


@triton.jit
def reduce_sum(x: tl.tensor, total: tl.tensor, n: int, TILE: tl.constexpr) -> None:
    i = tl.program_id(0) * TILE + tl.arange(0, TILE)
    tl.atomic_add(total, tl.sum(tl.load(x + i, i < n, 0.0)), sem="relaxed")


@triton.jit
def softmax(x: tl.tensor, y: tl.tensor, rows: int, cols: int, TILE: tl.constexpr) -> None:
    start, c = tl.program_id(0).to(tl.int64) * cols, tl.arange(0, TILE)
    v = tl.load(x + start + c, c < cols, float("-inf"))
    weights = tl.exp(v - tl.max(v))
    tl.store(y + start + c, weights / tl.sum(weights), c < cols)


@triton.jit
def layernorm(
    x: tl.tensor,
    gamma: tl.tensor,
    beta: tl.tensor,
    y: tl.tensor,
    rows: int,
    cols: int,
    eps: float,
    TILE: tl.constexpr,
) -> None:
    start, c = tl.program_id(0).to(tl.int64) * cols, tl.arange(0, TILE)
    v = tl.load(x + start + c, c < cols, 0.0)
    centred = tl.where(c < cols, v - tl.sum(v) / cols, 0.0)
    scaled = centred * tl.rsqrt(tl.sum(centred * centred) / cols + eps)
    result = scaled * tl.load(gamma + c, c < cols) + tl.load(beta + c, c < cols)
    tl.store(y + start + c, result, c < cols)


@triton.jit
def histogram(data: tl.tensor, bins: tl.tensor, n: int, TILE: tl.constexpr) -> None:
    i = tl.program_id(0) * TILE + tl.arange(0, TILE)
    counts = tl.histogram(tl.load(data + i, i < n).to(tl.int32), 256, i < n)
    tl.atomic_add(bins + tl.arange(0, 256), counts, sem="relaxed")


TILES = {"transpose": 64, "matmul_naive": 16, "matmul_tiled": 32, "reduce_sum": 4096}


def plan(name: str, arguments: Mapping[str, Any]) -> tuple[Any, tuple[int, ...], int]:
    """The kernel, its grid and its `TILE`."""
    kernel, tile = globals()[name], TILES.get(name, 1024)
    if name in ("softmax", "layernorm"):
        return kernel, (int(arguments["rows"]),), triton.next_power_of_2(int(arguments["cols"]))
    if name == "stencil2d":
        return kernel, (triton.cdiv(int(arguments["cols"]), tile), int(arguments["rows"])), tile
    sizes = [arguments[size] for size in ("n", "m", "cols", "rows") if size in arguments]
    return kernel, tuple(triton.cdiv(int(size), tile) for size in sizes), tile
