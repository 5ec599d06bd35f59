// RUN: oven-opt %s --oven-outline-kernels --oven-vectorise=cpu=avx512 \
// RUN:   | FileCheck %s --check-prefixes=CHECK,WIDE
// RUN: oven-opt %s --oven-outline-kernels --oven-vectorise=cpu=portable \
// RUN:   | FileCheck %s --check-prefixes=CHECK,NARROW --implicit-check-not=llvm.intr.masked

// CHECK-LABEL: func @oven_kernel_affine_address_is_contiguous
// CHECK-NOT:   masked
// WIDE-COUNT-2: llvm.store volatile {{.+}} : vector<16xi32>
// NARROW:      llvm.store {{.+}} : vector<8xi32>
func.func @affine_address_is_contiguous(%p: !llvm.ptr) attributes {oven.block = array<i32: 64, 1, 1>, oven.kernel} {
  %t = oven.thread_id x : i32
  oven.store %t, %p, %t : (i32, !llvm.ptr, i32)
  return
}

// CHECK-LABEL: func @oven_kernel_uniform_access_stays_scalar
// CHECK:       llvm.load {{.+}} -> f32
// CHECK:       llvm.store {{.+}} : f32
func.func @uniform_access_stays_scalar(%p: !llvm.ptr, %i: i32) attributes {oven.block = array<i32: 64, 1, 1>, oven.kernel} {
  %b = oven.block_id x : i32
  %x = oven.load %p, %i : (!llvm.ptr, i32) -> f32
  oven.store %x, %p, %b : (f32, !llvm.ptr, i32)
  return
}

// CHECK-LABEL: func @oven_kernel_varying_address_is_tested_before_a_gather
// CHECK:       arith.cmpi eq
// CHECK:       scf.if
// CHECK:       } else {
// WIDE:        llvm.intr.masked.gather
// NARROW-COUNT-8: llvm.load volatile {{.+}} -> i32
func.func @varying_address_is_tested_before_a_gather(%p: !llvm.ptr, %n: i32) attributes {oven.block = array<i32: 64, 1, 1>, oven.kernel} {
  %t = oven.thread_id x : i32
  %i = arith.muli %t, %n : i32
  %x = oven.load %p, %i : (!llvm.ptr, i32) -> f32
  return
}

// CHECK-LABEL: func @oven_kernel_indexed_local_array_is_interleaved
// CHECK-NOT:   masked
// WIDE:        llvm.load {{.+}} -> vector<32xf32>
// NARROW:      llvm.load {{.+}} -> vector<8xf32>
func.func @indexed_local_array_is_interleaved(%i: i32) attributes {oven.block = array<i32: 64, 1, 1>, oven.kernel} {
  %own = oven.local : !oven.array<4xf32, private>
  %x = oven.load %own, %i : (!oven.array<4xf32, private>, i32) -> f32
  return
}
