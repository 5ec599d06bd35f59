"""The tensor-core examples in Triton. Their sizes are multiples of every tile's."""

import triton
import triton.language as tl


@triton.autotune(
    [
        triton.Config({"M": m, "N": n, "K": 64}, num_warps=warps, num_stages=stages)
        for m, n, warps in [(128, 128, 4), (128, 128, 8), (128, 256, 8)]
        for stages in (2, 3, 4)
    ],
    key=["size"],
)
@triton.jit
def matmul(
    a: tl.tensor,
    b: tl.tensor,
    c: tl.tensor,
    size: int,
    M: tl.constexpr,
    N: tl.constexpr,
    K: tl.constexpr,
):
    rows = (tl.program_id(1) * M + tl.arange(0, M))[:, None]
    columns = (tl.program_id(0) * N + tl.arange(0, N))[None, :]
    total = tl.zeros((M, N), tl.float32)
    for start in range(0, size, K):
        terms = start + tl.arange(0, K)
        left = tl.load(a + rows * size + terms[None, :])
        total = tl.dot(left, tl.load(b + terms[:, None] * size + columns), total)
    tl.store(c + rows * size + columns, total)


@triton.autotune(
    [
        triton.Config({"M": m, "N": 64}, num_warps=warps, num_stages=stages)
        for m, warps in [(64, 4), (128, 4), (128, 8)]
        for stages in (2, 3)
    ],
    key=["n"],
)
@triton.jit
def attention(
    q: tl.tensor,
    k: tl.tensor,
    v: tl.tensor,
    out: tl.tensor,
    n: int,
    D: tl.constexpr,
    M: tl.constexpr,
    N: tl.constexpr,
):
    first = (tl.num_programs(0) - 1 - tl.program_id(0)) * M
    rows, features = first + tl.arange(0, M), tl.program_id(1) * n * D + tl.arange(0, D)
    queries = tl.load(q + rows[:, None] * D + features[None, :])
    scale = 1.4426950408889634 / D**0.5
    total, mass = tl.zeros((M, D), tl.float32), tl.zeros((M,), tl.float32)
    top = mass - float("inf")
    for is_diagonal in tl.static_range(2):
        for start in range(first * is_diagonal, first + M * is_diagonal, N):
            seen = start + tl.arange(0, N)
            scores = tl.dot(queries, tl.load(k + seen[None, :] * D + features[:, None]))
            if is_diagonal:
                scores = tl.where(seen[None, :] <= rows[:, None], scores, float("-inf"))
            higher = tl.maximum(top, tl.max(scores, 1) * scale)
            fade, weights = tl.exp2(top - higher), tl.exp2(scores * scale - higher[:, None])
            values = tl.load(v + seen[:, None] * D + features[None, :])
            total = tl.dot(weights.to(values.dtype), values, total * fade[:, None])
            top, mass = higher, mass * fade + tl.sum(weights, 1)
    tl.store(out + rows[:, None] * D + features[None, :], total / mass[:, None])
