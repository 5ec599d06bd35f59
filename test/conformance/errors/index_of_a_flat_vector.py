"""A vector whose last lanes are past the end of an array."""

import oven.language as ol


@ol.kernel
def refused(p: ol.ptr):
    p[0] = ol.vload(ol.local(6), 4)[0]  # error
