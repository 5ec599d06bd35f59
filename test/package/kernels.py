"""Kernels that several of the tests launch."""

import oven.language as ol


def position():
    return ol.get_bid_x() * ol.get_bdim_x() + ol.get_tid_x()


@ol.kernel
def saxpy(a: float, x: ol.ptr, y: ol.ptr, n: int):
    i = position()
    if i < n:
        y[i] += a * x[i]


@ol.kernel
def copy(T: ol.constexpr, source: "ol.ptr[T]", out: "ol.ptr[T]"):  # noqa: F821
    out[position()] = source[position()]


@ol.kernel
def copy_vectors(source: ol.ptr, out: ol.ptr):
    ol.vstore(ol.vload(source, 4 * position(), 4), out, 4 * position())


@ol.kernel
def reverse(x: ol.ptr, SYNC: ol.constexpr = True):
    staged, thread = ol.smem(), ol.get_tid_x()
    staged[thread] = x[thread]
    if SYNC:
        ol.barrier()
    x[thread] = staged[ol.get_bdim_x() - 1 - thread]


@ol.kernel
def double_by_fours(x: ol.ptr, y: ol.ptr):
    for k in range(4):
        y[4 * position() + k] = 2 * x[4 * position() + k]
