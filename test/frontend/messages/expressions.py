# RUN: %{refused}

import numpy
import oven.language as ol


def host_expressions(p: ol.ptr, n: int):
    # CHECK: error: complex numbers have no order
    _ = 1j < 2j
    # CHECK: error: a kernel cannot slice with `:`
    _ = p[1:2]
    # CHECK: error: a bound of this slice must be known at compile time
    _ = (1, 2)[n:]
    # CHECK: error: a kernel cannot use a set
    _ = {1, 2}
    # CHECK: error: a kernel cannot use this kind of expression
    _ = b"bytes"
    # CHECK: error: expected a tile or a shared array of one or two dimensions
    _ = n @ n
    # CHECK: error: only two tuples or two lists have an order
    _ = (n, 1) < [1, 2]
    # CHECK: error: only tuples and lists can be compared
    _ = ((1, 2) if n else [1, 2]) == (1, 2)
    # CHECK: error: whether one NaN is found as another depends on their identity
    _ = float("nan") in (float("nan"),)
    # CHECK: error: `is` compares only with None, a constant bool or a type
    _ = n is n


def host_names(p: ol.ptr):
    # CHECK: error: a kernel cannot use `numpy.sin`
    _ = numpy.sin(p[0])
    # CHECK: error: a kernel cannot use `hash`
    _ = hash((1, 2))
    # CHECK: error: a value of type ptr[f32] has no attribute `shape`
    _ = p.shape


def conditions(p: ol.ptr):
    # CHECK: error: a vector is neither true nor false
    # CHECK: help: choose by lane with `ol.where`
    _ = not ol.vload(p, 0)
    # CHECK: error: expected a condition, but this is a value of type ptr[f32]
    _ = not p
