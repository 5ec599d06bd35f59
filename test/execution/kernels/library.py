import oven.language as ol


def store_all(results, out):
    for k in ol.static_range(len(results)):
        out[k * ol.get_bdim_x() + ol.get_tid_x()] = results[k]


def in_both_widths(x):
    return ol.expm1(x), ol.log10(x), ol.log1p(x), ol.atan(x), ol.tanh(x), ol.erf(x)


def two_ulps(x32: ol.ptr, x64: ol.ptr[ol.f64], out32: ol.ptr, out64: ol.ptr[ol.f64]):
    store_all(in_both_widths(x32[ol.get_tid_x()]), out32)
    x = x64[ol.get_tid_x()]
    older = ol.exp(x), ol.exp2(x), ol.log(x), ol.log2(x), ol.sin(x), ol.cos(x), ol.rsqrt(x)
    store_all((*in_both_widths(x), *older), out64)


def four_ulps(x32: ol.ptr, x64: ol.ptr[ol.f64], out32: ol.ptr, out64: ol.ptr[ol.f64]):
    i = 2 * ol.get_tid_x()
    store_all((ol.atan2(x32[i], x32[i + 1]),), out32)
    x, y = x64[i], x64[i + 1]
    store_all((ol.atan2(x, y), x**y, ol.tan(x), ol.sigmoid(x)), out64)


def one_ulp(h: ol.ptr[ol.f16], b: ol.ptr[ol.bf16], h_out: ol.ptr[ol.f16], b_out: ol.ptr[ol.bf16]):
    i = ol.get_tid_x()
    h_out[i], b_out[i] = ol.tanh(h[i]), ol.exp(b[i])


def exact(x64: ol.ptr[ol.f64], out: ol.ptr[ol.f64]):
    x = x64[ol.get_tid_x()]
    store_all((ol.sqrt(x), 1 / x, ol.floor(x), ol.ceil(x), ol.trunc(x), ol.rint(x), ol.f32(x)), out)
