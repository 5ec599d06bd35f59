"""Kernels for `test_array_arguments.py`."""

import oven.language as ol


@ol.kernel
def window(src: ol.array, dst: ol.array, corner: tuple[int, int], bias: ol.array | None = None):
    y, x = ol.position(2)
    dst[y, x] = src[y + corner[0], x + corner[1]]
    if bias is not None:
        dst[y, x] += bias[x]


@ol.kernel
def fill(out: ol.array[ol.i32, 1], value: int):
    (i,) = ol.position(1)
    out[i] = value
