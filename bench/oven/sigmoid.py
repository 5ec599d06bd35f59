"""y = 1 / (1 + exp(-x)). Launch: block (256), grid (ceil(n / 256))."""

import oven.language as ol


@ol.kernel(restrict=True)
def sigmoid(x: ol.ptr, y: ol.ptr, n: int):
    i = ol.get_bid_x() * ol.get_bdim_x() + ol.get_tid_x()
    if i < n:
        y[i] = 1.0 / (1.0 + ol.exp(-x[i]))
