"""The benchmark's launches, each with NumPy's result."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from math import ceil

import numpy as np

Argument = np.ndarray | np.generic


@dataclass(frozen=True)
class Sizes:
    elements: int
    side: int
    matmul_side: int
    blocks: int | None = None
    """For the kernels that loop over their elements or columns, if not the usual number."""

    def __str__(self) -> str:
        return f"{self.elements:,} elements, {self.side}^2 and {self.matmul_side}^3"


SIZES = Sizes(2**24, 4096, 512), Sizes(16_000_000, 4000, 500)


@dataclass(frozen=True)
class Workload:
    grid: tuple[int, ...]
    block: tuple[int, ...]
    arguments: dict[str, Argument]
    output: str
    expected: np.ndarray
    tolerance: float = 1e-5

    def check(self, found: np.ndarray, slack: float = 1) -> None:
        tolerance = slack * self.tolerance
        np.testing.assert_allclose(found, self.expected, tolerance, tolerance)


def _normal(count: int, *shape: int) -> Iterator[np.ndarray]:
    random = np.random.default_rng(1)
    return (random.standard_normal(shape, np.float32) for _ in range(count))


def vector_add(sizes: Sizes) -> Workload:
    a, b = _normal(2, sizes.elements)
    arguments: dict[str, Argument] = dict(a=a, b=b, c=np.zeros_like(a), n=np.int32(a.size))
    return Workload((ceil(a.size / 1024),), (256,), arguments, "c", a + b)


def saxpy(sizes: Sizes) -> Workload:
    x, y = _normal(2, sizes.elements)
    arguments: dict[str, Argument] = dict(alpha=np.float32(2.5), x=x, y=y, n=np.int32(x.size))
    return Workload((sizes.blocks or 4096,), (256,), arguments, "y", 2.5 * x + y)


def _activation(sizes: Sizes, function: Callable[[np.ndarray], np.ndarray]) -> Workload:
    [x] = _normal(1, sizes.elements)
    arguments: dict[str, Argument] = dict(x=x, y=np.zeros_like(x), n=np.int32(x.size))
    return Workload((ceil(x.size / 256),), (256,), arguments, "y", function(x))


def sigmoid(sizes: Sizes) -> Workload:
    return _activation(sizes, lambda x: 1 / (1 + np.exp(-x)))


def gelu(sizes: Sizes) -> Workload:
    scale = np.float32(np.sqrt(2 / np.pi))
    return _activation(sizes, lambda x: x / 2 * (1 + np.tanh(scale * (x + 0.044715 * x * x * x))))


def _matrix_to_matrix(src: np.ndarray, rows_per_block: int, expected: np.ndarray) -> Workload:
    side = np.int32(len(src))
    arguments: dict[str, Argument] = dict(src=src, dst=np.zeros_like(src), rows=side, cols=side)
    grid = ceil(len(src) / 32), ceil(len(src) / rows_per_block)
    return Workload(grid, (32, 8), arguments, "dst", expected)


def stencil2d(sizes: Sizes) -> Workload:
    [s] = _normal(1, sizes.side, sizes.side)
    mean = s.copy()
    mean[1:-1, 1:-1] = (s[1:-1, 1:-1] + s[1:-1, :-2] + s[1:-1, 2:] + s[:-2, 1:-1] + s[2:, 1:-1]) / 5
    return _matrix_to_matrix(s, 8, mean)


def transpose(sizes: Sizes) -> Workload:
    [src] = _normal(1, sizes.side, sizes.side)
    return _matrix_to_matrix(src, 32, src.T)


def _matmul(sizes: Sizes, tile: int) -> Workload:
    a, b = _normal(2, sizes.matmul_side, sizes.matmul_side)
    side = np.int32(len(a))
    arguments: dict[str, Argument] = dict(a=a, b=b, c=np.zeros_like(a), m=side, n=side, k=side)
    return Workload((ceil(len(a) / tile),) * 2, (tile, tile), arguments, "c", a @ b, 1e-3)


def matmul_naive(sizes: Sizes) -> Workload:
    return _matmul(sizes, 16)


def matmul_tiled(sizes: Sizes) -> Workload:
    return _matmul(sizes, 32)


def reduce_sum(sizes: Sizes) -> Workload:
    # Small whole numbers, so that every order gives the same sum.
    x = np.random.default_rng(1).integers(-9, 10, sizes.elements).astype(np.float32)
    arguments: dict[str, Argument] = dict(x=x, total=np.zeros(1, np.float32), n=np.int32(x.size))
    return Workload((sizes.blocks or 1024,), (256,), arguments, "total", x.sum(keepdims=True), 0)


def softmax(sizes: Sizes) -> Workload:
    [x] = _normal(1, sizes.blocks or sizes.side, sizes.side)
    (rows, cols), weights = map(np.int32, x.shape), np.exp(x)
    arguments: dict[str, Argument] = dict(x=x, y=np.zeros_like(x), rows=rows, cols=cols)
    return Workload((len(x),), (256,), arguments, "y", weights / weights.sum(1)[:, None], 2e-6)


def layernorm(sizes: Sizes) -> Workload:
    [x], [gamma, beta] = _normal(1, sizes.blocks or sizes.side, sizes.side), _normal(2, sizes.side)
    (rows, cols), eps = map(np.int32, x.shape), np.float32(1e-5)
    arguments: dict[str, Argument] = dict(
        x=x, gamma=gamma, beta=beta, y=np.zeros_like(x), rows=rows, cols=cols, eps=eps
    )
    normalised = (x - x.mean(1)[:, None]) / np.sqrt(x.var(1)[:, None] + eps)
    return Workload((len(x),), (256,), arguments, "y", normalised * gamma + beta, 1e-4)


def histogram(sizes: Sizes) -> Workload:
    data = np.random.default_rng(1).integers(0, 256, sizes.elements, np.uint8)
    arguments: dict[str, Argument] = dict(
        data=data, bins=np.zeros(256, np.uint32), n=np.int32(data.size)
    )
    return Workload((sizes.blocks or 1024,), (256,), arguments, "bins", np.bincount(data), 0)


WORKLOADS: dict[str, Callable[[Sizes], Workload]] = {
    make.__name__: make
    for make in (
        vector_add,
        saxpy,
        sigmoid,
        gelu,
        stencil2d,
        transpose,
        matmul_naive,
        matmul_tiled,
        reduce_sum,
        softmax,
        layernorm,
        histogram,
    )
}
