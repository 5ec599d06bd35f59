# RUN: %{refused}
# ruff: noqa: F821

import oven.language as ol


def set_on_one_path(n: int):
    if n > 0:
        x = 1
    # CHECK: error: `x` may be unset here
    # CHECK: note: a path through this statement does not set it
    return x


def set_later(n: int):
    # CHECK: error: `x` may be unset here
    # CHECK: help: give it a value before this
    x = x + n
    return x


def pointer_or_number(p: ol.ptr, n: int):
    x = n
    if n > 0:
        x = p
    # CHECK: error: one path gives a value of type ptr[f32], and another a value of type i32
    # CHECK: note: the paths that set `x` join after this statement
    return x


def vector_or_scalar(p: ol.ptr, n: int):
    # CHECK: error: one path gives a vector, and another a scalar
    return ol.vload(p, 0) if n > 0 else 0


# CHECK: error: one path gives a value of type i32, and another `None`
# CHECK: note: it returns here
def result_on_one_path(n: int):
    if n > 0:
        return n
