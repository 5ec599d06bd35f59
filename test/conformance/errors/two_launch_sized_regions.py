"""Two launch-sized regions that are alive together."""

import oven.language as ol


@ol.kernel
def refused(p: ol.ptr):
    first, second = ol.smem(), ol.smem()  # error
    first[0], second[0] = 5, 2  # error
    p[0] = first[0] - second[0]
