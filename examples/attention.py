"""Causal flash attention, forward: out = softmax(q @ k.T / sqrt(D)) @ v, where a query sees only
the keys up to its own position. Each array is [heads, n, D].

A block takes M queries through the keys, N at a time. The scores never leave its registers. It
keeps each row's highest score and the sum of its weights, and rescales when the highest rises.

Launch ceil(n / M) x heads blocks.
"""

import math
from typing import TypeVar

import oven.language as ol

T = TypeVar("T")

M, N = 64, 64


def fetch(tile, rows, first, n):
    """Starts a group of copies, from row `first` on."""
    width = len(tile[0])
    ol.copy_tile(tile, rows, first * width, width, rows=n - first)
    ol.commit_copies()


@ol.kernel(block=128, restrict=True)
def attention(
    T: ol.constexpr = ol.bf16,
    D: ol.constexpr = 64,
    *,
    q: ol.ptr[T],
    k: ol.ptr[T],
    v: ol.ptr[T],
    out: ol.ptr[T],
    n: int,
):
    keys, values = ol.smem((N, D), dtype=T), ol.smem((N, D), dtype=T)
    head = ol.i64(ol.get_bid_y()) * n * D
    first = (ol.get_gdim_x() - 1 - ol.get_bid_x()) * M  # The longest rows start first.
    end = min(first + M, n)
    scale = math.log2(math.e) / math.sqrt(D)

    fetch(keys, k + head, 0, n)
    queries = ol.load_tile((M, D), q + head, first * D, D, rows=n - first)
    total = ol.accumulator((M, D))
    mass = ol.accumulator((M, 1))
    top = mass - math.inf
    for start in range(0, end, N):
        ol.wait_copies()
        ol.barrier()  # The keys are here, and the last values are done with.
        fetch(values, v + head, start, n)
        scores = ol.accumulator((M, N))
        ol.mma(scores, queries, keys, trans_b=True)
        if start + N > first:
            is_visible = start + ol.col_index(scores) <= first + ol.row_index(scores)
            scores = ol.where(is_visible, scores, -math.inf)

        ol.wait_copies()
        ol.barrier()  # The values are here, and the keys are done with.
        if start + N < end:
            fetch(keys, k + head, start + N, n)
        higher = max(top, ol.row_max(scores) * scale)
        fade, weights = ol.fast.exp2(top - higher), ol.fast.exp2(scores * scale - higher)
        top, mass, total = higher, mass * fade + ol.row_sum(weights), total * fade
        ol.mma(total, T(weights), values)
    ol.store_tile(total * (1 / mass), out + head, first * D, D, rows=n - first)
