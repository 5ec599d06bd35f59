import oven.language as ol
from collective_helpers import cooperate


@ol.kernel
def any_block(x: ol.ptr, n: ol.ptr[int], reals: ol.ptr, integers: ol.ptr[int]):
    cooperate(x, n, reals, integers, 0)


@ol.kernel(block=(32, 10))
def full_warps(x: ol.ptr, n: ol.ptr[int], reals: ol.ptr, integers: ol.ptr[int]):
    if ol.get_bid_x() > 0:
        return
    cooperate(x, n, reals, integers, 1)


@ol.kernel(block=(11, 7))
def partial_warp(x: ol.ptr, n: ol.ptr[int], reals: ol.ptr, integers: ol.ptr[int]):
    cooperate(x, n, reals, integers, 2)


@ol.kernel(block=(45,))
def other_types(x: ol.ptr, halves: ol.ptr[ol.bf16], doubles: ol.ptr[ol.f64], longs: ol.ptr[ol.i64]):
    t = ol.get_tid_x()
    halves[t] = ol.block_sum(ol.bf16(x[t]))
    doubles[t] = ol.warp_scan(ol.f64(x[t]) / 3)
    wide = ol.i64(x[t] * 2**40)
    ol.vstore(ol.warp_min(ol.vector(wide, -wide)), longs, 2 * t)
