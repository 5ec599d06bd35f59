"""Sum each row of a matrix, one block to a row.

Threads that work on one result must exchange values. Those of a block do so through shared memory,
and a barrier makes each wait until all have written.

Launch one block of THREADS threads for each row.
"""

import oven.language as ol

LEVELS = 7
THREADS = 2**LEVELS


def sum_over_block(value):
    """The sum of every thread's value. The whole block must call this, for it has barriers."""
    partial = ol.smem(THREADS)
    thread = ol.get_tid_x()
    partial[thread] = value
    ol.barrier()
    for level in ol.static_range(1, LEVELS + 1):  # Unrolled, so `half` is a constant.
        half = THREADS >> level
        if thread < half:
            partial[thread] += partial[thread + half]
        ol.barrier()  # Outside the `if`, so that the idle threads reach it too.
    return partial[0]


@ol.kernel(block=THREADS)
def row_sums(matrix: ol.ptr, sums: ol.ptr, columns: int):
    row = matrix + ol.get_bid_x() * columns
    own = 0.0
    for column in range(ol.get_tid_x(), columns, THREADS):
        own += row[column]
    total = sum_over_block(own)
    if ol.get_tid_x() == 0:
        sums[ol.get_bid_x()] = total
