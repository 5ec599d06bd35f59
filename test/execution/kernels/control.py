import oven.language as ol
from control_helpers import nested, search, unrolled, walk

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


def loops(out: ol.ptr[int]):
    i = ol.get_tid_x()
    out[2 * i], out[2 * i + 1] = unrolled(i), nested(i)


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


def long_chain(out: ol.ptr[int]):
    i = ol.get_tid_x()
    if i < 1:
        return
    elif i < 2:
        x = 2
    elif i < 3:
        x = 3
    elif i < 4:
        x = 4
    elif i < 5:
        x = 5
    elif i < 6:
        x = 6
    elif i < 7:
        x = 7
    elif i < 8:
        x = 8
    elif i < 9:
        x = 9
    elif i < 10:
        x = 10
    elif i < 11:
        x = 11
    elif i < 12:
        x = 12
    elif i < 13:
        x = 13
    elif i < 14:
        x = 14
    elif i < 15:
        x = 15
    elif i < 16:
        x = 16
    elif i < 17:
        x = 17
    elif i < 18:
        x = 18
    elif i < 19:
        x = 19
    elif i < 20:
        x = 20
    elif i < 21:
        x = 21
    elif i < 22:
        x = 22
    elif i < 23:
        x = 23
    elif i < 24:
        x = 24
    elif i < 25:
        x = 25
    elif i < 26:
        x = 26
    elif i < 27:
        x = 27
    elif i < 28:
        x = 28
    elif i < 29:
        x = 29
    elif i < 30:
        x = 30
    elif i < 31:
        x = 31
    elif i < 32:
        x = 32
    elif i < 33:
        x = 33
    elif i < 34:
        x = 34
    elif i < 35:
        x = 35
    else:
        x = -i
    out[i] = x
