# RUN: %{refused}

import oven.language as ol


def operands(p: ol.ptr, n: int, byte: ol.u8, big: ol.u64):
    # CHECK: error: i32 and u64 have no common type
    _ = n + big
    # CHECK: error: the literal 256 does not fit u8
    _ = byte + 256
    # CHECK: error: a shift needs integers, not floats
    _ = p[0] << 1
    # CHECK: error: a bit operation needs integers, not f32
    _ = p[0] & p[1]
    # CHECK: error: expected a number, but this is a value of type ptr[f32]
    # CHECK: help: read an element, as in `p[i]`
    _ = p * 2
    # CHECK: error: a bit cast keeps the size, but i32 and f64 differ
    _ = ol.bitcast(n, ol.f64)


def vectors(p: ol.ptr):
    four = ol.vload(p, 0)
    # CHECK: error: a vector of 4 lanes cannot be combined with one of 2
    _ = four + ol.vector(1, 2)
    # CHECK: error: a vec[f32, 4] has no lane 4
    _ = four[4]
    # CHECK: error: expected f32, but this is vec[f32, 4]
    p[0] = four
    # CHECK: error: an offset must be an integer, not a vec[i32, 2]
    _ = p[ol.vector(1, 2)]
    # CHECK: error: `ol.vec` needs a type and a width
    _ = ol.vec(1)
    # CHECK: error: `ol.vec` takes a type and a width
    _ = ol.vec[ol.f32]
    # CHECK: error: a vector has 2 to 16 lanes, not 17
    _ = ol.vload(p, 0, width=17)
    # CHECK: error: expected a vector, but this is `1.0`
    ol.vstore(1.0, p, 0)
