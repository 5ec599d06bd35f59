# RUN: %{refused}
# ruff: noqa: F821

import oven.language as ol


def consequences_are_not_reported(p: ol.ptr):
    # CHECK: error: `first` is not defined
    x = first
    p[0] = x + 1
    # CHECK: error: `second` is not defined
    p[1] = second


def repeated_statement_is_reported_once(p: ol.ptr, n: int):
    total = 0
    for i in range(n):
        for j in ol.static_range(3):
            total += p[j]
            # CHECK: error: `third` is not defined
            p[i] = third
