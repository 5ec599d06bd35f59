# RUN: %{mlir} | FileCheck %s
# RUN: oven %s --no-fma -o - | FileCheck %s --check-prefix=APART --implicit-check-not=math.fma

import oven.language as ol


# CHECK-LABEL: func @left_product_fuses_first
# CHECK-NEXT: %0 = arith.mulf %arg2, %arg2
# CHECK-NEXT: math.fma %arg0, %arg1, %0
def left_product_fuses_first(a: float, b: float, c: float):
    return a * b + c * c


# CHECK-LABEL: func @subtracted_product_negates_a_factor
# CHECK-NEXT: %0 = arith.negf %arg0
# CHECK-NEXT: math.fma %0, %arg1, %arg2 : f64
def subtracted_product_negates_a_factor(a: ol.f64, b: ol.f64, c: ol.f64):
    c -= a * b
    return c


# CHECK-LABEL: func @named_product_does_not_fuse
# CHECK-NEXT: arith.mulf
# CHECK-NEXT: arith.addf
def named_product_does_not_fuse(a: float, b: float):
    product = a * b
    return product + b


# CHECK-LABEL: func @narrower_product_does_not_fuse
# CHECK-NEXT: arith.mulf
# CHECK-NEXT: arith.extf
# CHECK-NEXT: arith.addf
def narrower_product_does_not_fuse(a: ol.f32, wide: ol.f64):
    return a * a + wide


# CHECK-LABEL: func @unspelled_product_fuses_in_f64
# CHECK: math.fma {{.*}} : f64
def unspelled_product_fuses_in_f64(k: int, wide: ol.f64):
    return k * 0.1 + wide


# APART-LABEL: func @written_fma_always_fuses
# APART-NEXT: math.fma
def written_fma_always_fuses(a: float):
    return ol.fma(a, a, a)
