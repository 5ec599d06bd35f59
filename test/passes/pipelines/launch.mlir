// A host adds its launch to the lowered module, where the verifier checks it against the kernel.

// RUN: oven-opt %s --lower-oven | sed '/^module/r %S/inputs/launch.mlir' | mlir-opt | FileCheck %s

// CHECK: gpu.launch_func @kernels::@fill
// CHECK: gpu.func @fill(%arg0: !llvm.ptr, %arg1: f32) kernel
func.func @fill(%p: !llvm.ptr, %x: f32) {
  %i = oven.thread_id x : i32
  oven.store %x, %p, %i : (f32, !llvm.ptr, i32)
  return
}
