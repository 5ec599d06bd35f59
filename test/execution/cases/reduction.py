"""A tree sum in shared memory over four warps, with a last block that is partly empty."""

import numpy as np

from ..case import OVEN_LANGUAGE_KERNELS, Case, Output

LEVELS, BLOCKS, COUNT = 7, 3, 300
THREADS = 2**LEVELS

values = np.random.default_rng(0).standard_normal(COUNT, np.float32)

# Added in the kernel's order, so the sums are exact.
sums = np.pad(values, (0, BLOCKS * THREADS - COUNT)).reshape(BLOCKS, THREADS)
for _ in range(LEVELS):
    sums = np.add(*np.hsplit(sums, 2))

CASES = [
    Case(
        source=OVEN_LANGUAGE_KERNELS / "reduction.py",
        kernel="block_sums",
        grid=(BLOCKS, 1, 1),
        block=(THREADS, 1, 1),
        shared_bytes=THREADS * 4,
        arguments=(values, Output(sums), np.int32(COUNT), np.int32(LEVELS)),
    )
]
