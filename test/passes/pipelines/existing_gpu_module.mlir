// RUN: oven-opt %s --lower-oven | mlir-opt | FileCheck %s

// Its kernel is lowered where it stands, and the launch follows the kernel's new name.
// CHECK:      gpu.module @kernels {
// CHECK-NEXT:   llvm.mlir.global internal @__oven_shared_a
// CHECK-NEXT:   gpu.func @in_u002eplace
// CHECK:          gpu.barrier
// CHECK:      {{^  func.func}} @main
// CHECK-NEXT:   gpu.launch_func @kernels::@in_u002eplace
module attributes {gpu.container_module} {
  gpu.module @kernels {
    gpu.func @in.place(%i: i32) kernel {
      %a = oven.smem "a" : !oven.array<4xi32, shared>
      oven.store %i, %a, %i : (i32, !oven.array<4xi32, shared>, i32)
      oven.barrier
      gpu.return
    }
  }
  func.func @main(%i: i32, %n: index) {
    gpu.launch_func @kernels::@in.place blocks in (%n, %n, %n) threads in (%n, %n, %n)
        args(%i : i32)
    return
  }
}
