"""c = a + b, four floats a thread. Launch: block (256), grid (ceil(n / 1024))."""

import oven.language as ol


@ol.kernel(restrict=True)
def vector_add(a: ol.ptr, b: ol.ptr, c: ol.ptr, n: int):
    i = (ol.get_bid_x() * ol.get_bdim_x() + ol.get_tid_x()) * 4
    if i + 3 < n:
        ol.vstore(ol.vload(a, i) + ol.vload(b, i), c, i)
    else:
        for k in ol.static_range(3):
            if i + k < n:
                c[i + k] = a[i + k] + b[i + k]
