# RUN: %{mlir} | FileCheck %s

import oven.language as ol


# CHECK-LABEL: func @counted_loop_carries_only_what_it_changes
# CHECK: scf.for %{{.+}} = %c0_i32 to %arg1 step %c1_i32 iter_args(%{{[a-z0-9]+}} = %cst) -> (f32)
def counted_loop_carries_only_what_it_changes(p: ol.ptr, n: int):
    total = 0
    for i in range(n):
        x = p[i]
        total += x
    p[0] = total


# CHECK-LABEL: func @any_step_is_counted
# CHECK: scf.for
# CHECK: scf.for
def any_step_is_counted(p: ol.ptr, n: int, step: int):
    for i in range(n, 0, -1):
        p[i] = 0
    for i in range(0, n, step):
        p[i] = 1


# CHECK-LABEL: func @continue_keeps_a_loop_counted
# CHECK: scf.for
def continue_keeps_a_loop_counted(p: ol.ptr, n: int):
    for i in range(n):
        if p[i] < 0:
            continue
        p[i] = 0


# CHECK-LABEL: func @break_needs_a_tested_loop
# CHECK: scf.while
def break_needs_a_tested_loop(p: ol.ptr, n: int):
    for i in range(n):
        if p[i] < 0:
            break
        p[i] = 0


# CHECK-LABEL: func @static_range_leaves_no_loop
# CHECK-NOT: scf.
# CHECK: oven.store %cst, %arg0, %c0_i32
# CHECK-NEXT: oven.store %cst, %arg0, %c1_i32
# CHECK-NEXT: return
def static_range_leaves_no_loop(p: ol.ptr):
    for i in ol.static_range(2):
        p[i] = 0
