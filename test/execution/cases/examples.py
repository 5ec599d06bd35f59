"""The files in examples/, launched as their comments say."""

import numpy as np

from ..case import KERNELS, Case, Output

EXAMPLES = KERNELS.parents[2] / "examples"
COUNT = 1024 + 7

a, b = np.random.default_rng(0).standard_normal((2, COUNT), np.float32)

CASES = [
    Case(
        source=EXAMPLES / "vector_add.mlir",
        kernel="vector_add",
        variant="example",
        grid=(2, 1, 1),
        block=(256, 1, 1),
        arguments=(a, b, Output(a + b), np.int32(COUNT)),
    )
]
