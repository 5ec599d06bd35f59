"""Five-point average. Launch: block (32, 8), grid (ceil(cols / 32), ceil(rows / 8))."""

import oven.language as ol


@ol.kernel(restrict=True)
def stencil2d(src: ol.ptr, dst: ol.ptr, rows: int, cols: int):
    c = ol.get_bid_x() * ol.get_bdim_x() + ol.get_tid_x()
    r = ol.get_bid_y() * ol.get_bdim_y() + ol.get_tid_y()
    if r >= rows or c >= cols:
        return
    i = r * cols + c
    v = src[i]
    if 0 < r < rows - 1 and 0 < c < cols - 1:
        v = 0.2 * (v + src[i - 1] + src[i + 1] + src[i - cols] + src[i + cols])
    dst[i] = v
