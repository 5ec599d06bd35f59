"""The kernels of main.c, which says how to build them into a library."""

from typing import TypeVar

import oven.language as ol

T = TypeVar("T")


@ol.kernel
def saxpy(a: float, x: ol.ptr, y: ol.ptr, n: int):
    i = ol.get_bid_x() * ol.get_bdim_x() + ol.get_tid_x()
    if i < n:
        y[i] += a * x[i]


@ol.kernel(block=(64, 1, 1))
def total(T: ol.constexpr, values: ol.ptr[T], out: ol.ptr[ol.f64], n: int):
    """One block adds all the values. `T` has no default, so a library needs an instance."""
    part = 0.0
    for i in range(ol.get_tid_x(), n, 64):
        part += ol.f64(values[i])
    whole = ol.block_sum(part)
    if ol.get_tid_x() == 0:
        out[0] = whole
