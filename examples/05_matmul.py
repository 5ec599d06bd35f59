"""Multiply matrices: c[m, n] = a[m, k] @ b[k, n].

Every element of a and b is needed by many threads. So a block copies a tile of each to shared
memory, and reads global memory once where its threads would have read it TILE times.

The `constexpr` parameters are settled when compiling and are no part of a launch. `-D T=f64`
or `-D TILE=32` makes another kernel from this source.

Launch ceil(n / TILE) x ceil(m / TILE) blocks of TILE x TILE threads.
"""

from typing import TypeVar

import oven.language as ol

T = TypeVar("T")  # For Python and its type checkers. The kernel's own `T` is its parameter.


def element(matrix, row, column, rows, columns):
    """Zero past the edges, so that the sizes need not be multiples of the tile's."""
    return matrix[row * columns + column] if row < rows and column < columns else 0


@ol.kernel(restrict=True)
def matmul(
    T: ol.constexpr = ol.f32,
    TILE: ol.constexpr = 16,
    *,
    a: ol.ptr[T],
    b: ol.ptr[T],
    c: ol.ptr[T],
    m: int,
    n: int,
    k: int,
):
    a_tile = ol.smem((TILE, TILE), dtype=T)
    b_tile = ol.smem((TILE, TILE), dtype=T)
    x, y = ol.get_tid_x(), ol.get_tid_y()
    row, column = ol.get_bid_y() * TILE + y, ol.get_bid_x() * TILE + x

    total = 0  # The loop adds values of type T, so this starts as one.
    for start in range(0, k, TILE):
        a_tile[y, x] = element(a, row, start + x, m, k)
        b_tile[y, x] = element(b, start + y, column, k, n)
        ol.barrier()  # Both tiles are full.
        for i in range(TILE):
            total += a_tile[y, i] * b_tile[i, x]  # One fused multiply-add.
        ol.barrier()  # Every thread has finished with them.
    if row < m and column < n:
        c[row * n + column] = total
