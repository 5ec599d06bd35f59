import oven.language as ol


def position():
    return ol.get_bid_x() * ol.get_bdim_x() + ol.get_tid_x()


def from_halves(
    h: ol.ptr[ol.f16],
    b: ol.ptr[ol.bf16],
    wide: ol.ptr,
    whole: ol.ptr[ol.i16],
    swapped_h: ol.ptr[ol.bf16],
    swapped_b: ol.ptr[ol.f16],
):
    i = position()
    wide[2 * i], wide[2 * i + 1] = h[i], b[i]
    whole[2 * i], whole[2 * i + 1] = ol.i16(h[i]), ol.i16(b[i])
    swapped_h[i], swapped_b[i] = h[i], b[i]


def from_f32(for_h: ol.ptr, for_b: ol.ptr, h: ol.ptr[ol.f16], b: ol.ptr[ol.bf16]):
    i = 4 * position()
    ol.vstore(ol.f16(ol.vload(for_h, i)), h, i)
    ol.vstore(ol.bf16(ol.vload(for_b, i)), b, i)


def from_f64(
    x: ol.ptr[ol.f64],
    h: ol.ptr[ol.f16],
    b: ol.ptr[ol.bf16],
    e4m3: ol.ptr[ol.f8e4m3],
    e5m2: ol.ptr[ol.f8e5m2],
):
    i = position()
    h[i] = b[i] = e4m3[i] = e5m2[i] = x[i]


def from_integers(x: ol.ptr[ol.i64], h: ol.ptr[ol.f16], b: ol.ptr[ol.bf16]):
    i = position()
    n = x[i]
    h[4 * i] = b[4 * i] = n
    h[4 * i + 1] = b[4 * i + 1] = ol.u64(n)
    h[4 * i + 2] = b[4 * i + 2] = ol.i32(n)
    h[4 * i + 3] = b[4 * i + 3] = ol.u32(n)


def load_fp8(e4m3: ol.ptr[ol.f8e4m3], e5m2: ol.ptr[ol.f8e5m2], out: ol.ptr):
    i = position()
    out[i], out[256 + i] = e4m3[i], e5m2[i]
    if i % 4 == 0:
        ol.vstore(ol.vload(e4m3, i), out, 512 + i)
        ol.vstore(ol.vload(e5m2, i), out, 768 + i)


def store_fp8(x: ol.ptr, e4m3: ol.ptr[ol.f8e4m3], e5m2: ol.ptr[ol.f8e5m2]):
    i = 4 * position()
    ol.vstore(ol.vload(x, i, width=2), e4m3, i)
    e4m3[i + 2], e4m3[i + 3] = x[i + 2], x[i + 3]
    ol.vstore(ol.vload(x, i), e5m2, i)


def operators(x, out):
    i = position()
    a, b, c = x[3 * i], x[3 * i + 1], x[3 * i + 2]
    results = a + b, a - b, a * b, a / b, a * b + c, ol.fma(a, b, c), ol.sqrt(a), min(a, b)
    for k in ol.static_range(8):
        out[12 * i + k] = results[k]
    pair = ol.vector(a, b)
    ol.vstore(pair * c - pair, out, 12 * i + 8)
    ol.vstore(ol.fma(pair, ol.vector(b, a), c), out, 12 * i + 10)


def arithmetic(
    h: ol.ptr[ol.f16], b: ol.ptr[ol.bf16], h_out: ol.ptr[ol.f16], b_out: ol.ptr[ol.bf16]
):
    operators(h, h_out)
    operators(b, b_out)
