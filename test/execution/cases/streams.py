"""Each thread's loops have another count, so every remainder of an unrolled loop is met."""

import numpy as np

from ..case import KERNELS, Case, Output
from ..kernels.stream_helpers import sums

A = np.random.default_rng(0).integers(-99, 100, 256, np.int32)
THREADS, STRIDE, HUGE = 32, 7, 2**31 - 5


def case(kernel, *arguments):
    source, block = KERNELS / "streams.py", (THREADS, 1, 1)
    return Case(source=source, kernel=kernel, grid=(1, 1, 1), block=block, arguments=arguments)


def walks():
    expected = np.array([sums(A.tolist(), t, STRIDE, HUGE) for t in range(THREADS)], np.int32)
    return case("walks", A, Output(expected), np.int32(STRIDE), np.int32(HUGE))


def triangle():
    columns = [[A[i : i + t].sum() for i in range(6)] for t in range(THREADS)]
    return case("triangle", A, Output(np.int32([np.tril(np.outer(it, A[:6])) for it in columns])))


CASES = [walks(), triangle()]
