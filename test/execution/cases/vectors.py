"""Vector accesses of several widths, and limits that cut a vector at each of its lanes."""

import numpy as np

from ..case import KERNELS, Case, Output, poison

SOURCE = KERNELS / "vectors.mlir"
THREADS = 3

values = np.arange(1, 16 * THREADS + 1, dtype=np.float32)


def square(lanes: int) -> Case:
    used = values[: lanes * THREADS]
    return Case(
        source=SOURCE,
        kernel=f"square_{lanes}",
        grid=(1, 1, 1),
        block=(THREADS, 1, 1),
        arguments=(used, Output(used * used)),
    )


def limited(limit: int) -> Case:
    inside = values[: max(limit, 0)]
    rest = 4 * THREADS - inside.size
    padded = np.pad(inside, (0, rest))
    cut = np.concatenate([inside, poison(rest, np.float32)])
    return Case(
        source=SOURCE,
        kernel="limits",
        variant=str(limit),
        grid=(1, 1, 1),
        block=(THREADS, 1, 1),
        # The input ends at the limit, so a read beyond it is a fault.
        arguments=(values[: max(limit, 1)], np.int32(limit), Output(padded), Output(cut)),
    )


CASES = [*map(square, (2, 3, 8, 16)), *map(limited, (-1, 4, 5, 6, 7))]
