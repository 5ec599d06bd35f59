"""Softmax of each row in three passes. Launch: block (256), grid (rows)."""

import oven.language as ol
from _reduce import block_max, block_sum

BLOCK = 256
LOWEST = -3.4028234663852886e38


@ol.kernel(restrict=True)
def softmax(x: ol.ptr, y: ol.ptr, rows: int, cols: int):
    max_part, sum_part = ol.smem(BLOCK // 32), ol.smem(BLOCK // 32)
    row = ol.get_bid_x()
    if row >= rows:
        return
    src, dst = x + ol.index(row) * cols, y + ol.index(row) * cols

    top = LOWEST
    for c in range(ol.get_tid_x(), cols, BLOCK):
        top = ol.fmax(top, src[c])
    top = block_max(top, max_part)

    total = 0.0
    for c in range(ol.get_tid_x(), cols, BLOCK):
        total += ol.exp(src[c] - top)
    scale = 1.0 / block_sum(total, sum_part)

    for c in range(ol.get_tid_x(), cols, BLOCK):
        dst[c] = ol.exp(src[c] - top) * scale
