"""MLIR stored by earlier releases of oven-language still computes the same."""

import numpy as np

from ..case import KERNELS, Case, Output

SOURCE = KERNELS / "older_spellings.mlir"

x = np.linspace(-8, 8, 64, dtype=np.float32)
sigmoid = (1 / (1 + np.exp(-x.astype(np.float64)))).astype(np.float32)

CASES = [
    Case(source=SOURCE, kernel="copy", grid=(1, 1, 1), block=(16, 1, 1), arguments=(x, Output(x))),
    Case(
        source=SOURCE,
        kernel="logistic",
        grid=(1, 1, 1),
        block=(64, 1, 1),
        arguments=(x, Output(sigmoid)),
        ulps=4,
    ),
]
