# RUN: not oven %s --kernel carried 2>&1 | FileCheck %s --check-prefix=CARRIED
# RUN: not oven %s --kernel kept_from_one_iteration 2>&1 | FileCheck %s --check-prefix=KEPT
# RUN: not oven %s --kernel expects_contents 2>&1 | FileCheck %s --check-prefix=CONTENTS
# RUN: not oven %s --kernel two_regions 2>&1 | FileCheck %s --check-prefix=REGIONS
# RUN: not oven %s --kernel one_call_reached_twice 2>&1 | FileCheck %s --check-prefix=TWICE
# RUN: not oven %s --kernel reused_where_threads_part 2>&1 | FileCheck %s --check-prefix=PARTED
# RUN: not oven %s --kernel reused_after_a_skip 2>&1 | FileCheck %s --check-prefix=SKIPPED
# RUN: oven %s --kernel reused_with_a_barrier -o %t.mlir 2>&1 | count 0
# RUN: oven %s --kernel regions_in_turn -o %t.mlir 2>&1 | count 0
# RUN: oven %s --kernel replaced_in_a_loop -o %t.mlir 2>&1 | count 0

import oven.language as ol


def staged(value):
    # CARRIED: error: this makes a shared array while the one from an earlier iteration
    # CARRIED-SAME: is still in use; make two arrays before the loop
    # CARRIED-NEXT: shared_arrays.py:[[@LINE+2]]:12
    # KEPT: error: this makes a shared array while the one from an earlier iteration
    tile = ol.smem(32)
    tile[ol.get_tid_x()] = value
    return tile


def carried(p: ol.ptr, n: int):
    old = staged(0)
    for i in range(n):
        # CARRIED: shared_arrays.py:[[@LINE+1]]:15
        new = staged(i)
        p[i] = new[0] - old[0]
        old = new


def kept_from_one_iteration(p: ol.ptr, n: int):
    kept = staged(0)
    for i in range(n):
        tile = staged(i)
        if i == 2:
            kept = tile
    p[0] = kept[0]


def replaced_in_a_loop(p: ol.ptr, n: int):
    tile = staged(0)
    for i in range(n):
        p[i] = tile[0]
        tile = staged(i)
        if i > 3:
            if p[i] > 0:
                continue
            p[i] = 0
        p[0] += 1


def storage():
    return ol.smem(32)


def expects_contents(p: ol.ptr):
    first = storage()
    first[0] = 1
    # CONTENTS: error: this reads a new shared array that nothing has written; to keep contents
    # CONTENTS-NEXT: shared_arrays.py:[[@LINE+2]]:12
    # CONTENTS: note: the array is made here
    p[0] = storage()[0] + first[0]


def region():
    return ol.smem()


def two_regions(p: ol.ptr):
    first = region()
    first[0] = 1
    # REGIONS: error: a kernel has one shared region that the launch sizes
    # REGIONS-SAME: call `ol.smem()` once and split it, as in `b = a + n` or `b = ol.ptr[T](a + n)`
    # REGIONS-NEXT: shared_arrays.py:[[@LINE+2]]:5
    # REGIONS: note: the pointer that is in use comes from here
    ol.smem(dtype=int)[0] = 2
    p[0] = first[0]


def one_call_reached_twice(p: ol.ptr):
    # TWICE: error: a kernel has one shared region
    first, second = region(), ol.ptr[int](region() + 4)
    first[0], second[0] = 1, 2


def regions_in_turn(p: ol.ptr, n: int):
    region()[0] = region()[1]
    either = ol.smem() if n else ol.smem() + 1
    either[0] = 1
    for i in range(n):
        p[i] = ol.smem(dtype=int)[i]


def mirrored(value, n):
    # PARTED: error: this reuses shared memory that other threads may still be using
    # PARTED-SAME: add a barrier after the last use of the earlier array
    # PARTED-NEXT: shared_arrays.py:[[@LINE+2]]:15
    # SKIPPED: error: this reuses shared memory
    scratch = ol.smem(64)
    scratch[ol.get_tid_x()] = value
    if n > 1:
        ol.barrier()
    return scratch[n - 1 - ol.get_tid_x()]


def reused_where_threads_part(p: ol.ptr, n: int):
    # PARTED: note: threads may go different ways here
    # PARTED-NEXT: shared_arrays.py:[[@LINE+1]]:5
    for i in range(ol.get_tid_x(), 128, n):
        p[i] = mirrored(p[i], n)


def reused_with_a_barrier(p: ol.ptr, n: int):
    for i in range(ol.get_tid_x(), 128, n):
        p[i] = mirrored(p[i], n)
        ol.barrier()


def reused_after_a_skip(p: ol.ptr, n: int):
    # SKIPPED: note: some threads may skip a barrier here
    p[0] = mirrored(1, n - ol.get_tid_x()) + mirrored(2, n)
