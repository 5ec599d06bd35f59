# RUN: %{mlir} | FileCheck %s --implicit-check-not=barrier --implicit-check-not=oven.smem

import oven.language as ol


# CHECK-LABEL: func @guarded_loop_is_left_alone
# CHECK: oven.smem
# CHECK-COUNT-2: oven.barrier
def guarded_loop_is_left_alone(p: ol.ptr, n: int):
    t = ol.get_tid_x()
    for i in range(n):
        tile = ol.smem(32)
        tile[t] = p[i]
        ol.barrier()
        p[t] = tile[31 - t]
        ol.barrier()


# CHECK-LABEL: func @barrier_goes_where_all_threads_are
# CHECK: oven.smem "[[ONE:.*]]" :
# CHECK: scf.if
# CHECK: oven.barrier
# CHECK: oven.smem "[[ONE]]" :
# CHECK: scf.if
# CHECK: oven.barrier
# CHECK-NEXT: oven.store
# CHECK: oven.barrier
def barrier_goes_where_all_threads_are(p: ol.ptr, n: int):
    t = ol.get_tid_x()
    for _ in ol.static_range(2):
        tile = ol.smem(32)
        if n > 0:
            tile[t] = t
            ol.barrier()
            p[t] += tile[0]


# CHECK-LABEL: func @threads_that_have_parted_do_not_wait
# CHECK: oven.smem
def threads_that_have_parted_do_not_wait(p: ol.ptr, n: int):
    t = ol.get_tid_x()
    for i in range(t, n, 32):
        own = ol.smem(32)
        own[t] = p[i]
        p[i] = own[t] * 2


# CHECK-LABEL: func @warps_wait_only_for_themselves
# CHECK: oven.warp_barrier
# CHECK-NEXT: oven.smem
# CHECK: oven.warp_barrier
def warps_wait_only_for_themselves(p: ol.ptr, n: int):
    for i in range(n):
        rows = ol.smem((4, 32))
        rows[ol.warp_id(), ol.lane_id()] = i
        ol.warp_barrier()
        p[ol.get_tid_x()] += rows[ol.warp_id(), 0]
