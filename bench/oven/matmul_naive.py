"""c = a * b, one element a thread. Launch: block (16, 16), grid (ceil(n / 16), ceil(m / 16))."""

import oven.language as ol


@ol.kernel(restrict=True)
def matmul_naive(a: ol.ptr, b: ol.ptr, c: ol.ptr, m: int, n: int, k: int):
    col = ol.get_bid_x() * ol.get_bdim_x() + ol.get_tid_x()
    row = ol.get_bid_y() * ol.get_bdim_y() + ol.get_tid_y()
    if row < m and col < n:
        acc = 0.0
        for i in range(k):
            acc += a[row * k + i] * b[i * n + col]
        c[row * n + col] = acc
