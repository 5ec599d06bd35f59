# c[m, n] = a[m, k] @ b[k, n]
import oven.language as ol


def naive(a: ol.ptr, b: ol.ptr, c: ol.ptr, m: int, n: int, k: int):
    row = ol.get_bid_y() * ol.get_bdim_y() + ol.get_tid_y()
    column = ol.get_bid_x() * ol.get_bdim_x() + ol.get_tid_x()
    if row < m:
        if column < n:
            total = 0.0
            for i in range(k):
                total += ol.load(a, row * k + i) * ol.load(b, i * n + column)
            ol.store(total, c, row * n + column)


# Blocks are square, their side divides m, n and k, and shared memory holds two tiles.
def tiled(a: ol.ptr, b: ol.ptr, c: ol.ptr, n: int, k: int):
    side = ol.get_bdim_x()
    x, y = ol.get_tid_x(), ol.get_tid_y()
    row = ol.get_bid_y() * side + y
    column = ol.get_bid_x() * side + x
    tiles = ol.smem()
    b_tile = side * side

    total = 0.0
    for start in range(0, k, side):
        ol.store(ol.load(a, row * k + start + x), tiles, y * side + x)
        ol.store(ol.load(b, (start + y) * n + column), tiles, b_tile + y * side + x)
        ol.barrier()
        # oven-language carries only what a loop's own body updates, not a nested loop's.
        partial = 0.0
        for i in range(side):
            partial += ol.load(tiles, y * side + i) * ol.load(tiles, b_tile + i * side + x)
        total += partial
        ol.barrier()
    ol.store(total, c, row * n + column)
