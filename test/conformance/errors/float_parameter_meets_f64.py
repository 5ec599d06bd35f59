"""A `float` parameter has 32 bits, also after a helper has computed with it."""

import oven.language as ol


def doubled(x: float):
    return 2 * x


@ol.kernel
def refused(p: ol.ptr[ol.f64], factor: float):
    p[0] *= doubled(factor)  # error
