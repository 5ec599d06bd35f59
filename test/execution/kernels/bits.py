import oven.language as ol


def count(a, b, out):
    out[0], out[1], out[2] = ol.i64(ol.popcount(a)), ol.i64(ol.clz(a)), ol.i64(ol.ctz(a))
    out[3] = ol.i64(ol.mulhi(a, b))


def counts(x: ol.ptr[ol.i64], out: ol.ptr[ol.i64]):
    i = ol.get_tid_x()
    out += 32 * i
    for T in (ol.i8, ol.u8, ol.i16, ol.u16, ol.i32, ol.u32, ol.i64, ol.u64):
        count(T(x[2 * i]), T(x[2 * i + 1]), out)
        out += 4


def dots(x: ol.ptr[int], out: ol.ptr[int]):
    i = ol.get_tid_x()
    a, b, addend = x[3 * i], x[3 * i + 1], x[3 * i + 2]
    out += 4 * i
    for A in (ol.i8, ol.u8):
        for B in (ol.i8, ol.u8):
            out[0] = ol.dot4(ol.bitcast(a, ol.vec[A, 4]), ol.bitcast(b, ol.vec[B, 4]), addend)
            out += 1


def threefry(keys: ol.ptr[ol.u32], counters: ol.ptr[ol.u32], out: ol.ptr[ol.u32]):
    i = 4 * ol.get_tid_x()
    ol.vstore(ol.threefry(ol.vload(keys, i), ol.vload(counters, i)), out, i)


def uniform(x: ol.ptr[ol.i64], out: ol.ptr):
    i = 2 * ol.get_tid_x()
    out[i] = ol.rand(x[i], x[i + 1])
    out[i + 1] = ol.rand(ol.i32(x[i]), ol.u32(x[i + 1]))


def normal(x: ol.ptr[ol.i64], out: ol.ptr):
    i = ol.get_tid_x()
    out[i] = ol.randn(x[2 * i], x[2 * i + 1])


def normal_is_its_formula(x: ol.ptr[ol.i64], u: ol.ptr, differences: ol.ptr[int]):
    i = ol.get_tid_x()
    formula = ol.sqrt(-2 * ol.log(1 - u[2 * i])) * ol.cos(6.283185307179586 * u[2 * i + 1])
    differences[i] = ol.bitcast(ol.randn(x[2 * i], x[2 * i + 1]), int) ^ ol.bitcast(formula, int)
