# RUN: %{refused} --implicit-check-not=help:
# ruff: noqa: F821

import math

import oven.language as ol

WIDTH = 4


def near_misses(p: ol.ptr, count: int):
    # CHECK: error: `oven.language` has no `lod` that a kernel can use
    # CHECK: help: did you mean `ol.load`?
    ol.lod(p, 0)
    # CHECK: error: `math` has no `sqr`
    # CHECK: help: did you mean `math.sqrt`?
    math.sqr(2)
    # CHECK: error: `cuont` is not defined
    # CHECK: help: did you mean `count`?
    p[0] = cuont
    # CHECK: error: `WIDHT` is not defined
    # CHECK: help: did you mean `WIDTH`?
    p[0] = WIDHT
    # CHECK: error: `barrier` is not defined
    # CHECK: help: did you mean `ol.barrier`?
    barrier()
    # CHECK: error: this function takes no argument named `widht`
    # CHECK: help: did you mean `width`?
    ol.vload(p, 0, widht=2)


def nothing_is_near(p: ol.ptr):
    # CHECK: error: `q` is not defined
    p[0] = q
