# RUN: oven %s -o %t.mlir 2>&1 | FileCheck %s --implicit-check-not=warning:

import oven.language as ol


def region():
    return ol.smem()


def second_call_draws_a_warning():
    # CHECK: warning: this is the same memory as another `ol.smem()`
    # CHECK-NEXT: second_smem.py:[[@LINE+3]]:5
    # CHECK: note: a kernel has one region that the launch sizes
    region()[0] = 1
    ol.smem(dtype=int)[0] = 2


def one_call_reached_twice_draws_none():
    region()[0] = region()[1]


def sized_arrays_draw_none():
    ol.smem(4)[0] = ol.smem(4)[0] + ol.smem()[0]
