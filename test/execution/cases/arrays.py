"""Shared, local and constant arrays: their layout, their identity and their first contents."""

import numpy as np

from ..case import KERNELS, Argument, Case, Output

values = np.arange(64, dtype=np.int32)
mirrored = values[::-1]


def one_block(kernel: str, block: tuple[int, int], *arguments: Argument, shared_bytes=0) -> Case:
    return Case(
        source=KERNELS / "arrays.mlir",
        kernel=kernel,
        grid=(1, 1, 1),
        block=(*block, 1),
        shared_bytes=shared_bytes,
        arguments=arguments,
    )


def in_own_row(counts: list[int]) -> Output:
    """What each of two threads holds, if it has these counts in its row and zeros in the other."""
    return Output(np.eye(2, dtype=np.int32)[:, :, None] * np.int32(counts))


CASES = [
    one_block("transpose", (8, 8), values, Output(values.reshape(8, 8).T)),
    one_block("slices", (8, 1), values, np.int32(1), Output(values.reshape(2, 8, 4)[1])),
    one_block(
        "no_overlap",
        (64, 1),
        *(Output(mirrored + start) for start in (0, 100, 200)),
        shared_bytes=values.nbytes,
    ),
    one_block("locals", (2, 1), np.int32(5), in_own_row([0, 1, 0]), in_own_row([2, 2, 1])),
    one_block(
        "tables",
        (3, 1),
        np.int32(1),
        Output(np.int16([7, 11, 13])),
        Output(np.float16([0.5, -0.0, 1.5])),
        Output(np.uint8([1, 0, 1])),
    ),
]
