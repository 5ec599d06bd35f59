import oven.language as ol


# A block has 2**levels threads, and one float of shared memory for each.
def block_sums(values: ol.ptr, sums: ol.ptr, n: int, levels: int):
    thread = ol.get_tid_x()
    i = ol.get_bid_x() * ol.get_bdim_x() + thread
    partial = ol.smem()
    if i < n:
        ol.store(ol.load(values, i), partial, thread)
    else:
        ol.store(0.0, partial, thread)
    ol.barrier()

    stride = ol.get_bdim_x()
    for _level in range(levels):
        stride //= 2
        if thread < stride:
            ol.store(ol.load(partial, thread) + ol.load(partial, thread + stride), partial, thread)
        ol.barrier()

    if thread == 0:
        ol.store(ol.load(partial, 0), sums, ol.get_bid_x())
