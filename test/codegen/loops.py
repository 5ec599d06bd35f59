# RUN: oven %s --target sm_90 -o - | FileCheck %s

import oven.language as ol


# CHECK-LABEL: .entry a_column_is_walked_by_one_addition_a_load(
# CHECK:      ld.global.nc.b32
# CHECK-NOT:  {{mul|mad|cvt}}
# CHECK:      ld.global.nc.b32
# CHECK-NOT:  {{mul|mad|cvt}}
# CHECK:      ld.global.nc.b32
# CHECK-NOT:  {{mul|mad|cvt}}
# CHECK:      ld.global.nc.b32
# CHECK-NOT:  {{mul|mad|cvt|ld.global}}
# CHECK:      bra
@ol.kernel(restrict=True)
def a_column_is_walked_by_one_addition_a_load(a: ol.ptr, out: ol.ptr, n: int):
    total = 0.0
    for i in range(n):
        total += a[i * n + ol.get_tid_x()]
    out[ol.get_tid_x()] = total


# CHECK-LABEL: .entry a_local_array_with_counted_indices_is_in_registers(
# CHECK-NOT: .local
# CHECK:     ret;
@ol.kernel
def a_local_array_with_counted_indices_is_in_registers(a: ol.ptr, n: int):
    sums = ol.local((8, 8))
    for k in range(n):
        for i in range(8):
            for j in range(i + 1):
                sums[i, j] += a[k + i] * a[k * j]
    for i in range(8):
        for j in range(8):
            a[i * n + j] = ol.tanh(sums[i, j])


# CHECK-LABEL: .entry an_array_that_stays_in_memory_unrolls_nothing(
# CHECK-COUNT-4: rcp.rn
# CHECK-NOT:     rcp.rn
# CHECK:         ret;
@ol.kernel
def an_array_that_stays_in_memory_unrolls_nothing(a: ol.ptr, n: int):
    table = ol.local(64)
    for i in range(64):
        table[i] = ol.tanh(a[i])
    a[0] = table[n]


# CHECK-LABEL: .entry a_nest_that_would_be_huge_is_not_unrolled(
# CHECK: .local
@ol.kernel
def a_nest_that_would_be_huge_is_not_unrolled(a: ol.ptr):
    sums = ol.local(4)
    for i in range(256):
        for j in range(256):
            sums[(i + j) & 3] += a[i * 256 + j]
    a[0] = sums[0] * sums[3]


# CHECK-LABEL: .entry nor_is_a_long_loop_whose_count_varies(
# CHECK: .local
@ol.kernel
def nor_is_a_long_loop_whose_count_varies(a: ol.ptr):
    sums = ol.local(8)
    for i in range(4):
        for j in range(i * 20000):
            sums[j % 8] += a[j]
    a[0] = sums[0] * sums[7]


# CHECK-LABEL: .entry nor_is_a_large_body(
# CHECK: .local
@ol.kernel
def nor_is_a_large_body(a: ol.ptr, out: ol.ptr):
    table = ol.local(192)
    for i in range(192):
        table[i] = ol.sin(a[i]) * ol.exp(a[i + 192])
    for i in range(192):
        out[i] = table[191 - i]
