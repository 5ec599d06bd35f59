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
