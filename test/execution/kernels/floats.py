import oven.language as ol


def division(a: ol.ptr, b: ol.ptr, out: ol.ptr):
    i = ol.get_tid_x()
    out[2 * i], out[2 * i + 1] = a[i] // b[i], a[i] % b[i]


def power(a: ol.ptr, b: ol.ptr, out: ol.ptr):
    i = ol.get_tid_x()
    out[i] = a[i] ** b[i]


def times(x, y):
    return x * y


def fusing(x: ol.ptr, out: ol.ptr):
    i = ol.get_tid_x()
    a, b, c = x[3 * i], x[3 * i + 1], x[3 * i + 2]
    out += 6 * i
    out[0] = a * b + c
    out[1] = c - a * b
    out[2] = a * b + c * c
    named = a * b
    out[3] = named + c
    out[4] = times(a, b) + c
    c += a * b
    out[5] = c


def lanes(x: ol.ptr, out: ol.ptr):
    i = ol.get_tid_x()
    v = ol.vload(x, 4 * i)
    before = v
    v[1] = v[i % 4] + 1
    v = ol.where(v < 0, ol.vector(before[3], before[2], before[1], 9), v * 2)
    ol.vstore(v, out, 4 * i)
