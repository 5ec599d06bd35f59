"""A `float` parameter meets a float that is computed in `f64`."""

import oven.language as ol


@ol.kernel
def refused(p: ol.ptr[ol.f64], limit: float, n: int):
    part = ol.get_tid_x() / n
    if part < limit:  # error
        p[0] = part
