# RUN: %{refused}

import oven.language as ol


def targets(p: ol.ptr):
    # CHECK: error: a kernel cannot assign to an attribute of a value of type ptr
    p.size = 1
    # CHECK: error: the number of values is 1, but that of targets is 3
    _, *_, _ = (1,)
    # CHECK: error: the number of values is 3, but that of targets is 2
    _, _ = 1, 2, 3


def tuples_do_not_change(p: ol.ptr):
    items = [1, ol.vload(p, 0)]
    # CHECK: error: a tuple or a list cannot be changed{{$}}
    items[0] = 3
    # CHECK: error: a lane can be assigned only through the vector's own name
    items[1][0] = 3
    # CHECK: error: a list cannot be changed in place
    items += [3]


def annotations(p: ol.ptr, n: int):
    # CHECK: error: expected a ptr[i32], but this is a value of type ptr[f32]
    _: ol.ptr[ol.i32] = p
    # CHECK: error: an `ol.constexpr` needs a value that is known at compile time
    _: ol.constexpr = n
    # CHECK: error: this is a float, but the annotation says i32
    _: int = p[0]
    # CHECK: error: this is a float, but the annotation says u8
    _: ol.vec[ol.u8, 4] = ol.vload(p, 0)
