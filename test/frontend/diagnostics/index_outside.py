# RUN: oven %s -o %t.mlir 2>&1 | FileCheck %s --implicit-check-not=warning:

import oven.language as ol


def last(row):
    # CHECK: warning: index -1 is outside a dimension of 8
    return row[-1]


def kernel(p: ol.ptr, n: int):
    tile, total = ol.smem((4, 8)), 0
    for _ in range(n):
        total += last(tile[3])
    # CHECK: warning: index 4 is outside a dimension of 4
    # CHECK: help: an index there runs from 0 to 3
    tile[4, 7] = p[-1] + total
