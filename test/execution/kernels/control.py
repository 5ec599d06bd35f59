import oven.language as ol
from control_helpers import search, walk

WEIGHTS = (3, 0.5, -1, 4)


def ranges(bounds: ol.ptr[int], out: ol.ptr[int]):
    i = ol.get_tid_x()
    out[2 * i], out[2 * i + 1] = walk(bounds[3 * i], bounds[3 * i + 1], bounds[3 * i + 2])


def jumps(out: ol.ptr[int]):
    i = ol.get_tid_x()
    for _ in range(i):
        if i % 10 == 9:
            return
    out[i] = search(i)


def joins(small: ol.ptr[ol.u8], x: ol.ptr, out: ol.ptr[ol.f64]):
    i = ol.get_tid_x()
    out += 4 * i

    total = 0
    for j in range(i):
        total += small[j]
    out[0] = total

    value = small[i]
    if i % 2:
        value = ol.f64(x[i]) / 3
    out[1] = value

    shared, own = ol.smem(8), ol.local(8)
    shared[i], own[i] = x[i] * 2, x[i] * 4
    ol.barrier()
    source = x if i % 3 == 0 else shared if i % 3 == 1 else own
    out[2] = source[i]

    out[3] = WEIGHTS[i % len(WEIGHTS)]
