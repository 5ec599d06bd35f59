"""What a thread stores just before it returns is there for the others after their next barrier."""

import numpy as np

from ..case import KERNELS, Case, Output, poison

THREADS, ROUNDS = 80, 3

threads = np.arange(THREADS, dtype=np.int32)
# The round in which each thread leaves, or 0. The second warp leaves whole.
leaves = np.random.default_rng(0).choice(np.array([0, 0, 0, 1, 2, 3], np.int32), THREADS)
leaves[32:64] = 2


def box_after(step):
    return np.where((leaves > 0) & (leaves <= step), -threads, threads)


def case(kernel, seen, *more):
    return Case(
        source=KERNELS / "last_writes.py",
        kernel=kernel,
        grid=(1, 1, 1),
        block=(THREADS, 1, 1),
        arguments=(leaves, *more, Output(np.where(leaves, poison(THREADS, np.int32), seen[::-1]))),
    )


CASES = [
    case("in_the_first_arm", box_after(ROUNDS)),
    case("in_the_second_arm", box_after(ROUNDS), Output(box_after(ROUNDS))),
    case("in_a_loop_before_the_barrier", box_after(ROUNDS)),
    case("in_a_loop_with_the_barrier", sum(map(box_after, (1, 2, 3))), np.int32(ROUNDS)),
]
