"""Multiply on tensor cores: c[m, n] = activation(a[m, k] @ b[k, n]), for any m, n and k.

The kernel speaks of whole tiles. The compiler divides them among the warps, keeps the sum in
registers, and arranges the shared arrays so that reading them has no bank conflicts.

While one pair of tiles is multiplied, the next is on its way from global memory. `-D STAGES=3`
keeps two pairs on their way.

Launch ceil(n / N) x ceil(m / M) blocks.
"""

from typing import TypeVar

import oven.language as ol

T = TypeVar("T")

M, N, K = 128, 128, 32


def leaky_relu(x, slope):
    """It serves numbers, vectors and tiles alike. A slope of 1 changes nothing."""
    return ol.where(x > 0, x, x * slope)


def fetch(tile, matrix, row, column, rows, columns):
    """Starts a copy, with zeros past the matrix's edges."""
    ol.copy_tile(
        tile, matrix, ol.i64(row) * columns + column, columns, rows - row, columns - column
    )


@ol.kernel(block=128, restrict=True)
def matmul(
    T: ol.constexpr = ol.bf16,
    STAGES: ol.constexpr = 2,
    *,
    a: ol.ptr[T],
    b: ol.ptr[T],
    c: ol.ptr[T],
    m: int,
    n: int,
    k: int,
    slope: float,
):
    left, right = ol.smem((STAGES, M, K), dtype=T), ol.smem((STAGES, K, N), dtype=T)
    row, column = ol.get_bid_y() * M, ol.get_bid_x() * N

    for ahead in ol.static_range(STAGES - 1):
        fetch(left[ahead], a, row, ahead * K, m, k)
        fetch(right[ahead], b, ahead * K, column, k, n)
        ol.commit_copies()

    total = ol.accumulator((M, N))
    stage, free = 0, STAGES - 1
    for start in range(0, k, K):
        ol.wait_copies(pending=STAGES - 2)
        ol.barrier()  # This stage has arrived, and every warp has finished with the last.
        later = start + (STAGES - 1) * K
        if later < k:
            fetch(left[free], a, row, later, m, k)
            fetch(right[free], b, later, column, k, n)
        ol.commit_copies()  # Even an empty group counts, so the wait above stays right.
        ol.mma(total, left[stage], right[stage])
        stage, free = (0 if stage == STAGES - 1 else stage + 1), stage
    ol.store_tile(leaky_relu(total, slope), c, ol.i64(row) * n + column, n, m - row, n - column)
