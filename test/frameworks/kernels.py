"""Kernels that several of the tests launch."""

import oven.language as ol


@ol.kernel
def copy(source: ol.ptr, target: ol.ptr):
    target[ol.get_tid_x()] = source[ol.get_tid_x()]


@ol.kernel
def copy_matrix(source: ol.array, target: ol.array):
    i, j = ol.position(2)
    target[i, j] = source[i, j]


@ol.kernel
def copy_halves(source: ol.ptr[ol.bf16], target: ol.ptr[ol.bf16]):
    target[ol.get_tid_x()] = source[ol.get_tid_x()]


@ol.kernel(block=1)
def multiply(out: ol.ptr, a: float, n: int):
    out[0] = a * n
