"""Sums x with one atomic a block. Launch: block (256), any 1-D grid. Zero `total` first."""

import oven.language as ol
from _reduce import warp_sum

BLOCK = 256


@ol.kernel(restrict=True)
def reduce_sum(x: ol.ptr, total: ol.ptr, n: int):
    part = ol.smem(BLOCK // 32)
    lane, warp = ol.get_tid_x() % 32, ol.get_tid_x() // 32

    acc = 0.0
    for i in range(ol.get_bid_x() * BLOCK + ol.get_tid_x(), n, ol.get_gdim_x() * BLOCK):
        acc += x[i]

    acc = warp_sum(acc)
    if lane == 0:
        part[warp] = acc
    ol.barrier()
    if warp == 0:
        acc = warp_sum(part[lane] if lane < BLOCK // 32 else 0.0)
        if lane == 0:
            ol.atomic_add(total, 0, acc)
