import oven.language as ol


def sigmoid_scalar(x: ol.ptr, out: ol.ptr):
    i = ol.get_tid_x()
    ol.store(ol.sigmoid(ol.load(x, i)), out, i)


def sigmoid_vector(x: ol.ptr, out: ol.ptr):
    i = ol.get_tid_x() * 4
    ol.vstore(ol.sigmoid(ol.vload(x, i)), out, i)


def exp_scalar(x: ol.ptr, out: ol.ptr):
    i = ol.get_tid_x()
    ol.store(ol.exp(ol.load(x, i)), out, i)


def exp_vector(x: ol.ptr, out: ol.ptr):
    i = ol.get_tid_x() * 4
    ol.vstore(ol.exp(ol.vload(x, i)), out, i)


def exp2_scalar(x: ol.ptr, out: ol.ptr):
    i = ol.get_tid_x()
    ol.store(ol.exp2(ol.load(x, i)), out, i)


def exp2_vector(x: ol.ptr, out: ol.ptr):
    i = ol.get_tid_x() * 4
    ol.vstore(ol.exp2(ol.vload(x, i)), out, i)


def sqrt_scalar(x: ol.ptr, out: ol.ptr):
    i = ol.get_tid_x()
    ol.store(ol.sqrt(ol.load(x, i)), out, i)


def sqrt_vector(x: ol.ptr, out: ol.ptr):
    i = ol.get_tid_x() * 4
    ol.vstore(ol.sqrt(ol.vload(x, i)), out, i)


def rsqrt_scalar(x: ol.ptr, out: ol.ptr):
    i = ol.get_tid_x()
    ol.store(ol.rsqrt(ol.load(x, i)), out, i)


def rsqrt_vector(x: ol.ptr, out: ol.ptr):
    i = ol.get_tid_x() * 4
    ol.vstore(ol.rsqrt(ol.vload(x, i)), out, i)


def abs_scalar(x: ol.ptr, out: ol.ptr):
    i = ol.get_tid_x()
    ol.store(ol.abs(ol.load(x, i)), out, i)


def abs_vector(x: ol.ptr, out: ol.ptr):
    i = ol.get_tid_x() * 4
    ol.vstore(ol.abs(ol.vload(x, i)), out, i)


def ceil_scalar(x: ol.ptr, out: ol.ptr):
    i = ol.get_tid_x()
    ol.store(ol.ceil(ol.load(x, i)), out, i)


def ceil_vector(x: ol.ptr, out: ol.ptr):
    i = ol.get_tid_x() * 4
    ol.vstore(ol.ceil(ol.vload(x, i)), out, i)


def floor_scalar(x: ol.ptr, out: ol.ptr):
    i = ol.get_tid_x()
    ol.store(ol.floor(ol.load(x, i)), out, i)


def floor_vector(x: ol.ptr, out: ol.ptr):
    i = ol.get_tid_x() * 4
    ol.vstore(ol.floor(ol.vload(x, i)), out, i)
