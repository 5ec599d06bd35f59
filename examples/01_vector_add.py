"""Add two arrays: c = a + b.

A kernel is a function that describes one thread. The GPU runs it once for every thread of every
block, and each run asks for its own position to learn which element is its job.

Launch ceil(n / 256) blocks of 256 threads.
"""

import oven.language as ol


@ol.kernel
def vector_add(a: ol.ptr, b: ol.ptr, c: ol.ptr, n: int):
    i = ol.get_bid_x() * ol.get_bdim_x() + ol.get_tid_x()
    if i < n:  # The last block may reach past the end.
        c[i] = a[i] + b[i]
