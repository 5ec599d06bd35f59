"""Counts byte values. Launch: block (256), any 1-D grid. Zero the 256 bins first."""

import oven.language as ol

BINS = 256


@ol.kernel(restrict=True)
def histogram(data: ol.ptr[ol.u8], bins: ol.ptr[ol.u32], n: int):
    counts = ol.smem(BINS, dtype=ol.u32)
    t = ol.get_tid_x()
    counts[t] = 0
    ol.barrier()
    for i in range(ol.get_bid_x() * ol.get_bdim_x() + t, n, ol.get_gdim_x() * ol.get_bdim_x()):
        ol.atomic_add(counts, data[i], 1)
    ol.barrier()
    ol.atomic_add(bins, t, counts[t])
