"""Indices from the end, `in`, and the equality of tuples."""

import numpy as np

from ..case import KERNELS, Case, Output
from ..kernels.sequence_helpers import LONG, compared, indexed


def row(i):
    lanes = [10, 20, 30]
    lane, lanes[i] = lanes[i], 0
    return *indexed(i), *compared(i), lane, lanes[0] + lanes[-1], LONG[i], True


CASES = [
    Case(
        source=KERNELS / "sequences.py",
        kernel="sequences",
        grid=(1, 1, 1),
        block=(6, 1, 1),
        arguments=(Output(np.array([row(i) for i in range(-3, 3)], np.int32)),),
    )
]
