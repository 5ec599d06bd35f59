# RUN: rm -rf %t && cp -r %S/inputs %t && cp %s %t/main.py
# RUN: not oven %t/main.py 2>&1 | FileCheck %s --implicit-check-not=error:
# ruff: noqa: B010

import heapq
import math

import oven.language as ol
import shapes

import package

PASSED, NAMED, RETURNED, POPPED, HELD = [1], [1], [1], [1], [1]
CALLED_BACK, STARRED = [1], [1]
TWIN = OTHER_TWIN = [1]
NESTED = ([1], [2])
CAPTURED = WALRUS = 1


def clear(items):
    items[0] = 0


def returned():
    return RETURNED


def prepare(module):
    module.SIDES = 3
    _ = clear(PASSED), clear(items=NAMED)


def apply(action, items):
    action(items)


def clear_first(*lists):
    lists[0][0] = 0


apply(clear, CALLED_BACK)
clear_first(STARRED)
prepare(shapes)
setattr(package, "FACTOR", 2)
math.tau = 6
returned().append(2)
smallest = heapq.heappop(POPPED)
holder = {"key": HELD}
holder["key"].append(2)
OTHER_TWIN.append(2)
list(NESTED)[0].append(2)
match 2:
    case CAPTURED:
        pass
[WALRUS := n for n in (2, 3)]


@ol.kernel
def kernel(p: ol.ptr):
    # CHECK: error: `SIDES` has no value
    p[0] = shapes.SIDES
    # CHECK: error: `FACTOR` has no value
    p[0] = package.FACTOR
    # CHECK: error: `tau` has no value
    p[0] = math.tau
    # CHECK: error: `PASSED` has no value
    p[0] = PASSED[0]
    # CHECK: error: `NAMED` has no value
    p[0] = NAMED[0]
    # CHECK: error: `RETURNED` has no value
    p[0] = RETURNED[0]
    # CHECK: error: `POPPED` has no value
    p[0] = POPPED[0]
    # CHECK: error: `HELD` has no value
    p[0] = HELD[0]
    # CHECK: error: `TWIN` has no value
    p[0] = TWIN[0]
    # CHECK: error: `NESTED` has no value
    p[0] = NESTED[0][0]
    # CHECK: error: `CAPTURED` has no value
    p[0] = CAPTURED
    # CHECK: error: `WALRUS` has no value
    p[0] = WALRUS
    # CHECK: error: `CALLED_BACK` has no value
    p[0] = CALLED_BACK[0]
    # CHECK: error: `STARRED` has no value
    p[0] = STARRED[0]
