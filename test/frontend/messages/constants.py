# RUN: %{refused}

import math

import oven.language as ol

THREAD = ol.get_tid_x()


def what_python_refuses():
    # CHECK: error: this constant expression divides by zero
    _ = 1 // 0
    # CHECK: error: a constant cannot be shifted by -1
    _ = 1 << -1
    # CHECK: error: a bit operation needs integers, not floats
    _ = 1.5 & 1
    # CHECK: error: `~` needs an integer, not `1.5`
    _ = ~1.5
    # CHECK: error: expected a number, but this is `"a"`
    _ = "a" - 1
    # CHECK: error: `None` and `1` have no order
    _ = None < 1
    # CHECK: error: `inf` is not an integer
    _ = int(math.inf)
    # CHECK: error: this constant is too large for a float
    _ = float(10**400)
    # CHECK: error: `math.sqrt` has no finite real value at [-1.0]
    _ = math.sqrt(-1)
    # CHECK: error: `**` has no finite real value
    _ = (-8) ** 0.5


def global_needs_a_thread():
    # CHECK: error: this is not a constant
    # CHECK: note: `THREAD` is needed here
    return THREAD
