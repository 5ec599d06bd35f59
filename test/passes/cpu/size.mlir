// RUN: oven-opt %s --oven-outline-kernels --oven-vectorise=cpu=avx2 | FileCheck %s

// CHECK-LABEL: func @oven_kernel_a_short_arm_is_a_select
// CHECK-NOT:   scf.if
// CHECK:       arith.mulf {{.+}} : vector<
// CHECK-NOT:   scf.if
// CHECK:       arith.select {{.+}}xf32>
func.func @a_short_arm_is_a_select(%x: f32) attributes {oven.block = array<i32: 64, 1, 1>, oven.kernel} {
  %t = oven.thread_id x : i32
  %y = arith.sitofp %t : i32 to f32
  %below = arith.cmpf olt, %y, %x : f32
  %z = scf.if %below -> f32 {
    %product = arith.mulf %x, %y : f32
    scf.yield %product : f32
  } else {
    scf.yield %x : f32
  }
  return
}

// CHECK-LABEL: func @oven_kernel_a_bound_is_tested_once
// CHECK:       "llvm.assume"
// CHECK-NOT:   "llvm.assume"
func.func @a_bound_is_tested_once(%p: !llvm.ptr, %writes: i1) attributes {oven.block = array<i32: 64, 1, 1>, oven.kernel} {
  %t = oven.thread_id x : i32
  %x = oven.load %p, %t : (!llvm.ptr, i32) -> f32
  scf.if %writes {
    oven.store %x, %p, %t : (f32, !llvm.ptr, i32)
  }
  return
}
