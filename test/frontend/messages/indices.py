# RUN: %{refused}

import oven.language as ol


def before_start(row):
    # CHECK: error: index -9 is outside a dimension of 8
    return row[-9]


def kernel(p: ol.ptr, n: int):
    tile, total = ol.smem((4, 8)), 0
    for _ in range(n):
        total += before_start(tile[3])
    # CHECK: error: index 4 is outside a dimension of 4
    # CHECK: help: a constant index there runs from -4 to 3; if this access never runs
    tile[4, 7] = p[-1]
    # CHECK: error: index 8 is outside a dimension of 8
    tile[0, ol.u8(8)] += 1
    # CHECK: error: index -5 is outside a dimension of 4
    p[0] = tile[-5][0]
    # CHECK: error: this access at offset 32 leaves an array of 32 elements
    ol.atomic_add(tile, 32, 1)
    # CHECK: error: this access at offset -9 leaves an array of 8 elements
    ol.store(1, tile[1], -9)
    # CHECK: error: this access at offset 30 leaves an array of 32 elements
    ol.vstore(ol.vload(tile, 32, limit=n), tile, -2)
