"""Static shared arrays past 48 KiB, which on NVIDIA move to the launch-sized region."""

import numpy as np

from ..case import KERNELS, Case, Output

LENGTH, THREADS = 7168, 256

j = np.arange(LENGTH)[::-1]
sums = (j + j * j).reshape(-1, THREADS).sum(axis=0) - np.arange(THREADS)[::-1]

CASES = [
    Case(
        source=KERNELS / "large_shared.mlir",
        kernel="mirror",
        grid=(1, 1, 1),
        block=(THREADS, 1, 1),
        shared_bytes=THREADS * 4,
        arguments=(Output(sums.astype(np.int32)),),
        needs_chip=True,
    )
]
