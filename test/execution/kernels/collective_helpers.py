import oven.language as ol


def thread_number():
    return ol.get_tid_y() * ol.get_bdim_x() + ol.get_tid_x()


def cooperate(x, n, reals, integers, copy: ol.constexpr):
    """Each `copy` is a function of its own, so it is compiled for its one caller's threads."""
    t = thread_number()
    v, k = x[t], n[t]
    moved = ol.shuffle(v, k), ol.shuffle_xor(v, 5), ol.shuffle_up(v, 3), ol.shuffle_down(v, k)
    floats = *moved, ol.warp_sum(v), ol.warp_scan(v), ol.block_sum(v), ol.block_scan(v)
    whole = ol.lane_id(), ol.warp_id(), ol.warp_min(k), int(ol.warp_max(ol.u32(k)))
    whole = *whole, ol.block_max(k), int(ol.block_any(k == 39)), ol.shuffle_down(k, 9)
    whole = *whole, ol.shuffle_xor(ol.u8(k), k)
    for i in ol.static_range(8):
        reals[8 * t + i], integers[8 * t + i] = floats[i], whole[i]
