"""Threads exit early, so that one warp stays whole, one is split and one is gone."""

import numpy as np

from ..case import KERNELS, Argument, Case, Output, poison

THREADS, STAYING, ROUNDS = 96, 40, 4

threads = np.arange(THREADS, dtype=np.int32)
staying = threads[:STAYING]
leave_in = threads % (ROUNDS + 2)


def three_warps(kernel: str, *arguments: Argument) -> Case:
    return Case(
        source=KERNELS / "exits.mlir",
        kernel=kernel,
        grid=(1, 1, 1),
        block=(THREADS, 1, 1),
        arguments=arguments,
    )


def only_from_staying(values: np.ndarray) -> Output:
    return Output(np.concatenate([values, poison(THREADS - STAYING, np.int32)]))


CASES = [
    three_warps("before_a_barrier", np.int32(STAYING), only_from_staying(staying[::-1])),
    three_warps("in_a_loop", np.int32(ROUNDS), leave_in, Output(np.minimum(leave_in, ROUNDS))),
    three_warps("in_a_helper", np.int32(STAYING), only_from_staying(staying)),
    three_warps("after_a_store", np.int32(STAYING), Output(np.maximum(threads, STAYING))),
]
