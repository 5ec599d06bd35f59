"""Matrices of small integers, whose product is exact however it is fused or ordered."""

import numpy as np

from ..case import OVEN_LANGUAGE_KERNELS, Case, Output

SOURCE = OVEN_LANGUAGE_KERNELS / "matmul.py"
SIDE = 8  # A block is two warps, so that a lost barrier shows as a race.


def matrices(m, n, k):
    random = np.random.default_rng(0)
    a, b = random.integers(-9, 10, (m, k)), random.integers(-9, 10, (k, n))
    return a.astype(np.float32), b.astype(np.float32), Output((a @ b).astype(np.float32))


def naive(m, n, k):
    return Case(
        source=SOURCE,
        kernel="naive",
        variant=f"{m}x{n}x{k}",
        grid=(-(-n // SIDE), -(-m // SIDE), 1),
        block=(SIDE, SIDE, 1),
        arguments=(*matrices(m, n, k), np.int32(m), np.int32(n), np.int32(k)),
    )


def tiled(m, n, k):
    return Case(
        source=SOURCE,
        kernel="tiled",
        variant=f"{m}x{n}x{k}",
        grid=(n // SIDE, m // SIDE, 1),
        block=(SIDE, SIDE, 1),
        shared_bytes=2 * SIDE * SIDE * 4,
        arguments=(*matrices(m, n, k), np.int32(n), np.int32(k)),
    )


CASES = [naive(13, 19, 11), naive(3, 5, 0), tiled(16, 24, 32)]
