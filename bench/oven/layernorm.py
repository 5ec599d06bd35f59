"""Normalises each row in three passes. Launch: block (256), grid (rows)."""

import oven.language as ol
from _reduce import block_sum

BLOCK = 256


@ol.kernel(restrict=True)
def layernorm(x: ol.ptr, gamma: ol.ptr, beta: ol.ptr, y: ol.ptr, rows: int, cols: int, eps: float):
    mean_part, var_part = ol.smem(BLOCK // 32), ol.smem(BLOCK // 32)
    row = ol.get_bid_x()
    if row >= rows:
        return
    src, dst = x + ol.index(row) * cols, y + ol.index(row) * cols

    total = 0.0
    for c in range(ol.get_tid_x(), cols, BLOCK):
        total += src[c]
    mean = block_sum(total, mean_part) / cols

    squares = 0.0
    for c in range(ol.get_tid_x(), cols, BLOCK):
        d = src[c] - mean
        squares += d * d
    rstd = ol.rsqrt(block_sum(squares, var_part) / cols + eps)

    for c in range(ol.get_tid_x(), cols, BLOCK):
        dst[c] = (src[c] - mean) * rstd * gamma[c] + beta[c]
