"""Four floats a thread; the last block is partly idle and must leave the tail alone."""

import numpy as np

from ..case import OVEN_LANGUAGE_KERNELS, Case, Output, poison

COUNT, CAPACITY = 600, 3 * 64 * 4

a, b = np.random.default_rng(0).standard_normal((2, COUNT), np.float32)
expected = np.concatenate([a + b, poison(CAPACITY - COUNT, np.float32)])

CASES = [
    Case(
        source=OVEN_LANGUAGE_KERNELS / "vector_add.py",
        kernel="vector_add",
        grid=(3, 1, 1),
        block=(64, 1, 1),
        arguments=(a, b, Output(expected), np.int32(COUNT)),
    )
]
