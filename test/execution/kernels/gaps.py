import oven.language as ol
from collective_helpers import cooperate, thread_number


@ol.kernel
def any_block(live: ol.ptr[bool], x: ol.ptr, n: ol.ptr[int], reals: ol.ptr, integers: ol.ptr[int]):
    if not live[thread_number()]:
        return
    cooperate(x, n, reals, integers, 0)


@ol.kernel(block=(32, 5))
def fixed(live: ol.ptr[bool], x: ol.ptr, n: ol.ptr[int], reals: ol.ptr, integers: ol.ptr[int]):
    if not live[thread_number()]:
        return
    cooperate(x, n, reals, integers, 1)


@ol.kernel
def votes(live: ol.ptr[bool], n: ol.ptr[int], out: ol.ptr[ol.u32]):
    t, box = thread_number(), ol.smem(32, dtype=ol.u32)
    if not live[t]:
        return
    out += 5 * t
    out[0], out[1] = ol.ballot(n[t] % 2), ol.warp_any(n[t] > 36)
    out[2], out[3] = ol.warp_all(n[t] > -3), ol.block_all(n[t] != 39)
    if ol.lane_id() == ol.ctz(ol.ballot(True)):
        box[ol.warp_id()] = t
    ol.warp_barrier()
    out[4] = box[ol.warp_id()]
