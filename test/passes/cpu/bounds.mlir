// RUN: oven-opt %s --oven-outline-kernels --oven-vectorise=cpu=avx512 | FileCheck %s

// Each branch to the runtime ends in an `llvm.assume`.

// CHECK-LABEL: func @oven_kernel_contiguous_accesses_share_one_scalar_test
// CHECK-NOT:   arith.cmpi {{.+}} vector
// CHECK:       "llvm.assume"
// CHECK-NOT:   "llvm.assume"
func.func @contiguous_accesses_share_one_scalar_test(%p: !llvm.ptr, %q: !llvm.ptr) attributes {oven.block = array<i32: 64, 1, 1>, oven.kernel} {
  %t = oven.thread_id x : i32
  %x = oven.load %p, %t : (!llvm.ptr, i32) -> f32
  %i = arith.addi %t, %t : i32
  oven.store %x, %q, %i : (f32, !llvm.ptr, i32)
  return
}

// CHECK-LABEL: func @oven_kernel_block_loop_and_guard_settle_a_test
// CHECK-NOT:   "llvm.assume"
func.func @block_loop_and_guard_settle_a_test() attributes {oven.block = array<i32: 64, 1, 1>, oven.kernel} {
  %tile = oven.smem "tile" : !oven.array<8x8xi32, shared>
  %t = oven.thread_id x : i32
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %c8 = arith.constant 8 : i32
  %inside = arith.cmpi slt, %t, %c8 : i32
  scf.for %i = %c0 to %c8 step %c1 : i32 {
    scf.if %inside {
      oven.store %t, %tile, %i, %t : (i32, !oven.array<8x8xi32, shared>, i32, i32)
    }
  }
  return
}

// CHECK-LABEL: func @oven_kernel_a_loops_accesses_are_tested_before_it
// CHECK:       "llvm.assume"
// CHECK:       scf.while
// CHECK-NOT:   "llvm.assume"
func.func @a_loops_accesses_are_tested_before_it(%p: !llvm.ptr, %n: i32) attributes {oven.block = array<i32: 64, 1, 1>, oven.kernel} {
  %t = oven.thread_id x : i32
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  scf.for %k = %c0 to %n step %c1 : i32 {
    %row = arith.muli %k, %n : i32
    %i = arith.addi %row, %t : i32
    oven.store %t, %p, %i : (i32, !llvm.ptr, i32)
  }
  return
}

// CHECK-LABEL: func @oven_kernel_unchecked
// CHECK-NOT:   "llvm.assume"
func.func @unchecked(%p: !llvm.ptr, %i: i32) attributes {oven.kernel, oven.unchecked} {
  oven.store %i, %p, %i : (i32, !llvm.ptr, i32)
  return
}
