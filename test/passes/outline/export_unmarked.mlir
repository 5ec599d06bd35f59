// RUN: oven-opt %s --oven-outline-kernels=export-unmarked=true --split-input-file | FileCheck %s

// CHECK-LABEL: module @public_function_is_exported
// CHECK-NEXT:  gpu.module
// CHECK-NEXT:    func.func @identity
module @public_function_is_exported {
  func.func @identity(%i: i32) -> i32 {
    return %i : i32
  }
}

// -----

// CHECK-LABEL: module @marked_kernel_keeps_the_rest_on_the_host
// CHECK:       {{^  func.func}} @identity
module @marked_kernel_keeps_the_rest_on_the_host {
  func.func @identity(%i: i32) -> i32 {
    return %i : i32
  }
  func.func @kernel() attributes {oven.kernel} {
    return
  }
}
