"""Sum each row of a matrix, one block to a row.

Threads that work on one result must exchange values. Those of a block do so through shared memory,
and a barrier makes each wait until all have written. `[grid, block]` says how many blocks there
are, and how many threads each has.
"""

import numpy as np
import oven.language as ol

LEVELS = 7
THREADS = 2**LEVELS


@ol.kernel(block=THREADS)
def row_sums(matrix: ol.array, sums: ol.array):
    row, thread = ol.get_bid_x(), ol.get_tid_x()
    partial = ol.smem(THREADS, dtype=sums.dtype)
    partial[thread] = sum(matrix[row, thread::THREADS])
    for level in ol.static_range(1, LEVELS + 1):  # Unrolled, so `half` is a constant.
        ol.barrier()  # Outside the `if`, so that the idle threads reach it too.
        half = THREADS >> level
        if thread < half:
            partial[thread] += partial[thread + half]
    if thread == 0:
        sums[row] = partial[0]


if __name__ == "__main__":
    matrix, sums = np.random.default_rng(0).integers(99, size=(5, 300)), np.zeros(5, np.int64)
    # Take out the barrier, and this finds the race.
    row_sums.check[len(matrix), THREADS](matrix, sums)
    row_sums[len(matrix), THREADS](matrix, sums)
    assert (sums == matrix.sum(1)).all()
