import oven.language as ol


def operators(a, b, out):
    i = ol.get_tid_x()
    x, y = a[i], b[i]
    out += i * 6
    out[0], out[1] = x // y, x % y
    out[2], out[3] = x << y, x >> y
    out[4] = x**y
    out[5] = (x * y + x) // 3  # The division shows whether the sum wrapped in its own width.


def of_i8(a: ol.ptr[ol.i8], b: ol.ptr[ol.i8], out: ol.ptr[ol.i64]):
    operators(a, b, out)


def of_u16(a: ol.ptr[ol.u16], b: ol.ptr[ol.u16], out: ol.ptr[ol.i64]):
    operators(a, b, out)


def of_i32(a: ol.ptr[ol.i32], b: ol.ptr[ol.i32], out: ol.ptr[ol.i64]):
    operators(a, b, out)


def of_u64(a: ol.ptr[ol.u64], b: ol.ptr[ol.u64], out: ol.ptr[ol.u64]):
    operators(a, b, out)


def saturate(x: ol.ptr, out: ol.ptr[ol.i64]):
    i = ol.get_tid_x()
    out += i * 6
    for T in ol.u8, ol.i16, ol.i32, ol.u32, ol.i64:
        out[0] = T(x[i])
        out += 1
    out[0] = round(x[i])
