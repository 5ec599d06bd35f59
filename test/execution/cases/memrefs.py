"""Views, storage and atomics of memrefs, and the oven ops on them."""

import numpy as np

from ..case import KERNELS, Argument, Case, Output, poison

x = np.arange(100, 132, dtype=np.int32).reshape(4, 8)
digits = np.arange(8, dtype=np.int32)
terms = np.int32([3, -2, 5, 7, -1, 2])
reals = x.astype(np.float32)
limited = np.pad(reals[:, 4:6], [(0, 0), (0, 2)])


def one_block(kernel: str, threads: int, *arguments: Argument, shared_bytes=0) -> Case:
    return Case(
        source=KERNELS / "memrefs.mlir",
        kernel=kernel,
        grid=(1, 1, 1),
        block=(threads, 1, 1),
        shared_bytes=shared_bytes,
        arguments=arguments,
    )


viewed = [
    x[1, 1::2],
    x[:, 5],
    x[2].reshape(4, 2)[:, 1],
    x.diagonal(1),
    x.ravel()[:12].reshape(4, 3)[:, 2],
    [149] * 4,
    [*x[1, :2], *x[2:, 1]],
    [2, 3, 5, 7],
]
combined = [[1 + terms.sum(), -1, terms.min()], [terms.prod(), 1 - terms.sum(), terms.max()]]

random = np.random.default_rng(0)
a, b, start = (
    random.integers(-4, 5, shape).astype(np.float32) for shape in [(19, 21), (21, 13), (2, 19, 13)]
)

CASES = [
    one_block("views", 4, x, Output(np.int32(viewed))),
    one_block("storage", 8, digits, Output(digits + 1110 * digits[::-1]), shared_bytes=48),
    one_block("atomics", 6, terms, Output(np.int32(combined)), Output(np.float32([15, 7]))),
    one_block(
        "vectors",
        4,
        reals,
        Output(np.hstack([limited, reals[:, 4:6], poison(8, np.float32).reshape(4, 2)])),
        Output(limited),
    ),
    Case(
        source=KERNELS / "memref_tiles.mlir",
        kernel="product",
        grid=(2, 1, 1),
        block=(32, 1, 1),
        arguments=(a, b, start, Output(np.maximum(a @ b + start[1], np.float32(0)))),
        needs_chip=True,
    ),
]
