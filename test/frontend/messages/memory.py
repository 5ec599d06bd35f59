# RUN: %{refused}

import oven.language as ol


def pointers(p: ol.ptr[ol.i32], n: int):
    # CHECK: error: expected a pointer, but this is a value of type i32
    # CHECK: help: a kernel's parameter needs the annotation `ol.array` or `ol.ptr`
    n[0] = 1
    # CHECK: error: an offset must be an integer, not a bool
    p[n > 0] = 1
    # CHECK: error: a float cannot be stored as i32
    # CHECK: help: convert it with `ol.i32(x)`
    p[0] = n / 2
    # CHECK: error: a pointer has no length
    p[0] = len(p)
    # CHECK: error: expected a tuple, a vector or an array
    p[0] = len(n)


def arrays(p: ol.ptr, n: int):
    tile = ol.smem((4, 4))
    # CHECK: error: expected a number, but this is a value of type shared array f32[4]
    # CHECK: help: give an index for each dimension
    p[0] = tile[0]
    # CHECK: error: an element of a shared array f32[4, 4] needs 2 indices, not 3
    p[0] = tile[0, 0, 0]
    # CHECK: error: an array's size must be known at compile time
    ol.smem(n)
    # CHECK: error: an array's size cannot be -1
    ol.smem(-1)
    # CHECK: error: an array's size must be an integer, not `1.5`
    ol.smem(1.5)
    # CHECK: error: an array cannot have an empty dimension
    ol.smem(0)
    # CHECK: error: the first argument is the shape
    ol.smem(ol.i32)
    # CHECK: error: expected a scalar type such as `ol.f32`, but this is `4`
    ol.local(4, dtype=4)
