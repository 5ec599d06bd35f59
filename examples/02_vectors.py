"""Apply the SiLU activation, x * sigmoid(x), to four floats at a time.

A kernel with so little arithmetic waits on memory. A vector moves 16 bytes in one instruction, and
operators and math functions act on each of its lanes.

Launch any number of blocks of any size: the grid steps through the array together.
"""

import oven.language as ol

WIDTH = 4


@ol.kernel(restrict=True)  # A promise that x and y do not overlap.
def silu(x: ol.ptr, y: ol.ptr, n: int):
    thread = ol.get_bid_x() * ol.get_bdim_x() + ol.get_tid_x()
    threads = ol.get_gdim_x() * ol.get_bdim_x()
    for i in range(thread * WIDTH, n, threads * WIDTH):
        # `limit` keeps the last vector inside an array whose length is no multiple of WIDTH.
        v = ol.vload(x, i, width=WIDTH, limit=n)
        ol.vstore(v * ol.sigmoid(v), y, i, limit=n)
