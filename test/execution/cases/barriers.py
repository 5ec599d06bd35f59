"""Two warps exchange values across barriers: in a helper, in a loop and under `oven.restrict`."""

import numpy as np

from ..case import KERNELS, Argument, Case, Output, poison

THREADS, ROUNDS = 64, 3

threads = np.arange(THREADS, dtype=np.int32)
values = 7 * threads + 1
passed_on = np.roll(values, 1)


def two_warps(kernel: str, *arguments: Argument) -> Case:
    return Case(
        source=KERNELS / "barriers.mlir",
        kernel=kernel,
        grid=(1, 1, 1),
        block=(THREADS, 1, 1),
        arguments=arguments,
    )


CASES = [
    two_warps("rotate_in_a_loop", np.int32(ROUNDS), Output(np.roll(threads, -ROUNDS))),
    two_warps("restrict_sees_other_threads", values, Output(passed_on), Output(passed_on)),
    two_warps(
        "restrict_loads_again", Output(poison(1, np.int32) + 1), Output(np.ones_like(threads))
    ),
]
