// RUN: oven-opt %s --oven-outline-kernels --split-input-file --verify-diagnostics | FileCheck %s

// CHECK-LABEL: module @launches
// CHECK-NEXT:  gpu.module @kernels
// CHECK-NEXT:    func.func private @position
// CHECK:         gpu.func @main_kernel(%[[DATA:[a-z0-9]+]]: memref<?xi32>) workgroup(%{{.*}} : memref<8xi32, 3>) kernel
// CHECK-SAME:        oven.block = array<i32: 8, 1, 1>
// CHECK:           memref.dim %[[DATA]]
// CHECK:           oven.barrier
// CHECK:         gpu.func @[[SECOND:main_kernel_[0-9]+]](%{{[a-z0-9]+}}: memref<?xi32>) kernel {
// CHECK:           gpu.block_dim x
// CHECK:       {{^  func.func}} @main
// CHECK:         gpu.launch_func @kernels::@main_kernel
// CHECK:         gpu.launch_func async [%{{.*}}] @kernels::@[[SECOND]]
module @launches {
  func.func @position() -> i32 {
    %0 = oven.thread_id x : i32
    return %0 : i32
  }
  func.func @main(%data: memref<?xi32>) {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c8 = arith.constant 8 : index
    %size = memref.dim %data, %c0 : memref<?xi32>
    %last = arith.subi %size, %c1 : index
    gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
               threads(%tx, %ty, %tz) in (%sx = %c8, %sy = %c1, %sz = %c1)
               workgroup(%tile : memref<8xi32, 3>) {
      %0 = func.call @position() : () -> i32
      oven.barrier
      memref.store %0, %data[%last] : memref<?xi32>
      gpu.terminator
    }
    %before = gpu.wait async
    %after = gpu.launch async [%before] blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
                                        threads(%tx, %ty, %tz) in (%sx = %size, %sy = %c1, %sz = %c1) {
      %0 = func.call @position() : () -> i32
      memref.store %0, %data[%sx] : memref<?xi32>
      gpu.terminator
    }
    return
  }
}

// -----

// CHECK-LABEL: module @main_is_no_kernel
// CHECK-NOT:   gpu.
module @main_is_no_kernel {
  func.func @main() {
    return
  }
  func.func @unused() {
    return
  }
}

// -----

module {
  module {
    func.func @nested(%n: index) {
      // expected-error @+1 {{can be outlined only in a function of the outermost module}}
      gpu.launch blocks(%bx, %by, %bz) in (%gx = %n, %gy = %n, %gz = %n)
                 threads(%tx, %ty, %tz) in (%sx = %n, %sy = %n, %sz = %n) {
        gpu.terminator
      }
      return
    }
  }
}
