"""c = a * b through shared tiles. Launch: block (32, 32), grid (ceil(n / 32), ceil(m / 32))."""

import oven.language as ol

TILE = 32


@ol.kernel(restrict=True)
def matmul_tiled(a: ol.ptr, b: ol.ptr, c: ol.ptr, m: int, n: int, k: int):
    a_tile, b_tile = ol.smem((TILE, TILE)), ol.smem((TILE, TILE))
    tx, ty = ol.get_tid_x(), ol.get_tid_y()
    col, row = ol.get_bid_x() * TILE + tx, ol.get_bid_y() * TILE + ty

    acc = 0.0
    for k0 in range(0, k, TILE):
        a_tile[ty, tx] = a[row * k + k0 + tx] if row < m and k0 + tx < k else 0.0
        b_tile[ty, tx] = b[(k0 + ty) * n + col] if k0 + ty < k and col < n else 0.0
        ol.barrier()
        for i in range(TILE):
            acc += a_tile[ty, i] * b_tile[i, tx]
        ol.barrier()
    if row < m and col < n:
        c[row * n + col] = acc
