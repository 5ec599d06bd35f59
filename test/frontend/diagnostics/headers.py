# An error in a header does not hide those of the body.
# RUN: %{refused}
# ruff: noqa: F821

import oven.language as ol


def branches(p: ol.ptr):
    # CHECK: error: `first` is not defined
    if first:
        # CHECK: error: `second` is not defined
        p[0] = second
    # CHECK: error: `third` is not defined
    elif third:
        pass
    else:
        # CHECK: error: `fourth` is not defined
        p[0] = fourth


def loops(p: ol.ptr):
    # CHECK: error: `first` is not defined
    for i in range(first):
        p[i] = i
        # CHECK: error: `second` is not defined
        p[0] = second
    # CHECK: error: `third` is not defined
    while third:
        # CHECK: error: `fourth` is not defined
        p[0] = fourth


# CHECK: error: `SIZE` needs a value at compile time
def branch_that_a_constexpr_may_leave_out(p: ol.ptr, SIZE: ol.constexpr):
    if SIZE < 0:
        p[0.5] = 0
