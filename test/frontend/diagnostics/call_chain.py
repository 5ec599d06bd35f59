# RUN: %{refused}

import oven.language as ol


def inner(p, i):
    # CHECK: error: an offset must be an integer, not a float
    # CHECK-NEXT: call_chain.py:[[@LINE+1]]:14
    return p[i]


def outer(p, i):
    # CHECK: note: called from here
    # CHECK-NEXT: call_chain.py:[[@LINE+1]]:12
    return inner(p, i)


def only_the_call_at_fault_is_shown(p: ol.ptr, n: int):
    p[0] = outer(p, n)
    # CHECK: note: called from here
    # CHECK-NEXT: call_chain.py:[[@LINE+1]]:12
    p[1] = outer(p, n / 2)
