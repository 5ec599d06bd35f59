"""A negative constant that counts past the start of a dimension."""

import oven.language as ol


@ol.kernel
def refused(p: ol.ptr):
    tile = ol.smem((4, 8))
    tile[-5, 0] = p[0]  # error
