// RUN: oven-opt %s --oven-to-llvm | mlir-translate --mlir-to-llvmir | FileCheck %s
// RUN: oven-opt %S/inputs/every_op.mlir --oven-to-llvm | mlir-translate --mlir-to-llvmir \
// RUN:   | FileCheck %s --check-prefix=MARKED --implicit-check-not=@host

// CHECK: target triple = "nvptx64-nvidia-cuda"

// CHECK: define float @function_with_a_result_is_exported(
func.func @function_with_a_result_is_exported(%x: f32) -> f32 {
  return %x : f32
}

// CHECK: define ptx_kernel void @function_without_one_is_a_kernel(
func.func @function_without_one_is_a_kernel() {
  return
}

// MARKED: define ptx_kernel void @kernel(
