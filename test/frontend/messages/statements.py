# RUN: %{refused}
# ruff: noqa: B018

import oven.language as ol


def host_statements(p: ol.ptr):
    # CHECK: error: a kernel cannot use `global`
    global state
    # CHECK: error: a kernel cannot import
    import math

    # CHECK: error: a kernel cannot use `class`
    class Nested:
        pass

    # CHECK: error: a kernel cannot use `with`
    with p:
        pass
    # CHECK: error: a kernel cannot use `try`
    try:
        pass
    finally:
        pass
    # CHECK: error: a kernel cannot use `del`
    del math
    # CHECK: error: a kernel cannot use `raise`
    raise ValueError


def function_without_a_call():
    # CHECK: error: this function is never called
    # CHECK: help: add `()`
    ol.barrier


def assertions():
    # CHECK: error: this assertion is false at compile time
    assert 1 > 2
    # CHECK: error: this assertion is false at compile time: 50% of 2
    assert 1 > 2, f"50% of {2}"


def ranges(n: int):
    # CHECK: error: this function takes no argument named `unroll`
    _ = ol.range(n, unroll=2)
    # CHECK: error: `range` takes 1 to 3 arguments
    for _ in range():
        pass
    # CHECK: error: a bound of `range` must be an integer, not a float
    for _ in range(n / 2):
        pass
    # CHECK: error: a loop cannot be unrolled 0 times
    for _ in ol.range(n, unroll=0):
        pass
    # CHECK: error: expected a tuple or a vector, but this is a value of type i32
    for _ in n:
        pass
    # CHECK: error: a bound of `static_range` must be known at compile time
    ol.static_range(n)
    # CHECK: error: `static_range` takes 1 to 3 arguments
    ol.static_range()
