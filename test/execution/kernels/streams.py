"""Loops whose addresses advance evenly, and some that only seem to."""

import oven.language as ol
from stream_helpers import sums


@ol.kernel(restrict=True)
def walks(a: ol.ptr[int], out: ol.ptr[int], stride: int, huge: int):
    t = ol.get_tid_x()
    row = out + 6 * t
    row[0], row[1], row[2], row[3], row[4], row[5] = sums(a, t, stride, huge)


@ol.kernel
def triangle(a: ol.ptr[int], out: ol.ptr[int]):
    t, table = ol.get_tid_x(), ol.local((6, 6), dtype=int)
    for k in range(t):
        for i in range(6):
            for j in range(i, -1, -1):
                table[i, j] += a[k + i] * a[j]
    for i in range(36):
        out[36 * t + i] = table[i // 6, i % 6]
