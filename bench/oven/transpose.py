"""Tiled transpose. Launch: block (32, 8), grid (ceil(cols / 32), ceil(rows / 32))."""

import oven.language as ol


@ol.kernel(restrict=True)
def transpose(src: ol.ptr, dst: ol.ptr, rows: int, cols: int):
    tile = ol.smem((32, 33))
    tx, ty = ol.get_tid_x(), ol.get_tid_y()
    row0, col0 = ol.get_bid_y() * 32, ol.get_bid_x() * 32

    for j in range(0, 32, 8):
        r, c = row0 + ty + j, col0 + tx
        if r < rows and c < cols:
            tile[ty + j, tx] = src[r * cols + c]
    ol.barrier()
    for j in range(0, 32, 8):
        r, c = row0 + tx, col0 + ty + j
        if r < rows and c < cols:
            dst[c * rows + r] = tile[tx, ty + j]
