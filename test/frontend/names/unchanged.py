# Host code that cannot change a global leaves it a constant.
# RUN: %{mlir} | FileCheck %s

import numpy as np
import oven.language as ol
import plotting

ROWS, FLAT, PAIR = [[1, 2], [3, 4]], [5, 6], (7,)
PAIR += (8,)


def last(items):
    return items[-1]


COPY = FLAT[:]
COPY.append(np.array(ROWS).sum() + len(ROWS))
plotting.show(PAIR, FLAT[0], list(FLAT), last(FLAT), ROWS[0][1])


def main():
    plotting.show(ROWS)


# CHECK: oven.store %c468_i32
@ol.kernel
def kernel(p: ol.ptr[int]):
    p[0] = 100 * ROWS[1][1] + 10 * last(FLAT) + PAIR[1]
