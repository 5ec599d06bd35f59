# RUN: %{mlir} | FileCheck %s --implicit-check-not=nsw

import oven.language as ol


# CHECK-LABEL: func @offset_does_not_overflow
# CHECK-NEXT: arith.muli {{.*}} overflow<nsw>
# CHECK-NEXT: arith.addi {{.*}} overflow<nsw>
# CHECK-NEXT: arith.subi {{.*}} overflow<nsw>
def offset_does_not_overflow(p: ol.ptr, i: int, n: int):
    return p[i * n + i - n]


# CHECK-LABEL: func @product_under_another_operator_wraps
def product_under_another_operator_wraps(p: ol.ptr, h: int, mask: int):
    return p[(h * 31) & mask]


# CHECK-LABEL: func @product_with_another_use_wraps
def product_with_another_use_wraps(p: ol.ptr[int], i: int):
    square = i * i
    p[square] = square


# CHECK-LABEL: func @product_under_a_conversion_wraps
def product_under_a_conversion_wraps(p: ol.ptr, i: int):
    return p[ol.i32(i * i)] + p[ol.i64(i * i)]


# CHECK-LABEL: func @product_under_a_join_wraps
def product_under_a_join_wraps(p: ol.ptr, i: int):
    return p[i * i if i > 0 else 0]


# CHECK-LABEL: func @unsigned_offset_wraps
def unsigned_offset_wraps(p: ol.ptr, i: ol.u64):
    return p[i * i]
