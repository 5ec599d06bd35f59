"""GELU in its tanh form. Launch: block (256), grid (ceil(n / 256))."""

import oven.language as ol


@ol.kernel(restrict=True)
def gelu(x: ol.ptr, y: ol.ptr, n: int):
    i = ol.get_bid_x() * ol.get_bdim_x() + ol.get_tid_x()
    if i < n:
        v = x[i]
        inner = 0.7978845608 * (v + 0.044715 * v * v * v)
        y[i] = 0.5 * v * (1.0 + ol.tanh(inner))
