# RUN: rm -rf %t && cp -r %S/inputs %t && cp %s %t/main.py
# RUN: not oven %t/main.py 2>&1 | FileCheck %s --implicit-check-not=error:
# ruff: noqa: E402, F403, F405

EARLY = 1

from numpy import *

LATE = SIDES = gamma = 2

from math import *

try:
    from shapes import *
except ImportError:
    pass


def kernel():
    _ = LATE
    # CHECK: error: `EARLY` has no value
    # CHECK: note: `numpy` may define it
    _ = EARLY
    # CHECK: error: `max` has no value
    _ = max(1, 2)
    # CHECK: error: `SIDES` has no value
    # CHECK: note: a star import here may set it
    _ = SIDES
    # CHECK: error: a kernel cannot use `math.gamma`
    _ = gamma + 1
