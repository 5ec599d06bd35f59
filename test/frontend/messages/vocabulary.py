# RUN: %{refused}

import oven.language as ol


def bits(x: float, n: int):
    # CHECK: error: expected an integer, not f32
    ol.popcount(x)
    # CHECK: error: dot4 needs vectors of four i8 or u8, not i32
    ol.dot4(n, n, 0)
    # CHECK: error: a seed must be an integer
    ol.rand(x, n)
    # CHECK: error: {{.*}}the key
    ol.threefry(n, n)


def targets():
    # CHECK: error: `ol.target()` has no value without a target
    ol.target()
    # CHECK: error: `intrinsic` takes a name, the result's type or `None`, and the operands
    ol.intrinsic("llvm.trap")
