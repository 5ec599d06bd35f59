"""A constant index past an array, in an unrolled loop under a run-time guard."""

import oven.language as ol


@ol.kernel
def refused(p: ol.ptr, n: int):
    own = ol.local(4)
    for k in ol.static_range(5):
        if k < n:
            p[k] = own[k]  # error
