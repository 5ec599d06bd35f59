// RUN: oven-opt %s | oven-opt | FileCheck %s
// RUN: oven-opt %s --mlir-print-op-generic | oven-opt | FileCheck %s
// RUN: oven-opt %s --emit-bytecode | oven-opt | FileCheck %s

// CHECK-LABEL: func @kernel_with_the_largest_block()
// CHECK-SAME:  attributes {oven.block = array<i32: 4, 4, 64>, oven.kernel, oven.restrict}
func.func @kernel_with_the_largest_block()
    attributes {oven.kernel, oven.restrict, oven.block = array<i32: 4, 4, 64>} {
  return
}

// CHECK-LABEL: func @device_function_may_have_results
// CHECK-SAME:  attributes {oven.device}
func.func @device_function_may_have_results(%x: f32) -> f32 attributes {oven.device} {
  return %x : f32
}

// CHECK-LABEL: func @parameters
// CHECK-SAME:  !llvm.ptr {oven.element = i8, oven.name = "bytes", oven.unsigned}
// CHECK-SAME:  i32 {oven.name = "count", oven.unsigned}
func.func @parameters(
    %p: !llvm.ptr {oven.name = "bytes", oven.element = i8, oven.unsigned},
    %n: i32 {oven.name = "count", oven.unsigned}) {
  return
}

// CHECK-LABEL: gpu.func @gpu_kernel_takes_them_too
// CHECK-SAME:  {oven.name = "p"}) kernel attributes {oven.block = array<i32: 32, 1, 1>, oven.restrict}
gpu.module @device {
  gpu.func @gpu_kernel_takes_them_too(%p: !llvm.ptr {oven.name = "p"}) kernel
      attributes {oven.restrict, oven.block = array<i32: 32, 1, 1>} {
    gpu.return
  }
}
