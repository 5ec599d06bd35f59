// Never rewrite the inputs; see v1.mlir.

// RUN: oven-opt %S/inputs/v2.mlir -o %t.text
// RUN: oven-opt %S/inputs/v2.mlirbc | diff %t.text -
// RUN: mlir-opt %load-plugin %S/inputs/v2.mlirbc | diff %t.text -
// RUN: FileCheck %s < %t.text
// RUN: oven-opt %S/inputs/v2.mlirbc --lower-oven | FileCheck %s --check-prefix=LOWERED

// LOWERED:     func.func @arithmetic
// LOWERED-NOT: = oven.

// CHECK:      func.func @arithmetic(%arg0: f32) -> (i32, f32) attributes {oven.device} {
// CHECK-NEXT:   %0 = oven.to_integer %arg0 : (f32) -> i32
// CHECK-NEXT:   %1 = oven.to_integer %arg0 {unsigned} : (f32) -> i32
// CHECK-NEXT:   %2 = oven.floor_divide %0, %1 : i32
// CHECK-NEXT:   %3 = oven.floor_divide %2, %1 {unsigned} : i32
// CHECK-NEXT:   %4 = oven.modulo %3, %1 {unsigned} : i32
// CHECK-NEXT:   %5 = oven.power %4, %0 : i32
// CHECK-NEXT:   %6 = oven.power %5, %0 {unsigned} : i32
// CHECK-NEXT:   %7 = oven.modulo %arg0, %arg0 : f32
// CHECK-NEXT:   return %6, %7 : i32, f32
