# RUN: %{mlir} | FileCheck %s

import oven.language as ol


# CHECK-LABEL: func @defaults_are_f32_pointers_and_i32
# CHECK-SAME: (%arg0: !llvm.ptr {oven.element = f32, oven.name = "p"},
# CHECK-SAME: %arg1: i32 {oven.name = "n"}) attributes {oven.kernel}
@ol.kernel
def defaults_are_f32_pointers_and_i32(p: ol.ptr, n):
    pass


# CHECK-LABEL: func @signedness_is_an_attribute
# CHECK-SAME: {oven.element = i8, oven.name = "p", oven.unsigned},
# CHECK-SAME: %arg1: i64 {oven.name = "n", oven.unsigned})
@ol.kernel
def signedness_is_an_attribute(p: ol.ptr[ol.u8], n: "ol.u64"):
    pass


# CHECK-LABEL: func @constexpr_is_no_parameter
# CHECK-SAME: (%arg0: f32 {oven.name = "x"})
@ol.kernel
def constexpr_is_no_parameter(x: float, size: ol.constexpr = 4):
    pass


# CHECK-LABEL: func @promises_are_attributes
# CHECK-SAME: {oven.block = array<i32: 16, 8, 1>, oven.kernel, oven.restrict}
@ol.kernel(block=(16, 8), restrict=True)
def promises_are_attributes():
    pass
